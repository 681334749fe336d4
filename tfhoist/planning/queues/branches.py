"""Carry the open datasets into the branches of an `if`, and out of them again."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.pipelines.model import (
    Form,
    Step,
    Val,
    is_only_parts,
    takes_of,
)
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.tree import end, is_load, parent, start
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.flows import Flow, as_element, parameters_for
from tfhoist.planning.queues.legality import site_in
from tfhoist.planning.queues.stream import Stream
from tfhoist.planning.refusals import Refusal


class Branches:
    def __init__(self, stream: Stream, port_block: Callable[[list[ast.stmt]], bool]) -> None:
        self._stream, self._block = stream, port_block
        self._draft, self._conversion, self._frame = stream.draft, stream.conversion, stream.frame

    def _live(
        self, names: dict[str, Val], flows: list[Flow], position: tuple[int, int]
    ) -> list[tuple[str, Val]]:
        """The variables with examples of these flows that are read from a place on."""
        takes = {take for flow in flows for take in flow.takes}
        first_reads = {}
        for name, value in names.items():
            loads = self._frame.scope.body.loads.get(name, ()) if takes & takes_of(value) else ()
            later = [
                start(load)
                for load in loads
                if start(load) >= position
                and any(start(b) < position for b in reaching(load).bindings)
            ]
            if later and not is_only_parts(value):
                first_reads[name] = min(later)
        return [(name, names[name]) for name in sorted(first_reads, key=first_reads.__getitem__)]

    def _regroup(
        self, flows: list[Flow], step: Step, live: list[tuple[str, Val]], is_after: bool
    ) -> Flow:
        """Map the code so far, so that an element is just the live variables."""
        if not is_after:
            live = [pair for name, value in live for pair in self._spread(name, value, step)]
        result = ", ".join(as_element(name, value, self._conversion) for name, value in live)
        takes = frozenset().union(*(flow.takes for flow in flows))
        values = [value for _, value in live]
        variable = self._stream.flush(flows, step, result, values, is_after)
        named: list[tuple[str, Val]] = []
        for text, value in live:
            owner, _, name = text.rpartition(".")
            name = (
                self._draft.local(name, text.replace(".", "_"), busy=dict(named)) if owner else name
            )
            for read in self._later_reads(owner, step) if owner else ():
                if ast.unparse(read) == text:
                    self._draft.substitute(read, name)
            named.append((name, value))
        return Flow(takes, variable, *parameters_for(named))

    def _later_reads(self, name: str, step: Step) -> list[ast.AST]:
        loads = self._frame.scope.body.loads.get(name, ())
        return [parent(load) for load in loads if start(load) >= start(step.statement)]

    def _spread(self, name: str, value: Val, step: Step) -> list[tuple[str, Val]]:
        """An object cannot pass through a dataset, but the attributes that are read of it can."""
        reads = self._later_reads(name, step) if value.form is Form.OBJECT else []
        if not reads or not all(
            isinstance(read, ast.Attribute) and is_load(read) for read in reads
        ):
            return [(name, value)]
        found = {ast.unparse(read): self._frame.values.get(read) for read in reads}
        return [(text, held) for text, held in found.items() if held and takes_of(held)] or [
            (name, value)
        ]

    def port(self, step: Step, statement: ast.If) -> bool:
        """Whether the code after the `if` is reached."""
        stream, draft = self._stream, self._draft
        used = stream.holding(step.touched)
        is_pending = any(flow.takes & s.touched for flow in used for s in stream.mover.loose)
        if (is_pending or used[1:]) and (live := self._live(step.before, used, start(statement))):
            if draft.is_elif(statement):
                raise Refusal("unnamed", "an `elif` chooses how the examples are batched")
            regrouped = self._regroup(used, step, live, is_after=False)
            stream.flows.append(regrouped)
        before, busy, loose, ends = stream.flows, draft.busy, stream.mover.loose, []
        for block in (statement.body, statement.orelse):
            stream.flows, draft.busy, stream.mover.loose = list(before), set(busy), list(loose)
            if self._block(block):
                ends.append((block, stream.flows, draft.busy, stream.mover.loose))
        if len(ends) < 2:
            _, stream.flows, draft.busy, stream.mover.loose = (
                ends[0] if ends else (None, [], busy, [])
            )
            return bool(ends)
        untouched = [
            f for f in before if all(f in end[1] for end in ends) and not f.takes & step.touched
        ]
        going_on = [[flow for flow in flows if flow not in untouched] for _, flows, _, _ in ends]
        live = self._live(
            step.after, [flow for flows in going_on for flow in flows], end(statement)
        )
        joined: list[Flow] = []
        if live and not self.goes_on(step, [flow for flows in going_on for flow in flows]):
            for (block, stream.flows, _, stream.mover.loose), flows in zip(
                ends, going_on, strict=True
            ):
                self._end_in_branch(step, block, flows, live)
            live = []
        for (block, stream.flows, _, stream.mover.loose), flows in (
            zip(ends, going_on, strict=True) if live else ()
        ):
            joined.append(self._leave_branch(step, block, flows, live, joined))
        if joined:
            joined[0].takes |= joined[1].takes
        stream.flows = [*untouched, *joined[:1]]
        draft.busy = ends[0][2] | ends[1][2]
        stream.mover.loose = [s for s in loose if not draft.is_dropped(s.statement)]
        return True

    def goes_on(self, step: Step, flows: list[Flow]) -> bool:
        """Whether examples go to a queue after a statement."""
        return any(
            (self._frame.scope, take.node) in self._conversion.threaded
            or any(start(site_in(self._frame, put)) > end(step.statement) for put in take.puts)
            for flow in flows
            for take in flow.takes
        )

    def _end_in_branch(
        self, step: Step, block: list[ast.stmt], flows: list[Flow], live: list[tuple[str, Val]]
    ) -> None:
        """A branch that batches nothing takes single examples from an iterator."""
        last = self._frame.steps[block[-1]] if block else step
        names, takes = last.after if block else step.before, takes_of(*(value for _, value in live))
        own = [(name, names[name]) for name, _ in live if name in names]
        own = [pair for pair in own if any(take.puts for take in takes & takes_of(pair[1]))]
        if not own:
            return
        count, flow = (
            len(self._draft.changes.chunks),
            self._leave_branch(step, block, flows, own, []),
        )
        lines, iterator = Chain(self._draft, last, flow.variable).iterator(last.statement)
        assignment = f"{', '.join(name for name, _ in own)} = {iterator}.get_next()"
        self._stream.emit(last, flow.variable, [*lines, assignment, *flow.prologue], True)
        self._place_in_branch(block, count)
        self._draft.restored.update((name, end(step.statement)) for name, _ in own)

    def _place_in_branch(self, block: list[ast.stmt], first_chunk: int) -> None:
        for chunk in self._draft.changes.chunks[first_chunk:]:
            chunk.is_else = not block
            if self._draft.is_elif(chunk.statement) and block:
                raise Refusal(
                    "unnamed", "the branches of an `elif` give examples in different ways"
                )

    def _leave_branch(
        self,
        step: Step,
        block: list[ast.stmt],
        flows: list[Flow],
        live: list[tuple[str, Val]],
        joined: list[Flow],
    ) -> Flow:
        if not flows:
            raise Refusal(
                "unnamed", f"`{live[0][0]}` comes from a queue on only one side of an `if`"
            )
        last = self._frame.steps[block[-1] if block else step.statement]
        count = len(self._draft.changes.chunks)
        flow = self._regroup(flows, last, live, is_after=True)
        if joined and joined[0].variable != flow.variable:
            self._stream.emit(
                last, flow.variable, [f"{joined[0].variable} = {flow.variable}"], True
            )
        self._place_in_branch(block, count)
        return flow
