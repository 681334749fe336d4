"""Which function of TensorFlow, Python or NumPy a call calls."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from tfhoist import catalog
from tfhoist.analysis.syntax.tree import argument, arguments, last_name, literal, receiver
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results, is_generator
from tfhoist.catalog import python
from tfhoist.catalog.model import SCALARS, Kind, Symbol

_GENERATORS = ("numpy.random.RandomState", "numpy.random.default_rng")
_BUILTIN_KINDS = SCALARS | {Kind.LIST, Kind.TUPLE, Kind.DICT, Kind.SETTING, Kind.FLAGS}


def output_of(call: ast.Call, behaviour: python.Behaviour | None) -> ast.expr | None:
    """The argument into which a call writes its result."""
    return argument(call, behaviour.out if behaviour else None, "out", "dst", "output")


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
        owner = receiver(call)
        if not targets:
            return self._method(owner, call) if owner else None
        if all(target.kind is Kind.SETTING for target in targets):
            return python.HARMLESS
        known = [self._function(t.ref, call) if t.kind is Kind.EXTERNAL else None for t in targets]
        if not all(known):
            return None
        return max(filter(None, known), key=lambda b: (b.mutates, not b.pure))

    def _function(self, name: str, call: ast.Call) -> python.Behaviour | None:
        behaviour = python.behaviour_of(name)
        if behaviour is None:
            return None
        if name in _GENERATORS and arguments(call):
            is_seeded = self._values.kinds(arguments(call)[0]) <= {Kind.INT, Kind.SETTING}
            return replace(behaviour, pure=is_seeded)
        is_in_place = literal(argument(call, None, "copy")) is False
        if name == "numpy.nan_to_num" and (is_in_place or len(call.args) > 1):
            return replace(behaviour, pure=False, mutates=True)
        # `iter(f, sentinel)` calls `f`, and a result that goes into an argument is an effect.
        calls_on = name == "iter" and len(call.args) > 1
        return (
            replace(behaviour, pure=False) if calls_on or output_of(call, behaviour) else behaviour
        )

    def _method(self, owner: ast.expr, call: ast.Call) -> python.Behaviour | None:
        name = last_name(call.func)
        if self._values.is_only(owner, {Kind.SETTING, Kind.STR}):
            return python.HARMLESS
        if name in python.DRAWS and all(map(is_generator, self._values.of(owner))):
            return python.Behaviour(Kind.DATA, pure=False, mutates=True)
        behaviour = python.METHODS.get(name)
        if behaviour and name in python.PURE_ON_BUILTINS_ONLY:
            is_text = name == "split" and isinstance(literal(argument(call, 0)), str)
            is_builtin = is_text or self._values.is_only(owner, _BUILTIN_KINDS)
            return replace(behaviour, pure=is_builtin, mutates=not is_builtin and name == "get")
        return behaviour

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
