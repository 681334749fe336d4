"""Convert the calls of the queue API that one function makes, itself or through plumbing."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.pipelines.model import (
    Entries,
    Event,
    Form,
    Put,
    Queue,
    Step,
    Take,
    Val,
    What,
    may_be_sparse,
    options,
    parts_of,
)
from tfhoist.analysis.syntax.reaching import loads_of, reaching
from tfhoist.analysis.syntax.tree import is_within, parent, receiver
from tfhoist.catalog import queues
from tfhoist.planning.queues.buckets import bucket_stages
from tfhoist.planning.queues.chain import Chain, branched
from tfhoist.planning.queues.code import (
    ONE,
    TRUE,
    Code,
    Identifier,
    LiteralValue,
    Member,
    OldName,
    conditional,
    method_call,
    old_names_in,
)
from tfhoist.planning.queues.endless_batches import FullBatches, full_batches
from tfhoist.planning.queues.flows import direct_target
from tfhoist.planning.queues.generators import generated_stages
from tfhoist.planning.queues.legality import is_shared, reads_of, site_in
from tfhoist.planning.queues.open_datasets import OpenDatasets, as_list
from tfhoist.planning.queues.plan import CommentsOf, NewAssignment, Piece, assign
from tfhoist.planning.queues.producers import producer_stages
from tfhoist.planning.queues.queue_input import Filled, QueueInput
from tfhoist.planning.queues.reader_counts import put_of_copies
from tfhoist.planning.queues.readers import ReaderStages
from tfhoist.planning.queues.settings import batches_ahead, elements_ahead
from tfhoist.planning.queues.stages import MapElements, PrefetchElements
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal


class QueueCalls:
    def __init__(self, datasets: OpenDatasets, handles_here: Callable[[Take], bool]) -> None:
        self._datasets, self._frame = datasets, datasets.frame
        self._draft, self._conversion = datasets.draft, datasets.conversion
        self._local: dict[Queue, Filled] = {}
        self._renamed: dict[ast.AST, Identifier] = {}
        self._handles_here = handles_here

    def producer(self, queue: Queue, step: Step) -> None:
        datasets, site = self._datasets, queue.node
        load, target = self._only_load(queue), direct_target(site)
        is_slices = queue.name == "slice_input_producer"
        variable: Identifier
        if isinstance(target, ast.Name) and not load and not is_slices:
            variable = OldName(target.id)
        else:
            variable = self._renamed.get(load or site) or datasets.new_variable(step)
        chain = Chain(self._draft, step, variable)
        lines = producer_stages(chain, queue)
        if is_slices:
            datasets.emit(step, variable, lines)
            opening = self._draft.changes.chunks[-1]
            datasets.deliver(site, step, variable, frozenset(queue.takes))
            if step.statement in self._draft.changes.dropped:
                opening.pieces.insert(0, CommentsOf(step.statement))
            return
        if load:
            self._renamed[load] = variable
            self._draft.substitute(load, variable)
        self._hand_over(queue, chain, lines, is_assigned=bool(load) or isinstance(target, ast.Name))

    def _only_load(self, queue: Queue) -> ast.AST | None:
        """The one use of a variable that holds the names, if that is where they are read."""
        target, program = direct_target(queue.node), self._draft.program
        uses = reads_of(program, target) if isinstance(target, ast.Name | ast.Attribute) else []
        if len(uses) != 1 or is_shared(queue):
            return None
        (use,) = uses
        sites = list({site_in(self._frame, take) for take in queue.takes})
        is_read = len(sites) == 1 and is_within(use, sites[0]) and use in self._frame.values
        if isinstance(use, ast.Name):
            is_own = all(map(self._holds_producer, reaching(use).bindings))
        else:
            is_own = is_read and self._frame.values[use] is self._frame.values[queue.node]
        return use if is_read and is_own else None

    def _holds_producer(self, binding: ast.AST) -> bool:
        """Whether a variable is given a producer on the spot, and is read once."""
        value = self._frame.values.get(binding)
        event = value.event if value else None
        if event is None or event.name not in queues.PRODUCERS or event.frame is not self._frame:
            return False
        return direct_target(event.node) is not None and len(loads_of(binding)) == 1

    def _hand_over(self, queue: Queue, chain: Chain, lines: list[Piece], is_assigned: bool) -> None:
        """Whatever held the queue now holds the dataset, or its iterator if that is shared."""
        datasets, step = self._datasets, chain.step
        held: Code = chain.variable
        if is_shared(queue):
            more, held = chain.iterator(queue.node)
            lines, is_assigned = [*lines, *more], False
        if is_assigned:
            datasets.emit(step, chain.variable, [CommentsOf(step.statement), *lines])
            self._draft.drop(step.statement)
        else:
            datasets.emit(step, chain.variable, lines)
            self._draft.substitute(queue.node, held)
            if not any(is_within(queue.node, take.node) for take in queue.takes):
                self._draft.spent.add(chain.variable)
        self._conversion.filled.add(queue)

    def read(self, take: Take, step: Step) -> Identifier:
        """Read the records of a take, or just the names. Returns the variable with them."""
        datasets = self._datasets
        assert take.source
        if any(queue.name not in queues.PRODUCERS for queue in take.queues):
            source: Code | None = self._source(take, step).dataset
        else:
            source = self._draft.try_spell(take.source, step)
        if source is None:
            raise Refusal(
                "queue-argument-out-of-reach",
                f"the queue of {located(take.node)} is not available in "
                f"{function_at(self._frame.scope)}, where the dataset would be built",
            )
        chain = Chain(self._draft, step, datasets.variable_from(source, step))
        if take.reader:
            copies = self._copies(take, step)
            lines = ReaderStages(chain, take, source, datasets.uses_key(take), copies).lines()
            made = [reader.step.statement for reader in parts_of(take.reader)]
            if take.frame is self._frame and made[0] in self._draft.changes.dropped:
                lines.insert(0, CommentsOf(made[0]))
        elif take.name != "dequeue":
            lines = chain.batch(chain.batching(take), source)
        else:
            lines = [] if chain.variable == source else [assign(chain.variable, source)]
        datasets.emit(step, chain.variable, lines)
        return chain.variable

    def keep_reader(self, reader: Event, step: Step) -> None:
        takes = [take for take in self._conversion.pipeline.takes if reader in take.about]
        chain = Chain(self._draft, step, self._draft.local("dataset"))
        for take in takes:
            stages = ReaderStages(chain, take, chain.variable, self._datasets.uses_key(take), None)
            self._draft.substitute(reader.node, stages.opener(reader))
        for frame in reader.frame.lineage():
            if not any(frame in take.frame.lineage() for take in takes):
                self._conversion.adapt(frame)

    def _copies(self, take: Take, step: Step) -> Code | None:
        """How many readers work side by side, if there are several."""
        if given := self._conversion.reader_counts.get(self._frame):
            return given
        put = put_of_copies(take)
        return self._draft.try_spell(put.threads, step) if put and put.threads else None

    def take(self, take: Take, site: ast.AST, step: Step) -> None:
        draft, datasets = self._draft, self._datasets
        if is_shared(take.queues[0]):
            owner = receiver(take.node)
            assert owner
            element = method_call(draft.code(owner), "get_next")
            draft.substitute(site, as_list(element, site, self._frame.values[site]))
            return
        if take.reader or take.queues[0].name in queues.PRODUCERS:
            datasets.deliver(site, step, self.read(take, step), frozenset([take]))
            return
        filled = self._source(take, step)
        chain = Chain(draft, step, datasets.variable_from(filled.dataset, step))
        if take.name != "dequeue":
            self._finish(self._batched(chain, take, filled), chain, filled, [take], site)
            return
        if filled.finisher:
            raise Refusal(
                "queue-option-unsupported",
                f"{located(take.node)} takes single sparse examples, and tfhoist can restore "
                "serialized ones only in batches",
            )
        lines: list[Piece] = []
        if not datasets.is_open([take]) and take.queues[0] not in self._conversion.prefetched:
            lines.append(chain.link(PrefetchElements(ONE), filled.dataset))
        elif chain.variable != filled.dataset:
            lines.append(assign(chain.variable, filled.dataset))
        datasets.emit(step, chain.variable, lines)
        datasets.deliver(site, step, chain.variable, frozenset([take]))

    def _source(self, take: Take, step: Step) -> Filled:
        if take.queues[0] in self._local:
            return self._local[take.queues[0]]
        if not self._conversion.filled.issuperset(take.queues):
            raise Refusal(
                "dequeue-before-enqueue",
                f"{located(take.node)} is built before its queue is given an input, and a "
                "dataset needs its input first",
            )
        assert take.source
        return Filled(self._draft.spell(take.source, step, take))

    def _full_batches(self, chain: Chain, takes: list[Take], filled: Filled) -> FullBatches | None:
        if takes[1:] or filled.finisher or not filled.is_padded or self._datasets.is_open(takes):
            return None
        return full_batches(chain, takes[0], chain.batching(takes[0]))

    @staticmethod
    def _batched(chain: Chain, take: Take, filled: Filled, are_full: bool = False) -> list[Piece]:
        batching = chain.batching(take)
        if are_full:
            batching = batching._replace(keeps_rest=TRUE)
        if take.name == queues.BUCKETING:
            return bucket_stages(chain, take, batching)
        is_padded = batching.is_padded and filled.is_padded
        return chain.batch(batching._replace(is_padded=is_padded), filled.dataset)

    def _finish(
        self,
        lines: list[Piece],
        chain: Chain,
        filled: Filled,
        takes: list[Take],
        site: ast.AST,
        full: FullBatches | None = None,
    ) -> None:
        datasets, finisher = self._datasets, filled.finisher
        # An old release runs the finisher after `get_next`, for no SparseTensor can leave a `map`.
        if finisher and (
            not may_be_sparse(takes[0].result)
            or self._conversion.release.uses(queues.FIRST_WITH_SPARSE_ELEMENTS)
        ):
            lines = [*lines, chain.link(MapElements(finisher.function, finisher.threads))]
            finisher = None
        if finisher and datasets.is_open(takes):
            datasets.mover.check_sparse(self._frame.values[site], site)
        ahead = PrefetchElements(ONE if takes[1:] else batches_ahead(chain, takes[0]))
        datasets.emit(chain.step, chain.variable, [*lines, chain.link(ahead)])
        datasets.deliver(site, chain.step, chain.variable, frozenset(takes), finisher, full=full)

    def batch(self, puts: list[Put], site: ast.AST, step: Step, test: Code = TRUE) -> None:
        """One batch call, or two between which a test chooses."""
        counts = [self._draft.try_spell(put.threads, step) if put.threads else ONE for put in puts]
        yes, no = counts[0], counts[-1]
        threads = conditional(test, yes, no) if yes and no and yes != no else None
        chain, filled = QueueInput(self._datasets, puts[0], step, threads).fill(
            may_shuffle=not puts[1:]
        )
        takes = [put.queues[0].takes[0] for put in puts]
        sides, full = [], self._full_batches(chain, takes, filled)
        for take in takes:
            shuffle = [] if filled.is_shuffled else chain.shuffle(take, filled.mixes_before_maps)
            sides.append([*shuffle, *self._batched(chain, take, filled, bool(full))])
        self._finish(branched(test, sides[0], sides[-1]), chain, filled, takes, site, full)

    def batch_for_towers(self, put: Put, loop: Step) -> None:
        self._datasets.towers = loop
        self.batch([put], put.node, put.step)
        self._datasets.towers = None

    def prefetch_queue(self, put: Put, step: Step) -> None:
        chain, filled = QueueInput(self._datasets, put, step).fill()
        if filled.finisher or "dynamic_pad" in put.args:
            raise Refusal(
                "queue-option-unsupported",
                f"{located(put.node)} pads its elements, which `Dataset.prefetch` does not do",
            )
        stage = PrefetchElements(chain.argument(put, "capacity", LiteralValue(8)))
        self._hand_over(put.queues[0], chain, [chain.link(stage)], is_assigned=False)

    def enqueue(self, put: Put, site: ast.AST, step: Step) -> None:
        datasets, draft = self._datasets, self._draft
        if any(mark.what is What.FED for mark in put.about):
            chain = Chain(draft, step, datasets.new_variable(step))
            datasets.emit(step, chain.variable, generated_stages(chain, put))
            filled = Filled(chain.variable)
        else:
            chain, filled = QueueInput(datasets, put, step).fill()
        assert put.target
        shuffles: dict[Event, list[Piece]] = {
            queue: chain.shuffle(queue, filled.mixes_before_maps) for queue in put.queues
        }
        lines = chain.choice(put.target, shuffles)
        if ahead := elements_ahead(chain, put):
            lines = [*lines, chain.link(PrefetchElements(ahead))]
            self._conversion.prefetched.update(put.queues)
        if self._stays_here(put, step):
            self._local.update(dict.fromkeys(put.queues, filled))
            datasets.emit(step, chain.variable, lines)
            return
        if filled.finisher:
            raise Refusal(
                "examples-not-followed",
                f"the sparse examples of {located(put.node)} would be serialized here and "
                "batched in another function, which could not restore them",
            )
        held: Code = chain.variable
        if is_shared(put.queues[0]):
            more, held = chain.iterator(put.node)
            lines = [*lines, *([] if ahead else [chain.link(PrefetchElements(ONE))]), *more]
        holders = self._holders(put, step)
        if isinstance(parent(site), ast.Return) and self._is_queue(self._frame.values[site], put):
            draft.substitute(site, held)
        elif not holders:
            raise Refusal(
                "queue-not-followed",
                f"the queue of {located(put.node)} is in no variable or attribute that could hold "
                "the dataset instead",
            )
        if holders:
            lines = [*lines, NewAssignment(tuple(holders), held)]
        draft.rebound.update(old_names_in([h for h in holders if isinstance(h, OldName)]))
        datasets.emit(step, chain.variable, lines)
        self._conversion.filled.update(put.queues)
        draft.spent.add(chain.variable)

    def _stays_here(self, put: Put, step: Step) -> bool:
        takes = [take for queue in put.queues for take in queue.takes]
        path = (self._datasets.anchor or step).path
        is_held = any(isinstance(holder, Member) for holder in self._holders(put, step))
        is_returned = set(parts_of(self._frame.result)) & {*put.queues}
        return not (is_held or is_returned or is_shared(put.queues[0])) and all(
            self._handles_here(take) and take.step.path[: len(path)] == path for take in takes
        )

    @staticmethod
    def _is_queue(value: Val, put: Put) -> bool:
        return any(side.event in put.queues for side in options(value))

    def _holders(self, put: Put, step: Step) -> list[Code]:
        found: list[Code] = []
        for name, value in step.after.items():
            if self._is_queue(value, put):
                found.append(OldName(name))
            elif isinstance(value, Entries) and value.form is Form.OBJECT:
                for key, held in value.entries.items():
                    if self._is_queue(held, put):
                        found.append(Member(OldName(name), str(key)))
        return found
