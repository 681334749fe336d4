"""One attempt to convert a pipeline: what its functions share, and the plan that they make."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import (
    PARTS,
    Either,
    Event,
    Frame,
    Queue,
    Repeat,
    Step,
    Take,
    Val,
    What,
    marks_of,
    parts_of,
    within,
)
from tfhoist.analysis.pipelines.pipeline import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import parent, statement_of
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.code import Code, Identifier, NewName, TensorFlowName
from tfhoist.planning.queues.initializers import Initialization, InitializedBy, initializer_run
from tfhoist.planning.queues.plan import Chunk, FunctionChanges, QueuePlan
from tfhoist.planning.queues.riders import rider_of
from tfhoist.planning.queues.summaries import has_own_summary, may_merge_nothing
from tfhoist.planning.queues.target_release import TargetRelease
from tfhoist.planning.queues.wording import function_at
from tfhoist.planning.refusals import Refusal

_STATE = {What.VARIABLE, What.TABLE, What.PATTERN}


class Choice(Enum):
    """What gives neater or faster code where it works."""

    PARSE_BATCHES = auto()
    DISSOLVE = auto()
    """Helpers that only do plumbing go away, rather than take a dataset."""
    MAP_READERS = auto()
    """A helper that reads a record is given one, rather than return a dataset."""
    PASS_ROWS = auto()
    """A row goes to its helpers as an argument, rather than in an attribute."""
    PASS_READER_COUNT = auto()
    """A helper that returns a dataset is told how many readers worked side by side."""


@dataclass(eq=False)
class Export:
    """Attributes of an object that held single examples, and the one that now has the dataset."""

    holder: Val
    attributes: list[tuple[str, Val]]
    dataset: NewName
    takes: frozenset[Take]


class NewConstant(NamedTuple):
    name: NewName
    definition: Chunk


class Conversion:
    def __init__(
        self,
        program: Program,
        pipeline: Pipeline,
        strategy: frozenset[Choice],
        initialization: Initialization,
    ) -> None:
        self.program, self.pipeline, self.strategy = program, pipeline, strategy
        self.home = pipeline.home
        self.release = TargetRelease(program.releases.of(scope_of(pipeline.heads[0].node).module))
        self.initialization = initialization
        self.rider = rider_of(program, pipeline)
        self.initializers_in_view: list[Code] = []
        self.collects_initializers = False
        self.chosen: set[Choice] = set()
        self.changes: dict[Frame, FunctionChanges] = {}
        self.outer_graph: set[ast.stmt] = set()
        self.mapped: set[Step] = set()
        """The steps that now run inside a function that a dataset maps."""
        self.mapped_marks: set[Event] = set()
        self.mapped_code: set[tuple[Frame, ast.AST]] = set()
        """All that runs there, also where it is only a part of a statement, such as a result."""
        self.adapted: dict[Scope, set[ast.AST]] = {}
        """Functions that take or return something new, with the calls that know it."""
        self.adapted_frames: set[Frame] = set()
        self.returned: dict[Frame, tuple[frozenset[Take], list[int]]] = {}
        """Frames that return a dataset, and the places in their tuple that held no examples."""
        self.record_takers: set[Scope] = set()
        """The helpers that are given a record in the place of a queue."""
        self.test_keys: dict[Scope, Identifier] = {}
        """Their optional parameters for keys that only unit tests read."""
        self.constants: dict[ast.AST | None, NewConstant] = {}
        """By the expression that a helper computed it with."""
        self.dissolved: set[Scope] = set()
        self.batched_parsers: set[Event] = set()
        self.exports: list[Export] = []
        self.kept_attributes: set[str] = set()
        """Those that still hold single examples, from an iterator, beside their dataset."""
        self.passed_rows: set[Val] = set()
        """The rows that no attribute holds any more."""
        self.row_parameters: dict[Frame, tuple[Identifier, Val]] = {}
        """The helpers that are given such a row instead."""
        self.reader_counts: dict[Frame, Identifier] = {}
        """The new parameter by which a helper knows how many readers it stands for."""
        self.filled: set[Queue] = set()
        self.prefetched: set[Queue] = set()
        """The queues whose dataset reads ahead by their capacity."""
        self.late_listings: set[ast.AST] = set()
        """The `match_filenames_once` calls that a one-shot iterator can stand for."""
        self.new_bases: dict[ast.expr, Code] = {}
        self.assumptions: list[str] = []
        self.checks: list[Callable[[], None]] = []
        """What can be judged only once all changes are known."""
        self.threaded = {
            (frame.scope, take.node)
            for take in pipeline.takes
            for put in take.puts
            for frame in set(take.frame.lineage()).difference(put.frame.lineage())
        }
        """The functions that the examples of a take have to leave on their way to a queue."""

    @cached_property
    def repeats(self) -> list[Repeat]:
        """The lists that hold a copy of the code for each thread."""
        found = [put.repeat for put in self.pipeline.puts if put.repeat]
        for repeat in found:
            if repeat.source:
                found.append(repeat.source)
        return found

    @cached_property
    def kept_readers(self) -> set[Event]:
        """Readers of several kinds that no test in sight chooses between, as in subclasses.

        Each becomes the function that opens a file as a dataset, and goes where the reader went.
        """
        found: set[Event] = set()
        for take in self.pipeline.takes:
            choices = within(take.reader) if take.reader else []
            is_untold = any(isinstance(side, Either) and side.test is None for side in choices)
            readers = parts_of(take.reader)
            if is_untold and len({reader.name for reader in readers}) > 1:
                found.update(readers)
        return found

    def needs_summary(self, function: Scope) -> bool:
        """Whether, where it runs, the queues' own summaries may be all that `merge_all()` finds."""
        with_summaries = {
            *queues.PRODUCERS,
            *queues.BATCHERS,
            queues.PROVIDER,
            "summary",
            "prefetch_queue",
        }
        if not any(event.name in with_summaries for event in self.pipeline.events):
            return False
        if has_own_summary(self.program, self.pipeline):
            return False
        return may_merge_nothing(self.program, self.pipeline, function.module)

    def parts(self, step: Step) -> list[Event]:
        return [e for e in step.events if e.what in PARTS and e in self.pipeline.members]

    def chooses(self, choice: Choice) -> bool:
        """Whether the strategy allows a choice that the code is fit for."""
        self.chosen |= self.strategy & {choice}
        return choice in self.strategy

    def constant(self, event: Event, name: str, default: object) -> object:
        """An argument's value if every run of the call gives the same, else Ellipsis."""
        given = [e.args.get(name) for e in self.pipeline.events if e.node is event.node]
        found = [value.constant if value else default for value in given]
        return found[0] if all(other == found[0] for other in found) else ...

    def adapt(self, frame: Frame) -> None:
        """Note that a function takes or returns something new, and that this call knows it."""
        if frame.call is None or frame.call.partial:
            raise Refusal(
                "helper-cannot-change",
                f"{function_at(frame.scope)} would have to take or return a dataset, but tfhoist "
                "cannot see the arguments that it is called with",
            )
        self.adapted_frames.add(frame)
        self.adapted.setdefault(frame.scope, set()).add(frame.call.site)

    def is_mapped(self, event: Event) -> bool:
        return event in self.mapped_marks

    def mapped_frames(self) -> list[Frame]:
        """The calls that now run inside a mapped function."""
        return [*filter(self.runs_mapped, self.pipeline.walker.frames)]

    def runs_mapped(self, frame: Frame) -> bool:
        return any(
            (inner.caller.frame, inner.call.site) in self.mapped_code
            for inner in frame.lineage()
            if inner.caller and inner.call
        )

    def is_gone(self, node: ast.AST, run: Frame | None = None) -> bool:
        """Whether code is removed, moved into a new function or written anew.

        With `run`, what was planned for other runs of the same function does not count.
        """
        scopes = set(scope_of(node).enclosing())
        if not self.dissolved.isdisjoint(scopes):
            return True
        near = [
            changes
            for frame, changes in self.changes.items()
            if frame.scope in scopes and (not run or frame is run or frame.scope is not run.scope)
        ]
        while not isinstance(node, ast.Module):
            if any(changes.takes_away(node) for changes in near):
                return True
            node = parent(node)
        return False

    def inputs(self) -> Iterator[Event]:
        """The marks of all that the datasets capture."""
        for event in self.pipeline.events:
            if event.what in (What.QUEUE, What.PUT, What.TAKE, What.READER):
                # What describes a provider's files and decoder is no tensor, and is checked apart.
                given = [value for name, value in event.args.items() if name != "dataset"]
                yield from marks_of(*given)
        for step in self.mapped:
            yield from step.touched

    def captured_state(self) -> list[Event]:
        """What the datasets capture and a one-shot iterator cannot."""
        found = [
            mark
            for mark in self.inputs()
            if mark.node not in self.late_listings
            if mark.what in _STATE
            or (mark.what is What.STATEFUL and not self.is_mapped(mark))
            or self.outside_kinds(mark) & {Kind.VARIABLE, Kind.TABLE, Kind.TENSOR}
        ]
        return sorted(found, key=lambda mark: source_order(mark.node))

    def outside_kinds(self, mark: Event) -> frozenset[Kind]:
        """What a value that comes from outside the walk may be."""
        values = self.program.values
        if mark.what is not What.OUTSIDE:
            return frozenset()
        if isinstance(mark.node, ast.arg):
            kinds = frozenset(value.kind for value in values.bound(mark.node))
            return frozenset() if self.is_mapped(mark) else kinds
        return values.leaf_kinds(mark.node)

    @cached_property
    def substitutes(self) -> dict[ast.AST, Code]:
        """A pattern's Variable would be initialized in a race with the iterator, so it goes."""
        found: dict[ast.AST, Code] = {}
        if self.initialization.by is not InitializedBy.TABLES:
            return found
        for node in {mark.node for mark in self.inputs() if mark.what is What.PATTERN}:
            assert isinstance(node, ast.Call)
            found[node.func] = TensorFlowName("matching_files")
        return found

    def plan(self) -> QueuePlan:
        by_scope: dict[Scope, FunctionChanges] = {}
        for frame, changes in self.changes.items():
            if by_scope.setdefault(frame.scope, changes) != changes:
                raise Refusal(
                    "helper-has-other-callers",
                    f"the callers of {function_at(frame.scope)} need different conversions",
                )
        for node, code in (*self.substitutes.items(), *self.new_bases.items()):
            by_scope.setdefault(scope_of(node), FunctionChanges()).substitutes[node] = code
        for statement in self.outer_graph:
            by_scope.setdefault(scope_of(statement), FunctionChanges()).outer_graph.add(statement)
        for method in self.pipeline.broken_methods:
            definition = statement_of(method.node)
            by_scope.setdefault(scope_of(definition), FunctionChanges()).dropped.add(definition)
        for constant in self.constants.values():
            changes = by_scope.setdefault(constant.name.scope, FunctionChanges())
            changes.chunks.append(constant.definition)
        for start in self.initialization.starts:
            runs = initializer_run(start, self.initializers_in_view, self.collects_initializers)
            chunk = Chunk(start.statement, None, [*runs], is_after=True)
            by_scope.setdefault(scope_of(start.statement), FunctionChanges()).chunks.append(chunk)
        assumed = ", and that ".join(dict.fromkeys([*self.release.assumptions, *self.assumptions]))
        return QueuePlan(
            by_scope,
            self.dissolved - by_scope.keys(),
            assumption=f"this assumes that {assumed}" if assumed else None,
            needs_release=self.release.needed,
        )
