"""Which function of TensorFlow, Python or NumPy a call calls."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist import catalog
from tfhoist.analysis.syntax.tree import last_name, receiver
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results
from tfhoist.catalog import python
from tfhoist.catalog.model import Kind, Symbol


class Symbols:
    def __init__(self, values: ValueAnalysis, results: Results) -> None:
        self._values = values
        self._results = results
        self._known: dict[ast.AST, Symbol | None] = {}

    def of(self, node: ast.AST) -> Symbol | None:
        """The catalog's entry for what a call calls."""
        if not isinstance(node, ast.Call):
            return None
        if node not in self._known:
            self._known[node] = min(self._candidates(node), key=lambda s: s.name, default=None)
        return self._known[node]

    def name(self, node: ast.AST) -> str:
        """The dotted name of the TensorFlow function that a call calls, listed or not."""
        targets = self._results.targets(node) if isinstance(node, ast.Call) else ()
        return min((t.ref for t in targets if t.kind is Kind.TENSORFLOW), default="")

    def behaviour(self, call: ast.Call) -> python.Behaviour | None:
        """What a call into Python, the standard library or NumPy does, if that is known."""
        targets = set(self._results.targets(call))
        if targets:
            known = [
                python.behaviour_of(t.ref) if t.kind is Kind.EXTERNAL else None for t in targets
            ]
            if all(t.kind is Kind.SETTING for t in targets):
                return python.HARMLESS
            return min(filter(None, known), key=lambda b: b.pure) if all(known) else None
        owner = receiver(call)
        if owner and self._values.is_only(owner, {Kind.SETTING, Kind.STR}):
            return python.HARMLESS
        return python.METHODS.get(last_name(call.func))

    def _candidates(self, call: ast.Call) -> Iterator[Symbol]:
        found = [
            catalog.lookup(target.ref)
            if target.kind is Kind.TENSORFLOW
            else catalog.method(target.kind, "__call__")
            for target in self._results.targets(call)
        ]
        if owner := receiver(call):
            name = last_name(call.func)
            found += [catalog.method(kind, name) for kind in self._values.kinds(owner)]
        return filter(None, found)
