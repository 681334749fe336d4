"""Carry the open datasets into the branches of an `if`, and out of them again.

    if train:                               if train:
        _, record = reader.read(shuffled)       dataset = shuffled.flat_map(TFRecordDataset)
    else:                              ->   else:
        _, record = reader.read(in_order)       dataset = in_order.flat_map(TFRecordDataset)

Both sides have to leave the same variables in the same dataset.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import Form, Step, Take, Val, What, is_only_parts, takes_of
from tfhoist.analysis.syntax.reaching import reaching, reaching_before
from tfhoist.analysis.syntax.scopes import is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Position,
    block_of,
    end,
    is_load,
    parent,
    start,
    statement_of,
)
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    NONE,
    Identifier,
    OldName,
    call,
    method_call,
    old_names_in,
    together,
)
from tfhoist.planning.queues.flows import Flow, as_element, flow_of
from tfhoist.planning.queues.legality import site_in
from tfhoist.planning.queues.open_datasets import OpenDatasets
from tfhoist.planning.queues.plan import assign
from tfhoist.planning.queues.split_branches import chain_of, splits
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of


class _Live(NamedTuple):
    """A variable, or an attribute of one, that holds examples and is still to be read."""

    read: ast.Name | ast.Attribute
    value: Val


class _Side(NamedTuple):
    """How things stand at the end of a branch."""

    block: list[ast.stmt]
    flows: list[Flow]
    busy: set[Identifier]
    loose: list[Step]


class Branches:
    def __init__(
        self, datasets: OpenDatasets, port_block: Callable[[list[ast.stmt]], bool]
    ) -> None:
        self._datasets, self._mover, self._block = datasets, datasets.mover, port_block
        self._draft, self._conversion = datasets.draft, datasets.conversion
        self._frame = datasets.frame

    def port(self, step: Step, statement: ast.If) -> bool:
        """Whether the code after the `if` is reached."""
        datasets, draft = self._datasets, self._draft
        if datasets.holding(step.touched) and splits(draft, step, self._conversion.parts(step)):
            choices = chain_of(statement)
            draft.split.update(choices)
            blocks = [*(choice.body for choice in choices), choices[-1].orelse]
            ends = [self._block(block) for block in blocks]
            return any(ends)
        if not _raises_otherwise(statement):
            self._map_pending(step)
        before, sides = _Side([], datasets.flows, draft.busy, self._mover.loose), []
        for block in (statement.body, statement.orelse):
            self._resume(before)
            self._take_singles(step, block)
            if self._block(block):
                sides.append(_Side(block, datasets.flows, draft.busy, self._mover.loose))
        if len(sides) < 2:
            self._resume(sides[0] if sides else _Side([], [], before.busy, []))
            return bool(sides)
        untouched = [
            flow
            for flow in before.flows
            if all(flow in side.flows for side in sides) and not flow.takes & step.touched
        ]
        datasets.flows = [*untouched, *self._join(step, sides, untouched)]
        draft.busy |= sides[0].busy | sides[1].busy
        self._mover.loose = [s for s in before.loose if not draft.is_dropped(s.statement)]
        return True

    def goes_on(self, step: Step, flows: list[Flow]) -> bool:
        """Whether examples go to a queue after a statement."""
        return any(
            (self._frame.scope, take.node) in self._conversion.threaded
            or any(start(site_in(self._frame, put)) > end(step.statement) for put in take.puts)
            for flow in flows
            for take in flow.takes
        )

    def _take_singles(self, step: Step, block: list[ast.stmt]) -> None:
        """A branch that batches nothing, and uses up its examples, takes them from an iterator."""
        datasets = self._datasets
        steps = [self._frame.steps[line] for line in block if line in self._frame.steps]
        used = datasets.holding(mark for inner in steps for mark in inner.touched)
        if len(used) != 1 or any(map(self._conversion.parts, steps)) or self.goes_on(step, used):
            return
        later = self._live(step.after, used, end(step.statement))
        returns = any(isinstance(node, ast.Return) for line in block for node in ast.walk(line))
        is_pending = any(used[0].takes & other.touched for other in self._mover.loose)
        if returns or is_pending or any(live.value.form is not Form.OBJECT for live in later):
            return
        (flow,) = used
        for side in _sides_of_elifs(block):
            if any(
                flow.takes & self._frame.steps[s].touched for s in side if s in self._frame.steps
            ):
                first = self._frame.steps[side[0]]
                lines, iterator = Chain(self._draft, first, flow.variable).iterator(side[0])
                taking = assign(flow.element, method_call(iterator, "get_next"))
                datasets.emit(first, flow.variable, [*lines, taking, *flow.prologue])
                self._draft.restored_in.append((old_names_in([*flow.known]), side))
        datasets.flows = [other for other in datasets.flows if other is not flow]

    def _resume(self, side: _Side) -> None:
        self._datasets.flows, self._draft.busy = list(side.flows), set(side.busy)
        self._mover.loose = list(side.loose)

    def _map_pending(self, step: Step) -> None:
        """Map the code above the `if`, which would otherwise be needed in both branches."""
        used = self._datasets.holding(step.touched)
        is_pending = any(flow.takes & s.touched for flow in used for s in self._mover.loose)
        live = self._live(step.before, used, start(step.statement))
        if not live or not (is_pending or used[1:]):
            return
        if is_elif(step.statement):
            raise _chosen_by_elif(step.statement)
        names = [read for read, _ in live if isinstance(read, ast.Name)]
        if unsure := [name for name in names if _may_be_skipped(name, step.statement)]:
            self._share_pending(used, step, live, unsure)
            return
        spread = [part for variable in live for part in self._spread(variable, step)]
        regrouped = self._regroup(used, step, spread, is_after=False)
        self._datasets.flows.append(regrouped)

    def _share_pending(
        self, flows: list[Flow], step: Step, live: list[_Live], unsure: list[ast.Name]
    ) -> None:
        """Make a function of it for each branch to call. No dataset can leave out a component."""
        draft, (flow, *others) = self._draft, flows
        variables = [read for read, value in live if value.form is not Form.OBJECT]
        result = together([*map(draft.code, variables)])
        steps = self._mover.select(flows, step, [result])
        has_summary = any(e.what is What.SUMMARY for moved in steps for e in moved.events)
        if others or has_summary or len(variables) < len(live):
            raise Refusal(
                "pipeline-control-flow",
                f"{located(unsure[0])} is assigned on only some of the ways to the `if` at "
                f"{place_of(step.statement)}, and a dataset's elements all have one structure",
            )
        defaults = [assign(draft.code(name), NONE) for name in unsure]
        given = replace(flow, prologue=[*flow.prologue, *defaults])
        function, definition = self._mover.function([given], steps, step, result)
        assert function
        self._datasets.emit(step, flow.variable, definition)
        calling = assign(result, call(function, *flow.parameters))
        shared = Flow(
            flow.takes, flow.variable, flow.names, flow.is_tuple, flow.is_spread, [calling]
        )
        self._datasets.flows = [shared if f is flow else f for f in self._datasets.flows]

    def _join(self, step: Step, sides: list[_Side], untouched: list[Flow]) -> list[Flow]:
        """The one flow in which the examples of both sides go on, if they do."""
        going_on = [[flow for flow in side.flows if flow not in untouched] for side in sides]
        every = [*going_on[0], *going_on[1]]
        live = self._live(step.after, every, end(step.statement))
        if not live:
            return []
        goes_on, joined = self.goes_on(step, every), None
        for side, flows in zip(sides, going_on, strict=True):
            # With no `else`, the program failed on its variables. Now it fails on the dataset's.
            is_unset = all(ast.unparse(read) not in step.before for read, _ in live)
            if not side.block and not flows and is_unset and every[0].variable not in side.busy:
                continue
            self._datasets.flows, self._mover.loose = side.flows, side.loose
            if goes_on:
                joined = self._leave_branch(step, side.block, flows, live, joined)
            else:
                self._end_in_branch(step, side.block, flows, live)
        return [joined] if joined else []

    def _live(self, names: dict[str, Val], flows: list[Flow], position: Position) -> list[_Live]:
        """The variables with examples of these flows that are read from a place on."""
        takes = {take for flow in flows for take in flow.takes}
        found = []
        for name, value in names.items():
            if not takes & takes_of(value) or is_only_parts(value):
                continue
            if value.form is Form.OBJECT and not self._is_stored(value, takes, position):
                continue
            later = [
                load
                for load in self._frame.scope.body.loads.get(name, ())
                if start(load) >= position
                and any(start(binding) < position for binding in reaching(load).bindings)
            ]
            if later:
                found.append(_Live(min(later, key=start), value))
        return sorted(found, key=lambda live: start(live.read))

    def _is_stored(self, holder: Val, takes: set[Take], position: Position) -> bool:
        """Whether an object has its examples by some place. Its value shows it as it ends up."""
        held = [value for value in holder.children() if takes & takes_of(value)]
        if held and self._conversion.passed_rows.issuperset(held):
            return False
        stores = [
            event
            for event in self._conversion.pipeline.walker.events
            if event.args.get("holder") is holder and not takes.isdisjoint(event.about)
        ]
        return not stores or any(
            self._frame not in store.frame.lineage()
            or start(site_in(self._frame, store)) < position
            for store in stores
        )

    def _regroup(self, flows: list[Flow], step: Step, live: list[_Live], is_after: bool) -> Flow:
        """Map the code so far, so that an element is just the live variables."""
        draft = self._draft
        parts = [
            as_element(draft.code(read), value, read, self._conversion) for read, value in live
        ]
        takes = frozenset().union(*(flow.takes for flow in flows))
        values = [value for _, value in live]
        variable = self._datasets.flush(flows, step, together(parts), values, is_after)
        held: list[tuple[Identifier, Val]] = []
        for read, value in live:
            if isinstance(read, ast.Name):
                held.append((OldName(read.id), value))
                continue
            wishes = (read.attr, ast.unparse(read).replace(".", "_"))
            name = draft.local(*wishes, busy=[other for other, _ in held])
            for later in self._later_reads(read.value, step):
                if ast.dump(later) == ast.dump(read):
                    draft.substitute(later, name)
            held.append((name, value))
        return flow_of(takes, variable, held)

    def _later_reads(self, variable: ast.expr, step: Step) -> list[ast.AST]:
        assert isinstance(variable, ast.Name)
        loads = self._frame.scope.body.loads.get(variable.id, ())
        return [parent(load) for load in loads if start(load) >= start(step.statement)]

    def _spread(self, variable: _Live, step: Step) -> list[_Live]:
        """An object cannot pass through a dataset, but the attributes that are read of it can."""
        if variable.value.form is not Form.OBJECT:
            return [variable]
        found = {}
        for read in self._later_reads(variable.read, step):
            if not isinstance(read, ast.Attribute) or not is_load(read):
                return [variable]
            if (held := self._frame.values.get(read)) and takes_of(held):
                found[read.attr] = _Live(read, held)
        return list(found.values()) or [variable]

    def _end_in_branch(
        self, step: Step, block: list[ast.stmt], flows: list[Flow], live: list[_Live]
    ) -> None:
        """A branch that batches nothing takes single examples from an iterator."""
        last = self._frame.steps[block[-1]] if block else step
        names = last.after if block else step.before
        queued = {take for take in takes_of(*(value for _, value in live)) if take.puts}
        own = [
            _Live(read, names[read.id])
            for read, _ in live
            if isinstance(read, ast.Name) and queued & takes_of(names.get(read.id))
        ]
        if not own:
            return
        first_chunk = len(self._draft.changes.chunks)
        flow = self._leave_branch(step, block, flows, own, None)
        lines, iterator = Chain(self._draft, last, flow.variable).iterator(last.statement)
        assignment = assign(flow.element, method_call(iterator, "get_next"))
        self._datasets.emit(last, flow.variable, [*lines, assignment, *flow.prologue], True)
        self._place_in_branch(block, first_chunk)
        self._draft.restored.update((ast.unparse(read), end(step.statement)) for read, _ in own)

    def _place_in_branch(self, block: list[ast.stmt], first_chunk: int) -> None:
        for chunk in self._draft.changes.chunks[first_chunk:]:
            chunk.is_else = not block
            if is_elif(chunk.statement) and block:
                raise _chosen_by_elif(chunk.statement)

    def _leave_branch(
        self,
        step: Step,
        block: list[ast.stmt],
        flows: list[Flow],
        live: list[_Live],
        other_side: Flow | None,
    ) -> Flow:
        if not flows:
            raise Refusal(
                "pipeline-control-flow",
                f"{located(live[0].read)} comes from a queue on only one side of the `if` at "
                f"{place_of(step.statement)}",
            )
        last = self._frame.steps[block[-1] if block else step.statement]
        first_chunk = len(self._draft.changes.chunks)
        flow = self._regroup(flows, last, live, is_after=True)
        if other_side:
            if other_side.variable != flow.variable:
                renaming = assign(other_side.variable, flow.variable)
                self._datasets.emit(last, flow.variable, [renaming], is_after=True)
            other_side.takes |= flow.takes
        self._place_in_branch(block, first_chunk)
        return other_side or flow


def _raises_otherwise(choice: ast.If) -> bool:
    """Whether the program can go on through one branch alone, so that no code is needed twice."""
    return any([*map(type, side)] == [ast.Raise] for side in (choice.body, choice.orelse))


def _sides_of_elifs(block: list[ast.stmt]) -> list[list[ast.stmt]]:
    """A block, or if it is an `elif`, before which nothing can stand, its own branches."""
    if block and isinstance(choice := block[0], ast.If) and is_elif(choice):
        return [choice.body, *_sides_of_elifs(choice.orelse)]
    return [block]


def _may_be_skipped(variable: ast.Name, choice: ast.stmt) -> bool:
    """Whether a program can get past an `if` with a variable neither assigned nor read."""
    assert isinstance(choice, ast.If)
    readers = set(map(statement_of, scope_of(variable).body.loads[variable.id]))
    block = block_of(choice)
    later = block[block.index(choice) :]
    is_read = all(readers.intersection([*side, *later]) for side in (choice.body, choice.orelse))
    return not is_read and reaching_before(choice, variable.id).is_open


def _chosen_by_elif(statement: ast.stmt) -> Refusal:
    return Refusal(
        "pipeline-control-flow",
        f"the `elif` at {place_of(statement)} chooses between ways of reading or batching, and "
        "tfhoist follows examples only through `if` and `else`",
    )
