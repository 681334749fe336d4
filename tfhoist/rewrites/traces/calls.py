"""The rewrites that change one call or one decorator."""

from __future__ import annotations

import ast

import libcst as cst

from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import arguments, call_taking, last_name, parent, start
from tfhoist.planning.traces.batch_method import CallOnBatch
from tfhoist.planning.traces.relax_shapes import RelaxShapes
from tfhoist.planning.traces.tensor_argument import PassTensors
from tfhoist.planning.traces.trace_around import TraceAround
from tfhoist.rewrites.calls import call_code, with_arguments, with_keyword
from tfhoist.rewrites.traces import trees
from tfhoist.rewrites.workspace import Workspace


def call_on_batch(plan: CallOnBatch, workspace: Workspace) -> None:
    call, editor = plan.call, workspace.editor(plan.call)
    method = trees.tree_of(workspace, call.func).with_changes(attr=cst.Name(plan.replacement))
    editor.substitute(call.func, trees.code_for(method))
    given = sorted(arguments(call), key=start)
    names = {value: name for name, value in plan.kept.items()}
    # After `x` and `y`, the two methods have their parameters in different orders.
    named = [node for node in call.args if names.get(node) not in (None, "x", "y")]
    dropped = [index for index, node in enumerate(given) if node not in names or node in named]
    added = [f"{names[node]}={editor.render(node)}" for node in named]
    code = with_arguments(editor.render(call), dropped, len(call.args), added)
    if plan.history_reads:
        code = with_keyword(code, "return_dict", "True")
    editor.substitute(call, _as_floats(plan, code, workspace))
    for read in plan.history_reads:
        column = cst.ensure_type(trees.tree_of(workspace, read.value), cst.Subscript)
        result = cst.ensure_type(column.value, cst.Attribute).value
        value = trees.code_for(column.with_changes(value=result))
        workspace.editor(read).substitute(read, call_code("float", [value]))


def _as_floats(plan: CallOnBatch, code: str, workspace: Workspace) -> str:
    taker = call_taking(plan.call)
    is_converted = taker is not None and last_name(taker.func) == "float"
    if not plan.needs_floats or is_converted or "return_dict" in plan.kept:
        return code
    match parent(plan.call):
        case ast.Assign(targets=[ast.Tuple()]):
            return call_code("map", ["float", code])
    array = call_code(f"{workspace.numpy(plan.call)}.array", [code])
    return call_code(f"{array}.tolist", [])


def pass_tensors(plan: PassTensors, workspace: Workspace) -> None:
    for value, dtype in plan.values.items():
        _wrap(workspace, value, "constant", dtype)
    for value, wanted in plan.casts.items():
        _wrap(workspace, value, "cast", wanted)


def _wrap(workspace: Workspace, node: ast.expr, op: str, dtype: str | ast.expr | None) -> None:
    tf, editor = trees.tensorflow(workspace, node), workspace.editor(node)
    given = [editor.render(node)]
    if dtype is not None:
        given.append(f"{tf}.{dtype}" if isinstance(dtype, str) else f"{code_of(dtype)}.dtype")
    editor.substitute_with_name(node, call_code(f"{tf}.{op}", given))


def relax_shapes(plan: RelaxShapes, workspace: Workspace) -> None:
    editor = workspace.editor(plan.options)
    code = editor.render(plan.options)
    call = code if isinstance(plan.options, ast.Call) else call_code(code, [])
    editor.substitute(plan.options, with_keyword(call, plan.keyword, "True"))


def trace_around(plan: TraceAround, workspace: Workspace) -> None:
    function, editor = plan.function, workspace.editor(plan.function)
    decorator = cst.Decorator(trees.parse(f"{trees.tensorflow(workspace, function)}.function"))
    first = editor.module.span(function)[0]
    editor.substitute_span(first, first, trees.code_for(decorator) + editor.margin(function))
