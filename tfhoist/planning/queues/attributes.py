"""Examples that one method leaves in an object's attributes, and another batches.

self.image = decode(record)          ->    self.dataset = dataset.map(decode)
tf.train.batch([self.image], 32)     ->    self.dataset.batch(32)
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Entries, Frame, Step, Val, takes_of
from tfhoist.analysis.syntax.tree import assigned_value, is_load, literal, start
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    Code,
    Identifier,
    Member,
    NewName,
    OldName,
    builtin_call,
    method_call,
    together,
)
from tfhoist.planning.queues.conversion import Export
from tfhoist.planning.queues.draft import inner_statements
from tfhoist.planning.queues.flows import Flow, as_element, flow_of, is_list
from tfhoist.planning.queues.legality import is_of_other_class
from tfhoist.planning.queues.open_datasets import OpenDatasets
from tfhoist.planning.queues.plan import assign
from tfhoist.planning.queues.wording import function_at
from tfhoist.planning.refusals import Refusal


class ExampleAttributes:
    def __init__(self, datasets: OpenDatasets) -> None:
        self._datasets, self._frame = datasets, datasets.frame
        self._draft, self._conversion = datasets.draft, datasets.conversion
        self._imported: dict[Export, dict[str, Identifier]] = {}

    def export(self, flows: list[Flow], step: Step, is_after: bool, name: str = "") -> None:
        """Keep in an attribute the dataset of the examples that an object's attributes held."""
        draft, name = self._draft, name or self._frame.scope.self_name or ""
        takes = frozenset().union(*(flow.takes for flow in flows))
        holder = self._frame.names.get(name)
        entries = holder.entries if isinstance(holder, Entries) else {}
        held = {
            str(key): value
            for key, value in entries.items()
            if takes & takes_of(value) and value not in self._conversion.passed_rows
        }
        live = [(k, value) for k, value in held.items() if self._is_read(name, k, step, is_after)]
        if not isinstance(holder, Entries) or not live or self._has_slots(holder):
            raise Refusal(
                "examples-not-followed",
                f"tfhoist could not follow the examples out of {function_at(draft.scope)}",
            )
        codes = {key: self._unshared(holder, name, key) for key in held}
        parts = [as_element(codes[k], value, step.statement, self._conversion) for k, value in live]
        variable = self._datasets.flush(flows, step, together(parts), held.values(), is_after)
        wishes = ("dataset", "examples", "example_dataset", f"{live[0][0]}_dataset")
        attribute = NewName(draft.scope, "attribute", wishes, is_attribute=True)
        keeping = assign(Member(OldName(name), attribute), variable)
        self._datasets.emit(step, variable, [keeping], is_after)
        nodes = {take.node for take in takes}
        if any(t.node in nodes and not t.puts for t in self._conversion.pipeline.takes):
            self._keep_singles(Chain(draft, step, variable), OldName(name), live, is_after)
        if any(take.puts for take in takes):
            self._conversion.exports.append(Export(holder, live, attribute, takes))

    def _keep_singles(
        self, chain: Chain, owner: OldName, live: list[tuple[str, Val]], is_after: bool
    ) -> None:
        """Another script reads the attributes one example at a time, and goes on doing so."""
        lines, iterator = chain.iterator(chain.step.statement)
        members: list[Code] = [Member(owner, key) for key, _ in live]
        lines.append(assign(together(members), method_call(iterator, "get_next")))
        for member, (key, value) in zip(members, live, strict=True):
            self._conversion.kept_attributes.add(key)
            if is_list(value):
                lines.append(assign(member, builtin_call("list", member)))
        self._datasets.emit(chain.step, chain.variable, lines, is_after)

    def _has_slots(self, holder: Entries) -> bool:
        cls = holder.cls or self._frame.scope.owner_class
        return cls is not None and bool(self._draft.program.classes.declared(cls, "__slots__"))

    def _is_read(self, name: str, key: str, step: Step, is_after: bool) -> bool:
        """Whether a function that is not to be mapped reads this attribute of any such object."""
        frames = self._conversion.pipeline.walker.frames
        holders = [frame.names.get(name) for frame in frames if frame.scope is self._frame.scope]
        values = [holder.entries.get(key) for holder in holders if isinstance(holder, Entries)]
        return any(
            is_load(read) and read in frame.values and frame.values[read] in values
            for frame in frames
            if frame.scope is not self._frame.scope
            and not self._is_mapped_soon(frame, step, is_after)
            for read in frame.scope.body.attributes.get(key, ())
        )

    def _is_mapped_soon(self, frame: Frame, step: Step, is_after: bool) -> bool:
        """Whether a frame is a callee of one of the statements before a step."""
        callers = [f.caller for f in frame.lineage() if f.caller]
        own = [caller for caller in callers if caller.frame.scope is self._frame.scope]
        return bool(own) and (is_after or start(own[0].statement) < start(step.statement))

    def _unshared(self, holder: Val, name: str, key: str) -> Code:
        """An attribute that only this function sets becomes a variable of the mapped function."""
        draft = self._draft
        nodes = draft.scope.body.attributes.get(key, [])
        own = [node for node in nodes if self._frame.values.get(node.value) is holder]
        stores = draft.program.classes.stores_named(draft.scope.module, key)
        others = [store for store in stores if store not in own]
        is_set_here = own and not is_load(own[0])
        if not is_set_here or any(
            literal(assigned_value(store)) is not None
            for store in others
            if not is_of_other_class(draft.program, store, own[0])
        ):
            return Member(OldName(name), key)
        variable = draft.local(key, f"one_{key}")
        for node in own:
            draft.substitute(node, variable)
        return variable

    def open_exports(self, step: Step) -> None:
        """Open the dataset of each object whose examples a statement reads."""
        statement, conversion = step.statement, self._conversion
        is_block = inner_statements(statement) and not isinstance(statement, ast.If)
        if is_block and conversion.parts(step):
            return
        for export in conversion.exports:
            reads = [
                node
                for node in ast.walk(statement)
                if isinstance(node, ast.Attribute) and node.attr in dict(export.attributes)
                if is_load(node) and self._frame.values.get(node.value) is export.holder
                if not conversion.is_gone(node, self._frame)
            ]
            if reads and export not in self._imported:
                self._open(export, step, self._draft.code(reads[0].value))
            for node in reads:
                self._draft.substitute(node, self._imported[export][node.attr])

    def _open(self, export: Export, step: Step, owner: Code) -> None:
        variable = self._datasets.new_variable(step)
        self._datasets.emit(step, variable, [assign(variable, Member(owner, export.dataset))])
        names = self._imported[export] = {}
        for key, _ in export.attributes:
            names[key] = self._draft.local(key, f"one_{key}")
        held = [(names[key], value) for key, value in export.attributes]
        self._datasets.flows.append(flow_of(export.takes, variable, held))
