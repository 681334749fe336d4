"""Whether one trace can stand for many.

Python in a traced function runs while it is traced, and the graph keeps the values that it saw:

    @tf.function
    def step(x):
        seen.append(x)          # would happen once
        return x * scale        # would keep the first `scale`

So each fix that stops tracing asks two things: does the code do anything but build ops, and does
anything that it reads change between its calls?
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.invariance import Variation
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    block_of,
    is_load,
    last_name,
    literal,
    parent,
    receiver,
    root,
    start,
    statement_of,
)
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.values.value import UNLISTED, Value
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import GRAPH_OBJECTS, SCALARS, TENSORS, Effect, Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import how_it_changes, place_of, quoted

_NETWORKS = frozenset({Kind.MODEL, Kind.LAYER})
_PLAIN = SCALARS | TENSORS | {Kind.TENSORFLOW, Kind.EXTERNAL, Kind.FUNCTION}
_SET_BY_COMPILE = frozenset(
    "optimizer loss metrics compiled_loss compute_loss train_step test_step".split()
)
_CODE = frozenset({Kind.FUNCTION, Kind.METHOD, Kind.TRACED})


class TracedCode:
    """Some functions, with all of the project's code that runs while they are traced."""

    def __init__(
        self, origins: Origins, functions: Iterable[Scope], near: ast.AST, runs_model: bool = False
    ) -> None:
        self._origins = origins
        self._program = origins.program
        self._module = scope_of(near).module
        self._near = near
        self.entries = list(functions)
        """The functions whose callees the analysis of effects follows by itself."""
        self.scopes: list[Scope] = []
        self._runs_model = runs_model
        self.entries += self._layer_code() if runs_model else []
        for entry in self.entries:
            fresh = [s for s in self._program.builders.of(entry).functions if s not in self.scopes]
            self.scopes += fresh
            for call in _calls_in(fresh):
                known = {*self.entries, *self.scopes}
                self.entries += [f for f in self._hidden_callees(call) if f not in known]

    @property
    def calls(self) -> list[ast.Call]:
        return _calls_in(self.scopes)

    def _values(self, node: ast.AST) -> set[Value]:
        """What the parameter of a traced function is shows only in the calls of its trace."""
        found: set[Value] = set()
        for made, path in self._origins.of(node):
            if isinstance(made, ast.FunctionDef | ast.ClassDef | ast.alias | ast.arg) and not path:
                found |= self._program.values.bound(made)
            elif isinstance(made, ast.Attribute) and is_load(made):
                found |= self._members(made, len(path))
            else:
                found |= self._program.values.of(node if path else made)
        return found

    def _members(self, read: ast.Attribute, depth: int) -> set[Value]:
        program = self._program
        found = set(program.values.of(read))
        if isinstance(sole_binding(read.value), ast.arg):
            owners = self._values(read.value)
            found = {value for owner in owners for value in program.values.member(owner, read.attr)}
        for _ in range(depth):
            found = {item for whole in found for item in program.containers.items(whole)}
        return found

    def _hidden_callees(self, call: ast.Call) -> list[Scope]:
        values = self._values(call.func) | self._program.values.of(call.func)
        found = [value.ref for value in values if value.kind in _CODE and value.ref]
        owner = receiver(call)
        for value in self._values(owner) if owner else ():
            if value.kind is Kind.INSTANCE:
                found.append(self._program.classes.method(value.ref, last_name(call.func)))
        for value in values:
            if value.kind is Kind.INSTANCE:
                found.append(self._program.classes.method(value.ref, "__call__"))
        if not self._runs_model and any(map(self._is_network, values)):
            self._runs_model = True
            found += self._layer_code()
        return sorted(filter(None, found), key=lambda function: start(function.node))

    def _is_network(self, value: Value) -> bool:
        if value.kind is Kind.INSTANCE:
            return self._program.classes.extends_tensorflow(value.ref)
        return value.kind in _NETWORKS

    def _layer_code(self) -> list[Scope]:
        """A model may hold any of the project's layers."""
        program, found = self._program, []
        for module in program.project.companions(self._module, "call"):
            for scope in module.scopes_mentioning("call"):
                cls = scope.owner_class
                if scope.name == "call" and cls and program.classes.extends_tensorflow(cls):
                    found.append(scope)
        for call in program.usage.calls_of(self._module, "Lambda"):
            found += program.call_graph.handed(call)
        return found

    def check_effects(self) -> str | None:
        """Returns what has to be assumed of code that is not visible."""
        unseen: list[ast.AST] = []
        for entry in self.entries:
            builder = self._program.builders.of(entry)
            for effect in (*builder.effects, *builder.prints):
                if not self._builds_op(effect) and not _leads_to_error(effect):
                    raise Refusal(
                        "effect-at-each-trace",
                        f"{self._named(effect)} runs at each trace, and would run only once",
                    )
            unseen += [call for call in builder.unseen if not self._is_seen(call)]
        for call in self.calls:
            self._check_state(call)
            self._check_stream(call)
        newest = self._program.releases.of(self._module).newest
        if newest and newest < tensorflow2.FIRST_WITH_KERAS_3:
            self.check_random_layers()
        if not unseen:
            return None
        return f"This assumes that {self._named(unseen[0])} does nothing but build ops"

    def _builds_op(self, node: ast.AST) -> bool:
        """`x += 1` on a traced function's parameter makes a new tensor, whatever `x` was."""
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            kinds = self._program.values.kinds(node.target)
            is_local = scope_of(node).owner_of(node.target.id) is scope_of(node)
            return is_local and kinds <= {Kind.UNKNOWN, Kind.TENSOR, Kind.INT, Kind.FLOAT}
        return bool(self._program.symbols.name(node) == "print")

    def _is_seen(self, call: ast.AST) -> bool:
        assert isinstance(call, ast.Call)
        owner = receiver(call)
        for node in (call.func, owner) if owner else (call.func,):
            values = self._values(node) - {Value(Kind.NONE)}
            if values and all(
                v == UNLISTED or v.kind in GRAPH_OBJECTS | _CODE | {Kind.INSTANCE} for v in values
            ):
                return True
        return False

    def _check_state(self, call: ast.Call) -> None:
        symbol = self._program.symbols.of(call)
        if symbol is None or self._program.laziness.is_built_once(call):
            return
        is_variable = symbol.effect is Effect.STATE and symbol.result is Kind.VARIABLE
        if (is_variable or symbol.effect is Effect.MODEL) and scope_of(call).name != "build":
            raise Refusal(
                "state-at-each-trace", f"{self._named(call)} makes new Variables at each trace"
            )

    def _check_stream(self, call: ast.Call) -> None:
        name, symbol = self._program.symbols.name(call), self._program.symbols.of(call)
        is_random = bool(symbol and symbol.effect is Effect.RANDOM) or (
            "random" in name.lower() and "stateless" not in name and "layers." not in name
        )
        if not is_random:
            return
        own = argument(call, symbol.position("seed") if symbol else None, "seed")
        is_generator = own is not None and UNLISTED in self._program.values.of(own)
        if own is not None and literal(own) is not None and not is_generator:
            raise Refusal(
                "seeded-trace",
                f"{self._named(call)} has a seed, so each new trace starts its numbers again. "
                "One trace would draw other numbers",
            )
        if not is_generator and (seed := global_seed(self._origins, call)):
            raise Refusal(
                "seeded-trace",
                f"With the seed from {place_of(seed, self._near)}, each new trace starts the "
                f"numbers of {self._named(call)} again. One trace would draw other numbers",
            )

    def check_captures(self, extent: Extent, moving: Collection[ast.AST] = ()) -> None:
        """`moving` are bindings whose changes the function will still see."""
        for entry in self.entries:
            if variation := self._variation(entry, extent, moving):
                raise Refusal(
                    "captured-value-changes",
                    f"The traced code reads {how_it_changes(variation)}. "
                    "One trace would keep the first value",
                )
        if writer := self._other_writer(extent):
            raise Refusal(
                "captured-value-changes",
                f"A trace keeps the summary writer and step that it found, and "
                f"{self._named(writer)} gives it another",
            )
        if self._may_use_network() and (change := next(self._changes_to_networks(extent), None)):
            raise Refusal(
                "model-changes",
                f"{self._named(change)} changes the model, and only a new trace would see that",
            )

    def _other_writer(self, extent: Extent) -> ast.AST | None:
        program = self._program
        if not any(program.symbols.name(call).startswith("summary.") for call in self.calls):
            return None
        made = program.usage.calls_of(self._module, "create_file_writer", "set_step", "record_if")
        is_opened_inside = any(last_name(call.func) == "as_default" for call in self.calls)
        others = [] if is_opened_inside else made[1:]
        return next(iter([*filter(extent.holds, made), *others]), None)

    def _may_use_network(self) -> bool:
        reads = [
            read
            for entry in self.entries
            for read in self._program.builders.of(entry).reads
            if not _describes_argument(read, entry)
        ]
        roots = [read for read in reads if not self._program.values.is_only(root(read), _PLAIN)]
        return self._runs_model or bool(roots)

    def _variation(
        self, entry: Scope, extent: Extent, moving: Collection[ast.AST]
    ) -> Variation | None:
        invariance, builder = self._program.invariance, self._program.builders.of(entry)
        found = invariance.hidden_variation(entry, extent, moving)
        if found is None or not _describes_argument(found.subject, entry):
            return found
        own = [b for s in builder.functions for same in s.body.bindings.values() for b in same]
        reads = [read for read in builder.reads if not _describes_argument(read, entry)]
        variations = (invariance.variation(r, extent, [*own, *moving], follows=True) for r in reads)
        return next(filter(None, variations), None)

    def _changes_to_networks(self, extent: Extent) -> Iterator[ast.AST]:
        program = self._program
        stores: list[ast.AST] = [*program.classes.stores_named(self._module, "trainable")]
        stores += [
            parent(s)
            for s in program.usage.strings(self._module, "trainable")
            if s.value == "trainable" and isinstance(parent(s), ast.Call)
        ]
        yield from (store for store in stores if extent.holds(store))
        reads_compiled = any(
            _SET_BY_COMPILE & scope.body.attributes.keys() for scope in self.scopes
        )
        scopes = [*extent.functions, *map(scope_of, extent.roots[:1])]
        for scope in scopes:
            if scope.name in ("__init__", "build"):
                continue
            for name, nodes in scope.body.attributes.items():
                for node in nodes:
                    is_set = isinstance(node.ctx, ast.Store) and name not in ("learning_rate", "lr")
                    is_rebuilt = name in ("add", "pop") or (name == "compile" and reads_compiled)
                    if (is_set or is_rebuilt) and extent.holds(node) and self._is_keras(node.value):
                        yield node

    def _is_keras(self, node: ast.expr) -> bool:
        made = followed(node)
        if made is not node and scope_of(made).is_function and self._is_constructor(made):
            return False
        values = self._program.values.of(node)
        return UNLISTED in values or any(v.kind in _NETWORKS | {Kind.OPTIMIZER} for v in values)

    def _is_constructor(self, node: ast.expr) -> bool:
        symbol = self._program.symbols.of(node)
        return symbol is not None and symbol.effect is Effect.MODEL

    def check_random_layers(self) -> None:
        """Keras 3 keeps a layer's random state in a Variable. Keras 2 keeps it in the trace."""
        seed = global_seed(self._origins, self._near) if self._runs_model else None
        layers = self._program.usage.of(self._module, *tensorflow2.RANDOM_LAYERS) if seed else []
        if seed and layers:
            raise Refusal(
                "seeded-trace",
                f"In Keras 2, with the seed from {place_of(seed, self._near)}, each new trace "
                f"starts the numbers of {self._named(layers[0])} anew. One trace would draw others",
            )

    def _named(self, node: ast.AST) -> str:
        return f"{quoted(node)} ({place_of(node, self._near)})"


def _describes_argument(read: ast.AST, function: Scope) -> bool:
    """Another dtype or shape gets a trace of its own."""
    match read:
        case ast.Attribute(owner, "dtype" | "shape"):
            return sole_binding(owner) in function.parameters
    return False


def _leads_to_error(node: ast.AST) -> bool:
    """What is logged just before a `raise` belongs to no trace."""
    statement = statement_of(node)
    return scope_of(statement) is scope_of(node) and isinstance(block_of(statement)[-1], ast.Raise)


def _calls_in(scopes: Iterable[Scope]) -> list[ast.Call]:
    return [node for s in scopes for node in s.body.operations if isinstance(node, ast.Call)]


def is_plainly_traced(trace: TracedFunction) -> bool:
    """Whether the source of what is traced is visible, and no other decorator wraps it."""
    wrappers = {name for function in trace.functions for name in function.decorator_names}
    return bool(trace.functions) and wrappers <= {"function", "staticmethod"}


def global_seed(origins: Origins, near: ast.AST) -> ast.AST | None:
    uses = origins.program.usage.of(scope_of(near).module, *tensorflow2.SEED_SETTERS)
    return uses[0] if uses else None
