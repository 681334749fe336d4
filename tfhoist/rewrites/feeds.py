"""Add entries to a run's `feed_dict`, however the call is written."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    last_name,
    parent,
    receiver,
    root,
)
from tfhoist.catalog.model import Kind
from tfhoist.rewrites import calls
from tfhoist.rewrites.workspace import Workspace

Entry = tuple[str, str, bool]
"""A placeholder, its value, and whether both are lists."""


def feed_code(entries: list[Entry]) -> str:
    if not any(is_list for _, _, is_list in entries):
        return "{" + ", ".join(f"{key}: {value}" for key, value, _ in entries) + "}"
    if len(entries) == 1:
        return f"dict(zip({entries[0][0]}, {entries[0][1]}))"
    return f"dict({_pairs(entries)})"


def _pairs(entries: list[Entry]) -> str:
    parts = [f"list(zip({key}, {value}))" for key, value, is_list in entries if is_list]
    if single := ", ".join(f"({key}, {value})" for key, value, is_list in entries if not is_list):
        parts.insert(0, f"[{single}]")
    return " + ".join(parts)


def add_feeds(workspace: Workspace, run: Run, entries: list[Entry]) -> None:
    editor = workspace.editor(run.call)
    if run.feed_position is None or (run.feed is None and _evaluates_variable(run)):
        assert run.fetches is not None
        run_code, fetch = f"{session_code(workspace, run)}.run", editor.render(run.fetches)
        editor.substitute(
            run.call, calls.call_code(run_code, [fetch], feed_dict=feed_code(entries))
        )
    elif run.feed is None:
        code = calls.with_keyword(editor.render(run.call), run.feed_keyword, feed_code(entries))
        editor.substitute(run.call, code)
    else:
        editor.substitute(run.feed, _merged(workspace, run.feed, entries))


def _evaluates_variable(run: Run) -> bool:
    """Assigning to a resource Variable gives a Variable, whose `eval` takes no feed."""
    made = followed(run.fetches) if run.fetches else None
    is_assign = isinstance(made, ast.Call) and last_name(made.func).startswith(
        ("assign", "scatter")
    )
    return is_assign and last_name(run.call.func) == "eval"


def session_code(workspace: Workspace, run: Run) -> str:
    editor = workspace.editor(run.call)
    if run.session:
        return editor.render(run.session)
    backend = receiver(run.call) if run.is_keras else None
    if backend and not workspace.program.releases.needs_compat(scope_of(run.call).module):
        return f"{editor.render(backend)}.get_session()"
    if not run.is_keras:
        return f"{workspace.tensorflow(run.call)}.get_default_session()"
    module = editor.module
    has_own = _is_standalone(backend) or bool(module.attributes_named("get_session"))
    if backend and has_own:
        return f"{editor.render(backend)}.get_session()"
    return f"{workspace.tensorflow(run.call)}.keras.backend.get_session()"


def _is_standalone(backend: ast.expr | None) -> bool:
    """Whether the backend is that of the `keras` package, rather than of `tf.keras`."""
    binding = sole_binding(root(backend)) if backend else None
    if not isinstance(binding, ast.alias):
        return False
    package = getattr(parent(binding), "module", None) or binding.name
    return package.partition(".")[0] == "keras"


def _merged(workspace: Workspace, feed: ast.expr, entries: list[Entry]) -> str:
    """The new entries come first, for their values were computed before the others."""
    old = workspace.editor(feed).render(feed)
    if isinstance(feed, ast.Constant) or (isinstance(feed, ast.Dict) and not feed.keys):
        return feed_code(entries)
    are_single = not any(is_list for _, _, is_list in entries)
    if isinstance(feed, ast.Dict) and are_single:
        return calls.with_entries(old, [(key, value) for key, value, _ in entries])
    if not isinstance(feed, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Dict):
        old = f"({old})"
    if not workspace.program.values.kinds(feed) <= {Kind.DICT}:
        old = f"({old} or {{}})"
    if are_single and workspace.is_python_3(feed):
        return feed_code(entries)[:-1] + f", **{old}}}"
    return f"dict({_pairs(entries)} + list({old}.items()))"


def keep_every_checkpoint(workspace: Workspace, saver: ast.Call) -> None:
    editor = workspace.editor(saver)
    if given := argument(saver, 3, "max_to_keep"):
        editor.substitute(given, "None")
    else:
        code = editor.render(saver)
        editor.substitute(saver, calls.with_keyword(code, "max_to_keep", "None"))
