"""Pass `train()` a hook that lets go of the summary writers' initializers."""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import argument, arguments, last_name, literal, start
from tfhoist.planning.release_writers import ReleaseWriters
from tfhoist.rewrites.editor import INDENT, Editor
from tfhoist.rewrites.workspace import Workspace

_HOOK = '''\
class {name}({tf}.train.SessionRunHook):
>"""Before TensorFlow 1.14, a summary writer's init op keeps its graph alive."""

>def begin(self):
{imports}>>self._init_ops = {contrib}.summary.summary_writer_initializer_op()

>def end(self, session):
>>del self._init_ops[:]'''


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
    has_contrib = re.search(rf"^import tensorflow as {re.escape(tf)}\b", module.source.text, re.M)
    text = _HOOK.format(
        name=name,
        tf=tf,
        imports="" if has_contrib else ">>from tensorflow import contrib\n",
        contrib=f"{tf}.contrib" if has_contrib else "contrib",
    )
    above = module.source.text[: module.span(home)[0]]
    gap = "\n" * (3 - min(len(above) - len(above.rstrip("\n")), 3))
    workspace.editor(home).insert_before(home, f"{gap}{text.replace('>', INDENT)}\n\n")
    return name


def _pass_hook(call: ast.Call, hook: str, editor: Editor) -> None:
    given = argument(call, 1 if last_name(call.func) == "train" else 2, "hooks")
    if given is None:
        end = editor.module.span(call)[1] - 1
        before = editor.module.source.text[:end]
        last = max((editor.module.span(node)[1] for node in arguments(call)), default=end)
        # After the last argument and any brackets around it, but before a comma or comment.
        place = last + len(re.split(r"[^)]", before[last:])[0])
        editor.substitute_span(
            place, place, f"{', ' * (last != end or before[-1] != '(')}hooks=[{hook}]"
        )
    elif literal(given) is None or (isinstance(given, ast.List) and not given.elts):
        editor.substitute(given, f"[{hook}]")
    elif isinstance(given, ast.List):
        editor.substitute(given, f"{editor.render(given)} + [{hook}]")
    else:
        code = editor.render(given)
        code = code if isinstance(given, ast.Name | ast.Attribute | ast.Call) else f"({code})"
        editor.substitute(given, f"list({code} or []) + [{hook}]")
