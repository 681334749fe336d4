"""Whether the default collection surely holds a summary of the program's own at some place.

def build(loss):                        build(loss)
    tf.summary.scalar("loss", loss)     start()

def start():
    tf.summary.merge_all()              It does: the only caller has called `build`.
"""

from __future__ import annotations

import ast
from collections.abc import Collection

from tfhoist.analysis import limits
from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import calls_in, tensorflow_calls, tensorflow_name
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    Position,
    ancestors,
    argument,
    end,
    has_unpacking,
    is_within,
    last_name,
    literal,
    receiver,
    start,
)
from tfhoist.analysis.values.value import Call
from tfhoist.catalog import queues
from tfhoist.planning.queues.guards import Guards, always_one_of, guards_of

_Stack = tuple[Call, ...]


def is_default_key(key: ast.expr) -> bool:
    return literal(key) == "summaries" or last_name(key) == "SUMMARIES"


class MadeSummaries:
    def __init__(self, program: Program, going: Collection[ast.AST]) -> None:
        """`going` are the calls that go with the queues, such as a summary of a queue's size."""
        self.program, self._going = program, going

    def has_one_at(self, node: ast.AST, depth: int = limits.SUMMARY_CALLS) -> bool:
        scope = scope_of(node)
        if self._has_summary(scope, start(node), node, ()):
            return True
        if not depth or not scope.is_function or self._may_have_own_graph(node):
            return False
        try:
            sites = [call.site for call in self.program.complete.callers(scope)]
        except Incomplete:
            return False
        return bool(sites) and all(self.has_one_at(site, depth - 1) for site in sites)

    def _may_have_own_graph(self, node: ast.AST) -> bool:
        """Whether the default graph at a node may be another than its function's caller had."""
        resets = tensorflow_calls(self.program, scope_of(node).module, ["reset_default_graph"])
        return bool(_graph_blocks(node)) or any(scope_of(reset).outer for reset in resets)

    def _has_summary(self, scope: Scope, limit: Position, seen: ast.AST, stack: _Stack) -> bool:
        """Whether a scope has surely made a summary by a place, given that `seen` is reached."""
        calls = [call for call in calls_in(scope) if end(call) <= limit]
        resets = [
            end(c) for c in calls if tensorflow_name(self.program, c) == "reset_default_graph"
        ]
        conditional: list[Guards] = []
        for call in calls:
            if any(start(call) < reset for reset in resets) or _is_in_other_graph(call, seen):
                continue
            guards = guards_of(call, seen, lambda loop: self._has_a_pass(loop))
            if guards is not None and self._makes_summary(call, seen, stack):
                if not guards:
                    return True
                conditional.append(guards)
        return always_one_of(conditional)

    def _has_a_pass(self, loop: ast.For) -> bool:
        def has_items(items: ast.expr) -> bool:
            match items:
                case ast.List(listed) | ast.Tuple(listed):
                    return any(not isinstance(item, ast.Starred) for item in listed)
                case ast.BinOp(left, ast.Add(), right):
                    return has_items(left) or has_items(right)
                case ast.Call(_, [], []) if (
                    tensorflow_name(self.program, items) == "trainable_variables"
                ):
                    return _has_trained(loop)
            return False

        return has_items(loop.iter)

    def _makes_summary(self, call: ast.Call, seen: ast.AST, stack: _Stack) -> bool:
        if call in self._going:
            return False
        if name := self.program.symbols.name(call):
            return not has_unpacking(call) and _adds_summary(name, call, stack)
        if len(stack) >= limits.SUMMARY_CALLS:
            return False
        callees = self.program.calls.callees(call)
        return bool(callees) and all(
            not callee.function.body.yields
            and self._has_summary(
                callee.function, _first_exit(callee.function), seen, (*stack, callee)
            )
            for callee in callees
        )


def _graph_blocks(node: ast.AST) -> list[tuple[ast.With, ast.expr]]:
    """Each `with x.as_default()` around a node, and its `x`."""
    return [
        (above, owner)
        for _, above in ancestors(node)
        if isinstance(above, ast.With)
        for item in above.items
        if (owner := receiver(item.context_expr))
        if last_name(getattr(item.context_expr, "func", item)) == "as_default"
    ]


def _is_in_other_graph(call: ast.Call, seen: ast.AST) -> bool:
    """Whether a graph that is made on the spot is the default for just one of the two."""
    return any(
        isinstance(graph, ast.Call) and not is_within(other, block)
        for one, other in ((call, seen), (seen, call))
        if one is call or scope_of(call) is scope_of(seen)
        for block, graph in _graph_blocks(one)
    )


def _has_trained(loop: ast.For) -> bool:
    """An optimizer that is given no list of Variables raises if none is trainable."""
    return any(
        last_name(call.func) in ("minimize", "compute_gradients")
        and len(call.args) == 1
        and not (has_unpacking(call) or argument(call, None, "var_list"))
        and end(call) <= start(loop)
        and guards_of(call, loop) == []
        for call in calls_in(scope_of(loop))
    )


def _adds_summary(name: str, call: ast.Call, stack: _Stack) -> bool:
    """Whether a call of TensorFlow's puts a summary into the default collection."""
    if name.endswith("optimize_loss"):
        return not argument(call, 10, "summaries")
    if name.rpartition(".")[2] in queues.SUMMARY_HELPERS:
        return True
    position = queues.collections_position(name)
    return position is not None and _has_default_key(argument(call, position, "collections"), stack)


def _has_default_key(collections: ast.expr | None, stack: _Stack) -> bool:
    if collections is None:
        return True
    given = _passed(collections, stack)
    keys = given.elts if isinstance(given, ast.List | ast.Tuple) else []
    is_none = isinstance(given, ast.Constant) and given.value is None
    return is_none or any(is_default_key(_passed(key, stack)) for key in keys)


def _passed(node: ast.expr, stack: _Stack) -> ast.expr:
    """What these calls give a parameter, or else its default. Other code stays as it is."""
    for call in reversed(stack):
        parameter, site = sole_binding(node), call.site
        if not isinstance(parameter, ast.arg) or scope_of(parameter) is not call.function:
            continue
        if isinstance(site, ast.Call) and not has_unpacking(site) and not call.partial:
            node = call.argument_for(parameter) or call.function.defaults.get(parameter) or node
    return node


def _first_exit(function: Scope) -> Position:
    returns = [end(jump) for jump in function.body.exits if isinstance(jump, ast.Return)]
    return min(returns, default=end(function.node))
