"""Which of the user's lines the process is at."""

import itertools
import os
import re
import sys

from . import journal

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_LIBRARY = re.compile(r"/(site-packages|dist-packages|lib/python\d[\d.]*)/")
_OWN_FOLDER = os.path.dirname(os.path.abspath(__file__))

_paths = {}  # type: dict[str, str | None]
_columns = {}  # type: dict[Any, Any]
_sites = {}  # type: dict[Any, int]


class _Folders(object):
    root = started_in = ""


def begin():
    # type: () -> None
    _Folders.root = journal.native(journal.PLAN["root"]) + os.sep
    _Folders.started_in = os.getcwd()
    _paths.clear()


def user_path(filename):
    # type: (str) -> str | None
    """The path within the user's tree, or None for a library's file."""
    try:
        return _paths[filename]
    except KeyError:
        full = os.path.normpath(os.path.join(_Folders.started_in, filename))
        is_users = full.startswith(_Folders.root) and not filename.startswith("<")
        path = full[len(_Folders.root) - 1 :] if is_users else None
        if path is not None:
            path = None if _LIBRARY.search(path) else path[1:]
        _paths[filename] = path
        return path


def outwards():
    # type: () -> Any
    """The frames of this thread, from the innermost that is not the probe's."""
    frame = sys._getframe(1)  # type: Any
    while frame is not None:
        if not frame.f_code.co_filename.startswith(_OWN_FOLDER):
            yield frame
        frame = frame.f_back


def callers(frame):
    # type: (Any) -> Any
    while frame.f_back is not None:
        frame = frame.f_back
        yield frame


def of_user(stack):
    # type: (Any) -> Any
    return (frame for frame in stack if user_path(frame.f_code.co_filename))


def nearest_of_user():
    # type: () -> Any
    return next(of_user(outwards()), None)


def called_by_user(through=()):
    # type: (tuple[str, ...]) -> bool
    """Whether the user's code made this call, directly or through modules with such names."""
    for frame in outwards():
        if user_path(frame.f_code.co_filename):
            return True
        module = frame.f_globals.get("__name__") or ""
        if not any(word in module for word in through):
            break
    return False


def position(stack):
    # type: (list[Any]) -> Any
    """Equal for two calls only if the same code made them, by the same route."""
    return tuple((frame.f_code.co_filename, frame.f_lineno, _column(frame)) for frame in stack)


def _column(frame):
    # type: (Any) -> Any
    code = frame.f_code
    if not user_path(code.co_filename):
        return None
    if not hasattr(code, "co_positions"):
        return frame.f_lasti
    # From 3.11 the instruction of one call shifts as the interpreter specialises it.
    key = code.co_filename, code.co_firstlineno, code.co_name, frame.f_lasti
    if key not in _columns:
        _columns[key] = next(itertools.islice(code.co_positions(), frame.f_lasti // 2, None))
    return _columns[key]


def user_stack(stack):
    # type: (Any) -> Any
    found = []
    for frame in stack:
        code = frame.f_code
        path = user_path(code.co_filename)
        if path:
            found.append((journal.readable(path), frame.f_lineno, code.co_name))
    return tuple(found)


def site(stack):
    # type: (Any) -> int
    """A number for the user's part of a stack. The record spells it out once."""
    key = os.getpid(), user_stack(stack)
    with journal.lock:
        if key not in _sites:
            _sites[key] = len(_sites)
            journal.write("site", id=_sites[key], stack=key[1])
        return _sites[key]
