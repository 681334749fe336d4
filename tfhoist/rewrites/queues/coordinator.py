"""Take away a Coordinator that has no threads left to coordinate."""

from __future__ import annotations

import ast
import re
import sys

from tfhoist.analysis.project.imports import imports_in
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import loads_of, reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    call_taking,
    is_within,
    last_name,
    loops_around,
    method_called_on,
    parent,
    start,
)
from tfhoist.catalog import queues
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.layout import all_scopes

_PUBLIC = [name for name in queues.PIPELINE_CALLS if name != "batch" and name[0] != "_"]
_QUEUE_CODE = re.compile(
    rf"^[^#\n]*(?:\b(?:{'|'.join(_PUBLIC)}|{queues.OTHER_QUEUES.pattern})\(|\btrain\.batch\b"
    r"|\binput\w*\.batch\(|\bimport batch\b|QUEUE_RUNNERS)",
    re.MULTILINE,
)
# Any other package may start queues of its own.
_WITHOUT_QUEUES = sys.stdlib_module_names | set(
    "tensorflow tf_slim keras numpy scipy pandas sklearn skimage matplotlib PIL cv2 imageio h5py "
    "six absl tqdm yaml cPickle Queue StringIO".split()
)


def can_hold_queues(project: Project, modules: list[Module]) -> bool:
    for module in modules:
        if _QUEUE_CODE.search(module.source.text):
            return True
        imports = imports_in(module.source.text)
        seen = {
            name.partition(".")[0]
            for level, name in imports
            if level or project.layout.resolve(module.source.path, 0, name)
        }
        if {name.partition(".")[0] for _, name in imports} - seen - _WITHOUT_QUEUES:
            return True
    return False


def drop_coordinators(editor: Editor) -> None:
    for scope in all_scopes(editor.module):
        for call in _calls(scope, "start_queue_runners"):
            coordinator = argument(call, 1, "coord")
            if coordinator is None and (statements := _starting(call, [])):
                for statement in statements:
                    editor.remove(statement)
        for call in _calls(scope, "Coordinator"):
            _drop(editor, call)


def _calls(scope: Scope, name: str) -> list[ast.Call]:
    calls = [node for node in scope.body.operations if isinstance(node, ast.Call)]
    return [call for call in calls if last_name(call.func) == name]


def _assigned_name(call: ast.Call) -> ast.Name | None:
    above = parent(call)
    target = above.targets[0] if isinstance(above, ast.Assign) and len(above.targets) == 1 else None
    return target if isinstance(target, ast.Name) else None


def _starting(call: ast.Call, joins: list[ast.Call]) -> list[ast.stmt]:
    """The statement that starts the threads, if nothing but a join uses them."""
    above, target = parent(call), _assigned_name(call)
    is_unused = target and all(call_taking(load) in joins for load in loads_of(target))
    return (
        [above]
        if isinstance(above, ast.Expr | ast.Assign) and (is_unused or isinstance(above, ast.Expr))
        else []
    )


def _drop(editor: Editor, creation: ast.Call) -> None:
    target = _assigned_name(creation)
    if target is None or creation.args or creation.keywords:
        return
    loads = loads_of(target)
    calls = {load: method_called_on(load) for load in loads}
    named = {
        n: [c for c in calls.values() if c and last_name(c.func) == n]
        for n in ("join", "request_stop", "should_stop")
    }
    joins, stops, tests = named.values()
    statements: list[ast.AST] = [parent(creation), *map(parent, (*joins, *stops))]
    for load in loads:
        taker = call_taking(load)
        if (
            taker
            and last_name(taker.func) == "start_queue_runners"
            and (own := _starting(taker, joins))
        ):
            statements += own
        elif calls[load] not in (*joins, *stops, *tests):
            return
    # An exception that is handed to the Coordinator comes back from `join`.
    is_plain = all(isinstance(parent(call), ast.Expr) for call in (*joins, *stops))
    if not is_plain or any(stop.args or stop.keywords for stop in stops):
        return
    if any(_can_follow(stop, test, creation) for stop in stops for test in tests):
        return
    changes = [_without_test(editor, test) for test in tests]
    threads = [given for join in joins for given in join.args[:1]]
    if None in changes or not all(_is_no_threads(given, statements) for given in threads):
        return
    for node, text in filter(None, changes):
        if isinstance(node, ast.stmt):
            statements.append(node)
        else:
            editor.substitute(node, text)
    for statement in statements:
        assert isinstance(statement, ast.stmt)
        editor.remove(statement)


def _is_no_threads(node: ast.expr, removed: list[ast.AST]) -> bool:
    bindings = reaching(node).bindings if isinstance(node, ast.Name) else ()
    values = [None if parent(b) in removed else assigned_value(b) or b for b in bindings]
    is_empty = all(v is None or (isinstance(v, ast.List) and not v.elts) for v in values)
    return (
        bool(bindings)
        and is_empty
        and all(len(loads_of(b)) == 1 or parent(b) in removed for b in bindings)
    )


def _can_follow(stop: ast.Call, test: ast.Call, creation: ast.Call) -> bool:
    shared = [
        loop
        for loop in loops_around(stop)
        if is_within(test, loop) and not is_within(creation, loop)
    ]
    return bool(shared) or start(stop) < start(test) or scope_of(stop) is not scope_of(test)


def _without_test(editor: Editor, test: ast.Call) -> tuple[ast.AST, str] | None:
    """What to change now that `should_stop()` is always false."""
    above = parent(test)
    if (
        isinstance(above, ast.If)
        and not above.orelse
        and not editor.render(above).startswith("elif")
    ):
        return above, ""
    if not (isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Not)):
        return None
    holder = parent(above)
    if isinstance(holder, ast.While):
        return above, "True"
    if (
        isinstance(holder, ast.BoolOp)
        and isinstance(holder.op, ast.And)
        and isinstance(parent(holder), ast.While)
    ):
        rest = [value for value in holder.values if value is not above]
        if (
            len(rest) == 1
            and rest[0].lineno == rest[0].end_lineno
            and editor.render(holder).count("(") == editor.render(holder).count(")")
        ):
            return holder, editor.render(rest[0])
    return None
