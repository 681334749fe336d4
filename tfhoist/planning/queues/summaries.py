"""Whether `merge_all()` still finds a summary once the queues' own are gone."""

from __future__ import annotations

import ast

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import Position, ancestors, argument, end, last_name, start
from tfhoist.catalog.model import Effect

_MERGERS = ("merge_all", "merge_all_summaries", "SUMMARIES", "summary_op")
_MAX_DEPTH = 3


def may_merge_nothing(program: Program, home: Module) -> bool:
    for module in program.project.companions(home):
        for node in (n for name in _MERGERS for n in module.attributes_named(name)):
            is_stored = last_name(node) == "summary_op" and not module.mentions("Supervisor")
            if not is_stored and not _has_summary(program, scope_of(node), start(node), 0):
                return True
    return False


def _has_summary(program: Program, scope: Scope, limit: Position, depth: int) -> bool:
    for node in scope.body.operations:
        if not isinstance(node, ast.Call) or end(node) > limit or not _is_sure(node):
            continue
        symbol = program.symbols.of(node)
        if symbol and symbol.effect is Effect.SUMMARY:
            if not argument(node, None, "collections"):
                return True
        elif depth < _MAX_DEPTH and (callees := program.calls.callees(node)):
            functions = [call.function for call in callees]
            if all(_has_summary(program, f, _first_exit(f), depth + 1) for f in functions):
                return True
    return False


def _first_exit(function: Scope) -> Position:
    returns = [end(jump) for jump in function.body.exits if isinstance(jump, ast.Return)]
    return min(returns, default=end(function.node))


def _is_sure(node: ast.AST) -> bool:
    optional = (ast.If, ast.For, ast.While, ast.Try, ast.IfExp, ast.BoolOp, ast.comprehension)
    return not any(isinstance(a, optional) or hasattr(a, "generators") for _, a in ancestors(node))
