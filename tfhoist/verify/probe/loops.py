"""Which of the loops in the user's files are running."""

from . import frames, syntax

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


def is_in_loop(stack):
    # type: (Any) -> bool
    """Whether one of the user's frames stands in the body of a `for` or a `while`."""
    return any(loop.is_statement for loop in running(stack))


def called_in_running_loops():
    # type: () -> set[str]
    """The names of the functions that this thread's loops and comprehensions may call again."""
    called = set()  # type: set[str]
    for frame in frames.outwards():
        called.update(name for loop in running([frame]) for name in loop.called)
        # `sess.run` in a loop of the user's `run` is no call of that function.
        if frames.user_path(frame.f_code.co_filename):
            called.discard(frame.f_code.co_name)
    return called


def running(stack):
    # type: (Any) -> Any
    for frame in frames.of_user(stack):
        for loop in syntax.outline(frame.f_code.co_filename).loops:
            if frame.f_lineno in loop.lines:
                yield loop
