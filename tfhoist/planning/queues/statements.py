"""Go through the statements of one function, and turn its part of a pipeline into a dataset.

Each statement is one of four things: a call of the queue API, which becomes stages; a call of a
helper that holds such calls; plumbing, which goes; or other code, which waits to see whether a
mapped function takes it.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import (
    Event,
    Frame,
    Put,
    Queue,
    Step,
    Take,
    Val,
    What,
    child_toward,
    events_in,
    is_only_parts,
    parts_of,
    takes_of,
)
from tfhoist.analysis.syntax.tree import is_load, is_within, parent, receiver
from tfhoist.catalog import queues
from tfhoist.planning.queues.attributes import ExampleAttributes
from tfhoist.planning.queues.batch_choices import chosen_by_expression, port_choice
from tfhoist.planning.queues.branches import Branches
from tfhoist.planning.queues.chunk_order import gather_chains
from tfhoist.planning.queues.code import NONE, ListOf
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.discarded_examples import drop_discarded_examples
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.flows import Flow
from tfhoist.planning.queues.helpers import Helpers, is_hand_made
from tfhoist.planning.queues.legality import extra_loops, site_in
from tfhoist.planning.queues.open_datasets import OpenDatasets
from tfhoist.planning.queues.providers import read_provider
from tfhoist.planning.queues.queue_calls import QueueCalls
from tfhoist.planning.queues.reading_helpers import ReadingHelpers
from tfhoist.planning.queues.returns import return_examples
from tfhoist.planning.queues.towers import tower_loop
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of


def port(draft: Draft, incoming: list[Flow]) -> None:
    _Porter(draft, incoming).port()


class _Porter:
    def __init__(self, draft: Draft, incoming: list[Flow]) -> None:
        self._draft, self._frame = draft, draft.frame
        self._conversion: Conversion = draft.conversion
        self._datasets = OpenDatasets(draft)
        self._datasets.flows = incoming
        self._calls = QueueCalls(self._datasets, self._handles_here)
        self._branches = Branches(self._datasets, self._block)
        self._reading = ReadingHelpers(self._datasets, self._calls)
        self._attributes = ExampleAttributes(self._datasets)
        self._helpers = Helpers(self._datasets, self._calls, self._attributes, port)

    def port(self) -> None:
        node, datasets = self._frame.scope.node, self._datasets
        if isinstance(node, ast.Lambda):
            self._lambda()
            return
        if self._block(node.body) and datasets.flows:
            self._attributes.export(datasets.flows, self._frame.steps[node.body[-1]], is_after=True)
        gather_chains(self._draft)
        self._draft.drop_emptied()

    def _lambda(self) -> None:
        for event in self._conversion.pipeline.events:
            if self._frame in event.frame.lineage():
                child = child_toward(self._frame, event)
                if child and child not in self._conversion.changes:
                    port(Draft(self._conversion, child), [])
                if not child or child in self._conversion.returned or self._datasets.flows:
                    raise Refusal(
                        "pipeline-control-flow",
                        f"{located(site_in(self._frame, event))} stands in a lambda, which has no "
                        "room for a dataset's statements. Use `def`, and run tfhoist again",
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
        statement, datasets = step.statement, self._datasets
        parts = self._conversion.parts(step)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            datasets.mover.loose.append(step)
            return True
        if not parts and self._restores_shapes(step):
            self._draft.drop(statement)
            return True
        self._attributes.open_exports(step)
        if not inner_statements(statement):
            self._simple(step, parts)
            self._draft.busy -= self._draft.spent - {flow.variable for flow in datasets.flows}
            self._draft.spent = set()
            return not isinstance(statement, ast.Return | ast.Raise)
        is_copied = any(repeat.loop is statement for repeat in self._conversion.repeats)
        if not (
            parts or is_copied or self._draft.is_transparent(statement) or self._is_boundary(step)
        ):
            datasets.mover.loose.append(step)
            return True
        self._sites(step, [event for event in parts if self._own_step(event) is step])
        self._expect_gone(step)
        if isinstance(statement, ast.If):
            is_choice = port_choice(datasets, self._calls, step, parts)
            return is_choice or self._branches.port(step, statement)
        if isinstance(statement, ast.For | ast.While):
            return self._loop(step, statement, parts, is_copied)
        if isinstance(statement, ast.Try):
            for handler in statement.handlers:
                if any(map(self._conversion.parts, self._steps_in(handler))):
                    raise Refusal(
                        "pipeline-control-flow",
                        f"a part of the pipeline is built in the `except` at {place_of(handler)}",
                    )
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
        return bool(self._datasets.holding(takes_of(*returns))) or any(map(self._is_dead, values))

    def _is_dead(self, value: Val | None) -> bool:
        """Whether a value is plumbing that no dataset takes the place of."""
        parts = parts_of(value)
        is_ours = is_only_parts(value) and self._conversion.pipeline.members.issuperset(parts)
        replaced = self._conversion.filled | self._conversion.kept_readers
        return is_ours and replaced.isdisjoint(parts)

    def _simple(self, step: Step, parts: list[Event]) -> None:
        statement, draft, datasets = step.statement, self._draft, self._datasets
        node: ast.AST = getattr(statement, "value", None) or statement
        value = self._frame.values.get(node)
        was_dead, flows = self._is_dead(value), list(datasets.flows)
        self._sites(step, parts)
        outermost = [event for event in parts if site_in(self._frame, event) is node]
        is_plumbing = all(self._is_plumbing(e) and not isinstance(e, Take) for e in outermost)
        is_idle = was_dead or (isinstance(statement, ast.Expr) and outermost)
        if isinstance(statement, ast.Return):
            if datasets.holding(takes_of(value)):
                return_examples(datasets, self._attributes, self._branches, step, statement)
            else:
                drop_discarded_examples(draft, statement)
        elif (is_idle and is_plumbing) or self._is_dead_method(node):
            draft.drop(statement)
        elif statement not in draft.changes.dropped:
            opens = any(flow not in flows for flow in datasets.flows)
            if opens or all(event.what is What.RESTORE for event in parts):
                datasets.mover.loose.append(step)
        self._expect_gone(step)

    def _is_dead_method(self, node: ast.AST) -> bool:
        """A statement such as `enqueue_ops.append(op)`."""
        owner = receiver(node) if isinstance(parent(node), ast.Expr) else None
        return owner is not None and self._is_dead(self._frame.values.get(owner))

    def _is_plumbing(self, event: Event) -> bool:
        child = child_toward(self._frame, event)
        if child:
            return self._helpers.is_plumbing(child)
        return (
            event.what in (What.PLUMBING, What.READER)
            or event.name == queues.PROVIDER
            or (is_hand_made(event) and not isinstance(event, Take))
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
                self._draft.substitute(node, NONE)
            elif not is_adapted:
                self._draft.expect_gone(node)

    def _sites(self, step: Step, parts: list[Event]) -> None:
        done: set[object] = set()
        choice = chosen_by_expression(self._draft, parts)
        for event in parts:
            child, site = child_toward(self._frame, event), site_in(self._frame, event)
            if child is None and choice and event.node in (choice.body, choice.orelse):
                if choice not in done:
                    self._draft.check_unconditional(choice)
                    puts = [e for e in parts if isinstance(e, Put) and parent(e.node) is choice]
                    self._calls.batch(puts, choice, step, self._draft.code(choice.test))
                done.add(choice)
            elif child is None:
                self._direct(event, step, parts)
            elif site not in done:
                done.add(site)
                at_site = [other for other in parts if site_in(self._frame, other) is site]
                rivals = dict.fromkeys(child_toward(self._frame, other) for other in at_site)
                self._call([rival for rival in rivals if rival], site, step)

    def _direct(self, event: Event, step: Step, parts: list[Event]) -> None:
        draft, calls, site = self._draft, self._calls, event.node
        if isinstance(event, Put) and is_hand_made(event):
            calls.enqueue(event, site, step)
        elif event in self._conversion.kept_readers:
            calls.keep_reader(event, step)
        elif event.what is What.RESTORE:
            draft.unwrap(site, draft.node_for(event.args["raw"], step))
        elif event.name == "create_threads":
            draft.substitute(site, ListOf(()))
        elif isinstance(event, Put) and site in draft.changes.substitutes and tower_loop(event):
            return
        elif isinstance(event, Put):
            draft.check_unconditional(site)
            if event.name == "prefetch_queue":
                calls.prefetch_queue(event, step)
            else:
                calls.batch([event], site, step)
        elif isinstance(event, Queue) and event.name in queues.PRODUCERS:
            draft.check_unconditional(site)
            calls.producer(event, step)
        elif isinstance(event, Take) and event.name == "get":
            read_provider(self._datasets, event, step)
        elif isinstance(event, Take) and event.name in queues.METHODS:
            restores = {e.node for e in parts if e.what is What.RESTORE}
            while parent(site) in restores:
                site = parent(site)
            calls.take(event, site, step)

    def _call(self, rivals: list[Frame], site: ast.AST, step: Step) -> None:
        """Convert a call, which enters one of these frames."""
        helpers, child = self._helpers, rivals[0]
        is_alone = len(rivals) == 1
        only_make_readers = all(e.what is What.READER for rival in rivals for e in events_in(rival))
        if (is_alone or only_make_readers) and all(map(helpers.is_plumbing, rivals)):
            for rival in rivals:
                helpers.dissolve(rival, site, step)
        elif is_alone and (take := self._reading.only_read(child)):
            self._draft.check_unconditional(site)
            self._reading.give_record(child, take, step)
        else:
            helpers.descend(rivals, site, step, self._is_dead)

    def _loop(
        self, step: Step, statement: ast.For | ast.While, parts: list[Event], is_copied: bool
    ) -> bool:
        datasets = self._datasets
        puts = [event for event in parts if isinstance(event, Put)]
        is_copied |= any(
            statement in extra_loops(put, queue) for put in puts for queue in put.queues
        )
        if is_copied:
            if not isinstance(statement, ast.For) or datasets.anchor:
                raise Refusal(
                    "pipeline-control-flow",
                    f"the loop at {place_of(statement)} fills the queue, and is not a plain `for` "
                    "over its threads",
                )
            datasets.anchor = step
            self._block(statement.body)
            datasets.anchor = None
            self._draft.expect_gone(statement)
            return True
        for put in puts:
            takes = [mark for mark in put.about if isinstance(mark, Take)]
            if tower_loop(put) is statement and any(
                statement in extra_loops(put, t) for t in takes
            ):
                self._calls.batch_for_towers(put, step)
        flows, loose = list(datasets.flows), list(datasets.mover.loose)
        self._block(statement.body)
        if any(flow not in flows for flow in datasets.flows):
            raise Refusal(
                "pipeline-control-flow",
                f"the examples that the loop at {place_of(statement)} reads are batched outside it",
            )
        datasets.mover.loose = [s for s in loose if not self._draft.is_dropped(s.statement)]
        self._block(statement.orelse)
        return True
