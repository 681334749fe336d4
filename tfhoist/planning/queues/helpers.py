"""Convert the calls of the project's functions that hold a part of the pipeline.

A helper takes the first form that fits it:

    only sets up a queue        it goes, and its caller builds the dataset
    reads one record            see reading_helpers.py
    anything else               batches(image, label)  ->  batches(dataset)
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Frame,
    Items,
    Put,
    Queue,
    Step,
    Take,
    Val,
    What,
    events_in,
    is_only_parts,
    known_items,
    marks_of,
    takes_of,
)
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import arguments, statement_of
from tfhoist.catalog import queues
from tfhoist.planning.queues.attributes import ExampleAttributes
from tfhoist.planning.queues.code import (
    Code,
    Identifier,
    ListOf,
    NewName,
    OldName,
    TupleOf,
    fragments_in,
    old_names_in,
    together,
)
from tfhoist.planning.queues.conversion import Choice
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import Flow, as_element, direct_target, flow_of
from tfhoist.planning.queues.legality import is_shared
from tfhoist.planning.queues.open_datasets import OpenDatasets
from tfhoist.planning.queues.plan import assign
from tfhoist.planning.queues.queue_calls import QueueCalls
from tfhoist.planning.queues.reader_counts import pass_reader_count
from tfhoist.planning.queues.signatures import exchange, passed_arguments
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal

_PLUMBING = (What.READER, What.PLUMBING, What.RESTORE)
_ONLY_BUILDING = {What.QUEUE, What.READER, What.TAKE, What.PARSE, What.OP}


def is_hand_made(event: Event) -> bool:
    own = [event] if isinstance(event, Queue) else getattr(event, "queues", [])
    return bool(own) and all(queue.name in queues.QUEUES for queue in own)


def _consumed(child: Frame) -> set[Event]:
    """The marks of what a call puts into queues."""
    return {mark for event in events_in(child) if isinstance(event, Put) for mark in event.about}


def _is_needless(rivals: list[Frame], site: ast.AST) -> bool:
    """Whether a call only builds examples, for local variables that nothing reads."""
    target, scope = direct_target(site), scope_of(site)
    if not isinstance(site, ast.Call) or not scope.is_function or "locals" in scope.body.loads:
        return False
    is_unread = all(
        isinstance(name, ast.Name) and name.id not in scope.body.outer_names and not loads_of(name)
        for name in getattr(target, "elts", [target])
    )
    is_plain = all(isinstance(given, ast.Name | ast.Constant) for given in arguments(site))
    kinds = {event.what for child in rivals for event in events_in(child)}
    return is_unread and is_plain and kinds <= _ONLY_BUILDING


def _unlike(site: ast.AST) -> Refusal:
    return Refusal(
        "helper-cannot-change",
        f"{located(site)} may call several functions, which cannot all be converted alike",
    )


class Helpers:
    def __init__(
        self,
        datasets: OpenDatasets,
        calls: QueueCalls,
        attributes: ExampleAttributes,
        port: Callable[[Draft, list[Flow]], None],
    ) -> None:
        self._datasets, self._calls, self._port = datasets, calls, port
        self._attributes = attributes
        self._draft, self._conversion, self._frame = (
            datasets.draft,
            datasets.conversion,
            datasets.frame,
        )

    def is_plumbing(self, child: Frame) -> bool:
        return self._is_only_plumbing(child) and self._conversion.chooses(Choice.DISSOLVE)

    def _is_only_plumbing(self, child: Frame) -> bool:
        """Whether a call does nothing but set up a hand-made queue or a reader."""
        events, result = events_in(child), child.result
        if child.scope.name == "__init__" or self._conversion.kept_readers.intersection(events):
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
                self._calls.enqueue(event, site, step)
            elif isinstance(event, Take):
                self._calls.take(event, site, step)
        frames = self._conversion.pipeline.walker.frames
        self._conversion.dissolved.update(f.scope for f in frames if child in f.lineage())

    def descend(
        self, rivals: list[Frame], site: ast.AST, step: Step, is_dead: Callable[[Val], bool]
    ) -> None:
        """Convert the helpers that one call may enter. They stay, and may return a dataset."""
        is_given_examples = any(self._datasets.holding(_consumed(child)) for child in rivals)
        if rivals[1:] and is_given_examples:
            raise _unlike(site)
        for child in rivals:
            self._convert(child, step, is_dead)
        returned = [self._conversion.returned.get(child) for child in rivals]
        if not any(returned):
            return
        kinds = {
            (tuple(found[1]), child.result.form) if found and child.result else None
            for found, child in zip(returned, rivals, strict=True)
        }
        if len(kinds) > 1:
            raise _unlike(site)
        self._receive(rivals, site, step)

    def _convert(self, child: Frame, step: Step, is_dead: Callable[[Val], bool]) -> None:
        datasets, caller, callee = self._datasets, self._draft, Draft(self._conversion, child)
        consumed = _consumed(child)
        flows = datasets.holding(consumed)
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
            is_queued = takes and all(take.puts for take in takes) and not datasets.holding(takes)
            if is_queued and parameter not in dead:
                dead.append(parameter)
                for load in loads_of(parameter):
                    callee.expect_gone(load)
        incoming = []
        copies = [value for _, value in rows.values() if isinstance(value, Items) and value.repeat]
        if copies and len(rows) == 1:
            incoming.append(self._pass_copies(callee, flows, [*rows, *dead], copies[0], step))
        elif rows:
            incoming.append(self._pass_dataset(callee, flows, rows, dead, step))
        else:
            if flows:
                self._attributes.export(flows, step, is_after=False)
            if dead:
                exchange(caller, callee, dead, [], [])
            pass_reader_count(caller, callee, step)
        self._port(callee, incoming)

    def _pass_dataset(
        self,
        callee: Draft,
        flows: list[Flow],
        rows: dict[ast.arg, tuple[ast.expr, Val]],
        dead: list[ast.arg],
        step: Step,
    ) -> Flow:
        """Give a helper one dataset for the parameters that held examples."""
        datasets = self._datasets
        datasets.mover.claim([node for node, _ in rows.values()], step)
        parts = [self._element(node, value, len(rows) > 1) for node, value in rows.values()]
        variable = datasets.flush(flows, step, together(parts), [v for _, v in rows.values()])
        held: list[tuple[Identifier, Val]] = [(OldName(p.arg), v) for p, (_, v) in rows.items()]
        flow = self._hand_dataset(callee, flows, [*rows, *dead], variable, held, step)
        flow.bindings = list(rows)
        return flow

    def _pass_copies(
        self, callee: Draft, flows: list[Flow], old: list[ast.arg], copies: Items, step: Step
    ) -> Flow:
        """Give a helper one dataset for a list with the example of each thread."""
        datasets, repeat, (value,) = self._datasets, copies.repeat, copies.items
        assert repeat
        loops = [other.loop for other in self._conversion.repeats if other.source is repeat]
        target = loops[0].target if len(loops) == 1 and loops[0] else None
        targets = getattr(target, "elts", [target])
        values = known_items(value) if isinstance(target, ast.Tuple | ast.List) else [value]
        names = [name for name in targets if isinstance(name, ast.Name)]
        if names != targets or len(names) != len(values) or scope_of(names[0]) is not callee.scope:
            raise Refusal(
                "examples-not-followed",
                f"tfhoist could not follow the threads' examples into {function_at(callee.scope)}",
            )
        forced = datasets.merge_copies(repeat, step)
        datasets.mover.claim([repeat.element], self._frame.steps[statement_of(repeat.element)])
        code = self._draft.code(repeat.element)
        result = as_element(code, value, repeat.element, self._conversion)
        if isinstance(code, ListOf | TupleOf) and names != [target]:
            result = TupleOf(code.items)
        variable = datasets.flush(flows, step, result, [value], forced=forced)
        held: list[tuple[Identifier, Val]] = [
            (OldName(name.id), item) for name, item in zip(names, values, strict=True)
        ]
        flow = self._hand_dataset(callee, flows, old, variable, held, step)
        flow.bindings, flow.is_tuple = [old[0], *names], names != [target]
        return flow

    def _hand_dataset(
        self,
        callee: Draft,
        flows: list[Flow],
        old: list[ast.arg],
        variable: Identifier,
        held: list[tuple[Identifier, Val]],
        step: Step,
    ) -> Flow:
        """Put a dataset in the place of old parameters, and return the helper's flow of it."""
        name = callee.variable("dataset", "examples", "example_dataset")
        exchange(self._draft, callee, old, [name], [variable])
        self._datasets.emit(step, variable, [])
        self._draft.spent.add(variable)
        return flow_of(frozenset().union(*(flow.takes for flow in flows)), name, held)

    def _element(self, node: ast.expr, value: Val, is_nested: bool) -> Code:
        code = self._draft.code(node)
        element = as_element(code, value, node, self._conversion)
        if isinstance(code, ListOf | TupleOf) and len(code.items) > 1 and not is_nested:
            return TupleOf(code.items)
        return element

    def _receive(self, rivals: list[Frame], site: ast.AST, step: Step) -> None:
        """Take the dataset that a helper now returns."""
        datasets, draft = self._datasets, self._draft
        takes: frozenset[Take] = frozenset()
        for child in rivals:
            own, extras = self._conversion.returned[child]
            takes |= own
            self._conversion.adapt(child)
        if not datasets.is_open(takes) and _is_needless(rivals, site):
            draft.drop(step.statement)
            return
        call = draft.code(site)
        spare = draft.busy - {flow.variable for flow in datasets.flows}
        given = [name for name in fragments_in(call) if isinstance(name, NewName) and name in spare]
        variable = given[0] if given else datasets.new_variable(step)
        if not extras:
            datasets.emit(step, variable, [assign(variable, call)])
            datasets.deliver(site, step, variable, takes)
            return
        target = direct_target(site)
        if not isinstance(target, ast.Tuple | ast.List):
            raise Refusal(
                "example-structure",
                f"{located(site)} returns examples and other values in one tuple. Unpack it into "
                "variables, and run tfhoist again",
            )
        others = [
            draft.code(element) for index, element in enumerate(target.elts) if index in extras
        ]
        rows = [element for index, element in enumerate(target.elts) if index not in extras]
        draft.rebound.update(old_names_in(others))
        datasets.emit(step, variable, [assign(TupleOf((variable, *others)), call)])
        draft.substitute(target, TupleOf(tuple(map(draft.code, rows))))
        datasets.deliver(site, step, variable, takes, targets=rows)
