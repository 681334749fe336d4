"""Go through the statements of one function, and turn its part of a pipeline into a dataset."""

from __future__ import annotations

import ast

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
    parts_of,
    takes_of,
)
from tfhoist.analysis.syntax.tree import is_load, is_within, parent, receiver
from tfhoist.catalog import queues
from tfhoist.planning.queues.branches import Branches
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.draft import Draft, inner_statements, is_transparent
from tfhoist.planning.queues.filling import check_copies
from tfhoist.planning.queues.flows import Flow, as_element
from tfhoist.planning.queues.helpers import Helpers, child_toward, is_hand_made
from tfhoist.planning.queues.legality import extra_loops, site_in
from tfhoist.planning.queues.stages import Stages
from tfhoist.planning.queues.stream import Stream, as_list
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_SAME_IN_A_CHOICE = (
    "tensors",
    "tensors_list",
    "enqueue_many",
    "dynamic_pad",
    "shapes",
    "keep_input",
)


def port(draft: Draft, incoming: list[Flow]) -> None:
    _Porter(draft, incoming).port()


class _Porter:
    def __init__(self, draft: Draft, incoming: list[Flow]) -> None:
        self._draft, self._frame = draft, draft.frame
        self._conversion: Conversion = draft.conversion
        self._stream = Stream(draft)
        self._stream.flows = incoming
        self._stages = Stages(self._stream, self._handles_here)
        self._branches = Branches(self._stream, self._block)
        self._helpers = Helpers(self._stream, self._stages, port)

    def port(self) -> None:
        node, stream = self._frame.scope.node, self._stream
        if isinstance(node, ast.Lambda):
            self._lambda()
            return
        if self._block(node.body) and stream.flows:
            stream.export(stream.flows, self._frame.steps[node.body[-1]], is_after=True)
        self._draft.gather()
        self._draft.drop_emptied()

    def _lambda(self) -> None:
        for event in self._conversion.pipeline.events:
            if self._frame in event.frame.lineage():
                child = child_toward(self._frame, event)
                if child and child not in self._conversion.changes:
                    port(Draft(self._conversion, child), [])
                if not child or child in self._conversion.returned or self._stream.flows:
                    raise Refusal(
                        "unnamed", f"{quoted(site_in(self._frame, event))} stands in a lambda"
                    )

    def _handles_here(self, take: Take) -> bool:
        if self._frame not in take.frame.lineage():
            return False
        child = child_toward(self._frame, take)
        return child is None or self._helpers.is_plumbing(child)

    def _block(self, statements: list[ast.stmt]) -> bool:
        """Whether the end of the block is reached."""
        for statement in statements:
            step = self._frame.steps.get(statement)
            if step is None or not self._statement(step):
                return False
        return True

    def _statement(self, step: Step) -> bool:
        statement, stream = step.statement, self._stream
        parts = self._conversion.parts(step)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            stream.mover.loose.append(step)
            return True
        if not parts and self._restores_shapes(step):
            self._draft.drop(statement)
            return True
        stream.import_exports(step)
        if not inner_statements(statement):
            self._simple(step, parts)
            self._draft.busy -= self._draft.spent - {flow.variable for flow in stream.flows}
            self._draft.spent = set()
            return not isinstance(statement, ast.Return | ast.Raise)
        is_copied = any(
            p.repeat and p.repeat.loop is statement for p in self._conversion.pipeline.puts
        )
        if not (parts or is_copied or is_transparent(statement) or self._is_boundary(step)):
            stream.mover.loose.append(step)
            return True
        self._sites(step, [event for event in parts if self._own_step(event) is step])
        self._expect_gone(step)
        if isinstance(statement, ast.If):
            return self._choice(step, parts) or self._branches.port(step, statement)
        if isinstance(statement, ast.For | ast.While):
            return self._loop(step, statement, parts, is_copied)
        if isinstance(statement, ast.Try):
            if any(
                self._conversion.parts(s) for h in statement.handlers for s in self._steps_in(h)
            ):
                raise Refusal("unnamed", "a part of the pipeline is built in an `except` block")
            goes_on = self._block([*statement.body, *statement.orelse])
            self._block(statement.finalbody)
            return goes_on or bool(statement.handlers)
        return self._block(inner_statements(statement))

    def _restores_shapes(self, step: Step) -> bool:
        """Whether it only gives a queue's outputs its inputs' shapes, which a dataset keeps."""
        for statement in inner_statements(step.statement) or [step.statement]:
            match statement:
                case ast.Expr(ast.Call(ast.Attribute(output, "set_shape"), [shape])):
                    after, before = (takes_of(self._frame.values.get(n)) for n in (output, shape))
                    inputs = {m for t in after for q in t.queues for p in q.puts for m in p.about}
                    if not before or not before <= inputs:
                        return False
                case _:
                    return False
        return not isinstance(step.statement, ast.If | ast.While)

    def _steps_in(self, node: ast.AST) -> list[Step]:
        return [step for step in self._frame.steps.values() if is_within(step.statement, node)]

    def _own_step(self, event: Event) -> Step:
        return next(step for step in event.step.enclosing() if step.frame is self._frame)

    def _is_boundary(self, step: Step) -> bool:
        """Whether a compound statement returns examples, or handles plumbing."""
        inner = [s.statement for s in self._steps_in(step.statement)]
        values = [self._frame.values.get(getattr(s, "value", s)) for s in inner]
        returns = [v for s, v in zip(inner, values, strict=True) if isinstance(s, ast.Return)]
        return bool(self._stream.holding(takes_of(*returns))) or any(map(self._is_dead, values))

    def _is_dead(self, value: Val | None) -> bool:
        """Whether a value is plumbing that no dataset takes the place of."""
        parts = parts_of(value)
        is_ours = is_only_parts(value) and self._conversion.pipeline.members.issuperset(parts)
        return is_ours and not self._conversion.filled.intersection(parts)

    def _simple(self, step: Step, parts: list[Event]) -> None:
        statement, draft, stream = step.statement, self._draft, self._stream
        node: ast.AST = getattr(statement, "value", None) or statement
        value = self._frame.values.get(node)
        was_dead, flows = self._is_dead(value), list(stream.flows)
        self._sites(step, parts)
        outermost = [event for event in parts if site_in(self._frame, event) is node]
        is_plumbing = all(self._is_plumbing(e) and not isinstance(e, Take) for e in outermost)
        is_idle = was_dead or (isinstance(statement, ast.Expr) and outermost)
        if isinstance(statement, ast.Return):
            if stream.holding(takes_of(value)):
                self._return(step, statement)
        elif (is_idle and is_plumbing) or self._is_dead_method(node):
            draft.drop(statement)
        elif statement not in draft.changes.dropped:
            opens = any(flow not in flows for flow in stream.flows)
            if opens or all(event.what is What.RESTORE for event in parts):
                stream.mover.loose.append(step)
        self._expect_gone(step)

    def _is_dead_method(self, node: ast.AST) -> bool:
        """A statement such as `enqueue_ops.append(op)`."""
        owner = receiver(node) if isinstance(parent(node), ast.Expr) else None
        return owner is not None and self._is_dead(self._frame.values.get(owner))

    def _is_plumbing(self, event: Event) -> bool:
        child = child_toward(self._frame, event)
        if child:
            return self._helpers.is_plumbing(child)
        return event.what in (What.PLUMBING, What.READER) or (
            is_hand_made(event) and not isinstance(event, Take)
        )

    def _expect_gone(self, step: Step) -> None:
        heads = [
            n
            for n in ast.iter_child_nodes(step.statement)
            if not isinstance(n, ast.stmt | ast.ExceptHandler)
        ]
        for node in (inner for head in heads for inner in ast.walk(head)):
            is_read = isinstance(node, ast.Call) or (
                isinstance(node, ast.Name | ast.Attribute) and is_load(node)
            )
            if not is_read or not self._is_dead(self._frame.values.get(node)):
                continue
            above = parent(node)
            is_returned = isinstance(
                parent(above) if isinstance(above, ast.Tuple) else above, ast.Return
            )
            is_adapted = any(f.call and f.call.site is node for f in self._conversion.changes)
            if is_returned and not self._conversion.is_gone(node) and not is_adapted:
                self._draft.substitute(node, "None")
            elif not is_adapted:
                self._draft.expect_gone(node)

    def _sites(self, step: Step, parts: list[Event]) -> None:
        done: set[object] = set()
        choice = self._chosen_by_expression(parts)
        for event in parts:
            child, site = child_toward(self._frame, event), site_in(self._frame, event)
            if child is None and choice and event.node in (choice.body, choice.orelse):
                if choice not in done:
                    self._draft.check_unconditional(choice)
                    puts = [e for e in parts if isinstance(e, Put) and parent(e.node) is choice]
                    self._stages.batch(puts, choice, step, self._draft.code(choice.test))
                done.add(choice)
            elif child is None:
                self._direct(event, step, parts)
            elif child not in done:
                is_again = site in done
                done.update((child, site))
                self._call(child, site, step, is_again)

    def _chosen_by_expression(self, parts: list[Event]) -> ast.IfExp | None:
        puts = [event for event in parts if isinstance(event, Put) and event.frame is self._frame]
        above = parent(puts[0].node) if len(puts) == 2 else None
        is_choice = isinstance(above, ast.IfExp) and parent(puts[1].node) is above
        return (
            above if is_choice and self._are_alike(puts) and isinstance(above, ast.IfExp) else None
        )

    def _are_alike(self, puts: list[Put]) -> bool:
        def described(put: Put) -> list[object]:
            given = [put.args.get(name) for name in _SAME_IN_A_CHOICE]
            nodes = [self._draft.node_for(v, put.step) if v else None for v in given]
            texts = [ast.unparse(n) if n else v for n, v in zip(nodes, given, strict=True)]
            return [None if text in ("False", "None") else text for text in texts]

        is_batch = all(put.name in queues.BATCHERS for put in puts)
        return is_batch and described(puts[0]) == described(puts[1])

    def _direct(self, event: Event, step: Step, parts: list[Event]) -> None:
        draft, stages, site = self._draft, self._stages, event.node
        if isinstance(event, Put) and is_hand_made(event):
            stages.enqueue(event, site, step)
        elif event.what is What.RESTORE:
            draft.unwrap(site, draft.node_for(event.args["raw"], step))
        elif event.name == "create_threads":
            draft.substitute(site, "[]")
        elif isinstance(event, Put):
            draft.check_unconditional(site)
            if event.name == "prefetch_queue":
                stages.prefetch_queue(event, step)
            else:
                stages.batch([event], site, step)
        elif isinstance(event, Queue) and event.name in queues.PRODUCERS:
            draft.check_unconditional(site)
            stages.producer(event, step)
        elif isinstance(event, Take) and event.name in queues.METHODS:
            restores = {e.node for e in parts if e.what is What.RESTORE}
            while parent(site) in restores:
                site = parent(site)
            stages.take(event, site, step)

    def _call(self, child: Frame, site: ast.AST, step: Step, is_again: bool) -> None:
        helpers = self._helpers
        take = helpers.only_read(child)
        if is_again and (take or helpers.is_plumbing(child)):
            raise Refusal("unnamed", f"{quoted(site)} may call several functions that read")
        if helpers.is_plumbing(child):
            helpers.dissolve(child, site, step)
        elif take:
            self._draft.check_unconditional(site)
            helpers.give_record(child, take, step)
        else:
            helpers.descend(child, site, step, self._is_dead)
            if is_again and child in self._conversion.adapted_frames:
                raise Refusal(
                    "unnamed", f"{quoted(site)} may call several functions that would change"
                )

    def _return(self, step: Step, statement: ast.Return) -> None:
        draft, stream, node = self._draft, self._stream, statement.value
        assert node
        value = self._frame.values[node]
        flows, extras, kept = stream.holding(takes_of(value)), [], []
        if value.form is Form.OBJECT and isinstance(node, ast.Name):
            stream.export(flows, step, is_after=False, name=node.id)
            return
        if isinstance(node, ast.Tuple | ast.List):
            values = [self._frame.values[element] for element in node.elts]
            extras = [
                index for index, item in enumerate(values) if not stream.holding(takes_of(item))
            ]
            kept = [draft.code(node.elts[index]) for index in extras]
            rows = [element for index, element in enumerate(node.elts) if index not in extras]
            texts = [
                as_element(draft.code(row), self._frame.values[row], self._conversion, True)
                for row in rows
            ]
            result = ", ".join(texts) + "," * (len(rows) == 1)
        else:
            rows, result = [node], as_element(draft.code(node), value, self._conversion)
        for index in extras:
            draft.spell(values[index], step, Event(What.OP, node, step))
        stream.mover.claim([*rows], step)
        takes = frozenset().union(*(flow.takes for flow in flows))
        variable = stream.flush(flows, step, result, [value])
        if not self._branches.goes_on(step, flows):
            if kept:
                raise Refusal(
                    "unnamed", f"{quoted(statement)} returns examples and other values in one tuple"
                )
            lines, iterator = Chain(draft, step, variable).iterator(node)
            stream.emit(step, variable, lines)
            draft.substitute(node, as_list(f"{iterator}.get_next()", node, value))
            return
        stream.emit(step, variable, [])
        draft.substitute(node, ", ".join([variable, *kept]))
        earlier = self._conversion.returned.get(self._frame, (takes, extras))
        others = [s for s in self._frame.steps.values() if isinstance(s.statement, ast.Return)]
        returned = [
            self._frame.values.get(getattr(s.statement, "value", None) or s.statement)
            for s in others
        ]
        if earlier[1] != extras or not all(stream.is_open(takes_of(v)) for v in returned):
            raise Refusal(
                "unnamed", f"`{self._frame.scope.name}` does not always return examples of one kind"
            )
        self._conversion.returned[self._frame] = (takes | earlier[0], extras)
        draft.spent.add(variable)

    def _choice(self, step: Step, parts: list[Event]) -> bool:
        """Convert an `if` that only chooses between two batch calls, if this is one."""
        statement, draft = step.statement, self._draft
        assert isinstance(statement, ast.If)
        sides = inner_statements(statement)
        puts = [event for event in parts if isinstance(event, Put) and event.frame is self._frame]
        if len(sides) != 2 or len(statement.body) != 1 or len(puts) != 2 or len(parts) != 6:
            return False
        heads = [
            ast.unparse(side).removesuffix(ast.unparse(put.node))
            for side, put in zip(sides, puts, strict=True)
        ]
        is_direct = [parent(put.node) for put in puts] == sides and heads[0] == heads[1]
        takes = [put.queues[0].takes[0] for put in puts]
        is_elif = draft.is_elif(statement)
        if not is_direct or is_elif or not self._are_alike(puts) or self._stream.is_open(takes):
            return False
        self._stages.batch(puts, puts[0].node, step, draft.code(statement.test))
        draft.changes.chunks[-1].pieces.append(sides[0])
        draft.drop(statement)
        if isinstance(sides[0], ast.Return):
            self._stream.flows = []
        return True

    def _loop(
        self, step: Step, statement: ast.For | ast.While, parts: list[Event], is_copied: bool
    ) -> bool:
        stream = self._stream
        puts = [event for event in parts if isinstance(event, Put)]
        is_copied |= any(
            statement in extra_loops(put, queue) for put in puts for queue in put.queues
        )
        if is_copied:
            if not isinstance(statement, ast.For) or stream.anchor:
                raise Refusal("unnamed", "the queue is filled in a loop that is not one of threads")
            check_copies(statement)
            stream.anchor = step
            self._block(statement.body)
            stream.anchor = None
            self._draft.expect_gone(statement)
            return True
        flows, loose = list(stream.flows), list(stream.mover.loose)
        self._block(statement.body)
        if any(flow not in flows for flow in stream.flows):
            raise Refusal("unnamed", "examples that are read in a loop are batched outside it")
        stream.mover.loose = [s for s in loose if not self._draft.is_dropped(s.statement)]
        return self._block(statement.orelse) or True
