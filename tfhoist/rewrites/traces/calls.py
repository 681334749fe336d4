"""The rewrites that change one call or one decorator."""

from __future__ import annotations

import ast

import libcst as cst

from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import arguments, call_taking, last_name, parent, start
from tfhoist.catalog.tensorflow2 import RELAXING
from tfhoist.planning.traces.batch_method import CallOnBatch
from tfhoist.planning.traces.relax_shapes import RelaxShapes
from tfhoist.planning.traces.tensor_argument import PassTensors
from tfhoist.planning.traces.trace_around import TraceAround
from tfhoist.rewrites.traces import trees
from tfhoist.rewrites.workspace import Workspace


def call_on_batch(plan: CallOnBatch, workspace: Workspace) -> None:
    editor = workspace.editor(plan.call)
    old = cst.ensure_type(trees.tree_of(workspace, plan.call), cst.Call)
    names = {value: name for name, value in plan.kept.items()}
    given = []
    for node, argument in zip(sorted(arguments(plan.call), key=start), old.args, strict=True):
        if node in names:
            needs_name = argument.keyword is None and names[node] not in ("x", "y")
            given.append(trees.keyword(names[node], argument.value) if needs_name else argument)
    if plan.history_reads:
        given.append(trees.keyword("return_dict", cst.Name("True")))
    method = old.func.with_changes(attr=cst.Name(plan.replacement))
    new = trees.with_arguments(old.with_changes(func=method), given)
    new = trees.realigned(new, len(plan.replacement) - len(last_name(plan.call.func)))
    if len(given) == 1 and "#" not in trees.code_for(new):
        alone = given[0].with_changes(
            comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=cst.SimpleWhitespace("")
        )
        if isinstance(old.whitespace_before_args, cst.SimpleWhitespace):
            new = new.with_changes(args=[alone])
    editor.substitute(plan.call, trees.code_for(_as_floats(plan, new, workspace)))
    for read in plan.history_reads:
        column = cst.ensure_type(trees.tree_of(workspace, read.value), cst.Subscript)
        result = cst.ensure_type(column.value, cst.Attribute).value
        value = trees.call("float", column.with_changes(value=result))
        workspace.editor(read).substitute(read, trees.code_for(value))


def _as_floats(plan: CallOnBatch, call: cst.Call, workspace: Workspace) -> cst.Call:
    above, taker = parent(plan.call), call_taking(plan.call)
    is_converted = taker is not None and last_name(taker.func) == "float"
    if not plan.needs_floats or is_converted or "return_dict" in plan.kept:
        return call
    if isinstance(above, ast.Assign) and all(isinstance(t, ast.Tuple) for t in above.targets):
        return trees.call("map", cst.Name("float"), call) if len(above.targets) == 1 else call
    array = trees.call(f"{workspace.numpy(plan.call)}.array", call)
    return cst.Call(cst.Attribute(array, cst.Name("tolist")))


def pass_tensors(plan: PassTensors, workspace: Workspace) -> None:
    for value, dtype in plan.values.items():
        _wrap(workspace, value, "constant", dtype)
    for value, wanted in plan.casts.items():
        _wrap(workspace, value, "cast", wanted)


def _wrap(workspace: Workspace, node: ast.expr, op: str, dtype: str | ast.expr | None) -> None:
    tf, editor = trees.tensorflow(workspace, node), workspace.editor(node)
    given = [trees.tree_of(workspace, node)]
    if isinstance(dtype, str):
        given.append(trees.parse(f"{tf}.{dtype}"))
    elif dtype is not None:
        given.append(cst.Attribute(trees.parse(code_of(dtype)), cst.Name("dtype")))
    editor.substitute_with_name(node, trees.code_for(trees.call(f"{tf}.{op}", *given)))


def relax_shapes(plan: RelaxShapes, workspace: Workspace) -> None:
    old = trees.tree_of(workspace, plan.options)
    call = old if isinstance(old, cst.Call) else cst.Call(old)
    others = [a for a in call.args if not a.keyword or a.keyword.value not in RELAXING]
    new = trees.with_arguments(call, [*others, trees.keyword(plan.keyword, cst.Name("True"))])
    workspace.editor(plan.options).substitute(plan.options, trees.code_for(new))


def trace_around(plan: TraceAround, workspace: Workspace) -> None:
    function, editor = plan.function, workspace.editor(plan.function)
    decorator = cst.Decorator(trees.parse(f"{trees.tensorflow(workspace, function)}.function"))
    first = editor.module.span(function)[0]
    editor.substitute_span(first, first, trees.code_for(decorator) + editor.margin(function))
