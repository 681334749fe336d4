"""The dtype of a tensor in a traced function, where the source shows it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import argument, call_taking, last_name, literal, parent, receiver
from tfhoist.analysis.traces.keras_calls import is_model
from tfhoist.analysis.traces.origins import Origin, Origins
from tfhoist.analysis.values.value import UNLISTED
from tfhoist.catalog.model import NUMBERS, TENSORS, Kind

FLOATS = ("float32", "float64", "float16", "bfloat16")
_NAMES = (*FLOATS, "int32", "int64")
_OTHER_FLOATS = ("float64", "double", "float16", "half", "bfloat16")
_POLICIES = ("set_floatx", "set_global_policy", "set_dtype_policy", "set_policy")
_TYPED = TENSORS | {Kind.ARRAY, Kind.DATASET}
_WEIGHTS = ("trainable_variables", "trainable_weights")
# The functions that make float32 unless they are told otherwise, and where they are told.
_DTYPE_POSITIONS = {"zeros": 1, "ones": 1, "eye": 3, "random.normal": 3, "random.uniform": 3}


def other_float_setting(program: Program, module: Module) -> ast.AST | None:
    """What may make a Keras layer compute in another float than float32."""
    usage = program.usage
    for call in usage.calls_of(module, *_POLICIES):
        if literal(argument(call, 0)) != "float32":
            return call
    named: list[ast.expr] = [*usage.of(module, *_OTHER_FLOATS)]
    named += usage.of_library(module, *(f"numpy.{name}" for name in _OTHER_FLOATS))
    named += [s for name in _OTHER_FLOATS for s in usage.strings(module, name) if s.value == name]
    return next((node for node in named if not _is_for_arrays(program, node)), None)


def _is_for_arrays(program: Program, dtype: ast.expr) -> bool:
    if getattr(parent(dtype), "func", None) is dtype:
        return True
    call = call_taking(dtype)
    if call is None:
        return False
    targets = program.results.targets(call)
    is_numpy = any(t.kind is Kind.EXTERNAL and t.ref.startswith("numpy.") for t in targets)
    is_data = program.symbols.name(call) in ("constant", "convert_to_tensor")
    return is_numpy or is_data or last_name(call.func) == "astype"


class Dtypes:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._program = origins.program

    def of(self, node: ast.AST) -> str | None:
        found = set(self._all(node, (), set()))
        return found.pop() if len(found) == 1 else None

    def has_one(self, node: ast.AST, depth: int = 4) -> bool:
        """Whether it is surely a tensor or an array, and so has a `dtype`."""
        values = self._program.values
        for made, path in self._origins.of(node):
            if isinstance(made, ast.BinOp | ast.Subscript) and depth:
                parts = [made.left, made.right] if isinstance(made, ast.BinOp) else [made.value]
                is_shown = any(self.has_one(part, depth - 1) for part in parts)
            else:
                found = values.of(made) if isinstance(made, ast.expr) else frozenset()
                is_shown = bool(found) and all(v == UNLISTED or v.kind in _TYPED for v in found)
                is_shown |= bool(path) and last_name(made) in _WEIGHTS
            if not is_shown:
                return False
        return True

    def named(self, dtype: ast.AST) -> str | None:
        """The dtype that `tf.float32`, `np.float32` or `"float32"` stands for."""
        names = {
            literal(made) if isinstance(made, ast.Constant) else last_name(made)
            for made, _ in self._origins.of(dtype)
        }
        return next((name for name in _NAMES if names == {name}), None)

    def _all(
        self, node: ast.AST, path: tuple[int | None, ...], seen: set[Origin]
    ) -> Iterator[str | None]:
        for origin in self._origins.of(node, path):
            if origin not in seen:
                yield from self._made(origin, seen | {origin})

    def _made(self, origin: Origin, seen: set[Origin]) -> list[str | None]:
        node, path = origin
        values = self._program.values
        match node:
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                sides = [side for side in (left, right) if not values.is_only(side, NUMBERS)]
                # An op turns an array into its tensor's dtype. NumPy's own arithmetic promotes.
                for side in sides:
                    if len(sides) == 1 or values.is_tensor(side):
                        found = list(self._all(side, path, seen))
                        if found and None not in found and not _is_promoted(node, found):
                            return found
            case ast.UnaryOp(op=ast.USub()):
                return list(self._all(node.operand, path, seen))
            case ast.Subscript() if values.is_only(node.value, TENSORS | {Kind.ARRAY}):
                return list(self._all(node.value, (), seen))
            case ast.Attribute() if node.attr in _WEIGHTS and path:
                return [self._keras_float(node)]
            case ast.Call():
                return self._result(node, path, seen)
        return [None]

    def _result(
        self, call: ast.Call, path: tuple[int | None, ...], seen: set[Origin]
    ) -> list[str | None]:
        program, short = self._program, last_name(call.func)
        name, symbol = program.symbols.name(call), program.symbols.of(call)
        called = program.values.of(call.func)
        if called and all(v.kind is Kind.LAYER or is_model(program, v) for v in called):
            return [self._keras_float(call)]
        if short == "gradient" and len(call.args) == 2 and not program.call_graph.called(call):
            return list(self._all(call.args[1], path, seen))
        if short == "astype" and call.args:
            return [self.named(call.args[0])]
        external = self._origins.external_name(call)
        if external.startswith("numpy."):
            told = argument(
                call, 1 if short in ("array", "asarray", "zeros", "ones") else None, "dtype"
            )
            return [self.named(told or call.func)]
        if name in ("cast", "constant", "convert_to_tensor", "Variable"):
            if told := argument(call, None if name == "Variable" else 1, "dtype"):
                return [self.named(told)]
            return self._converted(call.args[0], seen) if call.args else [None]
        if name in _DTYPE_POSITIONS:
            told = argument(call, _DTYPE_POSITIONS[name], "dtype")
            return [self.named(told) if told else "float32"]
        if (
            symbol
            and (symbol.keeps_dtype or short == "abs")
            and call.args
            and (name or not receiver(call))
        ):
            return list(self._all(call.args[0], (), seen))
        return [None]

    def _converted(self, data: ast.expr, seen: set[Origin]) -> list[str | None]:
        kinds = self._program.values.leaf_kinds(data)
        if kinds and kinds <= {Kind.INT, Kind.FLOAT}:
            return ["float32" if Kind.FLOAT in kinds else "int32"]
        return list(self._all(data, (), seen))

    def _keras_float(self, near: ast.AST) -> str | None:
        return None if other_float_setting(self._program, scope_of(near).module) else "float32"


def _is_promoted(operation: ast.BinOp | ast.AugAssign, dtypes: list[str | None]) -> bool:
    return not set(dtypes) <= set(FLOATS) and (
        isinstance(operation.op, ast.Div)
        or any(isinstance(literal(node), float) for node in ast.walk(operation))
    )
