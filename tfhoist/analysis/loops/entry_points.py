"""Functions that a loop in somebody else's program calls again and again."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.likely_calls import LikelyCalls
from tfhoist.analysis.syntax.entry_names import handles_requests, is_named_in, is_service
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import assigned_value, call_taking, is_called, last_name, parent
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.catalog import conventions


class EntryPoints:
    def __init__(
        self,
        values: ValueAnalysis,
        results: Results,
        classes: Classes,
        calls: Calls,
        likely: LikelyCalls,
        named: tuple[str, ...],
    ) -> None:
        self._values = values
        self._results = results
        self._classes = classes
        self._calls = calls
        self._likely = likely
        self._named = named

    def describe(self, function: Scope) -> str | None:
        """Who calls it repeatedly, as the end of a sentence that starts with its name."""
        if not function.is_function or self._results.tracing_decorator(function):
            return None
        if is_named_in(function, self._named):
            return "is listed in `entry-points`"
        if function.owner_class and conventions.CALLBACK.fullmatch(function.name):
            return "is called on each step or epoch"
        if handles_requests(function):
            return "is called for each request"
        if driver := self._driver(function):
            return f"is called again and again by `{driver}`"
        if (is_service(function) and not self._calls.callers(function)) or self.is_public(function):
            return "is an entry point that its users call again and again"
        return None

    def is_public(self, function: Scope) -> bool:
        """Whether a library offers it for inference, and no program of the project runs it."""
        if function.outer is not function.module.scope or function.name.startswith(("_", "<")):
            return False
        if conventions.TEST_FILE.match(function.name) or is_test(self._classes, function):
            return False
        if function.decorators or not function.positional or not function.body.results:
            return False
        if conventions.TRAINING & function.body.attributes.keys() or _is_script(function.module):
            return False
        if not conventions.INFERENCE.fullmatch(function.name) and not _predicts_alone(function):
            return False
        users = self._likely.leading_to(call.site for call in self._likely.callers(function))
        is_run = any(map(self._is_program, users))
        return not is_run and all(map(is_called, self._calls.references(function)))

    def _is_program(self, scope: Scope) -> bool:
        if scope.is_function and scope.name != "main":
            return False
        folder = scope.module.source.path.parent.name
        return not conventions.DEMO_FOLDER.fullmatch(folder) and not is_test(self._classes, scope)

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


def _is_script(module: Module) -> bool:
    reads = module.scope.body.loads.get("__name__", ())
    return any(isinstance(parent(read), ast.Compare) for read in reads)


def _predicts_alone(function: Scope) -> bool:
    """Whether it predicts with a model that it has got for itself."""
    attributes = function.body.attributes
    for method in (*attributes.get("predict", ()), *attributes.get("predict_on_batch", ())):
        model = method.value
        bindings = reaching(model).bindings if isinstance(model, ast.Name) else frozenset()
        sources = [assigned_value(b) for b in bindings if scope_of(b) is function]
        if any(isinstance(source, ast.Call) for source in (model, *sources)):
            return True
    return False
