"""Modules and their scopes. A scope's body is indexed only when something asks about it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from itertools import accumulate
from typing import Any

from tfhoist.analysis.syntax.indexing import OPERATIONS, Body, Indexer
from tfhoist.analysis.syntax.text import attribute_offsets, import_lines, offsets_of, words_in
from tfhoist.analysis.syntax.tree import (
    Function,
    Position,
    end,
    is_load,
    last_name,
    own_nodes,
    parent,
    receiver,
    start,
)
from tfhoist.sources import Source

# What follows a target: `=`, `+=`, an annotation, or more targets.
_ASSIGNED = r"(?=\s*(?:[-+*/%&|^@<>]*=(?!=)|[,)\]:]|in\b))"
_STORED_ATTRIBUTE = re.compile(rf"\.(\w+){_ASSIGNED}")
_TARGETS = re.compile(r"[\n;:][ \t]*\(?(\w+[.,\[][\w.,\[\]() ]*)[-+*/%&|^]?=(?!=)")
_OUTSIDE_ATTRIBUTE = re.compile(r"(?<!\bself)\.(\w+)")
_STAR_IMPORT = re.compile(r"import[\s\\]*\*")
_CLASS_HEADER = re.compile(r"class \w+\s*(\([^:]*):")
# A pattern that starts with letters is found ten times as fast as one that starts with `\b`.
_DEFINED = re.compile(r"def(?<!\wdef)\s+(\w+)")


class Scope:
    def __init__(self, node: Any, outer: Scope | None, module: Module) -> None:
        self.node: ast.Module | ast.ClassDef | Function = node
        self.outer = outer
        self.module = module
        self.name: str = getattr(node, "name", "<lambda>" if outer else "<module>")
        self.is_class = isinstance(node, ast.ClassDef)
        self.is_function = isinstance(node, Function)
        self.decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        self.positional: list[ast.arg] = []
        self.parameters: list[ast.arg] = []
        node.opened = self
        if self.is_function:
            listed = node.args
            self.positional = listed.posonlyargs + listed.args
            every = (*self.positional, listed.vararg, *listed.kwonlyargs, listed.kwarg)
            self.parameters = list(filter(None, every))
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
        return Indexer(self).body

    def opening(self, node: ast.AST) -> Scope:
        """A new scope, for a definition that stands in this one."""
        return Scope(node, self, self.module)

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
    def words(self) -> Set[str]:
        return words_in(self.source.text)

    @cached_property
    def imported_words(self) -> Set[str]:
        return words_in(" ".join(import_lines(self.source.text)))

    @cached_property
    def has_star_import(self) -> bool:
        return bool(_STAR_IMPORT.search(self.source.text) and self.scope.body.star_imports)

    def mentions(self, word: str) -> bool:
        return word in self.words

    @cached_property
    def stored_attributes(self) -> frozenset[str]:
        """The names that may be assigned as attributes, told from the text alone."""
        return frozenset(_STORED_ATTRIBUTE.findall(self.source.text))

    def may_bind(self, name: str) -> bool:
        text = self.source.text
        stands_alone = any(text[at - 1 : at] != "." for at in offsets_of(name, text))
        return stands_alone or name in self.stored_attributes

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
        if word not in self.words:
            return []
        if word not in self._mentions:
            self._mentions[word] = self._scopes_at(offsets_of(word, self.source.text))
        return self._mentions[word]

    def scopes_matching(self, pattern: re.Pattern[str]) -> list[Scope]:
        """The scopes with a line on which the pattern occurs, and those around them."""
        return self._scopes_at(match.start() for match in pattern.finditer(self.source.text))

    def _scopes_at(self, offsets: Iterable[int]) -> list[Scope]:
        found: dict[Scope, None] = {}
        for line in dict.fromkeys(map(self.source.line_at, offsets)):
            around = [self.scope]
            for scope in around:
                found[scope] = None
                around += scope.children_at(line)
        return list(found)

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
        if isinstance(inner, OPERATIONS)
        or (
            isinstance(inner, ast.Attribute)
            and is_load(inner)
            and receiver(parent(inner)) is not inner.value
        )
    ]


def comprehension_binding(name: ast.AST) -> ast.Name | None:
    """The comprehension's own variable that this name means, if it is one."""
    return name.__dict__.get("clause_target")
