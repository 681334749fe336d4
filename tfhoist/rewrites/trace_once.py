"""Make a `tf.function` once: before its loop, at the top of the module, or on first use."""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.syntax.reaching import all_bindings, loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import last_name, parent
from tfhoist.planning.plans import Home
from tfhoist.planning.trace_once import TraceOnce
from tfhoist.rewrites.editor import Editor, indented
from tfhoist.rewrites.workspace import Workspace


def trace_once(plan: TraceOnce, workspace: Workspace) -> None:
    editor = workspace.editor(plan.anchor)
    definition = plan.definition.node if plan.definition else plan.node
    pieces, name = [], ""
    if isinstance(definition, ast.FunctionDef):
        name = _rename_if_taken(plan, definition, workspace)
        _lift(plan, definition, editor)
        pieces.append(editor.take(definition))
        editor.remove(definition)
    elif isinstance(definition, ast.Call) and plan.lifted:
        assert isinstance(definition.args[0], ast.Lambda)
        _lift(plan, definition.args[0], editor)
    is_call = isinstance(plan.node, ast.Call)
    wish = f"traced_{_wrapped_name(plan.node)}" if is_call else name
    if plan.home is Home.INSTANCE:
        owner = scope_of(plan.node).self_name
        # The prefix keeps it apart from what a Keras base class has.
        attribute = workspace.names.attribute(plan.node, f"_traced_{wish.removeprefix('traced_')}")
        made = editor.expression(plan.node) if is_call else name
        built = "\n\n".join([*pieces, f"{owner}.{attribute} = {made}"])
        guard = f"if not hasattr({owner}, {workspace.string(plan.node, attribute)}):"
        editor.insert_before(plan.anchor, f"{guard}\n{indented(built)}")
        for use in [plan.node] if is_call else loads_of(plan.node):
            editor.substitute(use, f"{owner}.{attribute}")
        return
    if is_call:
        pieces.append(_assignment(plan, wish, workspace))
    gap = "\n\n" if plan.home is Home.MODULE else "\n" if name else ""
    editor.insert_before(plan.anchor, f"\n{gap}".join(pieces) + gap)


def _wrapped_name(call: ast.AST) -> str:
    assert isinstance(call, ast.Call)
    is_factory = last_name(call.func) != "function"
    name = last_name(call.func if is_factory else call.args[0]).strip("_")
    return re.sub(r"^(make|get|build|create)_", "", name) or "step"


def _assignment(plan: TraceOnce, wish: str, workspace: Workspace) -> str:
    editor, above = workspace.editor(plan.anchor), parent(plan.node)
    if isinstance(above, ast.Assign) and plan.home is Home.BEFORE_LOOP and len(above.targets) == 1:
        target = above.targets[0]
        name = last_name(target)
        if isinstance(target, ast.Name) and all_bindings(scope_of(above).owner_of(name), name) == [
            target
        ]:
            editor.remove(above)
            return editor.take(above)
    name = workspace.names.variable(plan.anchor, wish)
    code = editor.expression(plan.node, len(name) + 3)
    editor.substitute(plan.node, name)
    return f"{name} = {code}"


def _rename_if_taken(plan: TraceOnce, definition: ast.FunctionDef, workspace: Workspace) -> str:
    name, editor = definition.name, workspace.editor(definition)
    if plan.home is not Home.MODULE or workspace.names.claim_global(definition, name):
        return name
    new = workspace.names.variable(plan.anchor, f"{scope_of(definition).name.strip('_')}_{name}")
    text = editor.module.source.text
    first = text.index(name, editor.module.span(definition)[0] + len("def"))
    editor.substitute_span(first, first + len(name), new)
    for load in loads_of(definition):
        editor.substitute(load, new)
    return new


def _lift(plan: TraceOnce, definition: ast.FunctionDef | ast.Lambda, editor: Editor) -> None:
    if not plan.lifted:
        return
    names = ", ".join(plan.lifted)
    _append(
        editor,
        [*definition.args.posonlyargs, *definition.args.args],
        editor.module.span(definition)[0],
        names,
    )
    for call in plan.calls:
        _append(editor, list(call.args), editor.module.span(call.func)[1], names)


def _append(editor: Editor, items: list[ast.AST], before_bracket: int, names: str) -> None:
    if items:
        end = editor.module.span(items[-1])[1]
        editor.substitute_span(end, end, f", {names}")
    else:
        inside = editor.module.source.text.index("(", before_bracket) + 1
        editor.substitute_span(inside, inside, names)
