"""Two passes of a changed line prove little while what it reads is still the same.

    for epoch in range(9):
        for batch in range(1000):
            sess.run(rate * 0.5 ** epoch)    # a version that freezes `epoch` agrees at first
            if batch % 500 == 499: ...       # and a new branch has not been taken

So the run goes on, for a while, until each such value has changed once, each such test has gone
both ways, each changed `range` has ended, and each other call of a changed function has been made.
"""

import ast

from . import expressions, frames, journal, loops, steps, syntax
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

# A value is read before its run, and that run may be the one that opens the next step.
_STEPS_TO_SHOW = 2
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_SESSION_METHODS = frozenset(["run", "eval"])


class _OpenQuestion(object):
    """Whether something that a changed line depends on will ever be different."""

    def __init__(self, frame, line, kind, subject=""):
        # type: (Any, int, str, str) -> None
        self.path = journal.readable(frames.user_path(frame.f_code.co_filename))
        self.line, self.kind, self.subject = line, kind, subject
        self.has_varied = False
        self.loops = []  # type: list[syntax.Loop]
        """Those that may change it, while they run."""
        self._answers = []  # type: list[Any]

    def note(self, answer):
        # type: (Any) -> None
        if not self._answers:
            if answer is not expressions.UNKNOWN:
                self._answers.append(answer)
        elif not self._answers[0] == answer:  # noqa: SIM201 (Python 2 does not derive `!=`)
            self.has_varied = True
            if self.loops:
                _Seen.answered_at = steps.progress.step

    def may_change_in(self, changing):
        # type: (list[syntax.Loop]) -> None
        if self._answers:
            self.loops += [loop for loop in changing if loop not in self.loops]


class _Seen(object):
    lines = {}  # type: dict[str | None, set[int]]
    read_by = {}  # type: dict[syntax.Statement, list[expressions.PlainExpression]]
    questions = {}  # type: dict[Any, _OpenQuestion]
    answered_at = None  # type: int | None
    functions = set()  # type: set[str]
    """The names of those that lead to a changed line."""
    calls = {}  # type: dict[syntax.Statement, set[int]]
    """The steps in which each of their calls has led to one."""


def install():
    # type: () -> None
    steps.reasons_for_patience.append(is_waiting)
    steps.finishers.append(_report)


def begin():
    # type: () -> None
    for path, line in PLAN["changed_lines"]:
        _Seen.lines.setdefault(journal.native(path), set()).add(line)


def has_lines_in(filename):
    # type: (str) -> bool
    return frames.user_path(filename) in _Seen.lines


class Follower(object):
    """Follows one frame from line to line."""

    def __init__(self, filename):
        # type: (str) -> None
        self._lines = _Seen.lines.get(frames.user_path(filename), set())
        self._outline = syntax.outline(filename)
        self._test = None  # type: syntax.Statement | None
        """The changed `if` that is being decided."""

    def follow(self, frame, event):
        # type: (Any, str) -> None
        if self._test and (event == "return" or frame.f_lineno not in self._test.lines):
            _note_branch(self._test, frame, event)
            self._test = None
        if event != "line" or frame.f_lineno not in self._lines:
            return
        statement = self._outline.by_line.get(frame.f_lineno)
        if statement:
            with steps.unobserved():
                _sample(statement, frame)
            is_if = isinstance(statement.node, ast.If)
            if is_if and statement.node.body[0].lineno not in statement.lines:
                self._test = statement


def _sample(statement, frame):
    # type: (syntax.Statement, Any) -> None
    stack = [frame] + list(frames.of_user(frames.callers(frame)))
    running = [loop for loop in loops.running(stack) if loop.is_statement]
    _ask(statement, frame, running)
    if not PLAN["leads"]:
        return
    _ask_for_end(statement, frame)
    for depth, outer in enumerate(stack[1:], 1):
        inner = stack[depth - 1]
        call = syntax.outline(outer.f_code.co_filename).by_line.get(outer.f_lineno)
        if call and inner.f_code.co_name in call.called:
            _Seen.functions.add(inner.f_code.co_name)
            made = _Seen.calls.setdefault(call, set())
            if len(made) < 2 and steps.progress.step not in made:
                made.add(steps.progress.step)
                _Seen.answered_at = steps.progress.step
            _ask(call, outer, list(loops.running(stack[depth:])))


def _ask_for_end(statement, frame):
    # type: (syntax.Statement, Any) -> None
    """A changed `range` shows only after the last pass."""
    node = statement.node
    counts = isinstance(node, ast.For) and statement.called & {"range", "xrange"}
    if counts and statement not in _Seen.questions:
        body = syntax.lines_of(node.body)
        question = _Seen.questions[statement] = _OpenQuestion(frame, statement.line, "end")
        every = syntax.outline(frame.f_code.co_filename).loops
        question.loops = [loop for loop in every if loop.lines == body]


