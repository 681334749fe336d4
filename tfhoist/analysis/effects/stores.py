"""Everything that may give a variable or an attribute a new value. No search here has a cap."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tfhoist.analysis.effects.usage import Usage
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    call_taking,
    is_called,
    is_load,
    last_name,
    literal,
    loops_around,
    parent,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.value import kinds
from tfhoist.catalog import models, python
from tfhoist.catalog.model import CONTAINERS, Kind

_FROM_A_CLASS = (Kind.INSTANCE, Kind.CLASS)
_CHANGING_METHODS = (
    *(name for name, behaviour in python.METHODS.items() if behaviour.mutates),
    *("__setitem__", "__delitem__", "__iadd__", "__imul__"),
)
# Only to pass over the files that have none.
_DETACHED = re.compile(rf"\.(?:{'|'.join(_CHANGING_METHODS)})\b(?!\()")

_Store = tuple[ast.AST, ast.expr]


class _StoresByClass:
    def __init__(self, stores: list[_Store], values: ValueAnalysis) -> None:
        self.stores = stores
        # None stands for all that is neither one of the project's classes nor an instance.
        self._numbers: dict[Scope | None, list[int]] = defaultdict(list)
        for number, (_, thing) in enumerate(stores):
            for value in values.of(thing):
                self._numbers[value.ref if value.kind in _FROM_A_CLASS else None].append(number)

    def on(self, classes: Iterable[Scope]) -> list[_Store]:
        numbers = {number for cls in {None, *classes} for number in self._numbers.get(cls, ())}
        return [self.stores[number] for number in sorted(numbers)]


class Stores:
    def __init__(
        self, project: Project, values: ValueAnalysis, classes: Classes, calls: Calls, usage: Usage
    ) -> None:
        self._calls = calls
        self._project = project
        self._values = values
        self._classes = classes
        self._usage = usage
        self._indexes: dict[tuple[int, str], _StoresByClass] = {}
        self._detached: dict[int, list[ast.Attribute]] = {}

    def detached_changers(self, module: Module) -> list[ast.Attribute]:
        """Each `add = rows.append`: whoever gets such a method can change `rows` at any time."""
        circle = self._project.circle(module)
        if circle not in self._detached:
            self._detached[circle] = [
                read
                for other in self._project.companions(module)
                if _DETACHED.search(other.source.text)
                for name in _CHANGING_METHODS
                for read in other.attributes_named(name)
                if is_load(read) and not is_called(read)
                if self._values.kinds(read.value) & (CONTAINERS | {Kind.ARRAY})
            ]
        return self._detached[circle]

    def is_set_by_library(self, owner: ast.expr, name: str) -> bool:
        """Whether a base class from a library may set it again, as it does a callback's `model`."""
        classes = self._classes
        return any(
            classes.foreign_bases(cls)
            and not (classes.declared(cls, name) or classes.stores(cls, name))
            and not self._is_handed_over_once(cls)
            for cls in (v.ref for v in self._values.of(owner) if v.kind is Kind.INSTANCE)
        )

    def _is_handed_over_once(self, cls: Scope) -> bool:
        """Whether each of its objects goes to one call, and so serves one model."""
        uses = [use for use in self._calls.uses(cls.node) if not _names_base(use)]
        return bool(uses) and all(
            is_called(use) and self._is_used_once(parent(use)) for use in uses
        )

    def _is_used_once(self, node: ast.AST) -> bool:
        above = parent(node)
        if isinstance(above, ast.List | ast.Tuple):
            return self._is_used_once(above)
        if call := call_taking(node):
            return last_name(call.func) in models.TRAINING and not self._calls.callees(call)
        match above:
            case ast.Assign(targets=[ast.Name() as target]):
                # `history.losses` only reads from it.
                uses = [u for u in self._calls.uses(target) if not _is_owner_of_attribute(u)]
                return len(uses) == 1 and (
                    scope_of(uses[0]) is scope_of(target)
                    and loops_around(uses[0]) == loops_around(target)
                    and self._is_used_once(uses[0])
                )
        return False

    def of_attribute(self, owner: ast.expr, name: str) -> list[ast.AST]:
        """`thing.name = ...` and `setattr`, where the thing may be the owner."""
        candidates = self._candidates(owner, name)
        found = [store for store, thing in candidates if self._may_be_same(thing, owner)]
        for value in self._values.of(owner):
            other = self._project.module_at(value.ref) if value.kind is Kind.MODULE else None
            if other:
                found += [*all_bindings(other.scope, name), *_hidden_bindings(other.scope, name)]
        return found

    def _candidates(self, owner: ast.expr, name: str) -> list[_Store]:
        """The stores of this name, less those that are surely on another class or its instances."""
        module = scope_of(owner).module
        key = self._project.circle(module), name
        if key not in self._indexes:
            self._indexes[key] = _StoresByClass(list(self._named(module, name)), self._values)
        index = self._indexes[key]
        if not index.stores or Kind.UNKNOWN in self._values.kinds(owner):
            return index.stores
        classes = {value.ref for value in self._values.of(owner) if value.kind in _FROM_A_CLASS}
        return index.on(ancestor for cls in classes for ancestor in self._classes.lineage(cls))

    def unnamed(self, owner: Scope, name: str) -> list[ast.AST]:
        """What may rebind a variable without naming it as a target of its own scope."""
        found = list(_hidden_bindings(owner, name))
        if owner.outer is None:
            for store, thing in self._named(owner.module, name):
                places = [v.ref for v in self._values.of(thing) if v.kind is Kind.MODULE]
                if owner.module in map(self._project.module_at, places):
                    found.append(store)
        return found

    def _named(self, module: Module, name: str) -> Iterator[_Store]:
        """Each store to an attribute of this name, with the thing that it is set on."""
        for store in self._classes.stores_named(module, name):
            yield store, store.value
        for call in map(parent, self._usage.of_library(module, "setattr", "delattr")):
            if (
                isinstance(call, ast.Call)
                and len(call.args) > 1
                and literal(call.args[1]) in (name, ...)
            ):
                yield call, call.args[0]

    def _may_be_same(self, stored_on: ast.expr, read_from: ast.expr) -> bool:
        written, read = self._values.of(stored_on), self._values.of(read_from)
        if Kind.UNKNOWN in kinds(written | read):
            return True
        if kinds(written).intersection(kinds(read)).difference(_FROM_A_CLASS):
            return True
        # An instance sees what is set on its classes too.
        classes = {value.ref for value in read if value.kind in _FROM_A_CLASS}
        inherited = {ancestor for cls in classes for ancestor in self._classes.lineage(cls)}
        return any(
            value.ref in (inherited if value.kind is Kind.CLASS else classes)
            for value in written
            if value.kind in _FROM_A_CLASS
        )


def _hidden_bindings(owner: Scope, name: str) -> Iterator[ast.AST]:
    module = owner.module
    words = ["exec"] if owner.outer else ["exec", "globals"]
    for word in words:
        for scope in module.scopes_mentioning(word):
            yield from (load for load in scope.body.loads.get(word, ()) if _may_rebind(load))
    # In Python 2 a list comprehension has no scope of its own.
    if module.source.is_python2:
        yield from owner.body.list_targets.get(name, ())


def _may_rebind(builtin: ast.Name) -> bool:
    above = parent(parent(builtin))
    is_stored = isinstance(above, ast.Subscript) and not is_load(above)
    return builtin.id == "exec" or is_stored or last_name(above) == "update"


def _names_base(use: ast.AST) -> bool:
    """The `Watch` of `super(Watch, self)`, or of `class Other(Watch)`."""
    above = parent(use)
    return isinstance(above, ast.ClassDef) or last_name(getattr(above, "func", above)) == "super"


def _is_owner_of_attribute(use: ast.AST) -> bool:
    return isinstance(parent(use), ast.Attribute) and not is_called(parent(use))
