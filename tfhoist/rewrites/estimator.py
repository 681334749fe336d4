"""Pass `train()` a hook that lets go of the summary writers' initializers."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import argument, arguments, last_name, literal, start
from tfhoist.planning.release_writers import ReleaseWriters
from tfhoist.rewrites import calls
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.workspace import Workspace

_HOOK = '''\
class {name}({tf}.train.SessionRunHook):
    """Before TensorFlow 1.14, a summary writer's init op keeps its graph alive."""

    def begin(self):
{imports}        self._init_ops = {contrib}.summary.summary_writer_initializer_op()

    def end(self, session):
        del self._init_ops[:]
'''


def release_writers(plan: ReleaseWriters, workspace: Workspace) -> None:
    hooks: dict[Module, str] = {}
    for call in plan.calls:
        module = scope_of(call).module
        if module not in hooks:
            hooks[module] = _define_hook(call, workspace)
        _pass_hook(call, f"{hooks[module]}()", workspace.editor(call))


def _define_hook(first_use: ast.Call, workspace: Workspace) -> str:
    module, tf = scope_of(first_use).module, workspace.tensorflow(first_use)
    assert isinstance(module.scope.node, ast.Module)
    home = [s for s in module.scope.node.body if start(s) <= start(first_use)][-1]
    name = workspace.names.variable(home, "ReleaseSummaryWriters")
    # `tensorflow.compat.v1` has no `contrib`.
    has_contrib = any(
        isinstance(binding, ast.alias) and binding.name == "tensorflow"
        for binding in module.scope.body.bindings.get(tf, ())
    )
    text = _HOOK.format(
        name=name,
        tf=tf,
        imports="" if has_contrib else "        from tensorflow import contrib\n",
        contrib=f"{tf}.contrib" if has_contrib else "contrib",
    )
    workspace.editor(home).define_before(home, calls.definition_code(text))
    return name


def _pass_hook(call: ast.Call, hook: str, editor: Editor) -> None:
    code = editor.render(call)
    given = argument(call, 1 if last_name(call.func) == "train" else 2, "hooks")
    if given is None:
        editor.substitute(call, calls.with_keyword(code, "hooks", f"[{hook}]"))
        return
    old = editor.render(given)
    if literal(given) is None or (isinstance(given, ast.List) and not given.elts):
        hooks = f"[{hook}]"
    elif isinstance(given, ast.List):
        hooks = f"{old} + [{hook}]"
    else:
        old = old if isinstance(given, ast.Name | ast.Attribute | ast.Call) else f"({old})"
        hooks = f"list({old} or []) + [{hook}]"
    index = sorted(arguments(call), key=start).index(given)
    editor.substitute(call, calls.with_argument_replaced(code, index, hooks))
