"""Convert the calls of the queue API that one function makes, itself or through plumbing."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.pipelines.model import (
    Entries,
    Form,
    Put,
    Queue,
    Step,
    Take,
    Val,
    may_be_sparse,
    options,
    parts_of,
)
from tfhoist.analysis.syntax.reaching import loads_of, reaching
from tfhoist.analysis.syntax.tree import is_within, parent, receiver
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain, branched
from tfhoist.planning.queues.filling import Filled, Filler
from tfhoist.planning.queues.flows import SPARSE_ELEMENTS
from tfhoist.planning.queues.legality import extra_loops, is_shared, site_in
from tfhoist.planning.queues.plan import CommentsOf, Piece
from tfhoist.planning.queues.stream import Stream, as_list, direct_target
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


class Stages:
    def __init__(self, stream: Stream, handles_here: Callable[[Take], bool]) -> None:
        self._stream, self._draft, self._conversion = stream, stream.draft, stream.conversion
        self._frame = stream.frame
        self._local: dict[Queue, Filled] = {}
        self._renamed: dict[ast.AST, str] = {}
        self._handles_here = handles_here

    def producer(self, queue: Queue, step: Step) -> None:
        stream, site = self._stream, queue.node
        load = self._only_load(queue)
        if (
            queue.name == "slice_input_producer"
            or load
            or not isinstance(direct_target(site), ast.Name)
        ):
            variable = self._renamed.get(load or site) or stream.new_variable(step)
        else:
            variable = self._draft.code(direct_target(site) or site)
        chain = Chain(self._draft, step, variable)
        lines = chain.producer(queue)
        if queue.name == "slice_input_producer":
            stream.emit(step, variable, lines)
            stream.deliver(site, step, variable, frozenset(queue.takes))
            return
        if load:
            self._renamed[load] = variable
            self._draft.substitute(load, variable)
        self._hand_over(
            queue, step, chain, lines, is_assigned=bool(load) or variable not in self._draft.busy
        )

    def _only_load(self, queue: Queue) -> ast.Name | None:
        """The one use of a variable that holds the names, if that is where they are read."""
        target = direct_target(queue.node)
        uses = self._draft.program.calls.uses(target) if isinstance(target, ast.Name) else []
        if len(uses) != 1 or is_shared(queue) or not isinstance(use := uses[0], ast.Name):
            return None
        sites = [site_in(self._frame, take) for take in queue.takes]
        is_read = len(sites) == 1 and is_within(use, sites[0]) and use in self._frame.values
        others = [self._frame.values.get(binding) for binding in reaching(use).bindings]
        is_alike = all(
            other
            and other.event
            and other.event.name in queues.PRODUCERS
            and other.event.frame is self._frame
            and direct_target(other.event.node)
            and len(loads_of(binding)) == 1
            for other, binding in zip(others, reaching(use).bindings, strict=True)
        )
        return use if is_read and is_alike else None

    def _hand_over(
        self, queue: Queue, step: Step, chain: Chain, lines: list[Piece], is_assigned: bool
    ) -> None:
        """Whatever held the queue now holds the dataset, or its iterator if that is shared."""
        stream, text = self._stream, chain.variable
        if is_shared(queue):
            more, text = chain.iterator(queue.node)
            lines, is_assigned = [*lines, *more], False
        if is_assigned:
            stream.emit(step, chain.variable, [CommentsOf(step.statement), *lines])
            self._draft.drop(step.statement)
        else:
            stream.emit(step, chain.variable, lines)
            self._draft.substitute(queue.node, text)
            if not any(is_within(queue.node, take.node) for take in queue.takes):
                self._draft.spent.add(chain.variable)
        self._conversion.filled.add(queue)

    def names(self, take: Take, step: Step) -> str:
        """Read the records of a take, or just the names. Returns the variable with them."""
        stream = self._stream
        assert take.source
        if any(queue.name not in queues.PRODUCERS for queue in take.queues):
            source = self._source(take, step).variable
        else:
            source = self._draft.try_spell(take.source, step) or ""
        if not source:
            raise Refusal(
                "unnamed",
                f"the queue of {quoted(take.node)} cannot be had in `{self._frame.scope.name}`",
            )
        chain = Chain(self._draft, step, stream.variable_from(source, step))
        if take.reader:
            lines = chain.reader(take, source, stream.uses_key(take), self._copies(take, step))
        elif take.name == "dequeue":
            lines = [f"{chain.variable} = {source}"] * (chain.variable != source)
        else:
            lines = chain.batch(chain.batching(take), source)
        stream.emit(step, chain.variable, lines)
        return chain.variable

    def _copies(self, take: Take, step: Step) -> str | None:
        """How many readers work side by side, if there are several."""
        for put in take.puts:
            readers = parts_of(take.reader)
            is_listed = put.repeat and is_within(site_in(put.frame, readers[0]), put.repeat.element)
            if put.threads and (is_listed or extra_loops(readers[0], take.queues[0])):
                return self._draft.try_spell(put.threads, step)
        return None

    def take(self, take: Take, site: ast.AST, step: Step) -> None:
        draft = self._draft
        if is_shared(take.queues[0]):
            owner = receiver(take.node)
            assert owner
            draft.substitute(
                site, as_list(f"{draft.code(owner)}.get_next()", site, self._frame.values[site])
            )
            return
        if take.reader or take.queues[0].name in queues.PRODUCERS:
            self._stream.deliver(site, step, self.names(take, step), frozenset([take]))
            return
        filled = self._source(take, step)
        chain = Chain(draft, step, self._stream.variable_from(filled.variable, step))
        if take.name == "dequeue":
            if filled.finisher:
                raise Refusal("unnamed", f"{quoted(take.node)} takes single sparse examples")
            lines: list[Piece] = [chain.link("prefetch(1)", filled.variable)]
            self._stream.emit(step, chain.variable, lines)
            self._stream.deliver(site, step, chain.variable, frozenset([take]))
            return
        batching = chain.batching(take)
        lines = chain.batch(
            batching._replace(is_padded=batching.is_padded and filled.is_padded), filled.variable
        )
        self._finish(lines, chain, filled, [take], site, step)

    def _source(self, take: Take, step: Step) -> Filled:
        if take.queues[0] in self._local:
            return self._local[take.queues[0]]
        if not self._conversion.filled.issuperset(take.queues):
            raise Refusal(
                "unnamed", f"{quoted(take.node)} is built before its queue is given an input"
            )
        assert take.source
        return Filled(self._draft.spell(take.source, step, take))

    def _finish(
        self,
        lines: list[Piece],
        chain: Chain,
        filled: Filled,
        takes: list[Take],
        site: ast.AST,
        step: Step,
    ) -> None:
        finisher = filled.finisher
        is_old = self._conversion.target < SPARSE_ELEMENTS
        if finisher and not (is_old and may_be_sparse(takes[0].result)):
            lines, finisher = [*lines, chain.mapping(finisher.name, finisher.threads)], None
        if finisher and self._stream.is_open(takes):
            self._stream.mover.check_sparse(self._frame.values[site])
        self._stream.emit(step, chain.variable, [*lines, chain.link("prefetch(1)")])
        self._stream.deliver(site, step, chain.variable, frozenset(takes), finisher)

    def batch(self, puts: list[Put], site: ast.AST, step: Step, test: str = "True") -> None:
        """One batch call, or two between which a test chooses."""
        draft = self._draft
        counts = [(draft.try_spell(put.threads, step) if put.threads else "1") for put in puts]
        threads = f"{counts[0]} if {test} else {counts[-1]}" if len(set(counts)) > 1 else None
        filled = Filler(self._stream, puts[0], step, threads if all(counts) else None).fill()
        chain = Chain(draft, step, filled.variable)
        takes = [put.queues[0].takes[0] for put in puts]
        sides = []
        for take in takes:
            batching = chain.batching(take)
            batching = batching._replace(is_padded=batching.is_padded and filled.is_padded)
            sides.append([*chain.shuffle(take), *chain.batch(batching)])
        self._finish(branched(test, sides[0], sides[-1]), chain, filled, takes, site, step)

    def prefetch_queue(self, put: Put, step: Step) -> None:
        filled = Filler(self._stream, put, step).fill()
        if filled.finisher or "dynamic_pad" in put.args:
            raise Refusal("unnamed", f"{quoted(put.node)} pads its elements")
        chain = Chain(self._draft, step, filled.variable)
        lines: list[Piece] = [chain.link(f"prefetch({chain.argument(put, 'capacity', '8')})")]
        self._hand_over(put.queues[0], step, chain, lines, is_assigned=False)

    def enqueue(self, put: Put, site: ast.AST, step: Step) -> None:
        stream, draft = self._stream, self._draft
        filled = Filler(stream, put, step).fill()
        chain = Chain(draft, step, filled.variable)
        assert put.target
        lines = chain.choice(put.target, {queue: chain.shuffle(queue) for queue in put.queues})
        if self._stays_here(put, step):
            self._local.update(dict.fromkeys(put.queues, filled))
            stream.emit(step, filled.variable, lines)
            return
        if filled.finisher:
            raise Refusal(
                "unnamed", f"the sparse batches of {quoted(put.node)} are made in another function"
            )
        text = filled.variable
        if is_shared(put.queues[0]):
            more, text = chain.iterator(put.node)
            lines = [*lines, chain.link("prefetch(1)"), *more]
        holders = self._holders(put, step)
        if isinstance(parent(site), ast.Return) and self._is_queue(self._frame.values[site], put):
            draft.substitute(site, text)
        elif not holders:
            raise Refusal(
                "unnamed", f"the queue of {quoted(put.node)} is held where no dataset can be put"
            )
        draft.rebound.update(holders)
        stream.emit(
            step, filled.variable, [*lines, *[" = ".join([*holders, text])] * bool(holders)]
        )
        self._conversion.filled.update(put.queues)
        draft.spent.add(filled.variable)

    def _stays_here(self, put: Put, step: Step) -> bool:
        takes = [take for queue in put.queues for take in queue.takes]
        path = (self._stream.anchor or step).path
        is_held = any("." in holder for holder in self._holders(put, step))
        is_returned = set(parts_of(self._frame.result)) & {*put.queues}
        return not (is_held or is_returned or is_shared(put.queues[0])) and all(
            self._handles_here(take) and take.step.path[: len(path)] == path for take in takes
        )

    @staticmethod
    def _is_queue(value: Val, put: Put) -> bool:
        return any(side.event in put.queues for side in options(value))

    def _holders(self, put: Put, step: Step) -> list[str]:
        found = []
        for name, value in step.after.items():
            if self._is_queue(value, put):
                found.append(name)
            elif isinstance(value, Entries) and value.form is Form.OBJECT:
                found += [
                    f"{name}.{k}" for k, held in value.entries.items() if self._is_queue(held, put)
                ]
        return found
