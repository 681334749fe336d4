"""Modules and their scopes. A scope's body is indexed only when something asks about it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, get_args

from tfhoist.analysis.syntax.text import attribute_offsets, import_lines, offsets_of, words_in
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    Function,
    Position,
    end,
    is_load,
    last_name,
    names_in,
    own_nodes,
    parent,
    receiver,
    start,
)
from tfhoist.sources import Source
from tfhoist.sources.edits import line_starts

_OPERATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.AugAssign)
# What follows a target: `=`, `+=`, an annotation, or more targets.
_ASSIGNED = r"(?=\s*(?:[-+*/%&|^@<>]*=(?!=)|[,)\]:]|in\b))"
_STORED_ATTRIBUTE = re.compile(rf"\.(\w+){_ASSIGNED}")
_TARGETS = re.compile(r"[\n;:][ \t]*\(?(\w+[.,\[][\w.,\[\]() ]*)[-+*/%&|^]?=(?!=)")
_OUTSIDE_ATTRIBUTE = re.compile(r"(?<!\bself)\.(\w+)")
_CLASS_HEADER = re.compile(r"class \w+\s*(\([^:]*):")
# A pattern that starts with letters is found ten times as fast as one that starts with `\b`.
_DEFINED = re.compile(r"def(?<!\wdef)\s+(\w+)")
_LEAF_FIELDS = frozenset({"ctx", "op", "ops", "arg", "type_comment"})
_DEFINITIONS = frozenset({*get_args(Function), ast.ClassDef})
_COMPREHENSIONS = frozenset(get_args(Comprehension))
_NOTHING_TO_NOTE = frozenset({ast.Assign, ast.Expr, ast.If, ast.keyword, ast.List, ast.Tuple})


@dataclass
class Body:
    """What a scope holds itself, apart from the bodies of the scopes inside it."""

    bindings: dict[str, list[ast.AST]] = field(default_factory=lambda: defaultdict(list))
    loads: dict[str, list[ast.Name]] = field(default_factory=lambda: defaultdict(list))
    attributes: dict[str, list[ast.Attribute]] = field(default_factory=lambda: defaultdict(list))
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


class Scope:
    def __init__(self, node: Any, outer: Scope | None, module: Module) -> None:
        self.node: ast.Module | ast.ClassDef | Function = node
        self.outer = outer
        self.module = module
        self.name: str = getattr(node, "name", "<lambda>" if outer else "<module>")
        self.is_class = isinstance(node, ast.ClassDef)
        self.is_function = isinstance(node, Function)
        self.decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        node.opened = self
        for parameter in self.parameters:
            parameter.__dict__.update(parent=node, scope=self)

    def __repr__(self) -> str:
        return f"<Scope {self.module.source.path.name}:{self.qualified_name}>"

    @property
    def qualified_name(self) -> str:
        is_nested = self.outer is not None and self.outer.outer is not None
        return f"{self.outer.qualified_name}.{self.name}" if self.outer and is_nested else self.name

    @cached_property
    def decorator_names(self) -> list[str]:
        return [last_name(d.func if isinstance(d, ast.Call) else d) for d in self.decorators]

    @property
    def owner_class(self) -> Scope | None:
        return self.outer if self.is_function and self.outer and self.outer.is_class else None

    @cached_property
    def positional(self) -> list[ast.arg]:
        if not isinstance(self.node, Function):
            return []
        return [*self.node.args.posonlyargs, *self.node.args.args]

    @property
    def parameters(self) -> list[ast.arg]:
        if not isinstance(self.node, Function):
            return []
        listed = self.node.args
        return list(
            filter(None, (*self.positional, listed.vararg, *listed.kwonlyargs, listed.kwarg))
        )

    @cached_property
    def defaults(self) -> dict[ast.arg, ast.expr]:
        if not isinstance(self.node, Function):
            return {}
        listed = self.node.args
        positional = zip(reversed(self.positional), reversed(listed.defaults), strict=False)
        keywords = zip(listed.kwonlyargs, listed.kw_defaults, strict=True)
        return {parameter: value for parameter, value in (*positional, *keywords) if value}

    def with_inner_scopes(self) -> list[Scope]:
        scopes = [self]
        for scope in scopes:
            scopes += scope.body.children
        return scopes

    @cached_property
    def self_name(self) -> str | None:
        """The name under which a plain method knows its instance."""
        is_plain = not {"staticmethod", "classmethod"} & set(self.decorator_names)
        return self.positional[0].arg if self.owner_class and is_plain and self.positional else None

    @cached_property
    def body(self) -> Body:
        return _Indexer(self).body

    def children_at(self, line: int) -> list[Scope]:
        """The scopes directly inside this one that reach over a line."""
        if not self.body.children:
            return []
        children, firsts, reaches = self._children_by_line
        near = children[bisect_left(reaches, line) : bisect_right(firsts, line)]
        return near if len(near) < 2 else [child for child in near if end(child.node)[0] >= line]

    @cached_property
    def _children_by_line(self) -> tuple[list[Scope], list[int], list[int]]:
        """The children, the line on which each starts, and how far it or an earlier one reaches."""
        children = sorted(self.body.children, key=lambda child: start(child.node))
        firsts = [start(child.node)[0] for child in children]
        return children, firsts, list(accumulate((end(child.node)[0] for child in children), max))

    def enclosing(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def owner_of(self, name: str) -> Scope:
        """The scope whose variable this name means here."""
        scope = self
        while scope.outer:
            body = scope.body
            if name in body.outer_names:
                if body.outer_names[name]:
                    return self.module.scope
            elif name in body.bindings and (scope is self or not scope.is_class):
                return scope
            scope = scope.outer
        return scope


class Module:
    """Syntax alone, so a module that has not changed serves the next round of fixing too."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path_parts = source.path.parts
        """They sort as the path does, and many times faster."""
        self._mentions: dict[str, list[Scope]] = {}
        self._attributes: dict[str, list[ast.Attribute]] = {}

    def __repr__(self) -> str:
        return f"<Module {self.source.path}>"

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.source.parse(), None, self)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.source.text)

    @cached_property
    def imported_words(self) -> frozenset[str]:
        return words_in(" ".join(import_lines(self.source.text)))

    def mentions(self, word: str) -> bool:
        return word in self.words

    @cached_property
    def stored_attributes(self) -> frozenset[str]:
        """The names that may be assigned as attributes, told from the text alone."""
        return frozenset(_STORED_ATTRIBUTE.findall(self.source.text))

    @cached_property
    def definitions(self) -> dict[str, list[int]]:
        """The names that may follow `def`, with their offsets, told from the text alone."""
        found: dict[str, list[int]] = {}
        for match in _DEFINED.finditer(self.source.text):
            found.setdefault(match[1], []).append(match.start())
        return found

    def functions_named(self, name: str) -> list[Scope]:
        if name not in self.definitions:
            return []
        scopes = self._scopes_at(self.definitions[name])
        return [scope for scope in scopes if scope.is_function and scope.name == name]

    def strings_with(self, text: str) -> list[ast.Constant]:
        """The string literals that hold a text, apart from docstrings."""
        if text not in self.source.text:
            return []
        scopes = self.scopes_matching(re.compile(re.escape(text)))
        return [s for scope in scopes for s in scope.body.strings if text in str(s.value)]

    @cached_property
    def _class_headers(self) -> str:
        return " ".join(_CLASS_HEADER.findall(self.source.text))

    def scopes_deriving(self, name: str) -> list[Scope]:
        """The classes that may have a base of this name."""
        if name not in self._class_headers:
            return []
        return [scope for scope in self.scopes_mentioning(name) if scope.is_class]

    def outside_stores(self, name: str) -> list[ast.Attribute]:
        """Each `thing.name = ...` where the thing is not called `self`."""
        if name not in self._outside_targets:
            return []
        stores = (node for node in self.attributes_named(name) if isinstance(node.ctx, ast.Store))
        return [node for node in stores if last_name(node.value) != "self"]

    @cached_property
    def _outside_targets(self) -> frozenset[str]:
        lines = [line.lstrip() for line in self.source.text.split("\n") if "=" in line]
        targets = " ".join(_TARGETS.findall("\n".join(["", *lines])))
        return frozenset(_OUTSIDE_ATTRIBUTE.findall(targets))

    def attributes_named(self, name: str) -> list[ast.Attribute]:
        if name not in self.words:
            return []
        if name not in self._attributes:
            scopes = self._scopes_at(attribute_offsets(name, self.source.text))
            self._attributes[name] = [n for s in scopes for n in s.body.attributes.get(name, ())]
        return self._attributes[name]

    def scopes_mentioning(self, word: str) -> list[Scope]:
        if word not in self._mentions:
            offsets = offsets_of(word, self.source.text) if word in self.words else ()
            self._mentions[word] = self._scopes_at(offsets)
        return self._mentions[word]

    def scopes_matching(self, pattern: re.Pattern[str]) -> list[Scope]:
        """The scopes with a line on which the pattern occurs, and those around them."""
        return self._scopes_at(match.start() for match in pattern.finditer(self.source.text))

    def _scopes_at(self, offsets: Iterable[int]) -> list[Scope]:
        found: dict[Scope, None] = {}
        for line in dict.fromkeys([bisect_right(self._line_starts, at) for at in offsets]):
            around = [self.scope]
            for scope in around:
                found[scope] = None
                around += scope.children_at(line)
        return list(found)

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.source.text)

    def span(self, node: Any) -> tuple[int, int]:
        offset = self.source.offset
        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def code(self, node: ast.AST) -> str:
        return self.source.spelling(*self.span(node))


