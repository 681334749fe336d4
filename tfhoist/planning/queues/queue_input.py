"""Convert the way into a queue: the code for single examples, and what is filtered out."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import (
    Form,
    Put,
    Step,
    Take,
    Val,
    What,
    known_items,
    may_be_sparse,
    parts_of,
)
from tfhoist.analysis.syntax.tree import receiver, statement_of
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain, constant_flag
from tfhoist.planning.queues.code import (
    NONE,
    ONE,
    Code,
    LiteralValue,
    Member,
    TensorFlowName,
    TupleOf,
    formula,
    item_of,
)
from tfhoist.planning.queues.conversion import Choice
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.elements import (
    Element,
    declared_shapes,
    element_of,
    is_rowwise,
    parses_rows_alone,
    set_shapes,
)
from tfhoist.planning.queues.flows import Flow, only_repacks
from tfhoist.planning.queues.open_datasets import Finisher, OpenDatasets
from tfhoist.planning.queues.plan import Piece
from tfhoist.planning.queues.sparse_elements import serialize_sparse
from tfhoist.planning.queues.stages import (
    FilterElements,
    MapElements,
    OneElement,
    RepeatEpochs,
    SliceRows,
)
from tfhoist.planning.queues.thread_counts import thread_count
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_CHANGING = {What.VOLATILE, What.VARIABLE, What.TABLE}


class Filled(NamedTuple):
    """A dataset of what a queue held."""

    dataset: Code
    finisher: Finisher | None = None
    is_padded: bool = True
    """False where the parser of the batch pads it."""
    is_shuffled: bool = False
    mixes_before_maps: bool = False
    """A shuffle would do the same before the maps that made the examples."""


def _reads_whole_files(flows: list[Flow]) -> bool:
    """A buffer of whole files may take far more memory than one of examples."""
    readers = parts_of(*(take.reader for flow in flows for take in flow.takes))
    return any(reader.name == "WholeFileReader" for reader in readers)


class QueueInput:
    def __init__(
        self, datasets: OpenDatasets, put: Put, step: Step, threads: Code | None = None
    ) -> None:
        self._datasets, self._mover = datasets, datasets.mover
        self._draft, self._conversion = datasets.draft, datasets.conversion
        self._put, self._step, self._threads = put, step, threads
        self._is_many = put.name == "enqueue_many" or constant_flag(put, "enqueue_many")
        is_padding_queue = any(queue.name == "PaddingFIFOQueue" for queue in put.queues)
        self._is_padded = is_padding_queue or constant_flag(put, "dynamic_pad")
        keep = put.args.get("keep_input")
        self._length = put.args.get("input_length")
        self._keep = None if keep is None or keep.constant is True else keep

    def fill(self, may_shuffle: bool = False) -> tuple[Chain, Filled]:
        datasets, put, step, draft = self._datasets, self._put, self._step, self._draft
        flows = self._flows()
        forced = datasets.merge_copies(put.repeat, step)
        element = element_of(draft, put, step)
        extras = [draft.node_for(value, step) for value in (self._keep, self._length) if value]
        for node in filter(None, (element.node, *extras)):
            self._mover.claim([node], datasets.frame.steps[statement_of(node)])
        is_changing = any(mark.what in _CHANGING for mark in put.about)
        if not (flows or is_changing or self._keep or self._length or self._mover.thread):
            chain = self._constant(element)
            return chain, Filled(chain.variable)
        flows = flows or [self._endless()]
        keep, length = self._spelled(self._keep), self._spelled(self._length)
        steps = self._mover.select(flows, step, [element.code, keep, length], forced)
        threads = self._threads or thread_count(draft, flows, step)
        is_deferred = self._parses_batches(flows, steps, element)
        set_shapes(draft, element, put, step, self._is_many)
        finisher, restoring = None, []
        if may_be_sparse(element.value) and not is_deferred and not self._holds_sparse():
            restoring = [serialize_sparse(draft, element, put, step, self._is_many)]
            finisher = Finisher(restoring[0].name, element.form is Form.LIST, ONE)
        if length:
            self._add_length(element, length, is_serialized=bool(finisher))
        result = TupleOf((self._per_row(keep, element), element.code)) if keep else element.code
        is_plain = not (keep or length or finisher or element.lines or self._mover.thread)
        if is_plain and only_repacks(flows, steps, known_items(element.value)):
            function, definition = self._mover.unchanged(flows[0], steps, step)
        else:
            function, definition = self._mover.function(flows, steps, step, result, element.lines)
        chain = Chain(draft, step, datasets.joined(flows, step))
        lines: list[Piece] = [*definition, *restoring]
        is_shuffled, mixes = False, self._mixes_before_maps(flows, self._conversion.pipeline.puts)
        if function and is_deferred:
            finisher = Finisher(function, False, threads)
        elif function:
            is_shuffled = (
                may_shuffle
                and not _reads_whole_files(flows)
                and self._mixes_before_maps(flows, [put])
            )
            if is_shuffled:
                lines += chain.shuffle(put, mixes)
            lines += self._mover.mapping(chain, function, flows, threads)
        datasets.emit(step, chain.variable, [*lines, *self._rows(chain)])
        return chain, Filled(chain.variable, finisher, not is_deferred, is_shuffled, mixes)

    def _mixes_before_maps(self, flows: list[Flow], puts: list[Put]) -> bool:
        """Whether the code that leads to these puts can work on examples in any order.

        What a Python function or a counter gives has an order that only a later shuffle mixes.
        """
        marks = [mark for put in puts for mark in put.about if mark.what is What.VOLATILE]
        names = [self._draft.program.symbols.name(mark.node) for mark in marks]
        is_orderless = all(flow.takes for flow in flows) and all(map(queues.RANDOM.search, names))
        return is_orderless and not self._is_many and not self._keep

    def _add_length(self, element: Element, length: Code, is_serialized: bool) -> None:
        """A bucket is chosen by the first of `(length, example)`."""
        put = self._put
        is_lone_key = element.form is Form.DICT and len(list(element.value.children())) == 1
        is_queued_again = any(take.puts for queue in put.queues for take in queue.takes)
        if is_serialized or is_lone_key or is_queued_again:
            raise Refusal(
                "queue-option-unsupported",
                f"{located(put.node)} is given a SparseTensor or a dict of one tensor, or feeds "
                "another queue, which tfhoist does not convert",
            )
        example = TupleOf((element.code,)) if element.form is Form.TENSOR else element.code
        element.code = TupleOf((length, example))

    def _flows(self) -> list[Flow]:
        takes = {mark for mark in self._put.about if isinstance(mark, Take)}
        flows = self._datasets.holding(takes)
        if not takes <= {take for flow in flows for take in flow.takes}:
            raise Refusal(
                "examples-not-followed",
                f"tfhoist could not follow the examples on their way to {located(self._put.node)}",
            )
        return flows

    def _holds_sparse(self) -> bool:
        release = self._conversion.release
        return not self._is_padded and release.uses(queues.FIRST_WITH_SPARSE_ELEMENTS)

    def _spelled(self, value: Val | None) -> Code | None:
        """An argument that the mapped function returns beside the example."""
        if value is None:
            return None
        if code := self._draft.try_spell(value, self._step):
            return code
        raise Refusal(
            "queue-argument-out-of-reach",
            f"an argument of {located(self._put.node)} is not available where the dataset would "
            "be built",
        )

    def _new_chain(self, stage: OneElement | SliceRows) -> Chain:
        """A dataset that repeats its elements for ever."""
        chain = Chain(self._draft, self._step, self._datasets.new_variable(self._step))
        links = [chain.start(stage), chain.link(RepeatEpochs(NONE))]
        self._datasets.emit(self._step, chain.variable, links)
        return chain

    def _constant(self, element: Element) -> Chain:
        """Inputs that are the same each time they are enqueued."""
        put = self._put
        for mark in put.about:
            if mark.what is What.OUTSIDE and (
                isinstance(mark.node, ast.arg) or not self._draft.program.values.is_data(mark.node)
            ):
                self._conversion.assumptions.append(
                    f"the inputs of {located(put.node)} are data, and come from no other queue"
                )
        if may_be_sparse(element.value):
            raise Refusal(
                "queue-option-unsupported",
                f"{located(put.node)} enqueues one SparseTensor over and over, which tfhoist does "
                "not convert",
            )
        return self._new_chain(
            SliceRows(element.code) if self._is_many else OneElement(element.code)
        )

    def _endless(self) -> Flow:
        """A dataset that only counts the calls of a function which makes the examples."""
        chain = self._new_chain(OneElement(LiteralValue(0)))
        return Flow(frozenset(), chain.variable, [self._draft.local("_", "unused")])

    def _per_row(self, keep: Code, element: Element) -> Code:
        """A condition on a whole chunk becomes one for each of its rows."""
        if not self._is_many or is_rowwise(self._keep):
            return keep
        first = element.named(self._draft)
        if element.form is Form.LIST:
            first = item_of(first, 0)
        elif element.form is Form.DICT:
            first = formula("rows[min(rows)]", rows=first)
        return formula(
            "tf.logical_and(keep, tf.fill(tf.shape(rows)[:1], True))", keep=keep, rows=first
        )

    def _rows(self, chain: Chain) -> list[Piece]:
        lines: list[Piece] = []
        if self._is_many:
            lines.append(chain.unbatch())
        if self._keep:
            lines.append(chain.link(FilterElements(formula("lambda keep, example: keep"))))
            lines.append(chain.link(MapElements(formula("lambda keep, example: example"), ONE)))
        return lines

    def _parses_batches(self, flows: list[Flow], steps: list[Step], element: Element) -> bool:
        """Make the code parse a whole batch at once, if that gives the same."""
        conversion, put = self._conversion, self._put
        is_batched = all(take.name != "dequeue" for queue in put.queues for take in queue.takes)
        has_extras = self._keep or self._length or self._mover.thread
        if not is_batched or self._is_many or has_extras or declared_shapes(put):
            return False
        own = [event for event in self._step.events if event in conversion.mapped_marks]
        events = [*(event for step in steps for event in step.events), *own]
        # A list inside the list is stacked, along what would become the axis of the batch.
        is_flat = not any(part.form is Form.LIST for part in element.value.children())
        is_raw = len(flows) == 1 and flows[0].is_raw and is_flat
        if not (is_raw and is_rowwise(element.value) and parses_rows_alone(events)):
            return False
        if not conversion.chooses(Choice.PARSE_BATCHES):
            return False
        for event in events:
            if event.name != "parse_single_example":
                continue
            assert isinstance(event.node, ast.Call)
            draft, package = Draft(conversion, event.frame), receiver(event.node)
            parser = Member(draft.code(package), "parse_example") if package else None
            draft.substitute(event.node.func, parser or TensorFlowName("parse_example"))
            conversion.batched_parsers.add(event)
            for frame in event.frame.lineage():
                if frame is self._draft.frame:
                    break
                conversion.adapt(frame)
        element.code = element_of(self._draft, put, self._step).code
        return True
