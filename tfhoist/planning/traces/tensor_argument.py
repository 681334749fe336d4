"""Pass a changing Python number to a `tf.function` as a tensor.

An op turns a Python number into a tensor of the dtype that it needs, so where the number only goes
into ops, the caller can do that instead:

    step(x, rate)       step(x, tf.constant(rate, tf.float32))

Python's arithmetic is in double precision. Where the body does some, or needs a dtype that only
another tensor shows, the number goes in as float64 and is cast where an op takes it:

    x * (1 - keep)      x * tf.cast(1 - keep, x.dtype)
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    assigned_value,
    call_taking,
    dotted,
    last_name,
    literal,
    parent,
    receiver,
)
from tfhoist.analysis.traces.arguments import TracedArgument, TracedCall
from tfhoist.analysis.traces.changes import python_kinds
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.values.value import UNLISTED
from tfhoist.catalog.model import CONTAINERS, NUMBERS, TENSORS, Kind, Role
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_calls
from tfhoist.planning.traces.dtypes import FLOATS, Dtypes
from tfhoist.planning.traces.reuse import TracedCode, is_plainly_traced
from tfhoist.planning.wording import listed, place_of, quoted

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.FloorDiv, ast.Mod)
# A product may outgrow 32 bits.
_KEEPS_INTEGERS = (ast.Add, ast.Sub, ast.FloorDiv, ast.Mod)
_OWN = "own"


@dataclass(frozen=True)
class NumberUse:
    """A place where an op takes the number, or Python's arithmetic on it."""

    node: ast.expr
    dtype: str | ast.expr | None
    """Its name, `own` for the one that TensorFlow gives the number, or a tensor that has it."""
    has_arithmetic: bool


@dataclass(eq=False)
class PassTensors(Plan):
    values: dict[ast.expr, str | None] = field(default_factory=dict)
    """The dtype for each argument. None is the one that TensorFlow gives the number."""
    casts: dict[ast.expr, str | ast.expr] = field(default_factory=dict)

    def summary(self) -> str:
        what = "a tensor" if len(self.values) == 1 else "tensors"
        return f"Pass {listed(list(self.values))} as {what}"


def plan_tensors(origins: Origins, site: TracedCall, changing: list[TracedArgument]) -> PassTensors:
    plan, assumed = PassTensors(), []
    for given in changing:
        _check_argument(origins, site, given)
        assert given.parameter is not None
        others = {other.parameter for other in changing if other is not given}
        assumed += _NumberUses(origins, given.value, others).add_to(plan, given.parameter)
    trace = site.trace
    if any(dtype != "float32" for dtype in plan.casts.values()):
        assumed += _convert_other_calls(origins, site, changing, plan)
    code = TracedCode(origins, trace.functions, site.call)
    unseen = code.check_effects()
    for extent in between_calls(origins, trace.calls, scope_of(trace.node)):
        code.check_captures(extent)
    plan.assumption = f"This assumes that {assumed[0]}" if assumed else unseen
    return plan


def _convert_other_calls(
    origins: Origins, site: TracedCall, changing: list[TracedArgument], plan: PassTensors
) -> list[str]:
    """`tf.cast` would round a Python float to float32 on its way to float64."""
    assumed = []
    for given in changing:
        assert given.parameter is not None
        others = [c for c in origins.callers(scope_of(given.parameter)) if c.site is not site.call]
        for call in others if plan.values[given.value] == "float64" else []:
            value = call.argument_for(given.parameter)
            if value is not None and python_kinds(origins, value) <= NUMBERS:
                plan.values[value] = "float64"
            elif value is None or not origins.program.values.is_tensor(value):
                assumed.append(f"the call at {place_of(call.site, site.call)} gives a tensor")
    for scope in {scope_of(node) for node in plan.casts}.difference(site.trace.functions):
        if len(origins.callers(scope)) > 1:
            assumed.append(f"the other callers of `{scope.name}` work in float32")
    return sorted(assumed)


def takes_tensor(origins: Origins, reads: list[ast.Name]) -> bool:
    """Whether these reads of a captured number could be those of a tensor."""
    try:
        uses = _NumberUses(origins, reads[0], set())
        return all(use.dtype for read in reads for use in uses.of(read, False))
    except Refusal:
        return False


