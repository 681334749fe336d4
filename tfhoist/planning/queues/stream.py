"""The datasets that are open in one function: how they begin, are mapped, and end."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import (
    Entries,
    Form,
    Frame,
    Items,
    Step,
    Take,
    Val,
    takes_of,
)
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.tree import (
    assigned_value,
    is_load,
    last_name,
    literal,
    parent,
    start,
    statement_of,
)
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.conversion import Export
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.flows import Flow, as_element, parameters_for
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.moving import Mover
from tfhoist.planning.queues.plan import CommentsOf, Piece
from tfhoist.planning.refusals import Refusal


class Finisher(NamedTuple):
    """A function that turns a batch of the dataset into the batch that the queue gave."""

    name: str
    spreads: bool
    threads: str


def direct_target(site: ast.AST) -> ast.expr | None:
    """The `x` of `x = site`."""
    above = parent(site)
    return above.targets[0] if isinstance(above, ast.Assign) and len(above.targets) == 1 else None


class Stream:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.conversion, self.frame = draft, draft.conversion, draft.frame
        self.mover = Mover(draft)
        self.flows: list[Flow] = []
        self._imported: dict[Export, dict[str, str]] = {}
        self.anchor: Step | None = None
        """The loop that is being dissolved. New code goes before it."""

    def emit(
        self, step: Step, variable: str, pieces: Iterable[Piece], is_after: bool = False
    ) -> None:
        self.draft.emit(self.anchor or step, variable, pieces, is_after)

    def new_variable(self, step: Step) -> str:
        statement, stems = step.statement, []
        if isinstance(statement, ast.Assign):
            target = statement.targets[0]
            names = [last_name(e) for e in getattr(target, "elts", [target])]
            words = [word for name in names for word in name.lower().split("_")]
            stems = [w for w in words if w not in ("", "queue", "q", "batch", "key", "value")]
        return self.draft.variable("dataset", *(f"{stem}_dataset" for stem in stems[:1]))

    def variable_from(self, source: str, step: Step) -> str:
        """The variable for a chain that starts from a dataset of names."""
        return source if source in self.draft.busy else self.new_variable(step)

    def holding(self, takes: Iterable[object]) -> list[Flow]:
        wanted = set(takes)
        return [flow for flow in self.flows if flow.takes & wanted]

    def is_open(self, takes: Iterable[Take]) -> bool:
        """Whether examples go on from here to a queue."""
        return any(
            (self.frame.scope, take.node) in self.conversion.threaded
            or any(self.frame in put.frame.lineage() for put in take.puts)
            for take in takes
        )

    def threads(self, flows: list[Flow], step: Step) -> str:
        """How many threads worked on these examples."""
        nodes = {take.node for flow in flows for take in flow.takes}
        own = [put for flow in flows for take in flow.takes for put in take.puts]
        every = [put for t in self.conversion.pipeline.takes if t.node in nodes for put in t.puts]
        if own and all(self.frame in put.frame.lineage() for put in every if put in own):
            texts = {self.draft.try_spell(p.threads, step) if p.threads else "1" for p in own}
            if len(texts) == 1 and (text := texts.pop()):
                return text
        counts = {put.threads.constant if put.threads else 1 for put in every}
        if all(isinstance(count, int) for count in counts):
            return str(max(counts, default=1))  # type: ignore[type-var]
        return Chain(self.draft, step, "").any_threads()

    def joined(self, flows: list[Flow], step: Step, is_after: bool = False) -> str:
        """Close the flows, and return the variable with their one dataset."""
        variable, *others = (flow.variable for flow in flows)
        self.flows = [flow for flow in self.flows if flow not in flows]
        if others:
            chain = Chain(self.draft, step, variable)
            line = chain.link(f"zip(({', '.join([variable, *others])}))", chain.dataset)
            self.emit(step, variable, [line], is_after)
        return variable

    def flush(
        self,
        flows: list[Flow],
        step: Step,
        result: str,
        values: Iterable[Val],
        is_after: bool = False,
    ) -> str:
        """Map the code so far over the flows, so that each element is the result."""
        for value in values:
            self.mover.check_sparse(value)
        steps = self.mover.select(flows, step, result, is_after=is_after)
        threads = self.threads(flows, step)
        name, pieces = self.mover.function(flows, steps, step, result, is_after=is_after)
        variable = self.joined(flows, step, is_after)
        if name:
            chain = Chain(self.draft, step, variable)
            pieces += self.mover.keep_summaries(chain, name, flows, step)
            line = chain.mapping(name, threads)
            self.emit(step, variable, [*pieces, line], is_after)
        return variable

    def export(self, flows: list[Flow], step: Step, is_after: bool, name: str = "") -> None:
        """Keep in an attribute the dataset of the examples that an object's attributes held."""
        draft, name = self.draft, name or self.frame.scope.self_name or ""
        takes = frozenset().union(*(flow.takes for flow in flows))
        holder = self.frame.names.get(name)
        entries = holder.entries if isinstance(holder, Entries) else {}
        held = {str(key): value for key, value in entries.items() if takes & takes_of(value)}
        nodes = {key: draft.scope.body.attributes.get(key, []) for key in held}
        modules = draft.program.project.companions(draft.scope.module)
        live = [
            (key, value)
            for key, value in held.items()
            if any(
                is_load(read) and frame.values.get(read) is value
                for frame in self.conversion.pipeline.walker.frames
                if frame is not self.frame and not self._is_mapped_soon(frame, step, is_after)
                for read in frame.scope.body.attributes.get(key, ())
            )
        ]
        if not holder or not live:
            raise Refusal(
                "unnamed",
                f"the way of the examples out of `{draft.scope.name}` could not be followed",
            )
        texts = {key: f"{name}.{key}" for key in held}
        for key in held:
            own = [node for node in nodes[key] if self.frame.values.get(node.value) is holder]
            stores = draft.program.classes.stores_named(draft.scope.module, key)
            others = [store for store in stores if store not in own]
            is_own = own and all(literal(assigned_value(store)) is None for store in others)
            if is_own and not is_load(own[0]) and draft.local(key) == key:
                texts[key] = key
                for node in own:
                    draft.substitute(node, key)
        result = ", ".join(as_element(texts[key], value, self.conversion) for key, value in live)
        variable = self.flush(flows, step, result, held.values(), is_after)
        wishes = ("dataset", "examples", "example_dataset", f"{live[0][0]}_dataset")
        attribute = next(
            (w for w in wishes if not any(m.attributes_named(w) for m in modules)), None
        )
        if attribute is None or self.conversion.uses_word("__slots__"):
            raise Refusal("unnamed", f"`{draft.scope.name}` has no attribute free for its dataset")
        self.emit(step, variable, [f"{name}.{attribute} = {variable}"], is_after)
        self.conversion.exports.append(Export(holder, live, attribute, takes))

    def _is_mapped_soon(self, frame: Frame, step: Step, is_after: bool) -> bool:
        """Whether a frame is a callee of one of the statements before a step."""
        callers = [f.caller for f in frame.lineage() if f.caller and f.caller.frame is self.frame]
        return bool(callers) and (is_after or start(callers[0].statement) < start(step.statement))

    def import_exports(self, step: Step) -> None:
        """Open the dataset of each object whose examples a statement reads."""
        draft, values = self.draft, self.frame.values
        for export in self.conversion.exports:
            keys = dict(export.attributes)
            reads = [
                node
                for node in ast.walk(step.statement)
                if isinstance(node, ast.Attribute) and node.attr in keys and is_load(node)
                if values.get(node.value) is export.holder and not self.conversion.is_gone(node)
            ]
            is_block = inner_statements(step.statement) and not isinstance(step.statement, ast.If)
            if not reads or (is_block and self.conversion.parts(step)):
                continue
            if export not in self._imported:
                variable = self.new_variable(step)
                self.emit(
                    step, variable, [f"{variable} = {draft.code(reads[0].value)}.{export.dataset}"]
                )
                names = self._imported[export] = {}
                for key in keys:
                    names[key] = draft.local(key, f"one_{key}", busy=names.values())
                parameters, prologue = parameters_for(
                    [(names[k], value) for k, value in keys.items()]
                )
                self.flows.append(Flow(export.takes, variable, parameters, prologue))
            for node in reads:
                draft.substitute(node, self._imported[export][node.attr])

    def uses_key(self, take: Take) -> bool:
        if not take.reader:
            return False
        target, above = direct_target(take.node), parent(take.node)
        if isinstance(above, ast.Subscript):
            return take.frame.values[above.slice].constant not in (1, -1)
        if isinstance(above, ast.Attribute):
            return False
        if isinstance(target, ast.Tuple | ast.List) and len(target.elts) == 2:
            key = target.elts[0]
            return isinstance(key, ast.Subscript) or bool(reads_of(self.draft.program, key))
        return True

    def deliver(
        self,
        site: ast.AST,
        step: Step,
        variable: str,
        takes: frozenset[Take],
        finisher: Finisher | None = None,
        targets: list[ast.expr] | None = None,
    ) -> None:
        """Put the dataset in the place of an expression that gave its elements."""
        draft, value = self.draft, self.frame.values[site]
        draft.check_unconditional(site)
        self.mover.lifted.append(site)
        take = next(iter(takes))
        is_record = bool(take.reader) and site is take.node
        target, keyless = direct_target(site), is_record and not self.uses_key(take)
        if keyless:
            site, target, value = record_alone(draft, site)
        target = ast.Tuple(targets) if targets else target
        if self.is_open(takes):
            assert not finisher
            flow = Flow(
                takes, variable, [], is_read=is_record, is_raw=keyless and take.name == "read"
            )
            self.flows.append(flow)
            self._bind(flow, site, target, value)
            return
        lines, iterator = Chain(draft, step, variable).iterator(site)
        text = f"{iterator}.get_next({self._name_of(take, step)})"
        if finisher:
            text = f"{finisher.name}({'*' * finisher.spreads}{text})"
        self.emit(step, variable, lines)
        draft.substitute(site, text if take.keeps_dict else as_list(text, site, value))
        draft.spent.add(variable)

    def _name_of(self, take: Take, step: Step) -> str:
        """An op that the program may look up by name keeps that name."""
        given = take.args.get("name")
        if take.reader or take.frame is not self.frame:
            return ""
        if given and given.constant is not None and (text := self.draft.try_spell(given, step)):
            return f"name={text}"
        modules = self.draft.program.project.companions(self.frame.scope.module)
        if any(f"{take.name}:0" in module.source.text for module in modules):
            return f"name={Chain(self.draft, step, '').string(take.name)}"
        return ""

    def _bind(self, flow: Flow, site: ast.AST, target: ast.expr | None, value: Val) -> None:
        draft, statement = self.draft, statement_of(site)
        names = getattr(target, "elts", [target])
        taken = [name for other in self.flows for name in other.parameters]
        is_list = value.form is Form.LIST
        is_split = isinstance(target, ast.Tuple | ast.List)
        if all(isinstance(name, ast.Name) for name in names) and (is_list or not is_split):
            flow.bindings, flow.parameters = list(names), []
            for name in names:
                is_free = name.id not in (*flow.parameters, *taken) or loads_of(name)
                flow.parameters.append(
                    name.id if is_free else draft.local("unused", busy=flow.parameters)
                )
            if is_split and len(names) == 1:
                flow.parameters[0] += ","
            elif is_list and not is_split:
                name = flow.parameters[0]
                is_indexed = all(_is_taken_apart(load) for load in loads_of(names[0]))
                flow.parameters, flow.prologue = (
                    [f"*{name}"],
                    [f"{name} = list({name})"] * (not is_indexed),
                )
            self.emit(self.frame.steps[statement], flow.variable, [CommentsOf(statement)])
            draft.drop(statement)
        else:
            is_name = any(
                t.name == "dequeue" and t.queues[0].name.startswith("string") for t in flow.takes
            )
            wish = "row" if is_list else "filename" if is_name else "record"
            name = draft.local(wish, "element", busy=[other.lstrip("*") for other in taken])
            flow.parameters = ["*" * is_list + name]
            draft.substitute(site, as_list(name, site, value))


def record_alone(draft: Draft, read: ast.AST) -> tuple[ast.AST, ast.expr | None, Val]:
    """Leave out the unused key of a read: what gives the record, its target, and its value."""
    record, target = list(draft.frame.values[read].children())[1], direct_target(read)
    if isinstance(target, ast.Tuple | ast.List):
        draft.substitute(target, draft.code(target.elts[1]))
        return read, target.elts[1], record
    return parent(read), direct_target(parent(read)), record


def _is_taken_apart(node: ast.AST) -> bool:
    above = parent(node)
    is_indexed = isinstance(above, ast.Subscript) and not isinstance(above.slice, ast.Slice)
    return (is_indexed and is_load(above)) or isinstance(direct_target(node), ast.Tuple | ast.List)


def as_list(text: str, site: ast.AST, value: Val) -> str:
    """A queue gives a list where a dataset gives a tuple."""
    is_list = value.form is Form.LIST and not (isinstance(value, Items) and value.is_tuple)
    return f"list({text})" if is_list and not _is_taken_apart(site) else text
