"""The rewrites that move some statements into a new function at the top of the module."""

from __future__ import annotations

import ast

import libcst as cst

from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import arguments, last_name, start, statement_of, top_statement
from tfhoist.planning.traces.pass_dataset import PassDataset
from tfhoist.planning.traces.trace_statements import TraceStatements
from tfhoist.rewrites.calls import call_code, function_code, with_arguments, with_parameters
from tfhoist.rewrites.traces import trees
from tfhoist.rewrites.traces.keep_value import own_variable, taken
from tfhoist.rewrites.workspace import Workspace


def trace_statements(plan: TraceStatements, workspace: Workspace) -> None:
    call, editor = plan.call, workspace.editor(plan.call)
    name = workspace.names.variable(plan.anchor, f"traced_{last_name(call.func)}")
    results = ", ".join([*plan.outputs, editor.expression(call)])
    body = [*taken([plan.recording] if plan.recording else [], workspace), f"return {results}"]
    decorator = f"{trees.tensorflow(workspace, plan.anchor)}.function"
    editor.define_before(plan.anchor, function_code(name, plan.inputs, decorator, "\n".join(body)))
    traced, statement = call_code(name, plan.inputs), statement_of(call)
    if not plan.outputs:
        editor.substitute(call, traced)
    elif (
        isinstance(statement, ast.Assign)
        and statement.value is call
        and len(statement.targets) == 1
    ):
        editor.replace(
            statement, f"{', '.join(plan.outputs)}, {_target(statement, workspace)} = {traced}"
        )
    else:
        result = workspace.names.variable(call, "jacobian")
        editor.insert_before(statement, f"{', '.join([*plan.outputs, result])} = {traced}")
        editor.substitute(call, result)


def _target(statement: ast.Assign, workspace: Workspace) -> str:
    target = statement.targets[0]
    code = workspace.editor(target).render(target)
    return f"({code})" if isinstance(target, ast.Tuple) else code


def pass_dataset(plan: PassDataset, workspace: Workspace) -> None:
    editor, function = workspace.editor(plan.value), scope_of(plan.value)
    top = min(top_statement(plan.value), top_statement(plan.site), key=start)
    builder = workspace.names.variable(top, f"{function.name.strip('_')}_dataset")
    body = [
        *taken(plan.feeders, workspace),
        f"return {editor.expression(plan.value, len('return '))}",
    ]
    parameters = trees.with_names(cst.Parameters(), (), [parameter.arg for parameter in plan.given])
    editor.define_before(top, trees.definition(builder, parameters, "\n".join(body)))

    if inner := own_variable(plan.value, plan.feeders):
        editor.remove(statement_of(plan.value))
    else:
        inner = workspace.names.variable(plan.value, "dataset")
        editor.substitute(plan.value, inner)
    listed, leading = function.parameters, next(iter(plan.given))
    spent = [listed.index(parameter) for parameter in plan.spent]
    assert isinstance(function.node, ast.FunctionDef)
    last = [*function.positional, *function.node.args.defaults][-1]
    first, end = editor.module.span(listed[0])[0], editor.module.span(last)[1]
    old = editor.module.source.spelling(first, end)
    editor.substitute_span(first, end, with_parameters(old, spent, listed.index(leading), [inner]))

    data = plan.given[leading]
    outer = workspace.names.variable(plan.anchor, f"{last_name(data).lower() or 'kept'}_dataset")
    values = [editor.render(value) for value in plan.given.values()]
    editor.insert_before(plan.anchor, f"{outer} = {call_code(builder, values)}")
    given = sorted(arguments(plan.site), key=start)
    dropped = [given.index(plan.given[p]) for p in plan.spent if plan.given[p] in given]
    editor.substitute(
        plan.site, with_arguments(editor.render(plan.site), dropped, given.index(data), [outer])
    )
