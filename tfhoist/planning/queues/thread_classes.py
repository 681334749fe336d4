"""A feeder that is itself a thread, and whose `run` only calls the producer again and again.

def run(self):
    while not self._coord.should_stop():    ->    from_generator(self._enqueue_group).repeat()
        self._enqueue_group()
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import last_name, method_called_on, parent, statement_of
from tfhoist.analysis.values.classes import is_self

_THREAD_METHODS = ("start", "run", "join", "is_alive", "isAlive")
_REPORTS = ("print", "print_exc", "request_stop")


class ThreadClass(NamedTuple):
    start: ast.Call
    target: ast.expr
    needless: list[ast.stmt]
    """The `run` method and the start."""


def thread_class(program: Program, function: Scope) -> ThreadClass | None:
    cls, sites = function.owner_class, program.complete.possible_sites(function)
    if not cls or len(sites) != 1 or program.classes.family(cls) != {cls}:
        return None
    site, run = sites[0], scope_of(sites[0])
    bases = [base.ref for base in program.classes.foreign_bases(cls)]
    if bases != ["threading.Thread"] or run is not program.classes.method(cls, "run"):
        return None
    assert isinstance(run.node, ast.FunctionDef)
    match site:
        case ast.Call(ast.Attribute(owner) as target, [], []) if is_self(owner):
            if _only_repeats(run.node.body, site):
                start = _only_start(program, cls)
                return ThreadClass(start, target, [run.node, statement_of(start)])
    raise Incomplete(site, "is not all that `run` does, over and over")


def _only_repeats(body: list[ast.stmt], call: ast.Call) -> bool:
    """An error that was only reported is now raised by the step that takes the batch."""
    match body:
        case [ast.Try(inner, handlers, [], [])]:
            lines = [line for handler in handlers for line in handler.body]
            return all(map(_only_reports, lines)) and _only_repeats(inner, call)
        case [ast.While(ast.Constant(True), [ast.Expr(repeated)], [])]:
            return repeated is call
        case [ast.While(ast.UnaryOp(ast.Not(), ast.Call(test)), [ast.Expr(repeated)], [])]:
            return repeated is call and last_name(test) == "should_stop"
    return False


def _only_reports(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return last_name(function) in _REPORTS
    return False


def _only_start(program: Program, cls: Scope) -> ast.Call:
    uses = [
        use
        for use in program.project.attributes_named(cls.module, *_THREAD_METHODS)
        if any(value.ref is cls for value in program.values.of(use.value))
    ]
    start = method_called_on(uses[0].value) if len(uses) == 1 and uses[0].attr == "start" else None
    if not start or not isinstance(parent(start), ast.Expr):
        raise Incomplete(uses[-1] if uses else cls.node, "is not the thread's one plain start")
    return start
