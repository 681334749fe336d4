"""Build a region once: before its loop, in a constructor, or on first use."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import is_within, last_name, parent, start, statement_of
from tfhoist.planning.build_once import BuildOnce
from tfhoist.planning.plans import Home
from tfhoist.rewrites import feeds
from tfhoist.rewrites.editor import indented
from tfhoist.rewrites.naming import op_names
from tfhoist.rewrites.placeholders import Placeholder
from tfhoist.rewrites.renaming import rename, webs_of
from tfhoist.rewrites.workspace import Workspace

# Where threads may call at once, one assignment has to store all the ops together.
_THREADS = ("threading", "flask", "concurrent", "multiprocessing")


def build_once(plan: BuildOnce, workspace: Workspace) -> None:
    _Writer(plan, workspace).write()


class _Writer:
    def __init__(self, plan: BuildOnce, workspace: Workspace) -> None:
        self._plan, self._region, self._workspace = plan, plan.region, workspace
        self._editor = workspace.editor(plan.anchor)
        self._outputs: list[str] = []
        self._built: list[str] = []
        self._left: dict[ast.stmt, list[str]] = defaultdict(list)
        dtypes: dict[str, str] = {}
        self._placeholders = [Placeholder(workspace, plan, feed, dtypes) for feed in plan.feeds]
        self._keys = self._key_codes()
        has_threads = workspace.program.usage.imports(self._region.scope.module, *_THREADS)
        self._is_on_self = plan.home is Home.CONSTRUCTOR or (
            plan.home is Home.INSTANCE and not self._keys and not has_threads
        )

    def _key_codes(self) -> list[str]:
        codes = []
        for key in self._plan.keys:
            tf = self._workspace.tensorflow(self._plan.anchor) if "{tf}" in key.template else ""
            codes.append(key.template.format(key.node and self._editor.expression(key.node), tf=tf))
        return list(dict.fromkeys([*codes, *(k for p in self._placeholders for k in p.keys)]))

    def write(self) -> None:
        webs = webs_of(self._region)
        kept = self._attribute if self._is_on_self else None
        rename(self._workspace, self._region, webs, self._plan.anchor, kept)
        for unit in self._region.units:
            self._build(unit)
            for web in webs:
                if web.outside and is_within(web.bindings[-1], unit):
                    self._outputs.append(web.name)
                    if web.is_merged:
                        self._left[statement_of(unit)].append(f"{web.old_name} = {web.name}")
        self._feed_runs()
        self._place()

    def _attribute(self, *wishes: str) -> str:
        private = [f"_{wish.lstrip('_')}" for wish in wishes]
        name = self._workspace.names.attribute(
            self._plan.anchor, *private, f"_{self._region.scope.name}{private[0]}"
        )
        return f"{self._region.scope.self_name}.{name}"

    def _output(self, *wishes: str) -> str:
        names = self._workspace.names
        name = (
            self._attribute(*wishes)
            if self._is_on_self
            else names.variable(self._plan.anchor, *wishes)
        )
        self._outputs.append(name)
        return name

    def _build(self, unit: ast.AST) -> None:
        plan, editor = self._plan, self._editor
        own = [p for p in self._placeholders if is_within(p.feed.value, unit)]
        # A value's peer may hold other placeholders, which have to exist first.
        for placeholder in sorted(own, key=lambda p: self._rank(p, own)):
            if twin := next((p for p in self._placeholders if p.can_serve(placeholder)), None):
                placeholder.name = twin.name
                editor.substitute(placeholder.feed.replaced, twin.name)
                continue
            if isinstance(unit, ast.Assign) and unit.value is placeholder.feed.replaced:
                self._turn_into_placeholder(unit, placeholder)
                return
            suffix = "inputs" if placeholder.feed.column else "input"
            placeholder.name = self._output(f"{placeholder.stem}_{suffix}")
            self._built += placeholder.definition()
        for saver in plan.savers:
            if is_within(saver, unit):
                feeds.keep_every_checkpoint(self._workspace, saver)
        if plan.restart and is_within(plan.restart.call, unit):
            self._name_iterator(plan.restart.call)
        if isinstance(unit, ast.stmt):
            self._built.append(editor.take(unit))
            editor.remove(unit)
        else:
            name = self._output(*op_names(unit))
            code = editor.expression(unit, len(name) + 3)
            code = f"list({code})" if isinstance(unit, ast.GeneratorExp) else code
            self._built.append(f"{name} = {code}")
            editor.substitute_with_name(unit, f"({name})" if self._takes_brackets(unit) else name)

    def _turn_into_placeholder(self, statement: ast.Assign, placeholder: Placeholder) -> None:
        target = self._editor.render(statement.targets[0])
        is_free = target.isidentifier() and not self._is_on_self and not self._is_rebound(statement)
        placeholder.name = target if is_free else self._output(f"{placeholder.stem}_input")
        *lines, made = placeholder.definition()
        if is_free:
            self._outputs.append(target)
            self._editor.substitute(statement.value, made.removeprefix(f"{target} = "))
        self._built += [*lines, *([] if is_free else [made]), self._editor.take(statement)]
        self._editor.remove(statement)

    def _is_rebound(self, statement: ast.Assign) -> bool:
        name = last_name(statement.targets[0])
        return sum(last_name(binding) == name for binding in self._region.bindings) > 1

    def _takes_brackets(self, unit: ast.AST) -> bool:
        """A generator that is a call's only argument owns the call's brackets."""
        call = parent(unit)
        is_sole = isinstance(call, ast.Call) and len(call.args) == 1 and not call.keywords
        return isinstance(unit, ast.GeneratorExp) and is_sole

    def _rank(self, placeholder: Placeholder, all_in_unit: list[Placeholder]) -> int:
        peer = placeholder.feed.peer
        inner = [
            p
            for p in all_in_unit
            if peer and p is not placeholder and is_within(p.feed.value, peer)
        ]
        return len(inner)

    def _name_iterator(self, call: ast.Call) -> None:
        editor = self._editor
        _, end = editor.module.span(call.func)
        editor.substitute_span(end - len(last_name(call.func)), end, "make_initializable_iterator")
        above = parent(call)
        if (
            isinstance(above, ast.Assign)
            and isinstance(above.targets[0], ast.Name)
            and not self._is_on_self
        ):
            self._iterator = editor.render(above.targets[0])
            self._outputs.append(self._iterator)
        else:
            self._iterator = self._output("iterator")
            self._built.append(f"{self._iterator} = {editor.expression(call)}")
            editor.substitute(call, self._iterator)

    def _feed_runs(self) -> None:
        entries: dict[Run, list[feeds.Entry]] = defaultdict(list)
        every = []
        for placeholder in self._placeholders:
            entry = placeholder.name, placeholder.value, bool(placeholder.feed.column)
            every += [] if entry in every else [entry]
            for run in placeholder.feed.runs:
                entries[run] += [] if entry in entries[run] else [entry]
        for run in sorted(entries, key=lambda run: start(run.call), reverse=True):
            feeds.add_feeds(self._workspace, run, entries[run])
        if restart := self._plan.restart:
            given = f", feed_dict={feeds.feed_code(every)}" if every else ""
            session = feeds.session_code(self._workspace, restart.run)
            self._restart = f"{session}.run({self._iterator}.initializer{given})"

    def _place(self) -> None:
        plan, editor = self._plan, self._editor
        built = "\n".join(self._built)
        for placeholder in self._placeholders:
            own = statement_of(self._region.unit_of(placeholder.feed.value) or plan.anchor)
            is_early = placeholder.feed.is_keyed and start(own) > start(plan.anchor)
            for line in placeholder.computed:
                editor.insert_before(plan.anchor if is_early else own, line)
        if plan.home is Home.BEFORE_LOOP:
            editor.insert_before(plan.anchor, built)
        elif plan.home is Home.CONSTRUCTOR:
            editor.insert_after(plan.anchor, built)
        else:
            probes = dict.fromkeys(line for p in self._placeholders for line in p.probes)
            editor.insert_before(plan.anchor, "\n".join([*probes, *self._on_first_use(built)]))
        for statement, lines in self._left.items():
            editor.replace(statement, "\n".join(lines))
        if plan.restart:
            editor.insert_before(plan.restart.before, self._restart)

    def _on_first_use(self, built: str) -> list[str]:
        plan, names = self._plan, self._workspace.names
        outputs = list(dict.fromkeys(self._outputs))
        last = outputs[-1]
        stem = re.sub(r"^.*\._*|_ops?$", "", last)
        if self._is_on_self:
            owner, _, name = last.partition(".")
            return [f"if not hasattr({owner}, {self._string(name)}):", indented(built)]
        if plan.loop and not self._keys:
            self._editor.insert_before(plan.loop, f"{last} = None")
            return [f"if {last} is None:", indented(built)]
        lines: list[str] = []
        if plan.loop:
            store = names.variable(plan.anchor, f"{stem}_cache")
            self._editor.insert_before(plan.loop, f"{store} = {{}}")
        else:
            owner = self._owner(lines)
            suffix = "cache" if self._keys else "ops" if len(outputs) > 1 else "op"
            name = names.attribute(
                plan.anchor, f"_{stem}_{suffix}", f"_{self._region.scope.name}_{suffix}"
            )
            store = f"{owner}.{name}"
            lines.append(f"if not hasattr({owner}, {self._string(name)}):")
            if not self._keys:
                return [*lines, *self._kept_in(store, outputs)]
            lines.append(indented(f"{store} = {{}}"))
        key = ", ".join(self._keys)
        if not key.replace(".", "_").isidentifier():
            name = names.variable(plan.anchor, "key", f"{stem}_key")
            lines.append(f"{name} = {key}" if len(self._keys) == 1 else f"{name} = ({key})")
            key = name
        return [*lines, f"if {key} not in {store}:", *self._kept_in(f"{store}[{key}]", outputs)]

    def _kept_in(self, store: str, outputs: list[str]) -> list[str]:
        """The block that builds and stores the ops, and the statement that takes them out."""
        together = ", ".join(outputs)
        *built, last = self._built
        prefix = f"{together} = "
        if last.startswith(prefix) and "\n" not in last:
            built.append(f"{store} = {last.removeprefix(prefix)}")
        else:
            built += [last, f"{store} = {together}"]
        return [indented("\n".join(built)), prefix + store]

    def _owner(self, lines: list[str]) -> str:
        """The object that keeps the ops."""
        plan = self._plan
        if plan.home is Home.INSTANCE:
            return self._region.scope.self_name or "self"
        assert plan.graph is not None
        if plan.graph.node:
            return plan.graph.template.format(code_of(plan.graph.node))
        graph = self._workspace.names.variable(plan.anchor, "graph", "default_graph")
        tf = self._workspace.tensorflow(plan.anchor)
        lines.append(f"{graph} = {plan.graph.template.format(tf=tf)}")
        return graph

    def _string(self, word: str) -> str:
        return self._workspace.string(self._plan.anchor, word)
