"""Where one `tf.function`, or one function that is passed to it, can be made."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings, reaching
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Loop,
    arguments,
    is_load,
    is_within,
    names_in,
    parent,
    start,
    statement_of,
    top_statement,
)
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_calls, between_passes
from tfhoist.planning.traces.captures import can_be_argument, can_be_key, can_take_parameters
from tfhoist.planning.traces.keep_value import KeepValue
from tfhoist.planning.traces.places import (
    can_keep_on_self,
    can_own_traces,
    check_place,
    first_legal,
    is_sure_to_run,
    loops_to_leave,
)
from tfhoist.planning.traces.reuse import TracedCode
from tfhoist.planning.wording import how_it_changes, place_of, quoted

_OF_TENSORFLOW = frozenset({Kind.MODEL, Kind.LAYER, Kind.TENSORFLOW})


@dataclass(eq=False)
class TraceOnce(Plan):
    """One function takes the place of a new one on each pass or call."""

    node: ast.AST
    """A definition, or the expression that makes the function."""
    home: Home
    anchor: ast.stmt
    definition: Scope | None = None
    """A plain function that has to move along."""
    lifted: list[str] = field(default_factory=list)
    """Captured variables that become parameters."""
    calls: list[ast.Call] = field(default_factory=list)
    is_method: bool = False
    wish: str = ""
    """A name for it, where its code suggests none."""

    def summary(self) -> str:
        if self.is_method:
            text = "Make it a method"
        else:
            text = "Make it once" + (
                ", on first use" if self.home is Home.INSTANCE else ", outside"
            )
        if self.lifted:
            text += f", and pass it {', '.join(f'`{name}`' for name in self.lifted)}"
        return text


def captured(program: Program, trace: TracedFunction) -> list[ast.Name]:
    """The variables of the scopes around them that the traced functions read."""
    return [
        name
        for function in trace.functions
        for read in program.builders.of(function).reads
        for name in names_in(read)
        if not comprehension_binding(name)
        and scope_of(name).owner_of(name.id) not in program.builders.of(function).functions
    ]


def place_trace(
    origins: Origins, trace: TracedFunction, cause: Cause, taker: TracedFunction | None = None
) -> TraceOnce | KeepValue:
    """With a `taker`, the trace stands for a plain function that is passed to that one."""
    check_place(trace.node)
    placer = _Placer(origins, trace, cause, taker)
    assumption = placer.check_effects()
    is_called_elsewhere = any(scope_of(call) is not scope_of(trace.node) for call in trace.calls)
    plan = placer.for_factory() if is_called_elsewhere and cause.calls else placer.outermost()
    plan.assumption = assumption
    return plan


class _Placer:
    def __init__(
        self, origins: Origins, trace: TracedFunction, cause: Cause, taker: TracedFunction | None
    ) -> None:
        self._origins = origins
        self._program = origins.program
        self._trace = trace
        self._cause = cause
        self._scope = scope_of(trace.node)
        self._taker = taker
        self._wrapped = trace.node.args[0] if isinstance(trace.node, ast.Call) else None
        functions = [*trace.functions, *(taker.functions if taker else ())]
        runs_model = not trace.functions
        self._code = TracedCode(origins, functions, trace.node, runs_model)

    def check_effects(self) -> str | None:
        assumption, values = self._code.check_effects(), self._program.values
        if self._taker and not self._taker.functions:
            return f"This assumes that what {quoted(self._taker.options)} traces only builds ops"
        if self._wrapped and not self._trace.functions:
            owner = getattr(self._wrapped, "value", self._wrapped)
            is_keras = any(
                value.kind is Kind.INSTANCE and self._program.classes.extends_tensorflow(value.ref)
                for value in values.of(self._wrapped)
            )
            if not is_keras and not any(
                values.is_only(n, _OF_TENSORFLOW) for n in (self._wrapped, owner)
            ):
                return f"This assumes that {quoted(self._wrapped)} does nothing but build ops"
        return assumption

    def outermost(self) -> TraceOnce | KeepValue:
        loops = loops_to_leave(self._program, self._trace.node)
        return first_legal([partial(self._leaving, loop) for loop in loops])

    def _leaving(self, loop: Loop | None) -> TraceOnce | KeepValue:
        return self._before_loop(loop) if loop else self._outside()

    def _definition(self, inside: ast.AST) -> Scope | None:
        """The traced function, if it is defined in the same loop or function."""
        functions = self._trace.functions
        inner = [f for f in functions if is_within(f.node, inside) and f.node is not inside]
        return inner[0] if len(inner) == len(functions) == 1 else None

    def _evaluated(self, definition: Scope | None) -> Iterator[ast.expr]:
        """What is evaluated when the function is made."""
        node = self._trace.node
        if isinstance(node, ast.Call):
            yield node.func
            yield from arguments(node)[1:] if definition else arguments(node)
        elif isinstance(node, ast.Attribute):
            yield node
        if definition:
            listed: ast.arguments = getattr(definition.node, "args")  # noqa: B009
            yield from definition.decorators
            yield from (*listed.defaults, *filter(None, listed.kw_defaults))

    def _liftable(self, definition: Scope | None, names: list[ast.Name]) -> list[ast.Name]:
        if not can_take_parameters(self._trace, definition):
            return []
        reads = defaultdict(list)
        for name in names:
            reads[name.id].append(name)
        return [
            name
            for same in reads.values()
            if can_be_argument(self._origins, self._trace, same, self._cause)
            for name in same
        ]

    def _check_invariant(
        self, definition: Scope | None, extent: Extent, lifted: list[ast.Name]
    ) -> None:
        own = [
            b for name in lifted for b in all_bindings(scope_of(name).owner_of(name.id), name.id)
        ]
        own += [definition.node] if definition else []
        self._code.check_captures(extent, own)
        for node in self._evaluated(definition):
            if variation := self._program.invariance.variation(node, extent, own):
                raise Refusal(
                    "captured-value-changes", f"It depends on {how_it_changes(variation)}"
                )

    def _before_loop(self, loop: Loop) -> TraceOnce:
        program, anchor = self._program, statement_of(loop)
        extent, definition = program.call_graph.extent(loop), self._definition(loop)
        own = [definition.node] if definition else []
        names = captured(program, self._trace)
        changing = {
            n.id for n in names if program.invariance.variation(n, extent, own, follows=True)
        }
        lifted = self._liftable(definition, [name for name in names if name.id in changing])
        for meanwhile in between_passes(program, loop):
            self._check_invariant(definition, meanwhile, lifted)
        _check_name(definition)
        check_place(self._trace.node, anchor)
        for node in self._evaluated(definition):
            if not is_sure_to_run(node, loop) and not self._is_always_there(node):
                raise Refusal(
                    "no-place-outside",
                    f"{quoted(node)} is not evaluated on every pass, and may fail before the loop",
                )
        return self._plan(Home.BEFORE_LOOP, anchor, definition, lifted)

    def _is_always_there(self, node: ast.expr) -> bool:
        values = self._program.values
        return all(
            isinstance(inner, ast.Constant | ast.List | ast.Tuple | ast.keyword | ast.expr_context)
            or values.is_only(getattr(inner, "func", inner), {Kind.TENSORFLOW})
            or values.kinds(inner) <= {Kind.FUNCTION, Kind.METHOD, Kind.MODEL, Kind.INSTANCE}
            for inner in ast.walk(node)
        )

    def _outside(self) -> TraceOnce | KeepValue:
        """At the top of the module or, if it uses `self`, on the object."""
        scope, trace = self._scope, self._trace
        definition = self._definition(scope.node)
        evaluated = [
            n for node in self._evaluated(definition) for n in names_in(node) if is_load(n)
        ]
        local = [
            name
            for name in (*captured(self._program, trace), *evaluated)
            if scope_of(name).owner_of(name.id).is_function
            and is_within(scope.node, scope_of(name).owner_of(name.id).node)
            and not (definition and reaching(name).bindings == {definition.node})
        ]
        others = [name for name in local if not is_self(name)]
        lifted = self._liftable(definition, [name for name in others if name not in evaluated])
        if len(lifted) < len(others) == len(local) and (plan := self._remembered(others)):
            return plan
        for name in others:
            if name not in lifted:
                raise Refusal(
                    "captures-local",
                    f"It captures `{name.id}` ({place_of(name, trace.node)}), which may differ "
                    "from call to call and cannot become an argument",
                )
        for extent in between_calls(self._origins, [trace.node], scope.module.scope):
            self._check_invariant(definition, extent, lifted)
        _check_name(definition)
        if len(others) < len(local):
            return self._on_object(definition, lifted, evaluated)
        top = top_statement(trace.node)
        self._check_defined_before(top, definition, evaluated)
        return self._plan(Home.MODULE, top, definition, lifted)

    def _remembered(self, keys: list[ast.Name]) -> KeepValue | None:
        """`tf.function(model)` on a parameter goes into a function that remembers its results."""
        node, module = self._trace.node, self._scope.module.scope
        if (
            not isinstance(node, ast.Call)
            or self._taker
            or not all(is_within(k, node) for k in keys)
        ):
            return None
        if not all(can_be_key(self._origins, self._trace, key, self._cause) for key in keys):
            return None
        own = [binding for key in keys for binding in reaching(key).bindings]
        for extent in between_calls(self._origins, [node], module):
            self._code.check_captures(extent, own)
            if any(self._program.invariance.variation(a, extent, own) for a in arguments(node)[1:]):
                return None
        wish = f"traced_{keys[0].id}"
        return KeepValue(node, (), wish, Home.MODULE, top_statement(node), [*keys])

    def _check_defined_before(
        self, top: ast.stmt, definition: Scope | None, evaluated: list[ast.Name]
    ) -> None:
        for name in evaluated:
            for binding in reaching(name).bindings:
                is_later = start(binding) > start(top) or scope_of(binding).is_function
                if is_later and not (definition and binding is definition.node):
                    raise Refusal(
                        "no-place-outside",
                        f"`{name.id}` is set only at {place_of(binding, name)}, after the place "
                        "where the function would be made",
                    )

    def _on_object(
        self, definition: Scope | None, lifted: list[ast.Name], evaluated: list[ast.Name]
    ) -> TraceOnce:
        scope, node = self._scope, self._trace.node
        cls = scope.owner_class
        is_decorated = isinstance(node, ast.FunctionDef) and self._taker is None
        is_plain = is_decorated and not any(map(is_self, evaluated)) and scope.self_name
        if (
            cls
            and is_plain
            and can_own_traces(self._program, cls)
            and parent(scope.node) is cls.node
        ):
            self._check_defined_before(top_statement(node), definition, evaluated)
            plan = self._plan(Home.INSTANCE, statement_of(scope.node), definition, lifted)
            plan.is_method = True
            return plan
        anchor = statement_of(definition.node if definition else node)
        is_guardable = not is_elif(anchor) and is_sure_to_run(node, statement_of(node), True)
        if not can_keep_on_self(self._program, scope) or not is_guardable:
            raise Refusal("no-place-outside", "It uses `self`, and the object cannot keep it")
        return self._plan(Home.INSTANCE, anchor, definition, lifted)

    def _plan(
        self, home: Home, anchor: ast.stmt, definition: Scope | None, lifted: list[ast.Name]
    ) -> TraceOnce:
        node = self._trace.node
        if definition and (definition.node is node or isinstance(definition.node, ast.Lambda)):
            if not is_within(definition.node, node):
                raise Refusal(
                    "no-place-outside",
                    f"The lambda at {place_of(definition.node, node)} is made apart from it",
                )
            definition = None
        names = list(dict.fromkeys(name.id for name in lifted))
        return TraceOnce(node, home, anchor, definition, names, list(self._trace.calls))

    def for_factory(self) -> TraceOnce:
        """A function that makes and returns it is called in a loop, so that call moves."""
        site, loop = self._cause.calls[-1], self._cause.loop
        is_used = isinstance(site, ast.Call) and not isinstance(parent(site), ast.Expr)
        if (
            loop is None
            or len(self._cause.calls) > 1
            or not is_used
            or not is_sure_to_run(site, loop)
        ):
            raise Refusal(
                "no-place-outside",
                f"It is made in `{self._scope.name}`, and called at "
                f"{place_of(self._trace.calls[0], self._trace.node)}",
            )
        extent = self._program.call_graph.extent(loop)
        if variation := self._program.invariance.variation(site, extent):
            raise Refusal("captured-value-changes", f"It depends on {how_it_changes(variation)}")
        own = [b for bindings in self._scope.body.bindings.values() for b in bindings]
        for meanwhile in between_passes(self._program, loop):
            self._code.check_captures(meanwhile, own)
        for node in self._scope.body.operations:
            is_new_state = isinstance(node, ast.Call) and not self._program.invariance.is_pure(node)
            if is_new_state and node is not self._trace.options:
                raise Refusal(
                    "state-at-each-trace",
                    f"{quoted(node)} ({place_of(node, site)}) is made along with each function",
                )
        check_place(site, statement_of(loop))
        return TraceOnce(site, Home.BEFORE_LOOP, statement_of(loop))


def _check_name(definition: Scope | None) -> None:
    outer = definition.outer if definition else None
    if definition and outer:
        for other in outer.body.bindings.get(definition.name, ()):
            if other is not definition.node:
                raise Refusal(
                    "name-has-other-values",
                    f"`{definition.name}` is also set at {place_of(other, definition.node)}",
                )
