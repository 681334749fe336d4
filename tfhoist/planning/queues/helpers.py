"""Convert the calls of the project's functions that hold a part of the pipeline."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Frame,
    Put,
    Queue,
    Step,
    Take,
    Val,
    What,
    is_only_parts,
    marks_of,
    takes_of,
)
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.tree import statement_of
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.conversion import Choice
from tfhoist.planning.queues.draft import Draft, words
from tfhoist.planning.queues.flows import Flow, as_element, parameters_for
from tfhoist.planning.queues.legality import is_shared
from tfhoist.planning.queues.signatures import exchange, passed_arguments
from tfhoist.planning.queues.stages import Stages
from tfhoist.planning.queues.stream import Stream, direct_target, record_alone
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_PLUMBING = (What.READER, What.PLUMBING, What.RESTORE)


def events_in(child: Frame) -> list[Event]:
    assert child.caller
    return [event for event in child.caller.events if child in event.frame.lineage()]


def child_toward(frame: Frame, event: Event) -> Frame | None:
    """The callee of a frame in which an event happens."""
    return next((f for f in event.frame.lineage() if f.caller and f.caller.frame is frame), None)


def is_hand_made(event: Event) -> bool:
    own = [event] if isinstance(event, Queue) else getattr(event, "queues", [])
    return bool(own) and all(queue.name in queues.QUEUES for queue in own)


class Helpers:
    def __init__(
        self, stream: Stream, stages: Stages, port: Callable[[Draft, list[Flow]], None]
    ) -> None:
        self._stream, self._stages, self._port = stream, stages, port
        self._draft, self._conversion, self._frame = stream.draft, stream.conversion, stream.frame

    def is_plumbing(self, child: Frame) -> bool:
        return self._is_only_plumbing(child) and self._conversion.chooses(Choice.DISSOLVE)

    def _is_only_plumbing(self, child: Frame) -> bool:
        """Whether a call does nothing but set up a hand-made queue or a reader."""
        events, result = events_in(child), child.result
        if child.scope.name == "__init__":
            return False
        if not all(
            (e.what in _PLUMBING or e.name == "static" or is_hand_made(e))
            and not getattr(e, "reader", None)
            for e in events
        ):
            return False
        takes = [event for event in events if isinstance(event, Take)]
        is_private = any(event.name.startswith("_") for event in events)
        if result and result.event and all(e.what is What.RESTORE for e in events):
            return self._restored_argument(child) is not None
        if takes:
            is_whole = result is not None and result.event is takes[0] and len(takes) == 1
            return is_private and is_whole and not is_shared(takes[0].queues[0])
        return result is None or result.constant is None or is_only_parts(result)

    def _restored_argument(self, child: Frame) -> ast.expr | None:
        """The argument that a helper returns with its SparseTensors restored."""
        first, *_ = events_in(child)
        is_result = child.result and child.result.event is first.args["raw"].event
        return (
            self._draft.node_for(first.args["raw"], child.caller)
            if child.caller and is_result
            else None
        )

    def dissolve(self, child: Frame, site: ast.AST, step: Step) -> None:
        if all(event.what is What.RESTORE for event in events_in(child)):
            self._draft.unwrap(site, self._restored_argument(child))
        for event in events_in(child):
            if isinstance(event, Put):
                self._stages.enqueue(event, site, step)
            elif isinstance(event, Take):
                self._stages.take(event, site, step)
        frames = self._conversion.pipeline.walker.frames
        self._conversion.dissolved.update(f.scope for f in frames if child in f.lineage())

    def only_read(self, child: Frame) -> Take | None:
        """The read of a helper that can be given its record instead of the queue."""
        conversion = self._conversion
        parts = [e for e in events_in(child) if e in conversion.pipeline.members]
        others = [event for event in parts if event.what is not What.READER]
        if len(others) != 1 or not isinstance(take := others[0], Take):
            return None
        assert child.caller
        is_plain = take.step.path == child.caller.path and (take.reader or take.name == "dequeue")
        is_threaded = (child.scope, take.node) in conversion.threaded
        is_single = take.reader or not take.result or not take.result.children()
        is_fit = is_plain and is_threaded and is_single
        return take if is_fit and conversion.chooses(Choice.MAP_READERS) else None

    def give_record(self, child: Frame, take: Take, step: Step) -> None:
        stream = self._stream
        variable = self._stages.names(take, step)
        if stream.is_open([take]):
            names = self._thread(self._draft, child, take, None)
            is_raw = take.name == "read" and len(names) == 1
            stream.flows.append(
                Flow(frozenset([take]), variable, names, is_read=True, is_raw=is_raw)
            )
            return
        if stream.uses_key(take):
            raise Refusal(
                "unnamed",
                f"the callers of `{child.scope.name}` need it converted in different ways",
            )
        lines, iterator = Chain(self._draft, step, variable).iterator(take.node)
        stream.emit(step, variable, lines)
        self._thread(self._draft, child, take, [f"{iterator}.get_next()"])

    def _thread(
        self, caller: Draft, child: Frame, take: Take, values: list[str] | None
    ) -> list[str]:
        """Pass the record down to the read. Returns the caller's names for it."""
        callee = Draft(self._conversion, child)
        inner = child_toward(child, take) if take.frame is not child else None
        names = (
            self._thread(callee, inner, take, None) if inner else self._replace_read(callee, take)
        )
        for step in child.steps.values():
            value = child.values.get(getattr(step.statement, "value", step.statement))
            if isinstance(step.statement, ast.Assign) and is_only_parts(value):
                callee.drop(step.statement)
        frames = self._conversion.pipeline.walker.frames
        for other in (f for f in frames if child in f.lineage() and f not in take.frame.lineage()):
            if is_only_parts(other.result):
                self._conversion.dissolved.add(other.scope)
        callee.drop_emptied()
        for node, value in child.values.items():
            if isinstance(node, ast.Name | ast.Attribute) and is_only_parts(value):
                callee.expect_gone(node)
        busy = [name for flow in self._stream.flows for name in flow.parameters]
        if values is None:
            values = []
            for name in names:
                values.append(caller.local(name, "record", busy=[*busy, *values]))
        old = [
            p
            for p, given in passed_arguments(child).items()
            if is_only_parts(caller.frame.values.get(given))
        ]
        exchange(caller, callee, old, names, values)
        return values

    def _replace_read(self, callee: Draft, take: Take) -> list[str]:
        site, target, has_key = take.node, direct_target(take.node), self._stream.uses_key(take)
        if take.reader and not has_key:
            site, target, _ = record_alone(callee, site)
        targets = getattr(target, "elts", [target])
        bindings = callee.scope.body.bindings
        if len(targets) == 1 + has_key and all(
            isinstance(name, ast.Name) and bindings[name.id][0] is name for name in targets
        ):
            callee.drop(statement_of(site))
            return [name.id for name in targets]
        names = [
            *[callee.local("key")] * has_key,
            callee.local("record" if take.reader else "filename"),
        ]
        callee.substitute(site, f"({', '.join(names)})" if has_key else names[0])
        return names

    def descend(
        self, child: Frame, site: ast.AST, step: Step, is_dead: Callable[[Val], bool]
    ) -> None:
        """Convert a helper that stays. It takes a dataset for examples, and may return one."""
        stream, caller, callee = self._stream, self._draft, Draft(self._conversion, child)
        consumed = {m for e in events_in(child) if isinstance(e, Put) for m in e.about}
        flows = stream.holding(consumed)
        given = {
            p: (node, self._frame.values[node])
            for p, node in passed_arguments(child).items()
            if node in self._frame.values
        }
        rows = {
            parameter: pair
            for parameter, pair in given.items()
            if flows
            and pair[1].form is not Form.OBJECT
            and not is_dead(pair[1])
            and any(
                m in consumed and m.what in (What.TAKE, What.VOLATILE) for m in marks_of(pair[1])
            )
        }
        dead = [parameter for parameter, (_, value) in given.items() if is_dead(value)]
        for parameter, (_, value) in given.items():
            # Examples that are in a queue already can only serve as a pattern of the batch.
            takes = takes_of(value) if value.form is not Form.OBJECT else frozenset()
            is_queued = takes and all(take.puts for take in takes) and not stream.holding(takes)
            if is_queued and parameter not in dead:
                dead.append(parameter)
                for load in loads_of(parameter):
                    callee.expect_gone(load)
        incoming = []
        if rows:
            stream.mover.claim([node for node, _ in rows.values()], step)
            result = ", ".join(
                self._element(node, value, len(rows) > 1) for node, value in rows.values()
            )
            takes = frozenset().union(*(flow.takes for flow in flows))
            variable = stream.flush(flows, step, result, [v for _, v in rows.values()])
            name = callee.variable("dataset", "examples")
            parameters, prologue = parameters_for(
                [(p.arg, value) for p, (_, value) in rows.items()]
            )
            incoming.append(Flow(takes, name, parameters, prologue, list(rows)))
            exchange(caller, callee, [*rows, *dead], [name], [variable])
            stream.emit(step, variable, [])
            caller.spent.add(variable)
        else:
            if flows:
                stream.export(flows, step, is_after=False)
            if dead:
                exchange(caller, callee, dead, [], [])
        self._port(callee, incoming)
        if child in self._conversion.returned:
            self._receive(child, site, step)

    def _element(self, node: ast.expr, value: Val, is_nested: bool) -> str:
        if isinstance(node, ast.List | ast.Tuple) and len(node.elts) > 1 and not is_nested:
            as_element(self._draft.code(node), value, self._conversion)
            return ", ".join(map(self._draft.code, node.elts))
        return as_element(self._draft.code(node), value, self._conversion)

    def _receive(self, child: Frame, site: ast.AST, step: Step) -> None:
        stream, draft = self._stream, self._draft
        takes, extras = self._conversion.returned[child]
        self._conversion.adapt(child)
        call = draft.code(site)
        given = words(call) & draft.busy - {flow.variable for flow in stream.flows}
        variable = min(given) if given else stream.new_variable(step)
        if not extras:
            stream.emit(step, variable, [f"{variable} = {call}"])
            stream.deliver(site, step, variable, takes)
            return
        target = direct_target(site)
        if not isinstance(target, ast.Tuple | ast.List):
            raise Refusal(
                "unnamed", f"{quoted(site)} returns examples and other values in one tuple"
            )
        names = [draft.code(element) for element in target.elts]
        others = [name for index, name in enumerate(names) if index in extras]
        rows = [element for index, element in enumerate(target.elts) if index not in extras]
        draft.rebound.update(others)
        stream.emit(step, variable, [f"{', '.join([variable, *others])} = {call}"])
        draft.substitute(target, ", ".join(map(draft.code, rows)) + "," * (len(rows) == 1))
        stream.deliver(site, step, variable, takes, targets=rows)
