"""Convert the way into a queue: the code for single examples, filters, and the shuffle."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import (
    Form,
    Put,
    Step,
    Take,
    What,
    may_be_sparse,
)
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import is_within, names_in, parent, statement_of
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.conversion import Choice
from tfhoist.planning.queues.elements import (
    Element,
    declared_shapes,
    element_of,
    is_rowwise,
    parses_rows_alone,
    serialize_sparse,
    set_shapes,
)
from tfhoist.planning.queues.flows import SPARSE_ELEMENTS, Flow
from tfhoist.planning.queues.plan import Changes, Piece
from tfhoist.planning.queues.stream import Finisher, Stream
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


class Filled(NamedTuple):
    """A dataset of what a queue held, before any shuffle."""

    variable: str
    finisher: Finisher | None = None
    is_padded: bool = True
    """False where the parser of the batch pads it."""


def check_copies(loop: ast.AST) -> None:
    for clause in getattr(loop, "generators", [loop] if isinstance(loop, ast.For) else []):
        for name in names_in(clause.target):
            if loads_of(name):
                raise Refusal("unnamed", f"the threads differ from each other by `{name.id}`")


class Filler:
    def __init__(self, stream: Stream, put: Put, step: Step, threads: str | None = None) -> None:
        self._stream, self._draft, self._conversion = stream, stream.draft, stream.conversion
        self._put, self._step, self._threads = put, step, threads
        chain = Chain(self._draft, step, "")
        self._is_many = put.name == "enqueue_many" or chain.fixed(put, "enqueue_many")
        padding = any(queue.name == "PaddingFIFOQueue" for queue in put.queues)
        self._is_padded = padding or chain.fixed(put, "dynamic_pad")
        keep = put.args.get("keep_input")
        self._keep = None if keep is None or keep.constant is True else keep

    def fill(self) -> Filled:
        stream, put, step, draft = self._stream, self._put, self._step, self._draft
        takes = {mark for mark in put.about if isinstance(mark, Take)}
        flows = stream.holding(takes)
        if not takes <= {take for flow in flows for take in flow.takes}:
            raise Refusal(
                "unnamed", f"the way of the examples to {quoted(put.node)} could not be followed"
            )
        forced = self._dissolve_copies()
        element = element_of(draft, put, step)
        keep_node = draft.node_for(self._keep, step) if self._keep else None
        nodes = [node for node in (element.node, keep_node) if node]
        for node in nodes:
            stream.mover.claim([node], stream.frame.steps[statement_of(node)])
        if not flows and not self._keep and not {m.what for m in put.about} & _CHANGING:
            return self._constant(element)
        flows = flows or [self._endless()]
        keep = self._keep and draft.try_spell(self._keep, step)
        if self._keep and not keep:
            raise Refusal("unnamed", f"`keep_input` of {quoted(put.node)} cannot be had here")
        steps = stream.mover.select(flows, step, f"{element.text} {keep or ''}", forced)
        threads = self._threads or stream.threads(flows, step)
        is_deferred = self._can_parse_batches(flows, steps, element)
        set_shapes(draft, element, put, step, self._is_many)
        finisher, pieces = None, []
        is_old = self._conversion.target < SPARSE_ELEMENTS
        if may_be_sparse(element.value) and (is_old or self._is_padded) and not is_deferred:
            pieces.append(restore := serialize_sparse(draft, element, put, step, self._is_many))
            finisher = Finisher(restore.name, element.form is Form.LIST, "1")
        result = f"{self._per_row(keep, element)}, {element.bracketed}" if keep else element.text
        name, definition = stream.mover.function(flows, steps, step, result, element.lines)
        chain = Chain(draft, step, stream.joined(flows, step))
        lines: list[Piece] = [*definition, *pieces]
        if is_deferred:
            finisher = Finisher(name, False, threads)
        elif name:
            lines += stream.mover.keep_summaries(chain, name, flows, step)
            lines.append(chain.mapping(name, threads))
        stream.emit(step, chain.variable, [*lines, *self._rows(chain)])
        return Filled(chain.variable, finisher, not is_deferred)

    def _dissolve_copies(self) -> list[Step]:
        """The threads' copies of the code become one. Returns the steps of their loop."""
        stream, repeat = self._stream, self._put.repeat
        loop = repeat.loop if repeat else stream.anchor and stream.anchor.statement
        if repeat:
            if scope_of(repeat.element) is not stream.frame.scope:
                raise Refusal(
                    "unnamed",
                    f"the inputs of {quoted(self._put.node)} are listed in another function",
                )
            check_copies(loop or parent(repeat.element))
            listing = {statement_of(node) for node in (repeat.element, repeat.start) if node}
            for statement in listing - {self._step.statement}:
                stream.mover.discard(statement)
        return [s for s in stream.mover.loose if loop and is_within(s.statement, loop)]

    def _constant(self, element: Element) -> Filled:
        """Inputs that are the same each time they are enqueued."""
        put = self._put
        for mark in put.about:
            if mark.what is What.OUTSIDE and not self._draft.program.values.is_data(mark.node):
                assumption = (
                    f"the inputs of {quoted(put.node)} are data, and come from no other queue"
                )
                self._conversion.assumptions.append(assumption)
        if may_be_sparse(element.value):
            raise Refusal("unnamed", f"{quoted(put.node)} repeats a SparseTensor")
        chain = Chain(self._draft, self._step, self._stream.new_variable(self._step))
        source = f"from_tensor{'_slices' if self._is_many else 's'}({element.bracketed})"
        self._stream.emit(
            self._step, chain.variable, [chain.link(source, chain.dataset), chain.link("repeat()")]
        )
        return Filled(chain.variable)

    def _endless(self) -> Flow:
        """A dataset that only counts the calls of a function which makes the examples."""
        chain = Chain(self._draft, self._step, self._stream.new_variable(self._step))
        self._stream.emit(
            self._step, chain.variable, [chain.link("from_tensors(0).repeat()", chain.dataset)]
        )
        return Flow(frozenset(), chain.variable, [self._draft.local("_", "unused")])

    def _per_row(self, keep: str, element: Element) -> str:
        """A condition on a whole chunk becomes one for each of its rows."""
        if not self._is_many or is_rowwise(self._keep):
            return keep
        name, tf = element.named(self._draft), self._draft.tf(self._step.statement)
        first = {Form.LIST: f"{name}[0]", Form.DICT: f"{name}[min({name})]"}.get(element.form, name)
        return f"{tf}.logical_and({keep}, {tf}.fill({tf}.shape({first})[:1], True))"

    def _rows(self, chain: Chain) -> list[Piece]:
        lines: list[Piece] = [chain.unbatch()] * self._is_many
        if self._keep:
            lines.append(chain.link("filter(lambda keep, example: keep)"))
            lines.append(chain.link("map(lambda keep, example: example)"))
        return lines

    def _can_parse_batches(self, flows: list[Flow], steps: list[Step], element: Element) -> bool:
        conversion, put = self._conversion, self._put
        takes = [take for queue in put.queues for take in queue.takes]
        is_batched = all(take.name != "dequeue" for take in takes)
        is_plain = not (self._is_many or self._keep or declared_shapes(put))
        if not (is_batched and is_plain):
            return False
        own = [e for e in self._step.events if e in conversion.mapped_marks]
        events = [*(event for step in steps for event in step.events), *own]
        # A list inside the list is stacked, along what would become the axis of the batch.
        is_flat = not any(part.form is Form.LIST for part in element.value.children())
        is_raw = len(flows) == 1 and flows[0].is_raw and is_flat
        if not (is_raw and is_rowwise(element.value) and parses_rows_alone(events)):
            return False
        if not conversion.chooses(Choice.PARSE_BATCHES):
            return False
        for event in events:
            if event.name == "parse_single_example":
                assert isinstance(event.node, ast.Call)
                module, function = event.frame.scope.module, event.node.func
                head = module.code(function).rpartition(".")[0] or self._draft.tf(function)
                changes = conversion.changes.setdefault(event.frame, Changes())
                changes.spans[module.span(function)] = f"{head}.parse_example"
                conversion.batched_parsers.add(event)
                for frame in event.frame.lineage():
                    if frame is self._stream.frame:
                        break
                    conversion.adapt(frame)
        element.text = element_of(self._draft, put, self._step).text
        return True


_CHANGING = {What.VOLATILE, What.VARIABLE, What.TABLE}
