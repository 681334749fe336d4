"""Functions that a loop in somebody else's program calls again and again."""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.entry_names import handles_requests, is_service
from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import call_taking, last_name, parent
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results
from tfhoist.catalog import conventions


class EntryPoints:
    def __init__(self, values: ValueAnalysis, results: Results, calls: Calls) -> None:
        self._values = values
        self._results = results
        self._calls = calls

    def describe(self, function: Scope) -> str | None:
        """Who calls it repeatedly, as the end of a sentence that starts with its name."""
        if not function.is_function or self._results.tracing_decorator(function):
            return None
        if function.owner_class and conventions.CALLBACK.fullmatch(function.name):
            return "is called on each step or epoch"
        if handles_requests(function):
            return "is called for each request"
        if driver := self._driver(function):
            return f"is called again and again by `{driver}`"
        if is_service(function) and not self._calls.callers(function):
            return "is an entry point that its users call again and again"
        return None

    def _driver(self, function: Scope) -> str | None:
        """The unseen function to which it is handed as a callback or an objective."""
        for use in self._calls.references(function):
            call, above = call_taking(use), parent(use)
            name = last_name(call.func) if call else ""
            is_callback = isinstance(above, ast.keyword) and conventions.CALLBACK_KEYWORD.match(
                above.arg or ""
            )
            if call and (is_callback or conventions.DRIVER.fullmatch(name)):
                is_graph_code = (
                    isinstance(call.func, ast.Attribute)
                    and name in ("map", "apply", "minimize")
                    and (self._values.holds_graph_objects(call.func.value))
                )
                if not is_graph_code and not self._calls.callees(call):
                    return name
        return None