def scope_of(node: ast.AST) -> Scope:
    found: Scope = node.__dict__["scope"]
    return found


def source_order(node: ast.AST) -> tuple[tuple[str, ...], Position]:
    """A key that sorts nodes by file, and then by place."""
    return scope_of(node).module.path_parts, start(node)


def opened_by(node: ast.AST) -> Scope:
    found: Scope = node.__dict__["opened"]
    return found


def code_of(node: ast.AST) -> str:
    return scope_of(node).module.code(node)


def is_elif(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and code_of(statement).startswith("elif")


def operations_in(node: ast.AST) -> list[ast.AST]:
    """Like `Body.operations`, for a part of a scope."""
    return [
        inner
        for inner in own_nodes(node)
        if isinstance(inner, _OPERATIONS)
        or (
            isinstance(inner, ast.Attribute)
            and is_load(inner)
            and receiver(parent(inner)) is not inner.value
        )
    ]


def comprehension_binding(name: ast.AST) -> ast.Name | None:
    """The comprehension's own variable that this name means, if it is one."""
    return name.__dict__.get("clause_target")


@cache
def _inner_fields(fields: tuple[str, ...]) -> list[str]:
    return [name for name in fields if name not in _LEAF_FIELDS]


class _Indexer:
    def __init__(self, scope: Scope, targets: dict[str, ast.Name] | None = None) -> None:
        """`targets` holds the variables of the comprehensions around a lambda."""
        self.scope = scope
        self.body = Body()
        own = {parameter.arg for parameter in scope.parameters}
        self._targets = {name: node for name, node in (targets or {}).items() if name not in own}
        node = scope.node
        for parameter in scope.parameters:
            self.body.bindings[parameter.arg].append(parameter)
        if isinstance(node, ast.Lambda):
            self.body.results.append(node.body)
        for child in node.body if isinstance(node.body, list) else [node.body]:
            self._visit(child, node)
        body = self.body
        body.bindings, body.loads = dict(body.bindings), dict(body.loads)
        body.attributes = dict(body.attributes)

    def _visit(self, node: Any, above: ast.AST) -> None:
        node.parent = above
        node.scope = self.scope
        kind = type(node)
        if kind is ast.Name:
            self._name(node, above)
        elif kind is ast.Attribute:
            self._visit(node.value, node)
            self.body.attributes[node.attr].append(node)
            if type(node.ctx) is ast.Load and getattr(above, "func", None) is not node:
                self.body.operations.append(node)
        elif kind is ast.Constant:
            if type(node.value) is str and type(above) is not ast.Expr:
                self.body.strings.append(node)
        elif kind in _OPERATIONS:
            self._children(node)
            self.body.operations.append(node)
        elif kind in _NOTHING_TO_NOTE:
            self._children(node)
        elif kind in _DEFINITIONS:
            self._definition(node)
        elif kind in _COMPREHENSIONS:
            self._comprehension(node)
        else:
            self._note(node)
            self._children(node)

    def _children(self, node: ast.AST) -> None:
        for name in _inner_fields(node._fields):
            child = getattr(node, name, None)
            if type(child) is list:
                for item in child:
                    if isinstance(item, ast.AST):
                        self._visit(item, node)
            elif isinstance(child, ast.AST):
                self._visit(child, node)

    def _name(self, node: Any, above: ast.AST) -> None:
        target = self._targets.get(node.id)
        if target:
            node.clause_target = target
        is_read = type(node.ctx) is ast.Load
        if is_read or type(node.ctx) is ast.Del or type(above) is ast.AugAssign:
            self.body.loads[node.id].append(node)
        if not is_read and not target:
            self.body.bindings[node.id].append(node)

    def _definition(self, node: Any) -> None:
        inner = Scope(node, self.scope, self.scope.module)
        self.body.children.append(inner)
        if isinstance(node, ast.Lambda):
            # So every node of an expression knows its parent and its scope.
            inner.__dict__["body"] = _Indexer(inner, self._targets).body
        else:
            self.body.bindings[node.name].append(node)
        if isinstance(node, ast.ClassDef):
            outside = [*node.bases, *node.keywords]
        else:
            outside = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        for child in (*getattr(node, "decorator_list", ()), *outside):
            self._visit(child, node)

    def _comprehension(self, node: Comprehension) -> None:
        outer_targets = self._targets
        self._targets = dict(outer_targets)
        for clause in node.generators:
            clause.__dict__.update(parent=node, scope=self.scope)
            self._visit(clause.iter, clause)
            self.body.driven.append(clause.iter)
            stored = [name for name in names_in(clause.target) if isinstance(name.ctx, ast.Store)]
            for name in stored if isinstance(node, ast.ListComp) else ():
                self.body.list_targets.setdefault(name.id, []).append(name)
            self._targets.update({name.id: name for name in stored})
            for child in (clause.target, *clause.ifs):
                self._visit(child, clause)
        for child in [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]:
            self._visit(child, node)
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
                body.bindings[node.asname or node.name.partition(".")[0]].append(node)
                body.imported.setdefault(node.name, []).append(node)
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
                body.bindings[node.name].append(node)
