"""What a call returns."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfhoist import catalog
from tfhoist.analysis.syntax.scopes import Scope, code_of, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    last_name,
    literal,
    method_called_on,
    receiver,
)
from tfhoist.analysis.values.expressions import described
from tfhoist.analysis.values.value import NAMESPACES, UNLISTED, Value, Values
from tfhoist.catalog import conventions, loaders, python
from tfhoist.catalog.model import (
    CONTAINERS,
    GRAPH_OBJECTS,
    PLAIN_DATA,
    SCALARS,
    Effect,
    Kind,
    Symbol,
)

if TYPE_CHECKING:
    from tfhoist.analysis.values.fixed_point import FixedPoint


def looks_like_run(call: ast.Call) -> bool:
    """Whether its spelling alone shows that a call runs a session."""
    owner, name = receiver(call), last_name(call.func)
    if name not in ("run", "eval") or owner is None:
        return False
    if argument(call, None, "feed_dict", "session"):
        return True
    source = owner.func if isinstance(owner, ast.Call) else owner
    return name == "run" and bool(conventions.SESSION_NAME.search(last_name(source)))


def _sole_base(call: ast.Call) -> ast.expr | None:
    """`type("Name", (Base,), {})` makes a class that behaves as its base does."""
    match call.args:
        case [_, ast.Tuple(elts=[base]), ast.Dict(keys=[])]:
            return base
    return None


def _is_evaluated(node: ast.expr) -> bool:
    call = method_called_on(node)
    return call is not None and last_name(call.func) == "eval" and not call.args


def _draws_array(call: ast.Call) -> bool:
    """NumPy's random functions give a Python number unless they are given a size."""
    return argument(call, python.SIZE_POSITIONS.get(last_name(call.func)), "size") is not None


def is_generator(value: Value) -> bool:
    made = value.origin
    return isinstance(made, ast.Call) and last_name(made.func) in ("RandomState", "default_rng")


