"""One attempt to convert a pipeline: what its functions share, and the checks on the whole."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import count

from tfhoist.analysis.pipelines.model import (
    PARTS,
    Event,
    Frame,
    Queue,
    Step,
    Take,
    Val,
    What,
    marks_of,
    takes_of,
)
from tfhoist.analysis.pipelines.recovery import Pipeline
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import call_taking, last_name, parent, start
from tfhoist.catalog import python, queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.initializers import Initialization, InitializedBy
from tfhoist.planning.queues.plan import UNIMPORTED, Changes, Chunk, QueuePlan
from tfhoist.planning.queues.preloaded import may_change
from tfhoist.planning.queues.summaries import may_merge_nothing
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_STATE = {What.VARIABLE, What.TABLE, What.PATTERN}


class Choice(Enum):
    """What gives neater or faster code where it works."""

    PARSE_BATCHES = auto()
    DISSOLVE = auto()
    """Helpers that only do plumbing go away, rather than take a dataset."""
    MAP_READERS = auto()
    """A helper that reads a record is given one, rather than return a dataset."""


@dataclass(eq=False)
class Export:
    """Attributes of an object that held single examples, and the one that now has the dataset."""

    holder: Val
    attributes: list[tuple[str, Val]]
    dataset: str
    takes: frozenset[Take]


class Names:
    """New names. Those of one pipeline are its own, so any set of fixes can be applied."""

    def __init__(self) -> None:
        self._owners: dict[tuple[Scope, str], object] = {}

    def pick(self, scope: Scope, owner: object, wishes: Iterable[str], busy: Iterable[str]) -> str:
        inner, listed = [scope], [wish for wish in wishes if wish.isidentifier() and wish.isascii()]
        for current in inner:
            inner += current.body.children
        numbered = (f"{listed[0]}_{number}" for number in count(2))
        for name in (name for names in (listed, numbered) for name in names):
            is_used = any(name in s.body.bindings for s in scope.enclosing()) or any(
                name in s.body.loads and (s is scope or s.owner_of(name) is not s) for s in inner
            )
            if is_used or name in busy or hasattr(builtins, name):
                continue
            if self._owners.setdefault((scope, name), owner) == owner:
                return name
        raise AssertionError


class Conversion:
    def __init__(
        self, program: Program, pipeline: Pipeline, names: Names, strategy: frozenset[Choice]
    ) -> None:
        self.program, self.pipeline, self.names, self.strategy = program, pipeline, names, strategy
        self.home = scope_of(pipeline.heads[0].node).module
        release = program.releases.of(self.home)
        self.target, self.newest = release.target, release.newest
        self.initialization = Initialization()
        self.started: list[str] = []
        """The iterators that the session initializes by name. An empty name is the collection."""
        self.outer_graph: set[ast.stmt] = set()
        self.chosen: set[Choice] = set()
        self.changes: dict[Frame, Changes] = {}
        self.mapped: set[Step] = set()
        """The steps that now run inside a function that a dataset maps."""
        self.mapped_marks: set[Event] = set()
        self.adapted: dict[Scope, set[ast.AST]] = {}
        """Functions that take or return something new, with the calls that know it."""
        self.adapted_frames: set[Frame] = set()
        self.returned: dict[Frame, tuple[frozenset[Take], list[int]]] = {}
        """Frames that return a dataset, and the places in their tuple that held no examples."""
        self.dissolved: set[Scope] = set()
        self.batched_parsers: set[Event] = set()
        self.exports: list[Export] = []
        self.filled: set[Queue] = set()
        self.assumptions: list[str] = []
        self.checks: list[Callable[[], None]] = []
        self.threaded = {
            (frame.scope, take.node)
            for take in pipeline.takes
            for put in take.puts
            for frame in set(take.frame.lineage()).difference(put.frame.lineage())
        }
        """The functions that the examples of a take have to leave on their way to a queue."""

    @cached_property
    def needs_summary(self) -> bool:
        """Whether the queues' own summaries may be all that `merge_all()` finds."""
        with_summaries = {*queues.PRODUCERS, *queues.BATCHERS, "summary", "prefetch_queue"}
        has_any = any(event.name in with_summaries for event in self.pipeline.events)
        return has_any and may_merge_nothing(self.program, self.home)

    def parts(self, step: Step) -> list[Event]:
        return [e for e in step.events if e.what in PARTS and e in self.pipeline.members]

    def chooses(self, choice: Choice) -> bool:
        """Whether the strategy allows a choice that the code is fit for."""
        self.chosen |= self.strategy & {choice}
        return choice in self.strategy

    def uses_word(self, *words: str) -> bool:
        return self.program.project.uses_word(self.home, *words)

    def constant(self, event: Event, name: str, default: object) -> object:
        """An argument's value if every run of the call gives the same, else Ellipsis."""
        given = [e.args.get(name) for e in self.pipeline.events if e.node is event.node]
        found = [value.constant if value else default for value in given]
        return found[0] if all(other == found[0] for other in found) else ...

    def adapt(self, frame: Frame) -> None:
        plain = {"staticmethod", "classmethod"}
        if frame.call is None or frame.call.partial or set(frame.scope.decorator_names) - plain:
            raise Refusal(
                "unnamed", f"`{frame.scope.name}` would have to change, and it is wrapped"
            )
        self.adapted_frames.add(frame)
        self.adapted.setdefault(frame.scope, set()).add(frame.call.site)

    def is_mapped(self, event: Event) -> bool:
        return event in self.mapped_marks

    def is_gone(self, node: ast.AST) -> bool:
        """Whether code is removed, moved into a new function or written anew."""
        module = scope_of(node).module
        first, last = module.span(node)
        return any(
            start <= first and last <= end
            for frame, changes in self.changes.items()
            if frame.scope.module is module
            for start, end in (*changes.spans, *map(module.span, changes.dropped))
        ) or not self.dissolved.isdisjoint(scope_of(node).enclosing())

    def _inputs(self) -> Iterator[Event]:
        """The marks of all that the datasets capture."""
        for event in self.pipeline.events:
            if event.what in (What.QUEUE, What.PUT, What.TAKE, What.READER):
                yield from marks_of(*event.args.values())
        for step in self.mapped:
            yield from step.touched

    def captured_state(self) -> list[Event]:
        """What the datasets capture and a one-shot iterator cannot."""
        found = [
            mark
            for mark in self._inputs()
            if mark.what in _STATE
            or (mark.what is What.STATEFUL and not self.is_mapped(mark))
            or self._outside_kinds(mark) & {Kind.VARIABLE, Kind.TABLE, Kind.TENSOR}
        ]
        return sorted(found, key=lambda mark: start(mark.node))

    def _outside_kinds(self, mark: Event) -> frozenset[Kind]:
        values = self.program.values
        if mark.what is not What.OUTSIDE:
            return frozenset()
        if isinstance(mark.node, ast.arg):
            kinds = frozenset(value.kind for value in values.bound(mark.node))
            return frozenset() if self.is_mapped(mark) else kinds
        return values.leaf_kinds(mark.node)

    def plan(self) -> QueuePlan:
        self._check_inputs()
        for check in self.checks:
            check()
        self._check_parsers()
        self._check_decorators()
        for function, sites in self.adapted.items():
            self._check_callers(function, sites)
        by_scope: dict[Scope, Changes] = {}
        for frame, changes in self.changes.items():
            if by_scope.setdefault(frame.scope, changes) != changes:
                name = frame.scope.name
                raise Refusal(
                    "unnamed", f"the callers of `{name}` need it converted in different ways"
                )
        for node, text in self.substitutes.items():
            scope = scope_of(node)
            by_scope.setdefault(scope, Changes()).spans[scope.module.span(node)] = text
        for statement in self.outer_graph:
            by_scope.setdefault(scope_of(statement), Changes()).outer_graph.add(statement)
        for statement, session in self.initialization.starts:
            lines = [
                f"{session}.run({name}.initializer)"
                if name
                else f"{session}.run({session}.graph.get_collection('iterator_initializers'))"
                for name in dict.fromkeys(self.started)
            ]
            changes = by_scope.setdefault(scope_of(statement), Changes())
            changes.chunks.append(Chunk(statement, "", [*lines], is_after=True))
        assumption = "; ".join(dict.fromkeys(self.assumptions)) or None
        return QueuePlan(by_scope, self.dissolved - by_scope.keys(), assumption=assumption)

    @cached_property
    def substitutes(self) -> dict[ast.AST, str]:
        """A pattern's Variable would be initialized in a race with the iterator, so it goes."""
        found: dict[ast.AST, str] = {}
        if self.initialization.by is not InitializedBy.TABLES:
            return found
        patterns = {mark.node for mark in self._inputs() if mark.what is What.PATTERN}
        for node in patterns:
            if self._has_method_called(node, "initializer", "initialized_value", "assign"):
                raise Refusal("unnamed", f"{quoted(node)} is also used as a Variable")
            assert isinstance(node, ast.Call)
            tf = self.program.releases.v1_spelling(node) or UNIMPORTED
            found[node.func] = f"{tf}.matching_files"
        return found

    def _has_method_called(self, source: ast.AST, *names: str) -> bool:
        for node in self.program.calls.carriers([source]):
            taker = call_taking(node)
            if last_name(taker.func if taker else parent(node)) in names:
                return True
        return False

    def _check_inputs(self) -> None:
        for put in self.pipeline.puts:
            for mark in put.about:
                if mark.what is What.VOLATILE and not self.is_mapped(mark):
                    raise Refusal(
                        "unnamed",
                        f"{quoted(mark.node)} is built outside the code that can move, "
                        "and a dataset would compute it only once",
                    )
                if Kind.TENSOR in self._outside_kinds(mark):
                    self.assumptions.append(f"{self._named(mark)} is the same for each example")
                elif mark.what is What.SKIPPED_CALL:
                    self.assumptions.append(f"{self._named(mark)} builds no random op or state")
        for queue in self.pipeline.queues:
            for mark in marks_of(*queue.args.values()) if queue.name in queues.PRODUCERS else ():
                if mark.what is What.VARIABLE and (change := may_change(self.program, mark.node)):
                    self.assumptions.append(
                        f"{quoted(change)} ({place_of(change)}) does not change the rows once the "
                        "input has started"
                    )

    @staticmethod
    def _named(mark: Event) -> str:
        return f"`{mark.node.arg}`" if isinstance(mark.node, ast.arg) else quoted(mark.node)

    def _check_decorators(self) -> None:
        """A decorator may keep a result, which a second mapped function could not use."""
        for frame in self.pipeline.walker.frames:
            if not frame.caller or self.mapped.isdisjoint(frame.caller.enclosing()):
                continue
            if takes_of(frame.result) or not any(
                m.what is What.GRAPH for m in marks_of(frame.result)
            ):
                continue
            for decorator in frame.scope.decorators:
                if last_name(decorator) not in ("staticmethod", "classmethod", "property"):
                    self.assumptions.append(
                        f"{quoted(decorator)} keeps no tensor that `{frame.scope.name}` returns"
                    )

    def _check_parsers(self) -> None:
        nodes = {event.node for event in self.batched_parsers}
        for event in self.pipeline.walker.events:
            if event.node in nodes and event not in self.batched_parsers:
                raise Refusal("unnamed", f"{quoted(event.node)} also parses single records")

    def _check_callers(self, function: Scope, sites: set[ast.AST]) -> None:
        calls, name = self.program.calls, function.name
        for call in calls.callers(function):
            if call.site not in sites and call.site not in self.pipeline.walker.copies:
                where = scope_of(call.site).qualified_name
                raise Refusal(
                    "unnamed", f"`{name}` would have to change, and `{where}` calls it too"
                )
        for site in sites:
            for other in (call.function for call in calls.callees(site)):
                if other not in self.adapted and other.body.results:
                    raise Refusal(
                        "unnamed", f"{quoted(site)} may also call `{other.qualified_name}`"
                    )
        for reference in calls.references(function) if name != "__init__" else ():
            above = parent(reference)
            if isinstance(above, ast.Call) and above.func is reference:
                is_unresolved = not any(self.program.results.targets(above))
                if not is_unresolved or name in python.METHODS or name in queues.METHODS:
                    continue
            elif calls.handed_to(reference):
                continue
            raise Refusal(
                "unnamed", f"`{name}` would have to change, and not all its calls are in sight"
            )
