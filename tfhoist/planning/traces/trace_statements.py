"""Move a tape and its `jacobian`, or a `vectorized_map`, into a `tf.function` of their own.

with tf.GradientTape() as tape:             y, slopes = traced_jacobian(x)
    y = f(x)                                print(slopes.numpy())
print(tape.jacobian(y, x).numpy())
"""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.invariance import Variation
from tfhoist.analysis.syntax.reaching import loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    block_of,
    is_called,
    is_load,
    is_within,
    loops_around,
    names_in,
    receiver,
    start,
    statement_of,
    top_statement,
)
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_calls
from tfhoist.planning.traces.places import check_place, is_sure_to_run
from tfhoist.planning.traces.reuse import TracedCode
from tfhoist.planning.traces.trace_around import check_needs_no_values, is_new_number
from tfhoist.planning.wording import how_it_changes, place_of, quoted

_CODE = frozenset({Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE, Kind.FUNCTION, Kind.METHOD})


@dataclass(eq=False)
class TraceStatements(Plan):
    call: ast.Call
    recording: ast.stmt | None
    """The `with` that opens the call's tape."""
    inputs: list[str]
    outputs: list[str]
    anchor: ast.stmt

    def summary(self) -> str:
        return "Move it into a `tf.function`"


def plan_trace_statements(origins: Origins, call: ast.Call) -> TraceStatements:
    check_place(call)
    recording = _recording(origins, call)
    parts: list[ast.AST] = [recording, call] if recording else [call]
    nodes = [node for part in parts for node in ast.walk(part)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    program = origins.program
    code = TracedCode(origins, [f for c in calls for f in program.call_graph.called(c)], call, True)
    check_needs_no_values(origins, [*calls, *code.calls], call)
    for inner in calls:
        behaviour = program.symbols.behaviour(inner)
        if behaviour and not behaviour.pure:
            raise Refusal(
                "effect-at-each-trace",
                f"{quoted(inner)} ({place_of(inner, call)}) runs at each trace, and would run "
                "only once",
            )
    code.check_effects()
    extents = between_calls(origins, [call], scope_of(call).module.scope)
    for extent in extents:
        code.check_captures(extent)
    names = sorted((name for part in parts for name in names_in(part)), key=start)
    inputs = [name for name in names if _is_input(origins, name, parts, extents)]
    _check_inputs(origins, inputs, nodes, extents)
    outputs = [
        name.id
        for name in names
        if not is_load(name) and not all(_is_in(load, parts) for load in loads_of(name))
    ]
    return TraceStatements(
        call,
        recording,
        list(dict.fromkeys(name.id for name in sorted(inputs, key=is_self, reverse=True))),
        list(dict.fromkeys(outputs)),
        top_statement(call),
        assumption=(
            f"This assumes that {quoted(call.func)} and what it records work in a graph, where the "
            "last bit of a result can move"
        ),
    )


def _is_in(node: ast.AST, parts: list[ast.AST]) -> bool:
    return any(is_within(node, part) for part in parts)


def _recording(origins: Origins, call: ast.Call) -> ast.stmt | None:
    statement, owner = statement_of(call), receiver(call)
    is_simple = isinstance(statement, ast.Assign | ast.Expr | ast.Return | ast.AugAssign)
    is_once = loops_around(call) == loops_around(statement) and is_sure_to_run(
        call, statement, True
    )
    if is_simple and is_once and scope_of(statement) is scope_of(call) and not is_elif(statement):
        if origins.program.symbols.name(call):
            return None
        tape, block = sole_binding(owner) if owner else None, block_of(statement)
        earlier = block[block.index(statement) - 1]
        if tape and statement_of(tape) is earlier is not statement and _only_computes(earlier):
            uses = [use for use in loads_of(tape) if not _is_in(use, [earlier, call])]
            if not uses:
                return earlier
    raise Refusal(
        "no-function-to-trace",
        f"{quoted(call)} and its tape do not stand together by themselves, so no `tf.function` "
        "can hold just them",
    )


def _only_computes(statement: ast.stmt) -> bool:
    match statement:
        case ast.With(body=body):
            return all(map(_only_computes, body))
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target):
            return all(isinstance(part, ast.Name) for part in getattr(target, "elts", [target]))
    return isinstance(statement, ast.Expr)


def _is_input(
    origins: Origins, name: ast.Name, parts: list[ast.AST], extents: list[Extent]
) -> bool:
    bindings = reaching(name).bindings if is_load(name) else frozenset()
    if all(_is_in(binding, parts) for binding in bindings):
        return False
    if scope_of(name).owner_of(name.id).is_function:
        return True
    is_code = origins.program.values.is_only(name, _CODE)
    is_set_meanwhile = any(extent.holds(binding) for extent in extents for binding in bindings)
    is_array = origins.program.values.is_only(name, {Kind.ARRAY, Kind.DATA, Kind.LIST})
    return is_set_meanwhile or (is_array and not is_code)


def _check_inputs(
    origins: Origins, inputs: list[ast.Name], nodes: list[ast.AST], extents: list[Extent]
) -> None:
    program = origins.program
    for name in inputs:
        is_new_code = bool(program.values.kinds(name) & _CODE) and not isinstance(
            sole_binding(name), ast.arg
        )
        if is_new_code or is_new_number(origins, name):
            raise Refusal(
                "would-trace-again",
                f"`{name.id}` ({place_of(name, name)}) may be new each time, so a `tf.function` "
                "would trace each time too",
            )
    for read in (node for node in nodes if isinstance(node, ast.Attribute) and not is_called(node)):
        if Kind.INSTANCE not in program.values.kinds(read.value):
            continue
        for store in program.classes.stores_named(scope_of(read).module, read.attr):
            if any(extent.holds(store) for extent in extents):
                raise Refusal(
                    "captured-value-changes",
                    f"The traced code reads {how_it_changes(Variation(read, store))}. "
                    "One trace would keep the first value",
                )
