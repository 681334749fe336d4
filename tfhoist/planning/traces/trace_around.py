"""Put one `tf.function` around the function that calls `jacobian` or `vectorized_map`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import arguments, last_name, receiver
from tfhoist.analysis.traces.causes import eager_cause
from tfhoist.analysis.traces.changes import python_kinds
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.values.value import UNLISTED
from tfhoist.catalog.model import SCALARS, TENSORS, Kind
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_calls
from tfhoist.planning.traces.places import can_own_traces, loops_to_leave
from tfhoist.planning.traces.reuse import TracedCode
from tfhoist.planning.wording import place_of, quoted

_WORK_ON_TENSORS = ("len", "zip", "range", "enumerate")


@dataclass(eq=False)
class TraceAround(Plan):
    function: ast.FunctionDef

    def summary(self) -> str:
        return f"Make `{self.function.name}` a `tf.function`"


def plan_trace_around(origins: Origins, call: ast.Call) -> TraceAround:
    program, function = origins.program, scope_of(call)
    node, cls = function.node, function.owner_class
    is_plain = not function.decorators and not function.body.yields
    is_lasting = not function.outer or not function.outer.is_function or not _repeats(origins, node)
    if (
        not isinstance(node, ast.FunctionDef)
        or loops_to_leave(program, call)[0] is not None
        or not (is_plain and is_lasting)
        or (cls and not can_own_traces(program, cls))
    ):
        raise Refusal(
            "no-function-to-trace",
            f"{quoted(call)} is not in a plain function of its own that `tf.function` could wrap",
        )
    code = TracedCode(origins, [function], call)
    check_needs_no_values(origins, code.calls, call)
    unseen = code.check_effects()
    _check_arguments(origins, function, call)
    for extent in between_calls(origins, [call], function.module.scope):
        code.check_captures(extent)
    assumed = (
        f"This assumes that `{function.name}` is given tensors and works in a graph, where the "
        "last bit of a result can move"
    )
    return TraceAround(node, assumption=f"{assumed}. {unseen}" if unseen else assumed)


def _repeats(origins: Origins, node: ast.AST) -> bool:
    return eager_cause(origins.program, node) is not None


def check_needs_no_values(origins: Origins, calls: list[ast.Call], near: ast.AST) -> None:
    program = origins.program
    for call in calls:
        name, owner = last_name(call.func), receiver(call)
        is_python = program.symbols.behaviour(call) and name not in _WORK_ON_TENSORS
        given = [value for node in arguments(call) for value in program.values.of(node)]
        takes_tensor = any(value.kind in TENSORS or value == UNLISTED for value in given)
        is_list = owner is not None and program.values.is_only(owner, {Kind.LIST})
        tapes = origins.of(owner) if owner and name.endswith("jacobian") else []
        has_outer_tape = any(scope_of(made) is not scope_of(call) for made, _ in tapes)
        if name == "numpy" or has_outer_tape or (is_python and takes_tensor and not is_list):
            raise Refusal(
                "needs-eager-values",
                f"{quoted(call)} ({place_of(call, near)}) works only on eager tensors",
            )


def is_new_number(origins: Origins, node: ast.expr) -> bool:
    """Whether it is a Python number that is worked out, and so may differ each time."""
    kinds = python_kinds(origins, node)
    return bool(kinds) and kinds <= SCALARS - {Kind.BOOL} and ... in origins.constants(node)


def _check_arguments(origins: Origins, function: Scope, near: ast.AST) -> None:
    for call in origins.callers(function):
        for given in filter(None, map(call.argument_for, function.parameters)):
            if is_new_number(origins, given) or isinstance(given, ast.Lambda):
                raise Refusal(
                    "would-trace-again",
                    f"{quoted(given)} ({place_of(given, near)}) may be new on each call, so a "
                    "`tf.function` would trace each time too",
                )
