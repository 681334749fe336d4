"""The calls that run a session."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.effects.usage import Usage
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    last_name,
    parent,
    receiver,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import looks_like_run
from tfhoist.catalog import conventions
from tfhoist.catalog.model import FETCHABLE, Effect, Kind


@dataclass(frozen=True)
class Run:
    call: ast.Call
    fetches: ast.expr | None
    session: ast.expr | None = None
    feed_position: int | None = None
    """Where it takes `feed_dict`, if it does."""
    is_keras: bool = False
    feed_keyword: str = "feed_dict"
    is_wrapped: bool = False
    """It calls one of the project's functions, which hands both arguments on to a session."""

    @property
    def feed(self) -> ast.expr | None:
        if self.feed_position is None:
            return None
        return argument(self.call, self.feed_position, self.feed_keyword)

    @property
    def is_plain(self) -> bool:
        """Whether it is a session's own `run` or an `eval`, with no option but a feed."""
        is_own = last_name(self.call.func) in ("run", "eval")
        parts = (self.fetches, self.session, self.feed)
        has_options = any(given not in parts for given in arguments(self.call))
        return is_own and not (self.is_keras or self.is_wrapped or has_options)


class Runs:
    def __init__(self, values: ValueAnalysis, calls: Calls, symbols: Symbols, usage: Usage) -> None:
        self._usage = usage
        self._values = values
        self._calls = calls
        self._symbols = symbols
        self._known: dict[ast.AST, Run | None] = {}

    def at(self, node: ast.AST) -> Run | None:
        if not isinstance(node, ast.Call):
            return None
        if node not in self._known:
            self._known[node] = self._run(node)
        return self._known[node]

    def _run(self, call: ast.Call) -> Run | None:
        owner, name = receiver(call), last_name(call.func)
        symbol = self._symbols.of(call)
        if symbol is None:
            family = self._family_by_use(call, owner, name) if owner else None
        else:
            family = symbol.name.partition(".")[0] if symbol.effect is Effect.RUN else None
        match family:
            case None:
                return None
            case "SESSION" if name == "run":
                return Run(call, argument(call, 0, "fetches"), owner, 1)
            case "TENSOR" | "OPERATION":
                return Run(call, owner, argument(call, 1, "session"), 0)
            case "VARIABLE":
                return Run(call, owner, argument(call, int(name == "load"), "session"))
            case "SAVER":
                return Run(call, owner, argument(call, 0, "sess"))
            case "CALLABLE":
                return Run(call, call.func, is_keras=self._is_backend_function(call.func))
            case "keras":
                return Run(call, argument(call, 0, "x"), is_keras=True)
        return Run(call, owner, is_keras=family == "MODEL")

    def _is_backend_function(self, node: ast.expr) -> bool:
        return not self._usage.of(scope_of(node).module, "make_callable")

    def _family_by_use(self, call: ast.Call, owner: ast.expr, name: str) -> str | None:
        if name not in ("run", "eval", "save", "restore") or self._calls.callees(call):
            return None
        kinds = self._values.kinds(owner)
        if not kinds & {Kind.UNKNOWN, Kind.EXTERNAL} and not _is_spelled_as_op(owner):
            return None
        first = argument(call, 0, "fetches", "sess")
        if name in ("save", "restore"):
            return "SAVER" if first and Kind.SESSION in self._values.kinds(first) else None
        if _is_spelled_as_op(owner) and not call.args:
            return "TENSOR" if name == "eval" else "OPERATION"
        if name == "eval":
            if "theano" in scope_of(call).module.imported_words:
                return "TENSOR" if looks_like_run(call) else None
            is_read = not call.args and not isinstance(parent(call), ast.Expr)
            is_tensorflow = Kind.UNKNOWN in kinds and not self._usage.imports(
                scope_of(call).module, "torch"
            )
            return "TENSOR" if looks_like_run(call) or (is_read and is_tensorflow) else None
        if first is None:
            return "OPERATION" if looks_like_run(call) else None
        is_session = looks_like_run(call) or self._values.leaf_kinds(first) & FETCHABLE
        return "SESSION" if is_session and "strategy" not in last_name(owner) else None


def _is_spelled_as_op(node: ast.expr) -> bool:
    """`thing.assign(value)`, or its `.op`."""
    if isinstance(node, ast.Attribute) and node.attr == "op":
        node = node.value
    return isinstance(node, ast.Call) and last_name(node.func) in conventions.TOLD_BY_NAME
