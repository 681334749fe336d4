"""Make a function once: before its loop, at the top of the module, as a method or on first use."""

from __future__ import annotations

import ast
import re

import libcst as cst

from tfhoist.analysis.syntax.reaching import all_bindings, loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import arguments, end, last_name, parent
from tfhoist.planning.plans import Home
from tfhoist.planning.traces.trace_once import TraceOnce
from tfhoist.rewrites.calls import with_arguments
from tfhoist.rewrites.code_text import indented
from tfhoist.rewrites.traces import trees
from tfhoist.rewrites.workspace import Workspace


def trace_once(plan: TraceOnce, workspace: Workspace) -> None:
    if plan.is_method:
        _as_method(plan, workspace)
    elif plan.home is Home.INSTANCE:
        _on_first_use(plan, workspace)
    else:
        _before_anchor(plan, workspace)
    if plan.lifted:
        # A call inside another is changed first, so that the outer one shows the change.
        for call in sorted(plan.calls, key=end):
            _pass_lifted(plan, call, workspace)


def _as_method(plan: TraceOnce, workspace: Workspace) -> None:
    assert isinstance(plan.node, ast.FunctionDef)
    editor, owner = workspace.editor(plan.node), scope_of(plan.node).self_name
    name = workspace.names.attribute(plan.node, f"_{plan.node.name.lstrip('_')}")
    assert owner is not None
    for use in loads_of(plan.node):
        editor.substitute(use, f"{owner}.{name}")
    editor.define_before(plan.anchor, _moved(plan, plan.node, name, workspace, owner))


def _on_first_use(plan: TraceOnce, workspace: Workspace) -> None:
    editor, owner = workspace.editor(plan.node), scope_of(plan.node).self_name
    definition = _definition(plan)
    pieces = [_moved(plan, definition, definition.name, workspace)] if definition else []
    # The prefix keeps it apart from what a Keras base class has.
    wish = f"_{plan.wish}_function" if plan.wish else f"_traced_{_wrapped_name(plan.node)}"
    attribute = workspace.names.attribute(plan.node, wish)
    is_definition = isinstance(plan.node, ast.FunctionDef)
    made = _made(plan, workspace, 0)
    built = "\n\n".join([*pieces, f"{owner}.{attribute} = {made}"])
    guard = f"if not hasattr({owner}, {workspace.string(plan.node, attribute)}):"
    editor.insert_before(plan.anchor, f"{guard}\n{indented(built)}")
    for use in loads_of(plan.node) if is_definition else [plan.node]:
        editor.substitute(use, f"{owner}.{attribute}")


def _before_anchor(plan: TraceOnce, workspace: Workspace) -> None:
    editor, pieces = workspace.editor(plan.anchor), []
    if definition := _definition(plan):
        pieces.append(_moved(plan, definition, _free_name(plan, definition, workspace), workspace))
    if isinstance(plan.node, ast.Lambda):
        pieces.append(_named_lambda(plan, plan.node, workspace))
    elif not isinstance(plan.node, ast.FunctionDef):
        pieces.append(_assignment(plan, workspace))
    is_block = definition or isinstance(plan.node, ast.Lambda)
    gap = "\n\n" if plan.home is Home.MODULE else "\n" if is_block else ""
    editor.insert_before(plan.anchor, f"\n{gap}".join(pieces) + gap)


def _definition(plan: TraceOnce) -> ast.FunctionDef | None:
    node = plan.definition.node if plan.definition else plan.node
    return node if isinstance(node, ast.FunctionDef) else None


def _moved(
    plan: TraceOnce, definition: ast.FunctionDef, name: str, workspace: Workspace, *first: str
) -> str:
    editor = workspace.editor(definition)
    editor.remove(definition)
    code = editor.take(definition)
    if name == definition.name and not first and not plan.lifted:
        return code
    module = cst.parse_module(code + "\n")
    old = cst.ensure_type(module.body[0], cst.FunctionDef)
    parameters = trees.with_names(old.params, first, plan.lifted)
    new = old.with_changes(name=cst.Name(name), params=parameters)
    return module.with_changes(body=[new]).code.rstrip("\n")


def _made(plan: TraceOnce, workspace: Workspace, column: int) -> str:
    """The code that gives the function, once its definition has run."""
    node, editor = plan.node, workspace.editor(plan.node)
    if isinstance(node, ast.FunctionDef):
        return node.name
    if plan.lifted and isinstance(node, ast.Call) and isinstance(node.args[0], ast.Lambda):
        old = cst.ensure_type(trees.tree_of(workspace, node.args[0]), cst.Lambda)
        new = old.with_changes(
            params=trees.with_names(old.params, (), plan.lifted),
            whitespace_after_lambda=cst.SimpleWhitespace(" "),
        )
        editor.substitute(node.args[0], trees.code_for(new))
    return editor.expression(node, column or None)


def _named_lambda(plan: TraceOnce, node: ast.Lambda, workspace: Workspace) -> str:
    editor = workspace.editor(node)
    name = workspace.names.variable(plan.anchor, *_wishes(plan))
    parameters = cst.ensure_type(trees.tree_of(workspace, node), cst.Lambda).params
    code = trees.definition(name, parameters, f"return {editor.expression(node.body)}")
    editor.substitute(node, name)
    return code


def _assignment(plan: TraceOnce, workspace: Workspace) -> str:
    editor, above = workspace.editor(plan.anchor), parent(plan.node)
    if isinstance(above, ast.Assign) and plan.home is Home.BEFORE_LOOP and len(above.targets) == 1:
        target, name = above.targets[0], last_name(above.targets[0])
        bindings = all_bindings(scope_of(above).owner_of(name), name)
        if isinstance(target, ast.Name) and bindings == [target]:
            _made(plan, workspace, 0)
            editor.remove(above)
            return editor.take(above)
    name = workspace.names.variable(plan.anchor, *_wishes(plan))
    code = _made(plan, workspace, len(name) + 3)
    editor.substitute(plan.node, name)
    return f"{name} = {code}"


def _wishes(plan: TraceOnce) -> list[str]:
    if plan.wish:
        return [plan.wish, f"{plan.wish}_function"]
    return [f"traced_{_wrapped_name(plan.node)}"]


def _wrapped_name(node: ast.AST) -> str:
    if not isinstance(node, ast.Call):
        return getattr(node, "name", "step")
    is_factory = last_name(node.func) != "function"
    name = last_name(node.func if is_factory else node.args[0]).strip("_")
    return re.sub(r"^(make|get|build|create)_", "", name) or "step"


def _free_name(plan: TraceOnce, definition: ast.FunctionDef, workspace: Workspace) -> str:
    name = definition.name
    if plan.home is not Home.MODULE or workspace.names.claim_global(definition, name):
        return name
    new = workspace.names.variable(plan.anchor, f"{scope_of(definition).name.strip('_')}_{name}")
    for load in loads_of(definition):
        workspace.editor(definition).substitute(load, new)
    return new


def _pass_lifted(plan: TraceOnce, call: ast.Call, workspace: Workspace) -> None:
    editor = workspace.editor(call)
    added = [f"{name}={name}" if call.keywords else name for name in plan.lifted]
    editor.substitute(call, with_arguments(editor.render(call), (), len(arguments(call)), added))
