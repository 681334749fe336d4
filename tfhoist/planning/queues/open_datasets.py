"""The datasets that are open in one function: how they begin, are mapped, and end.

A read opens a dataset, and the statements that use its records pile up behind it. They become one
mapped function when the examples reach a queue or leave the function. What reaches no further
queue is taken from an iterator.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import Form, Repeat, Step, Take, Val, known_items
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    arguments,
    is_within,
    last_name,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog import queues
from tfhoist.planning.queues.buckets import with_inner_list
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    Code,
    Identifier,
    LiteralValue,
    NewName,
    OldName,
    Spread,
    builtin_call,
    call,
    method_call,
)
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.endless_batches import FullBatches
from tfhoist.planning.queues.flows import Flow, direct_target, is_list, is_taken_apart, only_repacks
from tfhoist.planning.queues.handed_rows import column_names, replace_attribute
from tfhoist.planning.queues.mapped_function import Mover
from tfhoist.planning.queues.plan import CommentsOf, Piece, assign
from tfhoist.planning.queues.rider_batches import without_rider
from tfhoist.planning.queues.stages import ZipDatasets
from tfhoist.planning.queues.tested_helpers import reads_of_key
from tfhoist.planning.queues.thread_copies import thread_number
from tfhoist.planning.queues.thread_counts import thread_count
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of

_PLAIN_WORDS = ("", "queue", "q", "batch", "key", "value", "filename", "file", "name", "names")
_SPLIT = re.compile(r"(?<![a-z])(train|validation|validate|valid|val|dev|eval|test)(?![a-z])")
# From this column on, `dataset.make_one_shot_iterator().get_next()` does not fit in 79.
_LAST_COLUMN_FOR_ONE_SHOT = 36


class Finisher(NamedTuple):
    """A function that turns a batch of the dataset into the batch that the queue gave."""

    function: Code
    spreads: bool
    threads: Code


class OpenDatasets:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.conversion, self.frame = draft, draft.conversion, draft.frame
        self.mover = Mover(draft)
        self.flows: list[Flow] = []
        self.anchor: Step | None = None
        """The loop that is being dissolved. New code goes before it."""
        self.towers: Step | None = None
        """The loop whose passes share the batches that are being built. They go before it too."""

    def emit(
        self, step: Step, variable: Identifier, pieces: Iterable[Piece], is_after: bool = False
    ) -> None:
        self.draft.emit(self.anchor or self.towers or step, variable, pieces, is_after)

    def new_variable(self, step: Step) -> NewName:
        statement, stem = step.statement, "input"
        if isinstance(statement, ast.Assign):
            target = statement.targets[0]
            names = [last_name(element) for element in getattr(target, "elts", [target])]
            words = [word for name in names for word in name.lower().split("_")]
            stem = next((word for word in words if word not in _PLAIN_WORDS), stem)
            if len(names) == 1 and words[-1].isdigit():
                stem = names[0].lower()
            splits = {*_SPLIT.findall(" ".join(names))} or _splits_given(statement.value)
            stem = splits.pop() if len(splits) == 1 else stem
        return self.draft.variable("dataset", f"{stem}_dataset")

    def variable_from(self, source: Code, step: Step) -> Identifier:
        """The variable for a chain that goes on from a dataset."""
        is_own = isinstance(source, NewName) and source in self.draft.busy
        return source if isinstance(source, NewName) and is_own else self.new_variable(step)

    def holding(self, takes: Iterable[object]) -> list[Flow]:
        wanted = set(takes)
        return [flow for flow in self.flows if flow.takes & wanted]

    def is_open(self, takes: Iterable[Take]) -> bool:
        """Whether examples go on from here to a queue."""
        return any(
            (self.frame.scope, take.node) in self.conversion.threaded
            or any(self.frame in put.frame.lineage() for put in take.puts)
            for take in takes
        )

    def joined(self, flows: list[Flow], step: Step, is_after: bool = False) -> Identifier:
        """Close the flows, and return the variable with their one dataset."""
        variables = tuple(flow.variable for flow in flows)
        self.flows = [flow for flow in self.flows if flow not in flows]
        if variables[1:]:
            link = Chain(self.draft, step, variables[0]).start(ZipDatasets(variables))
            self.emit(step, variables[0], [link], is_after)
        return variables[0]

    def flush(
        self,
        flows: list[Flow],
        step: Step,
        result: Code,
        values: Iterable[Val],
        is_after: bool = False,
        forced: Iterable[Step] = (),
    ) -> Identifier:
        """Map the code so far over the flows, so that each element is the result."""
        values = list(values)
        for value in values:
            self.mover.check_sparse(value, step.statement)
        steps = self.mover.select(flows, step, [result], forced, is_after)
        threads = thread_count(self.draft, flows, step)
        if not is_after and not self.mover.thread and only_repacks(flows, steps, values):
            function, pieces = self.mover.unchanged(flows[0], steps, step)
        else:
            function, pieces = self.mover.function(flows, steps, step, result, is_after=is_after)
        chain = Chain(self.draft, step, self.joined(flows, step, is_after))
        if function:
            pieces += self.mover.mapping(chain, function, flows, threads)
            self.emit(step, chain.variable, pieces, is_after)
        return chain.variable

    def merge_copies(self, repeat: Repeat | None, step: Step) -> list[Step]:
        """The threads' copies of the code become one. Returns the steps of their loop."""
        loop = repeat.loop if repeat else self.anchor and self.anchor.statement
        if repeat:
            scope, source = self.draft.scope, repeat.source
            is_here = scope_of(repeat.element) is scope
            if not is_here or (source and scope_of(source.element) is scope):
                raise Refusal(
                    "examples-not-followed",
                    f"tfhoist could not follow the threads' copies of {located(repeat.element)} "
                    f"to {place_of(step.statement)}",
                )
            listing = {statement_of(node) for node in (repeat.element, repeat.start) if node}
            for statement in listing - {step.statement}:
                self.mover.discard(statement)
        copying = loop or (parent(repeat.element) if repeat else None)
        if copying and not (repeat and repeat.source):
            self.mover.thread = thread_number(self.draft, copying, self.anchor or step)
        return [s for s in self.mover.loose if loop and is_within(s.statement, loop)]

    def uses_key(self, take: Take) -> bool:
        if not take.reader:
            return False
        target, above = direct_target(take.node), parent(take.node)
        if isinstance(above, ast.Subscript):
            return take.frame.values[above.slice].constant not in (1, -1)
        if isinstance(above, ast.Attribute):
            return False
        if isinstance(target, ast.Tuple | ast.List) and len(target.elts) == 2:
            key = target.elts[0]
            return isinstance(key, ast.Subscript) or bool(reads_of_key(self.conversion, key))
        return True

    def deliver(
        self,
        site: ast.AST,
        step: Step,
        variable: Identifier,
        takes: frozenset[Take],
        finisher: Finisher | None = None,
        targets: list[ast.expr] | None = None,
        full: FullBatches | None = None,
    ) -> None:
        """Put the dataset in the place of an expression that gave its elements."""
        draft, value = self.draft, self.frame.values[site]
        draft.check_unconditional(site)
        self.mover.lifted.append(site)
        take = min(takes, key=self.conversion.pipeline.events.index)
        is_record = bool(take.reader) and site is take.node
        target, is_keyless = direct_target(site), is_record and not self.uses_key(take)
        if is_keyless:
            site, target, value = record_alone(draft, site)
        if self.is_open(takes):
            assert not finisher
            flow = Flow(takes, variable, [], is_read=is_record)
            flow.noun = last_name(getattr(site, "func", site)).rpartition("_")[2].lower()
            flow.is_raw = is_keyless and take.name == "read"
            if take.name == "slice_input_producer" and site is take.node:
                flow.row, flow.columns = list(known_items(value)), column_names(take)
                if replace_attribute(draft, flow, target, value):
                    flow.is_spread = True
                    draft.drop(step.statement)
                    self.flows.append(flow)
                    return
            self._bind(flow, site, ast.Tuple(targets) if targets else target, value)
            self.flows.append(flow)
            return
        is_named = start(site)[1] > _LAST_COLUMN_FOR_ONE_SHOT or bool(finisher or self.towers)
        lines, iterator = Chain(draft, self.towers or step, variable).iterator(
            site, is_named=is_named
        )
        element: Code = method_call(iterator, "get_next", name=self._name_of(take, step))
        if finisher:
            element = call(finisher.function, Spread(element) if finisher.spreads else element)
        if full:
            sizing, element = full.sized(Chain(draft, step, variable), element)
            lines += sizing
        keeping, element = without_rider(draft, site, element)
        self.emit(step, variable, [*lines, *keeping])
        if take.name == queues.BUCKETING and site is take.node:
            element = with_inner_list(draft, take, site, element)
        draft.substitute(site, element if take.keeps_dict else as_list(element, site, value))
        draft.spent.add(variable)

    def _name_of(self, take: Take, step: Step) -> Code | None:
        """An op that the program may look up by name keeps that name."""
        given = take.args.get("name")
        if take.reader or take.frame is not self.frame:
            return None
        if given and given.constant is not None and (name := self.draft.try_spell(given, step)):
            return name
        tensor_name = re.compile(rf"(.*/)?{take.name}(_\d+)?:\d+")
        strings = self.draft.program.usage.strings(self.frame.scope.module, take.name)
        is_looked_up = any(tensor_name.fullmatch(str(string.value)) for string in strings)
        return LiteralValue(take.name) if is_looked_up else None

    def _bind(self, flow: Flow, site: ast.AST, target: ast.expr | None, value: Val) -> None:
        """Name the flow's element after the variables that were assigned it, if there are any."""
        draft, statement = self.draft, statement_of(site)
        taken = [name for other in self.flows for name in other.names]
        is_split = isinstance(target, ast.Tuple | ast.List)
        targets = getattr(target, "elts", [target])
        names = [name for name in targets if isinstance(name, ast.Name)]
        flow.is_spread = value.form is Form.LIST
        if names != targets or (is_split and value.form is not Form.LIST):
            is_file = all(take.queues[0].name == "string_input_producer" for take in flow.takes)
            wish = (
                "row"
                if flow.is_spread
                else "filename"
                if is_file and not flow.is_read
                else "record"
            )
            wishes = [wish, "element", f"input_{wish}"]
            if all(site is not take.node for take in flow.takes):
                wishes = _names_for_result(statement)
            flow.names = [draft.local(*wishes, busy=taken)]
            draft.substitute(site, as_list(flow.names[0], site, value))
            return
        flow.bindings = list(names)
        for name in names:
            is_free = OldName(name.id) not in (*flow.names, *taken) or loads_of(name)
            unused = draft.local("unused", busy=[*flow.names, *taken])
            flow.names.append(OldName(name.id) if is_free else unused)
        if is_split:
            flow.is_tuple, flow.is_spread = True, False
        elif flow.is_spread and not all(map(is_taken_apart, loads_of(names[0]))):
            flow.prologue = [assign(flow.names[0], builtin_call("list", flow.names[0]))]
        is_producer = any(t.node is site and t.name in queues.PRODUCERS for t in flow.takes)
        self.emit(self.frame.steps[statement], flow.variable, [])
        if not is_producer:
            # They go above the first link that stands for the statement.
            chunks = [c for c in draft.changes.chunks if c.statement is statement and c.pieces]
            own = [chunk for chunk in chunks if chunk.variable == flow.variable]
            (own or draft.changes.chunks[-1:])[0].pieces.insert(0, CommentsOf(statement))
        draft.drop(statement)


def _splits_given(value: ast.expr) -> set[str]:
    """The `test` of `read("test.tfrecords")`."""
    given = arguments(value) if isinstance(value, ast.Call) else []
    return {split for node in given for split in _SPLIT.findall(ast.unparse(node))}


def _names_for_result(statement: ast.stmt) -> list[str]:
    """For what a helper gave: the `raw_image` of `image = crop(read_image(files))`."""
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement
    name = last_name([*getattr(target, "elts", ()), target][0]).strip("_")
    return [*([f"raw_{name}"] if name else []), "example", "input_example"]


def record_alone(draft: Draft, read: ast.AST) -> tuple[ast.AST, ast.expr | None, Val]:
    """Leave out the unused key of a read: what gives the record, its target, and its value."""
    record, target = list(draft.frame.values[read].children())[1], direct_target(read)
    if isinstance(target, ast.Tuple | ast.List):
        draft.substitute(target, draft.code(target.elts[1]))
        return read, target.elts[1], record
    return parent(read), direct_target(parent(read)), record


def as_list(code: Code, site: ast.AST, value: Val) -> Code:
    """A queue gives a list where a dataset gives a tuple."""
    return builtin_call("list", code) if is_list(value) and not is_taken_apart(site) else code
