"""Functions that a loop in somebody else's program calls again and again."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from tfhoist.analysis.scopes import Scope, scope_of
from tfhoist.analysis.tree import call_taking, last_name, parent

if TYPE_CHECKING:
    from tfhoist.analysis.program import Program

_CALLBACK = re.compile(r"on_(epoch|(train_|test_|predict_)?batch)_(begin|end)|(before|after)_run")
_HANDLER = re.compile(r"do_(GET|POST|PUT)|on_(get|post|put|message)")
_CALLBACK_KEYWORD = re.compile(r"on_(epoch|batch)_|(step_|loss_)?callback$")
_DRIVER = re.compile(
    r"map|apply|minimize|fmin\w*|\w+_minimize|optimize|LearningRateScheduler|add_url_rule"
)
_VERBS = frozenset({"get", "post", "put", "handle"})
_ROUTES = _VERBS | {"route", "api_view", "csrf_exempt", "task"}
_SERVICE = re.compile(
    r"(predict|infer|classify|detect)(_[a-z_]+)?|act|(choose|select|get)_action"
    r"|save(_(model|checkpoint|weights))?|set_(weights|params|parameters|lr|learning_rate)"
    r"|train_(step|on_batch)|partial_fit|__getitem__|__next__"
)
_GRAPH_PARAMETER = re.compile(
    r"sess|graph|model|net|saver|tensor|var|(^|_)ops?$|placeholder|logits|context"
)


class EntryPoints:
    def __init__(self, program: Program) -> None:
        self._program = program

    def describe(self, function: Scope) -> str | None:
        """Who calls it repeatedly, as the end of a sentence that starts with its name."""
        if not function.is_function or self._program.results.tracing_decorator(function):
            return None
        if function.owner_class and _CALLBACK.fullmatch(function.name):
            return "is called on each step or epoch"
        if _handles_requests(function):
            return "is called for each request"
        if driver := self._driver(function):
            return f"is called again and again by `{driver}`"
        if _is_service(function) and not self._program.calls.callers(function):
            return "is an entry point that its users call again and again"
        return None

    def _driver(self, function: Scope) -> str | None:
        """The unseen function to which it is handed as a callback or an objective."""
        for use in self._program.calls.references(function):
            call, above = call_taking(use), parent(use)
            name = last_name(call.func) if call else ""
            is_callback = isinstance(above, ast.keyword) and _CALLBACK_KEYWORD.match(
                above.arg or ""
            )
            if call and (is_callback or _DRIVER.fullmatch(name)):
                is_graph_code = (
                    isinstance(call.func, ast.Attribute)
                    and name in ("map", "apply", "minimize")
                    and (self._program.values.holds_graph_objects(call.func.value))
                )
                if not is_graph_code and not self._program.calls.callees(call):
                    return name
        return None

    def takes_data(self, parameter: ast.arg) -> bool:
        """Whether a parameter that no visible call supplies holds plain data."""
        function = scope_of(parameter)
        is_entry = _CALLBACK.fullmatch(function.name) or _handles_requests(function)
        return bool(is_entry or _is_service(function)) and not _GRAPH_PARAMETER.search(
            parameter.arg
        )


def _is_service(function: Scope) -> bool:
    return function.owner_class is not None and bool(_SERVICE.fullmatch(function.name))


def _handles_requests(function: Scope) -> bool:
    names = [parameter.arg for parameter in function.positional]
    if _ROUTES.intersection(function.decorator_names) or "start_response" in names:
        return True
    cls = function.owner_class
    if cls is None:
        return names[:1] == ["request"] or names == ["event", "context"]
    bases = " ".join(map(ast.unparse, getattr(cls.node, "bases", ())))
    is_view = function.name in _VERBS and re.search("Handler|Resource|View", bases)
    return bool(is_view or _HANDLER.fullmatch(function.name) or "Servicer" in bases)
