"""The loops in the user's files, and which of them are running."""

import ast
import collections
import linecache

from . import frames

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_STATEMENTS = (ast.For, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_Loop = collections.namedtuple("_Loop", "is_statement lines called")
_by_filename = {}  # type: dict[str, list[_Loop]]


def is_in_loop(stack):
    # type: (Any) -> bool
    """Whether one of the user's frames stands in the body of a `for` or a `while`."""
    return any(loop.is_statement for loop in _running(stack))


def called_in_running_loops():
    # type: () -> set[str]
    """The names of the functions that this thread's loops and comprehensions may call again."""
    called = set()  # type: set[str]
    for frame in frames.outwards():
        called.update(name for loop in _running([frame]) for name in loop.called)
        # `sess.run` in a loop of the user's `run` is no call of that function.
        if frames.user_path(frame.f_code.co_filename):
            called.discard(frame.f_code.co_name)
    return called


def _running(stack):
    # type: (Any) -> Any
    for frame in stack:
        filename = frame.f_code.co_filename
        for loop in _loops_in(filename) if frames.user_path(filename) else ():
            if frame.f_lineno in loop.lines:
                yield loop


def _loops_in(filename):
    # type: (str) -> list[_Loop]
    if filename not in _by_filename:
        try:
            nodes = list(ast.walk(ast.parse("".join(linecache.getlines(filename)))))
        except (SyntaxError, ValueError):
            nodes = []
        kinds = _STATEMENTS + _COMPREHENSIONS
        _by_filename[filename] = [_loop(node) for node in nodes if isinstance(node, kinds)]
    return _by_filename[filename]


def _loop(node):
    # type: (Any) -> _Loop
    is_statement = isinstance(node, _STATEMENTS)
    inside = [n for part in (node.body if is_statement else [node]) for n in ast.walk(part)]
    callees = [n.func for n in inside if isinstance(n, ast.Call)]
    names = {getattr(callee, "attr", None) or getattr(callee, "id", None) for callee in callees}
    return _Loop(is_statement, {getattr(n, "lineno", 0) for n in inside}, names - {None})