class Results:
    def __init__(self, parts: FixedPoint) -> None:
        self._parts = parts
        self._values = parts.values

    def returned(self, function: Scope) -> Values:
        return self._parts.solver.ask(self._returned, function)

    def _returned(self, function: Scope) -> Iterable[Value]:
        if function.body.yields:
            return [Value(Kind.STREAM, function)]
        results = function.body.results
        return [v for node in results for v in self._values.of(node)] if results else [_NONE]

    def tracing_decorator(self, function: Scope) -> ast.expr | None:
        for decorator, name in zip(function.decorators, function.decorator_names, strict=True):
            applied = decorator.func if isinstance(decorator, ast.Call) else decorator
            if name == "function" and _TF_FUNCTION in self._values.of(applied):
                return decorator
        return None

    def targets(self, call: ast.Call) -> Iterator[Value]:
        """What is called. A method of TensorFlow's or Python's own objects is the object."""
        owner, name = receiver(call), last_name(call.func)
        if owner is None:
            yield from self._values.of(call.func)
        elif isinstance(owner, ast.Call) and last_name(owner.func) == "super":
            cls = next((s for s in scope_of(call).enclosing() if s.is_class), None)
            declared = self._parts.classes.declared(cls, name, True) if cls else []
            yield from self._values.as_members(declared, Kind.INSTANCE)
        else:
            for value in self._values.of(owner):
                if value.kind in NAMESPACES:
                    yield from self._values.member(value, name)

    def of(self, call: ast.Call) -> Iterator[Value]:
        for target in self.targets(call):
            yield from self.calling(target, call)
        if owner := receiver(call):
            for value in self._values.of(owner):
                if value.kind not in NAMESPACES and value.kind is not Kind.NONE:
                    yield from self._method(value, last_name(call.func), call)

    def calling(self, target: Value, call: ast.Call) -> Iterable[Value]:
        match target.kind:
            case Kind.FUNCTION | Kind.METHOD:
                return self.returned(target.ref)
            case Kind.CLASS:
                return [Value(Kind.INSTANCE, target.ref)]
            case Kind.INSTANCE if method := self._parts.classes.method(target.ref, "__call__"):
                return self.returned(method)
            case Kind.TENSORFLOW if symbol := catalog.lookup(target.ref):
                return self._tensorflow(symbol, call)
            case Kind.TENSORFLOW:
                return [UNLISTED]
            case Kind.UNKNOWN if target == UNLISTED:
                return [UNLISTED]
            case Kind.INSTANCE if self._parts.classes.extends_tensorflow(target.ref):
                method = self._parts.classes.method(target.ref, "call")
                return self.returned(method) if method else [UNLISTED]
            case Kind.EXTERNAL:
                return self._external(target.ref, call)
            case Kind.SETTING if target.ref == "record":
                return [Value(Kind.TUPLE, "record", call)]
            case Kind.NONE:
                return []
        if symbol := catalog.method(target.kind, "__call__"):
            return [described(symbol, call)]
        return [Value(Kind.DATA if looks_like_run(call) else Kind.UNKNOWN, None, call)]

    def _tensorflow(self, symbol: Symbol, call: ast.Call) -> Iterable[Value]:
        if symbol.result is Kind.TRACED and call.args:
            wrapped = self._values.of(call.args[0])
            return [Value(Kind.TRACED, f.ref if f.kind in _PARTIAL else None) for f in wrapped]
        if symbol.name.endswith("get_collection") and "variables" in code_of(call).lower():
            return [Value(Kind.LIST, Kind.VARIABLE)]
        if symbol.effect is Effect.RUN and symbol.result is Kind.ARRAY:
            # A string or a sparse value comes back as something else.
            return [Value(Kind.DATA, None, call)]
        return [described(symbol, None if symbol.effect is Effect.LOOKUP else call)]

    def _method(self, owner: Value, name: str, call: ast.Call) -> Iterable[Value]:
        if symbol := catalog.method(owner.kind, name):
            return [owner] if name == "as_default" else self._tensorflow(symbol, call)
        if name in ("parse_args", "parse_known_args"):
            return [Value(Kind.FLAGS) if name == "parse_args" else Value(Kind.TUPLE, Kind.FLAGS)]
        if owner.kind is Kind.SETTING:
            return [owner]
        if owner.kind is Kind.UNKNOWN and name in loaders.MAPPING_METHODS and len(call.args) > 1:
            return [Value(Kind.LIST if name == "map" else Kind.STREAM, None, call)]
        if owner.kind in CONTAINERS:
            return self._container_method(owner, name, call)
        behaviour = python.METHODS.get(name)
        if behaviour and behaviour.result in SCALARS:
            return [Value(behaviour.result)]
        if owner.kind is Kind.STR:
            return [Value(Kind.LIST, Kind.STR) if "split" in name else owner]
        if owner.kind is Kind.DATA and is_generator(owner) and _draws_array(call):
            return [Value(Kind.ARRAY, None, call)]
        if owner.kind in PLAIN_DATA:
            is_array = owner.kind is Kind.ARRAY and behaviour and behaviour.result is Kind.ARRAY
            origin = owner.origin if behaviour and behaviour.aliases else call
            return [Value(Kind.ARRAY if is_array else Kind.DATA, None, origin)]
        # Graph tensors have none of an array's methods.
        is_data = behaviour and behaviour.result in (Kind.ARRAY, Kind.DATA) and behaviour.pure
        if is_data and _is_evaluated(call):
            return [Value(Kind.UNKNOWN, None, call)]
        if is_data or name in ("eval", "read", "predict") or looks_like_run(call):
            return [Value(Kind.DATA, None, owner.origin if is_data else call)]
        if owner == UNLISTED or owner.kind in GRAPH_OBJECTS:
            return [Value(Kind.DATA, None, call) if name == "numpy" else UNLISTED]
        return [Value(Kind.UNKNOWN, None, call)]

    def _container_method(self, owner: Value, name: str, call: ast.Call) -> Iterable[Value]:
        if name in ("get", "pop", "popleft", "setdefault", "next"):
            key = literal(call.args[0]) if call.args else None
            found = self._parts.containers.items(owner, key if isinstance(key, str) else None)
            return found.union(*map(self._values.of, call.args[1:]))
        if name == "copy":
            return [owner]
        behaviour = python.METHODS.get(name)
        kind = behaviour.result if behaviour else Kind.UNKNOWN
        return [Value(kind, None, None if kind in SCALARS else call)]

    def _external(self, name: str, call: ast.Call) -> Iterable[Value]:
        first = self._values.of(call.args[0]) if call.args else frozenset()
        match name:
            case "functools.partial":
                return [Value(f.kind, f.ref, call) if f.kind in _PARTIAL else f for f in first]
            case "collections.namedtuple":
                return [Value(Kind.SETTING, "record")]
            case "types.SimpleNamespace" | "argparse.Namespace":
                return [Value(Kind.DICT, None, call)]
            case "type" if base := _sole_base(call):
                return self._values.of(base)
            case "copy.copy" | "copy.deepcopy":
                return first
            case "getattr" if isinstance(key := literal(argument(call, 1)), str):
                found = [value for owner in first for value in self._values.member(owner, key)]
                return found + [v for default in call.args[2:] for v in self._values.of(default)]
            case "sum" if call.args:
                return self._summed(call)
            case _ if name in loaders.EMPTY_ARRAYS and self._holds_objects(call):
                return [Value(Kind.LIST, "objects", call)]
            case "next" | "random.choice" | "min" | "max" if len(call.args) == 1:
                return [v for whole in first for v in self._parts.containers.iterated(whole)]
            case "min" | "max" | "abs" | "pow":
                return [value for given in call.args for value in self._values.of(given)]
            case "vars" if call.args:
                return [
                    v if v.kind is Kind.INSTANCE else Value(Kind.DATA, None, v.origin)
                    for v in first
                ]
            case "round":
                return [Value(Kind.DATA, None, call)]
            case "os.listdir" | "glob.glob" | "glob.iglob":
                return [Value(Kind.LIST, Kind.STR)]
        behaviour = python.behaviour_of(name)
        if behaviour is None:
            is_source = loaders.gives_data(name) or name.partition(".")[0] in python.DATA_SOURCES
            is_fed = is_source or looks_like_run(call)
            return [Value(Kind.DATA if is_fed else Kind.UNKNOWN, None, call)]
        if name.startswith("numpy.random.") and _draws_array(call):
            return [Value(Kind.ARRAY, None, call)]
        if behaviour.result in SCALARS | {Kind.SETTING}:
            return [Value(behaviour.result)]
        shared = [Value(behaviour.result, None, v.origin) for v in first if v.origin]
        is_view = behaviour.aliases and name != "numpy.array" and arguments(call)
        return [Value(behaviour.result, None, call), *(shared if is_view else ())]

    def _summed(self, call: ast.Call) -> Iterator[Value]:
        for whole in self._values.of(call.args[0]):
            for item in self._parts.containers.iterated(whole):
                if item.kind is not Kind.BOOL:
                    yield item
                # Truths add up to an int, and so do no floats at all.
                if item.kind in (Kind.BOOL, Kind.FLOAT):
                    yield Value(Kind.INT)
        for first in call.args[1:]:
            yield from self._values.of(first)

    def _holds_objects(self, call: ast.Call) -> bool:
        """An array of objects is a container like a list, and may hold tensors."""
        dtype = argument(call, 1, "dtype")
        if dtype is None:
            return False
        names = {value.ref for value in self._values.of(dtype) if value.kind is Kind.EXTERNAL}
        return bool(names & _OBJECT_DTYPES) or literal(dtype) in ("object", "O")

    def mapped(self, call: ast.Call) -> Iterator[Value]:
        """The items of `map(function, ...)`, whose parameters no call shows."""
        function, *sources = call.args
        for target in self._values.of(function):
            for result in self.calling(target, call):
                if result.kind is Kind.UNKNOWN and target.kind is Kind.FUNCTION:
                    yield from self._made_of(target.ref, sources, call)
                else:
                    yield result

    def _made_of(self, function: Scope, sources: list[ast.expr], call: ast.Call) -> Iterator[Value]:
        """A function that is given data, and reads only data and libraries of data, gives data."""
        containers, body = self._parts.containers, function.body
        wholes = [whole for source in sources for whole in self._values.of(source)]
        found = [item for whole in wholes for item in containers.iterated(whole)]
        for name, loads in body.loads.items():
            if name not in body.bindings:
                found += [value for load in loads for value in self._values.of(load)]
        is_closed = not body.children and not body.imported
        for value in found:
            is_library = value.kind is Kind.EXTERNAL and python.behaviour_of(value.ref)
            is_data = is_closed and (is_library or value.kind in PLAIN_DATA | {Kind.SETTING})
            yield Value(Kind.DATA if is_data else Kind.UNKNOWN, None, call)


_OBJECT_DTYPES = frozenset({"object", "numpy.object", "numpy.object_"})
_NONE = Value(Kind.NONE)
_TF_FUNCTION = Value(Kind.TENSORFLOW, "function")
_PARTIAL = (Kind.FUNCTION, Kind.METHOD)