def _check_argument(origins: Origins, site: TracedCall, given: TracedArgument) -> None:
    value = given.value
    is_listed = origins.program.values.kinds(value) & CONTAINERS
    if is_listed or not python_kinds(origins, value) <= NUMBERS | {Kind.UNKNOWN}:
        raise Refusal(
            "number-needed-in-python",
            f"{quoted(value)} is text or a list, and tfhoist turns only numbers into tensors",
        )
    targets = {v for v in origins.program.values.of(site.call.func) if v.kind is not Kind.NONE}
    if given.parameter is None or len(targets) > 1 or not is_plainly_traced(site.trace):
        raise Refusal(
            "traced-source-unseen",
            f"tfhoist cannot see all that {quoted(site.call.func)} may do with {quoted(value)}",
        )
    for packed in given.through:
        binding = sole_binding(packed)
        others = [load for load in loads_of(binding) if load is not packed] if binding else []
        if others:
            raise Refusal(
                "number-needed-in-python",
                f"{quoted(value)} travels in {quoted(packed)}, which is read at "
                f"{place_of(others[0], value)} too",
            )


class _NumberUses:
    def __init__(self, origins: Origins, value: ast.expr, others: set[ast.arg | None]) -> None:
        self._origins = origins
        self._program = origins.program
        self._dtypes = Dtypes(origins)
        self._value = value
        self._others = others
        self._kinds = python_kinds(origins, value)
        self._keeps_integers = True
        self._seen: set[ast.AST] = set()

    def add_to(self, plan: PassTensors, parameter: ast.arg) -> list[str]:
        """Returns what has to be assumed."""
        value, assumed = self._value, []
        uses = list(self._of_binding(parameter, False))
        if Kind.UNKNOWN in self._kinds:
            assumed.append(f"{quoted(value)} is always a Python number")
        for use in uses:
            if use.dtype is None:
                where = place_of(use.node, value)
                assumed.append(f"the tensor that meets {quoted(use.node)} ({where}) is float32")
        dtypes = {use.dtype or "float32" for use in uses}
        is_whole = self._kinds == {Kind.INT} and self._keeps_integers
        is_exact = not any(use.has_arithmetic for use in uses)
        only = next(iter(dtypes)) if len(dtypes) == 1 else None
        needs_no_cast = is_exact or only == "float64" or (is_whole and only not in FLOATS)
        if not uses:
            plan.values[value] = None
        elif isinstance(only, str) and needs_no_cast:
            plan.values[value] = None if only == _OWN else only
        else:
            plan.values[value] = "float64"
            plan.casts.update({use.node: cast for use in uses if (cast := self._cast_for(use))})
        return assumed

    def _cast_for(self, use: NumberUse) -> str | ast.expr | None:
        """None where the code casts it already."""
        if use.dtype != _OWN:
            return use.dtype or "float32"
        call = call_taking(use.node)
        is_cast = call is not None and self._program.symbols.name(call) == "cast"
        wanted = argument(call, 1, "dtype") if call and is_cast else None
        is_float = self._kinds == {Kind.FLOAT} or any(
            isinstance(part, ast.Div) or isinstance(literal(part), float)
            for part in ast.walk(use.node)
        )
        if wanted and self._dtypes.named(wanted) == "float32":
            return None
        if is_float:
            return "float32"
        raise self._needed_in_python(use.node)

    def _of_binding(self, binding: ast.AST, has_arithmetic: bool) -> Iterator[NumberUse]:
        if binding in self._seen:
            return
        self._seen.add(binding)
        for load in loads_of(binding):
            if sole_binding(load) is not binding:
                raise self._needed_in_python(load)
            yield from self.of(load, has_arithmetic)

    def of(self, node: ast.expr, has_arithmetic: bool) -> Iterator[NumberUse]:
        above = parent(node)
        match above:
            case ast.UnaryOp(op=ast.USub()):
                yield from self.of(above, has_arithmetic)
            case ast.BinOp(left=left, right=right) if isinstance(above.op, _ARITHMETIC):
                other = right if left is node else left
                if self._is_number(other):
                    is_integer = self._program.values.kinds(other) == {Kind.INT}
                    self._keeps_integers &= is_integer and isinstance(above.op, _KEEPS_INTEGERS)
                    yield from self.of(above, True)
                else:
                    yield self._beside(node, [other], has_arithmetic)
            case ast.AugAssign(target=target) if node is above.value:
                yield self._beside(node, [target], has_arithmetic)
            case ast.Compare(left=left, ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                yield self._beside(
                    node, [above.comparators[0] if left is node else left], has_arithmetic
                )
            case ast.Subscript(value=table) if self._kinds == {
                Kind.INT
            } and self._program.values.is_tensor(table):
                yield NumberUse(node, _OWN, has_arithmetic)
            case ast.Assign(targets=[ast.Name() as target]):
                yield from self._of_binding(target, has_arithmetic)
            case _ if call := call_taking(node):
                yield from self._in_call(node, call, has_arithmetic)
            case _:
                raise self._needed_in_python(node)

    def _in_call(self, node: ast.expr, call: ast.Call, has_arithmetic: bool) -> Iterator[NumberUse]:
        program = self._program
        if callees := [c for c in program.calls.callees(call) if not c.function.decorators]:
            parameter = callees[0].parameter_for(node)
            if parameter is None or len(program.calls.callees(call)) > 1:
                raise self._needed_in_python(node)
            yield from self._of_binding(parameter, has_arithmetic)
            return
        name, role, owner = program.symbols.name(call), program.actions.role(node), receiver(call)
        if name.startswith("summary.") and argument(call, 2, "step") is node:
            yield NumberUse(node, "int64", has_arithmetic)
        elif owner and not name and last_name(call.func) in ("assign", "assign_add", "assign_sub"):
            yield self._beside(node, [owner], has_arithmetic)
        elif role is Role.PEER:
            peers = [a for a in arguments(call) if program.actions.role(a) is Role.PEER]
            yield self._beside(node, [peer for peer in peers if peer is not node], has_arithmetic)
        elif role is Role.FLOAT32 and name.startswith("random") and self._dtypes.of(call):
            yield NumberUse(node, self._dtypes.of(call), has_arithmetic)
        elif role in (Role.OWN, Role.INDEX):
            yield NumberUse(node, _OWN, has_arithmetic)
        else:
            raise self._needed_in_python(node)

    def _beside(self, node: ast.expr, others: list[ast.expr], has_arithmetic: bool) -> NumberUse:
        tensors = [other for other in others if self._is_tensor(other)]
        if not tensors:
            raise self._needed_in_python(node)
        dtype = next(filter(None, map(self._dtypes.of, tensors)), None)
        return NumberUse(node, dtype or self._witness(tensors[0]), has_arithmetic)

    def _witness(self, tensor: ast.expr) -> ast.expr | None:
        """A variable in the expression that has the dtype of the whole."""
        if dotted(tensor):
            return tensor if self._is_tensor(tensor) and self._dtypes.has_one(tensor) else None
        if isinstance(tensor, ast.BinOp) and isinstance(tensor.op, ast.Add | ast.Sub | ast.Mult):
            return self._witness(tensor.left) or self._witness(tensor.right)
        symbol = self._program.symbols.of(tensor)
        if isinstance(tensor, ast.Call) and symbol and symbol.keeps_dtype and tensor.args:
            return self._witness(tensor.args[0])
        return None

    def _is_number(self, node: ast.expr) -> bool:
        """Whether Python has it as a number while the function is traced."""
        if isinstance(node, ast.BinOp):
            return self._is_number(node.left) and self._is_number(node.right)
        binding = sole_binding(node)
        if binding in self._others:
            # Two numbers that become tensors of different dtypes could not meet.
            raise self._needed_in_python(node)
        values = self._program.values
        if binding in self._seen or values.is_only(node, NUMBERS):
            return True
        made = self._origins.of(node)
        return all(
            not path and isinstance(m, ast.expr) and values.is_only(m, NUMBERS) for m, path in made
        )

    def _is_tensor(self, node: ast.expr) -> bool:
        values = self._program.values
        if isinstance(node, ast.BinOp):
            return self._is_tensor(node.left) or self._is_tensor(node.right)
        if isinstance(node, ast.UnaryOp | ast.Subscript):
            return self._is_tensor(node.operand if isinstance(node, ast.UnaryOp) else node.value)
        if values.of(node) and all(v == UNLISTED or v.kind in TENSORS for v in values.of(node)):
            return True
        if isinstance(node, ast.Call):
            return not self._program.symbols.behaviour(node) and not self._is_number(node)
        binding = sole_binding(node)
        if binding is None:
            return values.is_tensor(node)
        if isinstance(binding, ast.arg):
            # A trace turns each array that it is given into a tensor.
            is_plain = any(isinstance(made, ast.Constant) for made, _ in self._origins.of(node))
            return binding not in self._seen and not is_plain and not self._is_number(node)
        if value := assigned_value(binding):
            return self._is_tensor(value)
        is_item = comprehension_binding(node) or isinstance(parent(binding), ast.Tuple | ast.For)
        return bool(is_item) and not values.kinds(node) & (NUMBERS | {Kind.ARRAY, Kind.DATA})

    def _needed_in_python(self, node: ast.AST) -> Refusal:
        above = parent(node)
        while not isinstance(above, ast.expr | ast.stmt) or isinstance(above, ast.FormattedValue):
            above = parent(above)
        shown = node if hasattr(above, "body") and isinstance(above, ast.stmt) else above
        return Refusal(
            "number-needed-in-python",
            f"{quoted(shown)} ({place_of(node, self._value)}) may need the Python number, "
            "and a tensor would not behave the same there",
        )
