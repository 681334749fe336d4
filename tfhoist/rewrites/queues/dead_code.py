"""Take away the helpers, variables and imports that only the queues used."""

from __future__ import annotations

import ast
from collections import Counter

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.syntax.reaching import (
    all_bindings,
    all_loads,
    bound_name,
    loads_of,
    sole_binding,
)
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import dotted, last_name, literal, parent
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog import queues
from tfhoist.planning.queues.plan import QueuePlan
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.stale_comments import keep_headings

_PURE_BUILTINS = frozenset({"int", "len", "min", "max", "list", "tuple", "sorted", "range", "dict"})
_PURE_METHODS = frozenset({"keys", "values", "get_shape", "as_list"})
_PURE_API = frozenset({"constant", "TFRecordOptions"})


def _reads(module: Module) -> Counter[str]:
    """How often each name or attribute is read."""
    found: Counter[str] = Counter()
    for scope in all_scopes(module):
        for table in (scope.body.loads, scope.body.attributes):
            found.update({name: len(nodes) for name, nodes in table.items()})
    return found


def _is_of_another(read: ast.Attribute, cls: Scope) -> bool:
    """Whether it is a module's attribute, or that of a class with no tie to this one."""
    if is_self(read.value):
        own = next(scope for scope in scope_of(read).enclosing() if scope.is_class)
        return own is not cls and read.attr in own.body.bindings
    binding = sole_binding(read.value)
    return binding is not None and isinstance(parent(binding), ast.Import)


class DeadCode:
    def __init__(self, original: Module, plan: QueuePlan, others: list[Module]) -> None:
        self._original, self._others = original, others
        self._spellings = plan.spellings.get(original, {})
        self._converted = {
            scope.qualified_name
            for scope, changes in plan.changes.items()
            if changes and scope.module is original
        }
        self._helpers = {
            scope.qualified_name for scope in plan.dissolved if scope.module is original
        }
        self._helpers |= {name.rpartition(".")[0] for name in self._helpers if "." in name}

    def drop(self, editor: Editor) -> None:
        module = editor.module
        now = _reads(module)
        less_read = set(_reads(self._original) - now)
        helpers = [s for s in all_scopes(module)[1:] if self._is_dead_helper(s, now)]
        for scope in helpers:
            is_inside_another = any(outer in helpers for outer in list(scope.enclosing())[1:])
            if isinstance(scope.node, ast.stmt) and not is_inside_another:
                editor.remove(scope.node)
        if helpers or now["locals"]:
            return
        for scope in all_scopes(module):
            bindings = [b for name in sorted(less_read) for b in scope.body.bindings.get(name, ())]
            aliases = [b for b in bindings if isinstance(b, ast.alias) and self._is_dead_import(b)]
            for statement in dict.fromkeys(map(parent, aliases)):
                assert isinstance(statement, ast.Import | ast.ImportFrom)
                _drop_aliases(editor, statement, aliases)
            for statement in map(parent, bindings):
                if isinstance(statement, ast.Assign) and self._is_dead(statement):
                    editor.remove(statement)
            if scope.qualified_name in self._converted:
                for statement in map(parent, calls_in(scope)):
                    if isinstance(statement, ast.Assign) and self._is_idle_reader(statement):
                        editor.remove(_with_its_name_scope(statement))
        keep_headings(editor)

    def _is_idle_reader(self, statement: ast.Assign) -> bool:
        """A reader that nothing read from even before the conversion."""
        call = statement.value
        return (
            isinstance(call, ast.Call)
            and self._spellings.get(dotted(call.func) or "") in queues.READERS
            and not any(isinstance(n, ast.Call) and n is not call for n in ast.walk(call))
            and all(map(self._is_unread, statement.targets))
        )

    def _is_dead_helper(self, scope: Scope, reads: Counter[str]) -> bool:
        if scope.qualified_name not in self._helpers or (scope.is_class and scope.body.bindings):
            return False
        if cls := scope.owner_class:
            modules = (scope.module, *self._others)
            uses = [use for module in modules for use in module.attributes_named(scope.name)]
            return scope.name not in cls.body.loads and all(_is_of_another(u, cls) for u in uses)
        return not reads[scope.name] and not any(
            other.mentions(scope.name)
            and (_reads(other)[scope.name] or scope.name in other.scope.body.imported)
            for other in self._others
        )

    def _is_exported(self, binding: ast.AST) -> bool:
        scope, name = scope_of(binding), bound_name(binding)
        if scope.outer is not None:
            return scope.is_class or name in scope.body.outer_names
        path = scope.module.source.path
        if (
            path.stem == "__init__"
            or "__all__" in scope.body.bindings
            or scope.module.source.is_notebook
        ):
            return True
        return any(
            other.mentions(path.stem)
            and other.mentions(name)
            and (
                other.attributes_named(name)
                or any(
                    isinstance(parent(alias), ast.ImportFrom)
                    for alias in other.scope.body.imported.get(name, ())
                )
                or other.scope.body.star_imports
            )
            for other in self._others
        )

    def _is_dead_import(self, alias: ast.alias) -> bool:
        return not all_loads(scope_of(alias), bound_name(alias)) and not self._is_exported(alias)

    def _is_pure(self, call: ast.Call) -> bool:
        function = call.func
        if self._spellings.get(dotted(function) or "") in _PURE_API:
            return True
        if isinstance(function, ast.Name):
            is_builtin = not all_bindings(scope_of(call).owner_of(function.id), function.id)
            return is_builtin and function.id in _PURE_BUILTINS
        return last_name(function) in _PURE_METHODS and not call.args

    def _is_dead(self, statement: ast.Assign) -> bool:
        calls = [node for node in ast.walk(statement.value) if isinstance(node, ast.Call)]
        return all(map(self._is_pure, calls)) and all(map(self._is_unread, statement.targets))

    def _is_unread(self, target: ast.expr) -> bool:
        return (
            isinstance(target, ast.Name)
            and not (target.id.isupper() and scope_of(target).outer is None)
            and not loads_of(target)
            and not self._is_exported(target)
        )


def _with_its_name_scope(statement: ast.stmt) -> ast.stmt:
    """The `with` that only names this statement, unless a namesake would then be renumbered."""
    block = parent(statement)
    match block:
        case ast.With(
            items=[ast.withitem(ast.Call(function, [ast.Constant(str(name))], []), None)], body=[_]
        ) if last_name(function) in ("name_scope", "variable_scope"):
            nodes = ast.walk(scope_of(statement).module.scope.node)
            if sum(literal(node) == name for node in nodes) == 1:
                return block
    return statement


def _drop_aliases(
    editor: Editor, statement: ast.Import | ast.ImportFrom, dead: list[ast.alias]
) -> None:
    kept = [alias for alias in statement.names if alias not in dead]
    if not kept:
        editor.remove(statement)
        return
    span = editor.module.span
    for before, alias, after in zip(
        [None, *statement.names], statement.names, [*statement.names[1:], None], strict=False
    ):
        if alias in dead and after and span(alias) < span(kept[-1]):
            editor.substitute_span(span(alias)[0], span(after)[0], "")
        elif alias in dead and before:
            editor.substitute_span(span(before)[1], span(alias)[1], "")
