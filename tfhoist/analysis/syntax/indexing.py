"""One pass over a scope's body, which links each node to its parent and lists what is asked for."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, get_args

from tfhoist.analysis.syntax.tree import Comprehension, Function, names_in

if TYPE_CHECKING:
    from tfhoist.analysis.syntax.scopes import Scope

OPERATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.AugAssign)
_LEAF_FIELDS = frozenset({"ctx", "op", "ops", "arg", "type_comment"})
_DEFINITIONS = frozenset({*get_args(Function), ast.ClassDef})
_COMPREHENSIONS = frozenset(get_args(Comprehension))


@dataclass(slots=True)
class Body:
    """What a scope holds itself, apart from the bodies of the scopes inside it."""

    bindings: dict[str, list[ast.AST]] = field(default_factory=dict)
    loads: dict[str, list[ast.Name]] = field(default_factory=dict)
    attributes: dict[str, list[ast.Attribute]] = field(default_factory=dict)
    operations: list[ast.AST] = field(default_factory=list)
    """Calls, operators and attribute reads, inner ones first."""
    driven: list[ast.expr] = field(default_factory=list)
    """What its loops go through, and what its `with` statements enter."""
    strings: list[ast.Constant] = field(default_factory=list)
    results: list[ast.expr] = field(default_factory=list)
    yields: list[ast.Yield | ast.YieldFrom] = field(default_factory=list)
    exits: list[ast.stmt] = field(default_factory=list)
    """Each `return`, `raise`, `assert`, `break` and `continue`."""
    outer_names: dict[str, bool] = field(default_factory=dict)
    """Names declared `global` (True) or `nonlocal` (False)."""
    imported: dict[str, list[ast.alias]] = field(default_factory=dict)
    """Imports, by the name that the other module has for them."""
    list_targets: dict[str, list[ast.Name]] = field(default_factory=dict)
    """The variables of its list comprehensions."""
    star_imports: list[ast.ImportFrom] = field(default_factory=list)
    children: list[Scope] = field(default_factory=list)


class Indexer:
    def __init__(self, scope: Scope, targets: dict[str, ast.Name] | None = None) -> None:
        """`targets` holds the variables of the comprehensions around a lambda."""
        self.scope = scope
        self.body = Body()
        for parameter in scope.parameters:
            self.body.bindings.setdefault(parameter.arg, []).append(parameter)
        own = self.body.bindings
        self._targets = {name: node for name, node in (targets or {}).items() if name not in own}
        node = scope.node
        if isinstance(node, ast.Lambda):
            self.body.results.append(node.body)
        self._visit(node.body if isinstance(node.body, list) else [node.body], node)

    def _visit(self, nodes: Iterable[Any], above: ast.AST) -> None:
        """Most of a project passes through here, so the common kinds come first, spelled out."""
        scope, body = self.scope, self.body
        for node in nodes:
            node.parent = above
            node.scope = scope
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is ast.Load and not self._targets:
                    body.loads.setdefault(node.id, []).append(node)
                else:
                    self._name(node, above)
            elif kind is ast.Constant:
                if type(node.value) is str and type(above) is not ast.Expr:
                    body.strings.append(node)
            elif kind is ast.Attribute:
                self._visit((node.value,), node)
                body.attributes.setdefault(node.attr, []).append(node)
                is_called = type(above) is ast.Call and above.func is node
                if not is_called and type(node.ctx) is ast.Load:
                    body.operations.append(node)
            elif kind is ast.Call:
                self._visit((node.func, *node.args, *node.keywords), node)
                body.operations.append(node)
            elif kind is ast.Assign:
                self._visit((*node.targets, node.value), node)
            elif kind is ast.keyword or kind is ast.Expr:
                self._visit((node.value,), node)
            elif kind is ast.List or kind is ast.Tuple:
                self._visit(node.elts, node)
            elif kind is ast.If:
                self._visit((node.test, *node.body, *node.orelse), node)
            elif kind in OPERATIONS:
                self._visit(_children(node), node)
                body.operations.append(node)
            elif kind in _DEFINITIONS:
                self._definition(node)
            elif kind in _COMPREHENSIONS:
                self._comprehension(node)
            else:
                self._note(node)
                self._visit(_children(node), node)

    def _name(self, node: Any, above: ast.AST) -> None:
        target = self._targets.get(node.id)
        if target:
            node.clause_target = target
        is_read = type(node.ctx) is ast.Load
        if is_read or type(node.ctx) is ast.Del or type(above) is ast.AugAssign:
            self.body.loads.setdefault(node.id, []).append(node)
        if not is_read and not target:
            self.body.bindings.setdefault(node.id, []).append(node)

    def _definition(self, node: Any) -> None:
        inner = self.scope.opening(node)
        self.body.children.append(inner)
        if isinstance(node, ast.Lambda) or any(s.is_function for s in self.scope.enclosing()):
            # So every node of an expression or of a function knows its parent and its scope.
            inner.__dict__["body"] = Indexer(inner, self._targets).body
        if not isinstance(node, ast.Lambda):
            self.body.bindings.setdefault(node.name, []).append(node)
        if isinstance(node, ast.ClassDef):
            outside = [*node.bases, *node.keywords]
        else:
            outside = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        self._visit([*getattr(node, "decorator_list", ()), *outside], node)

    def _comprehension(self, node: Comprehension) -> None:
        outer_targets = self._targets
        self._targets = dict(outer_targets)
        for clause in node.generators:
            clause.__dict__.update(parent=node, scope=self.scope)
            self._visit([clause.iter], clause)
            self.body.driven.append(clause.iter)
            stored = [name for name in names_in(clause.target) if isinstance(name.ctx, ast.Store)]
            for name in stored if isinstance(node, ast.ListComp) else ():
                self.body.list_targets.setdefault(name.id, []).append(name)
            self._targets.update({name.id: name for name in stored})
            self._visit([clause.target, *clause.ifs], clause)
        self._visit([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], node)
        self._targets = outer_targets

    def _note(self, node: ast.AST) -> None:
        body = self.body
        match node:
            case ast.Return() | ast.Raise() | ast.Assert() | ast.Break() | ast.Continue():
                body.exits.append(node)
                if isinstance(node, ast.Return) and node.value:
                    body.results.append(node.value)
            case ast.For() | ast.AsyncFor():
                body.driven.append(node.iter)
            case ast.withitem():
                body.driven.append(node.context_expr)
            case ast.Yield() | ast.YieldFrom():
                body.yields.append(node)
            case ast.Global() | ast.Nonlocal() if self.scope.outer:
                body.outer_names.update(dict.fromkeys(node.names, isinstance(node, ast.Global)))
            case ast.ImportFrom() if node.names[0].name == "*":
                body.star_imports.append(node)
            case ast.alias():
                name = node.asname or node.name.partition(".")[0]
                body.bindings.setdefault(name, []).append(node)
                body.imported.setdefault(node.name, []).append(node)
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
                body.bindings.setdefault(node.name, []).append(node)


def _children(node: ast.AST) -> list[ast.AST]:
    found = []
    for name in _inner_fields(node._fields):
        child = getattr(node, name, None)
        if type(child) is list:
            found += [item for item in child if isinstance(item, ast.AST)]
        elif isinstance(child, ast.AST):
            found.append(child)
    return found


@cache
def _inner_fields(fields: tuple[str, ...]) -> list[str]:
    return [name for name in fields if name not in _LEAF_FIELDS]
