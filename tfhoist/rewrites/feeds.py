"""Add entries to a run's `feed_dict`, however the call is written."""

from __future__ import annotations

import ast
import re

import libcst as cst

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import last_name, receiver
from tfhoist.catalog.model import Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rewrites.editor import with_string_breaks
from tfhoist.rewrites.workspace import Workspace

Entry = tuple[str, str, bool]
"""A placeholder, its value, and whether both are lists."""

_ONLY_PYTHON_3 = re.compile(
    r"""python3|\bf["']|\bsuper\(\)\.|\bnonlocal\b|\{\*\*|\) -> |\basync def\b"""
    r"|\bexist_ok=|\bpathlib\b|\bSimpleNamespace\b|\blru_cache\b|\byield from\b"
)
_COMMA = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
_NO_SPACE = cst.SimpleWhitespace("")


def feed_code(entries: list[Entry]) -> str:
    if not any(is_list for _, _, is_list in entries):
        return "{" + ", ".join(f"{key}: {value}" for key, value, _ in entries) + "}"
    if len(entries) == 1:
        return f"dict(zip({entries[0][0]}, {entries[0][1]}))"
    return f"dict({_pairs(entries)})"


def _pairs(entries: list[Entry]) -> str:
    lists = [f"list(zip({key}, {value}))" for key, value, is_list in entries if is_list]
    single = ", ".join(f"({key}, {value})" for key, value, is_list in entries if not is_list)
    return " + ".join([*([f"[{single}]"] if single else []), *lists])


def add_feeds(workspace: Workspace, run: Run, entries: list[Entry]) -> None:
    editor = workspace.editor(run.call)
    if run.feed_position is None or (run.feed is None and _evaluates_variable(run)):
        assert run.fetches is not None
        fetch = editor.render(run.fetches)
        text = f"{session_code(workspace, run)}.run({fetch}, feed_dict={feed_code(entries)})"
        editor.substitute(run.call, text)
    elif run.feed is None:
        editor.substitute(
            run.call, _with_argument(workspace, run.call, run.feed_keyword, feed_code(entries))
        )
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
    tf = workspace.tensorflow(run.call)
    if not run.is_keras:
        return f"{tf}.get_default_session()"
    is_standalone = re.search(r"^\s*(from|import) keras\b", editor.module.source.text, re.MULTILINE)
    has_own = backend and (is_standalone or "get_session" in editor.module.source.text)
    return (
        f"{editor.render(backend) if backend and has_own else tf + '.keras.backend'}.get_session()"
    )


def _merged(workspace: Workspace, feed: ast.expr, entries: list[Entry]) -> str:
    """The new entries come first, for their values were computed before the others."""
    old = workspace.editor(feed).render(feed)
    if isinstance(feed, ast.Constant) or (isinstance(feed, ast.Dict) and not feed.keys):
        return feed_code(entries)
    are_single = not any(is_list for _, _, is_list in entries)
    if isinstance(feed, ast.Dict) and are_single:
        gap = re.match(r"\{(\s*)", old)[1]  # type: ignore[index]
        between = gap if "\n" in gap else " "
        if "\n" in old and "\n" not in gap and len(feed.keys) > 1 and feed.keys[1]:
            is_stacked = feed.keys[1].lineno > feed.lineno
            between = "\n" + re.match(r"[ \t]*", old.split("\n")[1])[0] if is_stacked else " "  # type: ignore[index]
        new = "".join(f"{key}: {value},{between}" for key, value, _ in entries)
        return "{" + gap + new + old[1 + len(gap) :]
    if not isinstance(feed, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Dict):
        old = f"({old})"
    if not workspace.program.values.kinds(feed) <= {Kind.DICT}:
        old = f"({old} or {{}})"
    if are_single and _is_python_3(workspace, feed):
        return feed_code(entries)[:-1] + f", **{old}}}"
    return f"dict({_pairs(entries)} + list({old}.items()))"


def _is_python_3(workspace: Workspace, near: ast.AST) -> bool:
    module = scope_of(near).module
    if module.source.is_python2 or "__future__" in module.source.text:
        return False
    is_recent = workspace.program.releases.of(module).all_have((2, 2))
    return is_recent or bool(_ONLY_PYTHON_3.search(module.source.text))


def _with_argument(workspace: Workspace, call: ast.Call, keyword: str, value: str) -> str:
    """The call with one more keyword, laid out like its other arguments."""
    code = workspace.editor(call).render(call)
    try:
        parsed = cst.parse_expression(f"({with_string_breaks(code)})")
    except cst.ParserSyntaxError:
        raise Refusal("unnamed", f"{quoted(call)} uses syntax that cannot be rewritten") from None
    assert isinstance(parsed, cst.Call)
    added = cst.Arg(cst.Name("VALUE__"), cst.Name(keyword), cst.AssignEqual(_NO_SPACE, _NO_SPACE))
    given = list(parsed.args)
    if given:
        last = given.pop()
        if isinstance(last.value, cst.GeneratorExp) and not last.value.lpar:
            last = last.with_changes(
                value=last.value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
            )
        added = added.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
        given.append(last.with_changes(comma=_separator(parsed), whitespace_after_arg=_NO_SPACE))
    result = cst.Module([]).code_for_node(
        parsed.with_changes(args=[*given, added], lpar=[], rpar=[])
    )
    return result.replace("VALUE__", value)


def _separator(call: cst.Call) -> cst.Comma:
    """A comma, and a line break if the arguments stand one to a line."""
    opening = call.whitespace_before_args
    if isinstance(opening, cst.ParenthesizedWhitespace):
        bare = opening.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[])
        return cst.Comma(whitespace_after=bare)
    return _COMMA


def keep_every_checkpoint(workspace: Workspace, saver: ast.Call) -> None:
    editor = workspace.editor(saver)
    given = [k.value for k in saver.keywords if k.arg == "max_to_keep"] + saver.args[3:4]
    if given:
        editor.substitute(given[0], "None")
    else:
        editor.substitute(saver, _with_argument(workspace, saver, "max_to_keep", "None"))
