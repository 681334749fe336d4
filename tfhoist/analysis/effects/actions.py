"""What one call or operator does to the graph by itself."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist import catalog
from tfhoist.analysis.effects.freshness import Freshness
from tfhoist.analysis.effects.likely_calls import LikelyCalls
from tfhoist.analysis.effects.plain_data import PlainData
from tfhoist.analysis.effects.runs import Runs
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.effects.uses import UseTracker
from tfhoist.analysis.syntax.passes import column_of, followed
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    argument,
    arguments,
    call_taking,
    is_load,
    is_within,
    last_name,
    literal,
    loops_around,
    method_called_on,
    names_in,
    parent,
    receiver,
)
from tfhoist.analysis.syntax.witness import Witness
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import Results
from tfhoist.analysis.values.value import PLAIN_DESCENT, UNLISTED
from tfhoist.catalog import conventions
from tfhoist.catalog.members import METHODS
from tfhoist.catalog.model import (
    BUILDING,
    CONTAINERS,
    FETCHABLE,
    GRAPH_OBJECTS,
    NUMBERS,
    TENSORS,
    Effect,
    Kind,
    Role,
    Symbol,
    Trait,
)

_UNSEEN = frozenset({Kind.UNKNOWN, Kind.EXTERNAL})
_BUILDING_METHODS = frozenset(
    symbol.name.partition(".")[2]
    for symbol in METHODS
    if symbol.effect in BUILDING and symbol.result in FETCHABLE
) - {"size", "close", "value", "lookup", "apply"}
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class Action(NamedTuple):
    effect: Effect
    symbol: Symbol | None = None
    """None for an operator, and for a function whose source is not visible."""

    @property
    def builds(self) -> bool:
        return self.effect in BUILDING


_OPERATOR = Action(Effect.PURE)
UNSEEN_BUILDER = Action(Effect.UNLISTED)


class Actions:
    def __init__(
        self,
        values: ValueAnalysis,
        results: Results,
        classes: Classes,
        calls: Calls,
        symbols: Symbols,
        runs: Runs,
        uses: UseTracker,
        likely: LikelyCalls,
        freshness: Freshness,
        witness: Witness,
    ) -> None:
        self._values = values
        self._calls = calls
        self._symbols = symbols
        self._runs = runs
        self._uses = uses
        self._likely = likely
        self._freshness = freshness
        self._witness = witness
        self._plain_data = PlainData(values, results, classes, calls, self.of)
        self._known: dict[ast.AST, Action | None] = {}

    def of(self, node: ast.AST) -> Action | None:
        if node not in self._known:
            is_call = isinstance(node, ast.Call)
            self._known[node] = self._call(node) if is_call else self._operator(node)  # type: ignore[arg-type]
        return self._known[node]

    def is_unlisted(self, call: ast.Call) -> bool:
        """Whether it calls a part of TensorFlow that the catalog does not list."""
        if self.of(call):
            return False
        owners = self._values.of(receiver(call) or call.func)
        is_own = all(v == UNLISTED or v.kind in GRAPH_OBJECTS | {Kind.NONE} for v in owners)
        return bool(self._symbols.name(call) or (owners and is_own))

    def role(self, node: ast.AST) -> Role | None:
        """How a listed TensorFlow call takes this argument. None if it is no such argument."""
        call = call_taking(node)
        action = self.of(call) if call else None
        if not call or not action or not action.symbol:
            return None
        for position, (name, role) in enumerate(action.symbol.parameters):
            if argument(call, position, name) is node:
                return role
        return Role.STATIC

    def must_be_graph_object(self, node: ast.AST) -> bool:
        """Whether its place allows nothing else: it is assigned to, advanced or differentiated."""
        signs = self.must_be_tensor, self._lists_graph_objects, self._is_fetched_too
        if any(sign(node) for sign in signs):
            return True
        call = method_called_on(node) or call_taking(node)
        action = self.of(call) if call else None
        if not call or not action or not action.symbol:
            return False
        if receiver(call) is node:
            return not self._symbols.name(call)
        return Trait.TAKES_NO_DATA in action.symbol.traits

    def must_be_tensor(self, node: ast.AST) -> bool:
        """Whether its place allows only one tensor or Variable, and no list of them."""
        call = method_called_on(node) or call_taking(node)
        action = self.of(call) if call else None
        if not call or not action or not action.symbol:
            return self._is_only_tensor_of_operator(node)
        if receiver(call) is node:
            return action.symbol.name.startswith("VARIABLE.")
        return action.symbol.position("ref") == 0 and argument(call, 0, "ref") is node

    def _is_only_tensor_of_operator(self, node: ast.AST) -> bool:
        """The `mask` of `sess.run(mask - 0.5)`: a session fetches no array."""
        above = parent(node)
        if not isinstance(above, ast.BinOp | ast.UnaryOp) or not self.of(above):
            return False
        others = [c for c in ast.iter_child_nodes(above) if isinstance(c, ast.expr) and c != node]
        if not all(map(self._values.is_data, others)) or not self._uses.is_fetched_whole(above):
            return False
        # Keras's `eval` hands an array back as it is.
        return any(not run.is_keras for run in self._uses.of([above], None).runs)

    def _is_fetched_too(self, node: ast.AST) -> bool:
        """The second `loss` of `sess.run([loss, tf.log(loss)])`."""
        binding = sole_binding(node)
        for load in loads_of(binding) if binding else ():
            above = parent(load)
            run = self._uses.fetching(above if isinstance(above, ast.List | ast.Tuple) else load)
            is_plain = (
                run and not run.is_keras and run.session and last_name(run.call.func) == "run"
            )
            if run and is_plain and is_within(node, run.call):
                return True
        return False

    def _lists_graph_objects(self, node: ast.AST) -> bool:
        """The `weights` of `[w.assign(0) for w in weights]`."""
        above = parent(node)
        if isinstance(above, ast.Call) and last_name(above.func) in ("zip", "izip", "enumerate"):
            above = parent(above)
        if not isinstance(above, ast.For | ast.comprehension):
            return False
        items = [name for name in names_in(above.target) if column_of(name) is node]
        loads = [load for load in loads_of(items[0]) if len(items) == 1] if items else []
        return any(sole_binding(load) and self.must_be_graph_object(load) for load in loads)

    def is_used_as_data(self, node: ast.expr) -> bool:
        return self._plain_data.is_shown(node)

    def _call(self, call: ast.Call) -> Action | None:
        symbol = self._symbols.of(call)
        if self._runs.at(call):
            return Action(Effect.RUN, symbol)
        if self._calls.callees(call) or self._is_run_by_scipy(call):
            return None
        if symbol:
            if symbol.name.startswith("VARIABLE.") and self._may_be_namesake(call):
                return None
            return Action(self._effect(call, symbol), symbol)
        owner, name = receiver(call), last_name(call.func)
        if owner and name in conventions.TOLD_BY_NAME and self._values.is_only(owner, _UNSEEN):
            symbol = catalog.method(conventions.TOLD_BY_NAME[name], name)
            if symbol and (name.startswith("make_") or self._is_used_as_op(call)):
                # A class of the project may have a method of this name, which does anything.
                is_sure = not self._likely.namesakes(call)
                return Action(symbol.effect, symbol) if is_sure else self._unseen_builder(call)
        takes_tensor = any(map(self._values.is_tensor, arguments(call)))
        if isinstance(call.func, ast.Name) and name in ("abs", "pow", "sum"):
            is_summed = call.args and self._values.leaf_kinds(call.args[0]) <= TENSORS
            return (
                _OPERATOR if takes_tensor or (is_summed and self._values.is_tensor(call)) else None
            )
        if full_name := self._symbols.name(call):
            is_op = takes_tensor or self._is_used_as_op(call)
            builds = is_op and name[:1].islower() and not name.startswith(("get_", "is_", "add_"))
            return Action(Effect.UNLISTED, Symbol(full_name, Effect.UNLISTED)) if builds else None
        return self._unseen_builder(call)

    def _is_run_by_scipy(self, call: ast.Call) -> bool:
        """The `minimize` of `ScipyOptimizerInterface` takes a session, and builds nothing."""
        if last_name(call.func) != "minimize":
            return False
        takes_session = call.args and self._values.is_only(call.args[0], {Kind.SESSION})
        return bool(takes_session or argument(call, None, "session", "feed_dict"))

    def _may_be_namesake(self, call: ast.Call) -> bool:
        """Whether it is more likely the project's own method: nothing treats it as an op."""
        return bool(self._likely.namesakes(call)) and not self._is_used_as_op(call)

    def _unseen_builder(self, call: ast.Call) -> Action | None:
        """What a session fetches is a tensor, and a new one unless the callee is a getter."""
        name = last_name(call.func)
        is_op_method = receiver(call) is not None and name in _BUILDING_METHODS
        if self._symbols.behaviour(call) and not is_op_method:
            return None
        given = arguments(call)
        takes_tensor = any(map(self._values.is_tensor, given))
        if not self._uses.is_fetched_whole(call):
            return UNSEEN_BUILDER if takes_tensor and self._uses.is_fetched(call) else None
        if self._values.kinds(call) & (CONTAINERS | {Kind.INSTANCE}):
            return None
        if namesakes := self._likely.namesakes(call):
            builds = is_op_method or all(map(self._freshness.returns_new, namesakes))
        elif takes_tensor or is_op_method or self._witness.saw_building(call):
            builds = True
        else:
            # A name, a flag or nothing at all picks among ops. It takes an input to build one.
            selectors = {Kind.STR, Kind.BOOL, Kind.INT, Kind.SESSION}
            has_input = not all(self._values.is_only(node, selectors) for node in given)
            builds = has_input and not conventions.GETTER.search(name)
        return UNSEEN_BUILDER if builds else None

    def _effect(self, call: ast.Call, symbol: Symbol) -> Effect:
        if symbol.effect is Effect.REAPPLIES and self._is_new_layer(call):
            return Effect.STATE
        if Trait.TRAINS in symbol.traits and self._has_no_slots(receiver(call)):
            return Effect.STATEFUL
        if Trait.CALLS_TRACE in symbol.traits and self._uses.is_fetched(call):
            return Effect.STATEFUL
        if Trait.JOINS_LAYERS in symbol.traits and call.args + call.keywords:
            # A view of another model's layers, such as a feature extractor, has no new weights.
            return Effect.PURE if all(map(_is_endpoint, arguments(call))) else symbol.effect
        if symbol.effect is not Effect.SHARED:
            return symbol.effect
        # A second `get_variable` of one name raises unless it reuses; a layer makes up a name.
        if symbol.result is Kind.VARIABLE or argument(call, None, "reuse", "name", "scope"):
            return Effect.SHARED
        # A cell of Keras's makes its Variables outside any scope.
        if Trait.NAMES_ITS_SCOPE in symbol.traits and not scope_of(call).module.mentions("keras"):
            return Effect.SHARED
        reuses = any(
            isinstance(item.context_expr, ast.Call)
            and last_name(item.context_expr.func) == "variable_scope"
            and argument(item.context_expr, None, "reuse")
            for _, above in ancestors(call)
            for item in getattr(above, "items", ())
        )
        is_reused = reuses or "reuse_variables" in scope_of(call).body.attributes
        return Effect.SHARED if is_reused else Effect.STATE

    def _has_no_slots(self, optimizer: ast.expr | None) -> bool:
        found = self._values.of(optimizer) if optimizer else frozenset()
        return {value for value in found if value.kind is not Kind.NONE} == {PLAIN_DESCENT}

    def _is_new_layer(self, call: ast.Call) -> bool:
        """Whether the layer is made each time that it is applied, and its weights with it."""
        made = followed(call.func)
        symbol = self._symbols.of(made)
        if not symbol or symbol.effect is not Effect.NONE or scope_of(made) is not scope_of(call):
            return False
        return loops_around(made)[:1] == loops_around(call)[:1]

    def _operator(self, node: ast.AST) -> Action | None:
        match node:
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                operands = [left, right]
                if self._values.kinds(left) & (CONTAINERS | {Kind.STR}):
                    return None
                # Lists of ops are joined with `+` too, but a list has no `eval`.
                is_arithmetic = (
                    not isinstance(node.op, ast.Add | ast.Mod)
                    or method_called_on(node) is not None
                    or self._witness.saw_building(node)
                    or any(self._values.is_only(operand, NUMBERS) for operand in operands)
                )
            case ast.UnaryOp(op=ast.USub() | ast.Invert()):
                operands, is_arithmetic = [node.operand], True
            case ast.Compare() if isinstance(node.ops[0], _ORDERINGS):
                operands, is_arithmetic = [node.left, *node.comparators], True
            case ast.Subscript() if is_load(node):
                operands = [node.value]
                is_arithmetic = isinstance(node.slice, ast.Tuple) and any(
                    isinstance(part, ast.Slice) for part in node.slice.elts
                )
                is_key = self._values.is_only(node.slice, {Kind.STR})
                if is_key or self._may_be_structure(node.value) or self._may_pick_result(node):
                    return None
            case _:
                return None
        if any(self._is_tensor_operand(operand, node) for operand in operands):
            return _OPERATOR
        is_unseen = is_arithmetic and any(self._values.kinds(o) & _UNSEEN for o in operands)
        is_fetched = is_unseen and (
            self._uses.is_fetched(node) or self._uses.is_fetched_whole(node)
        )
        return _OPERATOR if is_fetched else None

    def _is_tensor_operand(self, operand: ast.expr, node: ast.AST) -> bool:
        if self._values.is_tensor(operand):
            return True
        # `total = 0`, and then `total += tensor` or `total = total + tensor`.
        kinds = self._values.kinds(operand)
        is_sum = not isinstance(node, ast.Subscript) and kinds & TENSORS
        return bool(is_sum and kinds <= TENSORS | NUMBERS and self._uses.is_fetched(node))

    def _may_be_structure(self, node: ast.expr) -> bool:
        """Whether the catalog calls it a tensor though it may be a tuple of them."""
        return any(value.ref is Kind.TENSOR for value in self._values.of(node))

    def _may_pick_result(self, node: ast.Subscript) -> bool:
        """`net.output("rois")[0]`, where some of what the function returns is of unknown kind."""
        is_returned = self._calls.callees(followed(node.value))
        is_place = isinstance(literal(node.slice), int)
        return bool(is_returned and is_place) and Kind.UNKNOWN in self._values.kinds(node.value)

    def _is_used_as_op(self, call: ast.Call) -> bool:
        uses = self._uses.of([call], None)
        takers = [self._symbols.of(taker) for node in uses.escapes if (taker := call_taking(node))]
        is_input = any(symbol and symbol.effect is Effect.PURE for symbol in takers)
        return bool(uses.runs) or is_input or self._uses.is_fetched_whole(call)


def _is_endpoint(node: ast.expr) -> bool:
    node = followed(node)
    if isinstance(node, ast.List | ast.Tuple):
        return all(map(_is_endpoint, node.elts))
    node = node.elt if isinstance(node, ast.ListComp) else node
    return isinstance(node, ast.Attribute) and node.attr in ("input", "inputs", "output", "outputs")
