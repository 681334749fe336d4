"""The project's classes: inheritance, and where their attributes are set."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from tfhoist.analysis.syntax.scopes import Module, Scope, opened_by, scope_of
from tfhoist.analysis.syntax.tree import is_load, last_name
from tfhoist.analysis.values.value import Value
from tfhoist.catalog.model import Kind

if TYPE_CHECKING:
    from tfhoist.analysis.values.fixed_point import FixedPoint


def is_self(node: ast.AST) -> bool:
    """Whether this is the name under which a method around the node knows its instance."""
    return isinstance(node, ast.Name) and scope_of(node).owner_of(node.id).self_name == node.id


def is_property(function: Scope) -> bool:
    return any("property" in name or name == "define_scope" for name in function.decorator_names)


class Classes:
    def __init__(self, parts: FixedPoint) -> None:
        self._parts = parts
        self._stores: dict[tuple[int, str], list[ast.Attribute]] = {}
        self._lineages: dict[Scope, list[Scope]] = {}
        self._stores_on_self = cache(_stores_on_self)
        self._stores_from_outside = cache(self._find_stores_from_outside)

    def bases(self, cls: Scope) -> Iterator[Value]:
        assert isinstance(cls.node, ast.ClassDef)
        for values in map(self._parts.values.of, cls.node.bases):
            yield from sorted(values, key=repr) if len(values) > 1 else values

    def lineage(self, cls: Scope) -> list[Scope]:
        """The class, and then the project's classes that it inherits from."""
        if cls in self._lineages:
            return self._lineages[cls]
        found, open_reads = [cls], self._parts.solver.open_reads
        for current in found:
            bases = [base.ref for base in self.bases(current) if base.kind is Kind.CLASS]
            found += [base for base in bases if base not in found]
        if self._parts.solver.open_reads == open_reads:
            self._lineages[cls] = found
        return found

    def foreign_bases(self, cls: Scope) -> list[Value]:
        return [
            base
            for ancestor in self.lineage(cls)
            for base in self.bases(ancestor)
            if base.kind is not Kind.CLASS and base.ref not in ("object", "abc.ABC")
        ]

    def extends_tensorflow(self, cls: Scope) -> bool:
        return any(base.kind is Kind.TENSORFLOW for base in self.foreign_bases(cls))

    def family(self, cls: Scope) -> frozenset[Scope]:
        """The class and all that inherit from it."""
        return self._parts.solver.ask(self._family, cls)

    def _family(self, cls: Scope) -> Iterator[Scope]:
        yield cls
        for module in self._parts.project.dependants(cls.module, cls.name):
            for scope in module.scopes_deriving(cls.name):
                if any(base.ref is cls for base in self.bases(scope)):
                    yield from self.family(scope)

    def declared(self, cls: Scope, name: str, inherited_only: bool = False) -> list[ast.AST]:
        """The bindings of a name in the body of the nearest class that has it."""
        for ancestor in self.lineage(cls)[inherited_only:]:
            if bindings := ancestor.body.bindings.get(name):
                return bindings
        return []

    def method(self, cls: Scope, name: str) -> Scope | None:
        found = self.declared(cls, name)
        return opened_by(found[-1]) if found and isinstance(found[-1], ast.FunctionDef) else None

    def stores_named(self, module: Module, name: str) -> list[ast.Attribute]:
        """Each `anything.name = ...` that can run in one process with the module."""
        key = self._parts.project.circle(module), name
        if key not in self._stores:
            self._stores[key] = [
                node
                for other in self._parts.project.companions(module, name)
                if name in other.stored_attributes
                for node in other.attributes_named(name)
                if not is_load(node)
            ]
        return self._stores[key]

    def stores(self, cls: Scope, name: str) -> list[ast.Attribute]:
        """The assignments that may set this attribute on an instance of the class."""
        lineage = self.lineage(cls)
        found = [
            node
            for module in dict.fromkeys(ancestor.module for ancestor in lineage)
            if name in module.stored_attributes
            for node, owner in self._stores_on_self(module, name)
            if owner in lineage
        ]
        for node in self._stores_from_outside(cls.module, name):
            if any(value.ref in lineage for value in self._parts.values.of(node.value)):
                found.append(node)
        return found

    def _find_stores_from_outside(self, home: Module, name: str) -> list[ast.Attribute]:
        modules = self._parts.project.dependants(home, name)
        return [node for module in modules for node in module.outside_stores(name)]


def _stores_on_self(module: Module, name: str) -> list[tuple[ast.Attribute, Scope | None]]:
    """Each `self.name = ...`, with the class of that `self`."""
    return [
        (node, scope_of(node).owner_of(last_name(node.value)).outer)
        for node in module.attributes_named(name)
        if not is_load(node) and is_self(node.value)
    ]
