"""A helper that reads one record from a queue is given the record instead.

    def parse(queue):                                 def parse(record):
        _, record = TFRecordReader().read(queue)  ->      return decode(record)
        return decode(record)

It can then be mapped as it is. If nothing but `return record` would be left, it goes.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import (
    Frame,
    Step,
    Take,
    What,
    child_toward,
    events_in,
    is_only_parts,
)
from tfhoist.analysis.syntax.tree import statement_of
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    Code,
    Identifier,
    OldName,
    method_call,
    together,
)
from tfhoist.planning.queues.conversion import Choice
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import Flow, direct_target
from tfhoist.planning.queues.open_datasets import OpenDatasets, record_alone
from tfhoist.planning.queues.queue_calls import QueueCalls
from tfhoist.planning.queues.signatures import exchange, passed_arguments
from tfhoist.planning.queues.tested_helpers import keep_key_for_tests
from tfhoist.planning.queues.wording import function_at
from tfhoist.planning.refusals import Refusal


class ReadingHelpers:
    def __init__(self, datasets: OpenDatasets, calls: QueueCalls) -> None:
        self._datasets, self._calls = datasets, calls
        self._draft, self._conversion = datasets.draft, datasets.conversion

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
        is_fit = is_plain and is_threaded and is_single and not conversion.kept_readers
        return take if is_fit and conversion.chooses(Choice.MAP_READERS) else None

    def give_record(self, child: Frame, take: Take, step: Step) -> None:
        datasets = self._datasets
        variable = self._calls.read(take, step)
        if self._only_returns_record(child, take) and self._conversion.chooses(Choice.DISSOLVE):
            assert child.call
            self._conversion.dissolved.add(child.scope)
            datasets.deliver(child.call.site, step, variable, frozenset([take]))
            for flow in datasets.holding([take]):
                flow.is_read, flow.is_raw = True, take.name == "read"
            return
        if datasets.is_open([take]):
            names = self._pass_record(self._draft, child, take)
            is_raw = take.name == "read" and len(names) == 1
            flow = Flow(
                frozenset([take]), variable, names, is_read=bool(take.reader), is_raw=is_raw
            )
            datasets.flows.append(flow)
            return
        if datasets.uses_key(take):
            raise Refusal(
                "helper-has-other-callers",
                f"the callers of {function_at(child.scope)} need different conversions",
            )
        lines, iterator = Chain(self._draft, step, variable).iterator(take.node, is_named=True)
        datasets.emit(step, variable, lines)
        self._pass_record(self._draft, child, take, method_call(iterator, "get_next"))

    def _only_returns_record(self, child: Frame, take: Take) -> bool:
        """Whether nothing would be left of a helper but `return record`."""
        if take.frame is not child or not take.reader or self._datasets.uses_key(take):
            return False
        assert take.result
        for statement in child.steps:
            node = getattr(statement, "value", statement)
            is_reader = isinstance(statement, ast.Assign) and is_only_parts(child.values.get(node))
            is_rest = isinstance(statement, ast.Return) or isinstance(node, ast.Constant)
            if not (is_reader or is_rest or statement is take.step.statement):
                return False
        return child.result is list(take.result.children())[1]

    def _pass_record(
        self, caller: Draft, child: Frame, take: Take, record: Code | None = None
    ) -> list[Identifier]:
        """Pass the record down to the read. Returns the caller's names for it, if it needs any."""
        callee = Draft(self._conversion, child)
        inner = child_toward(child, take) if take.frame is not child else None
        names = (
            self._pass_record(callee, inner, take) if inner else self._replace_read(callee, take)
        )
        self._drop_plumbing(callee, take)
        own: list[Identifier] = []
        busy = [name for flow in self._datasets.flows for name in flow.names]
        for name in names:
            wish = name.id if isinstance(name, OldName) else name.wishes[0]
            own.append(caller.local(wish, "record", "one_record", busy=[*busy, *own]))
        old = [
            parameter
            for parameter, given in passed_arguments(child).items()
            if is_only_parts(caller.frame.values.get(given))
        ]
        exchange(caller, callee, old, names, [record] if record else [*own])
        if take.name == "read" and len(names) == 1:
            self._conversion.record_takers.add(child.scope)
            if not inner:
                keep_key_for_tests(callee, take)
        return own

    def _drop_plumbing(self, callee: Draft, take: Take) -> None:
        """Take away the reader of a helper that no longer reads."""
        child = callee.frame
        for step in child.steps.values():
            statement = step.statement
            if isinstance(statement, ast.Assign) and is_only_parts(
                child.values.get(statement.value)
            ):
                callee.drop(statement)
        for other in self._conversion.pipeline.walker.frames:
            is_beside = child in other.lineage() and other not in take.frame.lineage()
            if is_beside and is_only_parts(other.result):
                self._conversion.dissolved.add(other.scope)
        callee.drop_emptied()
        for node, value in child.values.items():
            if isinstance(node, ast.Name | ast.Attribute) and is_only_parts(value):
                callee.expect_gone(node)

    def _replace_read(self, callee: Draft, take: Take) -> list[Identifier]:
        site, target, has_key = take.node, direct_target(take.node), self._datasets.uses_key(take)
        if take.reader and not has_key:
            site, target, _ = record_alone(callee, site)
        targets, bindings = getattr(target, "elts", [target]), callee.scope.body.bindings
        is_first = all(isinstance(n, ast.Name) and bindings[n.id][0] is n for n in targets)
        if is_first and len(targets) == (2 if has_key else 1):
            callee.drop(statement_of(site))
            return [OldName(name.id) for name in targets]
        names: list[Identifier] = [callee.local("record" if take.reader else "filename", "item")]
        if has_key:
            names.insert(0, callee.local("key", "record_key"))
        callee.substitute(site, together([*names]))
        return names
