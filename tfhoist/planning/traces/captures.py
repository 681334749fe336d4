"""Which of the variables that a nested function captures can become its parameters."""

from __future__ import annotations

import ast

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.syntax.reaching import (
    all_bindings,
    loads_of,
    reaching,
    reaching_before,
    sole_binding,
)
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    Function,
    call_taking,
    has_unpacking,
    is_within,
    loops_around,
    parent,
    start,
    statement_of,
)
from tfhoist.analysis.traces.causes import runs_each_time
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins, uses_of
from tfhoist.catalog.model import HOLDS_WEIGHTS, NUMBERS, SCALARS, Kind, Role
from tfhoist.planning.legality.few_values import Options
from tfhoist.planning.traces.dtypes import Dtypes
from tfhoist.planning.traces.places import can_own_traces
from tfhoist.planning.traces.tensor_argument import takes_tensor


def can_take_parameters(trace: TracedFunction, definition: Scope | None) -> bool:
    if definition is None or not isinstance(definition.node, Function) or trace.has_signature:
        return False
    listed = definition.node.args
    if listed.defaults or listed.vararg or listed.kwarg or listed.kwonlyargs or not trace.calls:
        return False
    if trace.node is definition.node:
        is_only_called = len(loads_of(definition.node)) == len(trace.calls)
    else:
        assert isinstance(trace.node, ast.Call)
        has_one_use = isinstance(definition.node, ast.Lambda) or len(loads_of(definition.node)) == 1
        is_only_called = has_one_use and len(uses_of(trace.node)) == len(trace.calls)
    return is_only_called and all(
        scope_of(call) is scope_of(trace.node) and not has_unpacking(call) for call in trace.calls
    )


def can_be_argument(
    origins: Origins, trace: TracedFunction, reads: list[ast.Name], cause: Cause
) -> bool:
    """`reads` are all those of one variable. As an argument it must mean the same, and not make
    a new trace each time."""
    program, name = origins.program, reads[0]
    definition = trace.functions[0].node
    if not all(is_within(read, definition) for read in reads) or not _is_settled(trace, name):
        return False
    kinds = program.values.kinds(name) - {Kind.NONE}
    if kinds and kinds <= HOLDS_WEIGHTS:
        return _is_one_object(origins, trace, name, cause)
    if len(kinds) == 1 and kinds <= SCALARS:
        around = cause.loop if cause.loop and not cause.calls else scope_of(trace.node).node
        if Options(program, around).has_few_values(name):
            return True
        return kinds <= NUMBERS and takes_tensor(origins, reads)
    if kinds == {Kind.TENSOR}:
        return all(_goes_into_op(origins, read, any_role=True) for read in reads)
    is_float32 = Dtypes(origins).of(name) == "float32"
    is_data = kinds <= {Kind.TENSOR, Kind.ARRAY} or is_float32
    return is_data and all(_goes_into_op(origins, read, is_float32) for read in reads)


def can_be_key(origins: Origins, trace: TracedFunction, name: ast.Name, cause: Cause) -> bool:
    """Whether the function can be remembered by this variable, which is one object throughout."""
    is_object = origins.program.values.is_only(name, HOLDS_WEIGHTS | {Kind.FUNCTION})
    is_parameter = isinstance(sole_binding(name), ast.arg)
    return is_object and is_parameter and _is_one_object(origins, trace, name, cause)


def _is_settled(trace: TracedFunction, name: ast.Name) -> bool:
    """A trace keeps the value of its first call, where an argument would follow the variable."""
    bindings = all_bindings(scope_of(name).owner_of(name.id), name.id)
    if any(scope_of(binding) is not scope_of(trace.node) for binding in bindings):
        return False
    if reaching(name).bindings and all(start(binding) < start(trace.node) for binding in bindings):
        return _is_bound(trace, name)
    is_called_once = len(trace.calls) == 1 and loops_around(trace.calls[0]) == loops_around(
        trace.node
    )
    return is_called_once and _is_bound(trace, name)


def _is_bound(trace: TracedFunction, name: ast.Name) -> bool:
    """The body may read it only in a branch, but an argument is always evaluated."""
    return not any(reaching_before(statement_of(call), name.id).is_open for call in trace.calls)


def _is_one_object(origins: Origins, trace: TracedFunction, name: ast.Name, cause: Cause) -> bool:
    program = origins.program
    classes = [value.ref for value in program.values.of(name) if value.kind is Kind.INSTANCE]
    made = origins.of(name)
    is_old = not any(path or runs_each_time(node, trace.node, cause) for node, path in made)
    # Only a function's first trace may create Variables, and a second model might need some.
    return is_old and len(made) == 1 and all(can_own_traces(program, cls) for cls in classes)


def _goes_into_op(origins: Origins, read: ast.expr, any_role: bool) -> bool:
    """A captured value is there to be looked at while tracing. An argument has no value yet."""
    program, above = origins.program, parent(read)
    if isinstance(above, ast.Attribute):
        return above.attr in ("shape", "dtype") and program.values.is_only(read, {Kind.TENSOR})
    if call := call_taking(read):
        if program.values.is_only(call.func, {Kind.MODEL, Kind.LAYER}):
            return True
        role = program.actions.role(read)
        is_watched = isinstance(call.func, ast.Attribute) and call.func.attr in (
            "watch",
            "gradient",
        )
        is_operand = role in (Role.PEER, Role.INDEX) or is_watched
        return role is Role.OWN or (any_role and is_operand)
    is_part = isinstance(above, ast.BinOp | ast.UnaryOp) or (
        isinstance(above, ast.Subscript) and above.value is read
    )
    if not any_role or not is_part or not isinstance(above, ast.expr):
        return False
    while isinstance(parent(above), ast.BinOp | ast.UnaryOp):
        above = parent(above)
    taker = call_taking(above)
    return not isinstance(parent(above), ast.Attribute) and not (
        taker and program.symbols.behaviour(taker)
    )
