"""What lists, tuples, dicts and iterators hold."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfhoist.analysis.syntax.reaching import all_loads
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    is_load,
    last_name,
    literal,
    method_called_on,
    parent,
    receiver,
)
from tfhoist.analysis.values.value import ASSIGNABLE, UNKNOWN, Value, Values
from tfhoist.catalog.loaders import MAPPING_METHODS
from tfhoist.catalog.model import CONTAINERS, GRAPH_OBJECTS, TENSORS, Kind

if TYPE_CHECKING:
    from tfhoist.analysis.values.fixed_point import FixedPoint

Index = int | str | None
_COUNTING = ("range", "xrange", "trange", "count")
_PAIRING = ("zip", "izip", "enumerate", "items", "iteritems", "product")
_ADDS_ONE = ("append", "appendleft", "add", "insert", "setdefault", "put")


class Containers:
    def __init__(self, parts: FixedPoint) -> None:
        self._parts = parts
        self._values = parts.values

    def iterated(self, whole: Value) -> Values:
        if whole.kind is Kind.DICT:
            return self._parts.solver.ask(self._keys, whole)
        if whole.kind is Kind.INSTANCE:
            method = self._parts.classes.method(whole.ref, "__iter__")
            if method:
                return self._parts.solver.ask(self._yielded_by, method)
        return self.items(whole)

    def _yielded_by(self, method: Scope) -> Iterator[Value]:
        for iterator in self._parts.results.returned(method):
            yield from self.items(iterator)

    def items(self, whole: Value, key: Index = None) -> Values:
        """The values at a key or an index, or at any."""
        if whole.kind in CONTAINERS or whole.kind is Kind.INSTANCE:
            return self._parts.solver.ask(self._items, whole, key)
        if whole.kind in (Kind.ARRAY, Kind.DATA) and _holds_objects(whole.origin):
            return self._parts.solver.ask(self._objects_in, whole)
        if whole.kind in TENSORS:
            return frozenset([ASSIGNABLE if whole.kind is Kind.VARIABLE else Value(Kind.TENSOR)])
        if whole.kind in (Kind.ARRAY, Kind.DATA, Kind.STR, Kind.SETTING, Kind.FLAGS, Kind.UNKNOWN):
            return frozenset([whole])
        if whole.kind is Kind.EXTERNAL and whole.ref.startswith(("sys.", "os.")):
            return frozenset([UNKNOWN if whole.ref == "sys.modules" else Value(Kind.STR)])
        return frozenset([] if whole.kind is Kind.NONE else [UNKNOWN])

    def _objects_in(self, array: Value) -> Iterator[Value]:
        """A NumPy array of objects is plain data, unless Variables or the like are put in it."""
        assert isinstance(array.origin, ast.Call)
        self._parts.solver.unless_empty(array)
        found = [item for given in array.origin.args[:1] for item in self._inside(given)]
        for holder in self._holders(array.origin):
            while isinstance(row := parent(holder), ast.Subscript) and is_load(row):
                holder = row
            found += self._added(holder, None)
        yield from (v for v in found if v.kind in GRAPH_OBJECTS or v.kind is Kind.INSTANCE)

    def _inside(self, node: ast.AST) -> list[Value]:
        return [item for whole in self._values.of(node) for item in self.items(whole)]

    def _each(self, node: ast.AST) -> list[Value]:
        return [item for whole in self._values.of(node) for item in self.iterated(whole)]

    def _keys(self, whole: Value) -> Iterable[Value]:
        origin = whole.origin
        if isinstance(origin, ast.DictComp):
            return self._values.of(origin.key)
        keys = [key for key in origin.keys if key] if isinstance(origin, ast.Dict) else []
        for holder in self._holders(origin) if origin else ():
            above = parent(holder)
            if isinstance(above, ast.Subscript) and above.value is holder and not is_load(above):
                keys.append(above.slice)
        self._parts.solver.unless_empty(UNKNOWN)
        return [value for key in keys for value in self._values.of(key)]

    def _items(self, whole: Value, key: Index) -> Iterator[Value]:
        if whole.kind is Kind.INSTANCE:
            names = ("__getitem__", "__next__", "next")
            methods = [m for name in names if (m := self._parts.classes.method(whole.ref, name))]
            yield from self._parts.results.returned(methods[0]) if methods else [UNKNOWN]
        elif isinstance(whole.ref, Kind):
            yield Value(whole.ref)
        elif isinstance(whole.ref, Scope):
            for node in whole.ref.body.yields:
                if node.value:
                    is_single = isinstance(node, ast.Yield)
                    yield from self._values.of(node.value) if is_single else self._each(node.value)
        elif whole.origin is None:
            yield UNKNOWN
        else:
            self._parts.solver.unless_empty(Value(Kind.UNKNOWN, None, whole.origin))
            yield from self._initial(whole, whole.origin, key)
            if whole.kind in (Kind.LIST, Kind.DICT):
                for holder in self._holders(whole.origin):
                    yield from self._added(holder, key)

    def _initial(self, whole: Value, origin: ast.AST, key: Index) -> Iterable[Value]:
        of = self._values.of
        match origin:
            case ast.List() | ast.Tuple() | ast.Set():
                parts = origin.elts
                is_plain = not any(isinstance(part, ast.Starred) for part in parts)
                if isinstance(key, int) and is_plain and -len(parts) <= key < len(parts):
                    return of(parts[key])
                return [
                    value
                    for part in parts
                    for value in (self._each(part) if isinstance(part, ast.Starred) else of(part))
                ]
            case ast.Dict():
                return [
                    value
                    for name, part in zip(origin.keys, origin.values, strict=True)
                    if _may_match(name, key)
                    for value in (of(part) if name else self._inside(part))
                ]
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return of(origin.elt)
            case ast.DictComp():
                return of(origin.value)
            case ast.Subscript():
                return self._inside(origin.value)
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                is_repeat = isinstance(origin.op, ast.Mult)
                return self._inside(left) + ([] if is_repeat else self._inside(right))
            case ast.Call():
                return self._made_by(whole, origin, key)
        return [Value(Kind.UNKNOWN, None, origin)]

    def _made_by(self, whole: Value, call: ast.Call, key: Index) -> Iterable[Value]:
        name = last_name(call.func)
        owner = receiver(call)
        subject = call.args[0] if call.args else owner
        if whole.ref == "record":
            named = [k.value for k in call.keywords if k.arg == key]
            chosen = call.args[key : key + 1] if isinstance(key, int) else named
            parts = chosen or [*call.args, *(keyword.value for keyword in call.keywords)]
            return [value for part in parts for value in self._values.of(part)]
        if whole.ref == "objects":
            return []
        if whole.ref == "pair" and subject:
            return self._paired(name, call, subject, key)
        if name in _PAIRING:
            return [Value(Kind.TUPLE, "pair", call)]
        if name in _COUNTING:
            return [Value(Kind.INT)]
        if whole.kind is Kind.DICT:
            found: list[Value] = []
            for keyword in call.keywords:
                given = self._values.of(keyword.value)
                if keyword.arg is None:
                    found += [item for source in given for item in self.items(source, key)]
                elif key in (None, keyword.arg):
                    found += given
            for source in self._values.of(call.args[0]) if call.args else ():
                if source.kind is Kind.DICT:
                    found += self.items(source, key)
                elif source.kind is not Kind.EXTERNAL:
                    found += [v for pair in self.items(source) for v in self.items(pair, 1)]
            return found
        if name in MAPPING_METHODS and call.args:
            return list(self._parts.results.mapped(call))
        if name in ("values", "itervalues") and subject:
            return self._inside(subject)
        if name == "filter" and len(call.args) == 2:
            return self._each(call.args[1])
        return self._each(subject) if subject and (call.args or name == "keys") else []

    def _paired(self, name: str, call: ast.Call, subject: ast.expr, key: Index) -> list[Value]:
        if name == "enumerate":
            columns = [[Value(Kind.INT)], self._each(subject)]
        elif name in ("items", "iteritems"):
            columns = [self._each(subject), self._inside(subject)]
        elif isinstance(subject, ast.Starred):
            return [item for row in self._each(subject) for item in self.items(row)]
        else:
            columns = [self._each(part) for part in call.args]
        if isinstance(key, int) and -len(columns) <= key < len(columns):
            return columns[key]
        return [value for column in columns for value in column]

    def _holders(self, origin: ast.AST) -> list[ast.expr]:
        """The uses of the variable or attribute to which a new container is assigned."""
        above = parent(origin)
        targets = above.targets if isinstance(above, ast.Assign) else []
        if isinstance(above, ast.Tuple) and isinstance(outer := parent(above), ast.Assign):
            index = above.elts.index(origin)  # type: ignore[arg-type]
            targets = getattr(outer.targets[0], "elts", [])[index : index + 1]
        found: list[ast.expr] = []
        for target in targets:
            scope = scope_of(target)
            if isinstance(target, ast.Name):
                found += all_loads(scope.owner_of(target.id), target.id)
            elif isinstance(target, ast.Attribute):
                found += scope.module.attributes_named(target.attr)
        return found

    def _added(self, holder: ast.expr, key: Index) -> Iterable[Value]:
        above = parent(holder)
        if isinstance(above, ast.Subscript) and above.value is holder:
            is_set = isinstance(above.ctx, ast.Store) and _may_match(above.slice, key)
            return self._values.bound(above) if is_set else []
        call = method_called_on(holder)
        if call and call.args and last_name(call.func) in _ADDS_ONE:
            return self._values.of(call.args[-1])
        if call and call.args and last_name(call.func) in ("extend", "update"):
            return self._inside(call.args[0])
        return []


def _holds_objects(origin: ast.AST | None) -> bool:
    dtype = argument(origin, 1, "dtype") if isinstance(origin, ast.Call) else None
    return dtype is not None and (last_name(dtype) or literal(dtype)) in ("object", "object_", "O")


def _may_match(written: ast.expr | None, key: Index) -> bool:
    return key is None or literal(written) in (key, ...)