def _ask(statement, frame, running):
    # type: (syntax.Statement, Any, list[syntax.Loop]) -> None
    asked = []
    for expression in _expressions_of(statement, frame):
        if expression not in _Seen.questions:
            subject = ", ".join(expression.names)
            kind = "test" if expression.is_test else "value"
            _Seen.questions[expression] = _OpenQuestion(frame, expression.line, kind, subject)
        question = _Seen.questions[expression]
        if not question.has_varied:
            question.note(expression.fingerprint(frame))
        asked.append((expression, question))
    varied = {e.names[0] for e, question in asked if e.is_leaf and question.has_varied}
    shared = syntax.outline(frame.f_code.co_filename).shared
    for expression, question in asked:
        if question.has_varied:
            continue
        if varied.intersection(expression.names) and not expression.is_leaf:
            question.may_change_in(running)
        elif PLAN["leads"] or expression.is_test:  # The original has waited for the rest.
            question.may_change_in(_loops_that_change(expression, frame, running, shared))


def _loops_that_change(expression, frame, running, shared):
    # type: (expressions.PlainExpression, Any, list[syntax.Loop], set[str]) -> list[syntax.Loop]
    names = {name.rpartition(".")[2] for name in expression.names}
    values = [expressions.leaf_value(leaf, frame) for leaf in expression.leaves]
    if names & shared and all(v is not None and expressions.is_plain(v) for v in values):
        return running
    # A loop in a caller changes a global, and not a local of the same name.
    is_local = frame.f_locals is not frame.f_globals and names.issubset(frame.f_locals)
    near = loops.running([frame]) if is_local else running
    return [loop for loop in near if loop.is_statement and names & loop.rebinds]


def _expressions_of(statement, frame):
    # type: (syntax.Statement, Any) -> list[expressions.PlainExpression]
    """Its own, and the arithmetic that its function does to give it a local."""
    if statement not in _Seen.read_by:
        found = expressions.found_in(statement.parts)
        read = {name for expression in found for name in expression.names}
        siblings = syntax.outline(frame.f_code.co_filename).by_function[statement.function]
        for other in siblings:
            targets = map(syntax.last_name, getattr(other.node, "targets", ()))
            is_earlier_local = statement.function and other.line < statement.line
            if PLAN["leads"] and is_earlier_local and read.intersection(targets):
                found += expressions.found_in(other.parts)
        _Seen.read_by[statement] = found
    return _Seen.read_by[statement]


def _note_branch(statement, frame, event):
    # type: (syntax.Statement, Any, str) -> None
    """For a test that cannot be worked out beforehand, see where the program goes."""
    if statement not in _Seen.questions:
        _Seen.questions[statement] = _OpenQuestion(frame, statement.line, "test")
    question = _Seen.questions[statement]
    if question.has_varied:
        return
    question.note(event == "line" and frame.f_lineno in syntax.lines_of(statement.node.body))
    running = [loop for loop in loops.running(frames.outwards()) if loop.is_statement]
    names = {part.id for part in statement.parts if isinstance(part, ast.Name)}
    is_opaque = any(isinstance(part, (ast.Call, ast.Subscript)) for part in statement.parts)
    if is_opaque and any(map(_compares_numbers, statement.parts)):
        question.may_change_in(running)
    else:
        question.may_change_in([loop for loop in loops.running([frame]) if names & loop.rebinds])


def _compares_numbers(node):
    # type: (Any) -> bool
    """As a threshold or a schedule does. A check of a type or a mode goes one way for good."""
    return isinstance(node, _ORDERINGS + (ast.Mod,)) or (
        isinstance(node, ast.Compare)
        and isinstance(node.ops[0], (ast.Eq, ast.NotEq))
        and any(map(syntax.is_number, node.comparators))
    )


def _open_questions():
    # type: () -> list[_OpenQuestion]
    running = list(loops.running(frames.outwards()))
    unanswered = (q for q in list(_Seen.questions.values()) if not q.has_varied)
    return [q for q in unanswered if any(loop in running for loop in q.loops)]


def _calls_to_come():
    # type: () -> Any
    """Calls of a changed function, further on in a running one or in its running loops."""
    names = _Seen.functions - _SESSION_METHODS
    for frame in frames.of_user(frames.outwards()):
        outline = syntax.outline(frame.f_code.co_filename)
        current = outline.by_line.get(frame.f_lineno)
        if not (names and current):
            continue
        again = {line for loop in loops.running([frame]) for line in loop.lines}
        for call in outline.by_function[current.function]:
            is_ahead = call.line > frame.f_lineno or call.line in again
            if is_ahead and call is not current and names & call.called:
                repeats = any(call.line in loop.lines for loop in outline.loops)
                if len(_Seen.calls.get(call, ())) < 1 + repeats:
                    yield frames.user_path(frame.f_code.co_filename), call.line


def is_waiting():
    # type: () -> bool
    answered_at = _Seen.answered_at
    if answered_at is not None and steps.progress.step < answered_at + _STEPS_TO_SHOW:
        return True
    return bool(_open_questions()) or any(_calls_to_come())


def _report():
    # type: () -> None
    if _Seen.answered_at is not None:
        journal.write("answered", step=steps.progress.earlier + _Seen.answered_at + _STEPS_TO_SHOW)
    if not steps.progress.was_stopped:
        return
    for question in _open_questions():
        place = {"path": question.path, "line": question.line}
        journal.write("unseen", awaited=question.kind, subject=question.subject, **place)
    for path, line in _calls_to_come():
        journal.write("unseen", awaited="call", subject="", path=journal.readable(path), line=line)
