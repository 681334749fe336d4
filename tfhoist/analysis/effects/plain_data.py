"""What shows that a value of unknown kind is no tensor.

if rate < floor: ...        a graph's tensor has no truth
np.clip(rate, 0, 1)         and NumPy does not take one
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from itertools import takewhile

from tfhoist.analysis import limits
from tfhoist.analysis.syntax.reaching import loads_of, reaching
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    assigned_value,
    call_taking,
    dotted,
    has_unpacking,
    is_load,
    last_name,
    method_called_on,
    parent,
    start,
)
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results
from tfhoist.catalog import python
from tfhoist.catalog.model import (
    Kind,
)

_DATA_TAKERS = ("numpy.", "os.", "cv2.", "PIL.", "math.", "open", "float", "int")
_SHARED_METHODS = ("get_shape", "eval", "run")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class PlainData:
    def __init__(
        self,
        values: ValueAnalysis,
        results: Results,
        classes: Classes,
        calls: Calls,
        action_of: Callable[[ast.AST], object],
    ) -> None:
        self._values = values
        self._results = results
        self._classes = classes
        self._calls = calls
        self._action_of = action_of

    def is_shown(self, node: ast.expr, seen: tuple[ast.AST, ...] = ()) -> bool:
        """Whether the code treats a value of unknown kind, or all that it is computed from, in a
        way that no tensor allows."""
        if self._values.holds_graph_objects(node):
            return False
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Subscript) and not self._action_of(node):
            parts = [c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr)]
            parts = parts[:1] if isinstance(node, ast.Subscript) else parts
            return self._are_data(parts, seen)
        if isinstance(node, ast.Call):
            return self._compares_arguments(node)
        if isinstance(node, ast.Attribute):
            return any(map(self._needs_data, _next_reads(node))) or self._is_setting(node)
        bindings = reaching(node).bindings if isinstance(node, ast.Name) else frozenset()
        return bool(bindings) and all(self._holds_data(binding, seen) for binding in bindings)

    def _are_data(self, nodes: list[ast.expr], seen: tuple[ast.AST, ...]) -> bool:
        return all(self._values.is_data(n) or self.is_shown(n, seen) for n in nodes)

    def _holds_data(self, binding: ast.AST, seen: tuple[ast.AST, ...]) -> bool:
        if binding in seen or any(map(self._needs_data, loads_of(binding))):
            return True
        sources = _assigned_from(self._values, self._calls, binding)
        is_near = len(seen) < limits.DATA_STEPS
        return bool(sources) and is_near and self._are_data(sources, (*seen, binding))

    def _is_setting(self, node: ast.Attribute) -> bool:
        """`cfg.TRAIN.GAMMA`, where all that the project stores as a `TRAIN.GAMMA` is plain data."""
        stores = self._classes.stores_named(scope_of(node).module, node.attr)
        is_nested = isinstance(node.value, ast.Attribute)
        own = [store for store in stores if last_name(store.value) == last_name(node.value)]
        values = [assigned_value(store) for store in stores]
        return is_nested and bool(own) and all(v and self._values.is_data(v) for v in values)

    def _needs_data(self, use: ast.expr) -> bool:
        above, call = parent(use), call_taking(use)
        if isinstance(above, ast.Compare) and isinstance(above.ops[0], _ORDERINGS):
            # A graph's tensor raises when it is asked for its truth.
            return isinstance(parent(above), ast.If | ast.While | ast.IfExp | ast.Assert)
        if isinstance(above, ast.Dict) and use in above.values:
            key = above.keys[above.values.index(use)]
            return key is not None and self._values.is_tensor(key)
        if method := method_called_on(use):
            return (
                last_name(method.func) in python.METHODS
                and last_name(method.func) not in _SHARED_METHODS
            )
        if call and self._compares_arguments(call):
            return True
        targets = self._results.targets(call) if call else ()
        return any(t.kind is Kind.EXTERNAL and t.ref.startswith(_DATA_TAKERS) for t in targets)

    def _compares_arguments(self, call: ast.Call) -> bool:
        """`max(rate, floor)` asks for the truth of `rate < floor`."""
        is_builtin = {value.ref for value in self._values.of(call.func)} in ({"min"}, {"max"})
        return is_builtin and len(call.args) > 1 and not (call.keywords or has_unpacking(call))


def _next_reads(node: ast.Attribute) -> list[ast.Attribute]:
    """The later reads of `self.rate` in its function, up to the next store to such an attribute."""
    uses = sorted(scope_of(node).body.attributes[node.attr], key=start)
    later = takewhile(is_load, uses[uses.index(node) + 1 :])
    return [use for use in later if dotted(node) and dotted(use) == dotted(node)]


def _assigned_from(values: ValueAnalysis, calls: Calls, binding: ast.AST) -> list[ast.expr]:
    """All the expressions that give a variable its value, or none if one is not visible."""
    above = parent(binding)
    if isinstance(above, ast.AugAssign):
        return [above.target, above.value]
    if value := assigned_value(binding):
        return [value]
    call = assigned_value(above) if isinstance(above, ast.Tuple) else None
    if not isinstance(call, ast.Call) or not isinstance(above, ast.Tuple):
        return []
    # `rate, step = self.restore()`
    functions = [callee.function for callee in calls.callees(call)]
    if any(f.decorators for f in functions) or not values.is_only(call, {Kind.TUPLE}):
        return []
    rows = [row for function in functions for row in function.body.results]
    whole = [r for r in rows if isinstance(r, ast.Tuple) and len(r.elts) == len(above.elts)]
    is_starred = any(isinstance(part, ast.Starred) for row in (above, *whole) for part in row.elts)
    place = above.elts.index(binding)  # type: ignore[arg-type]
    return [] if is_starred or whole != rows else [row.elts[place] for row in whole]
