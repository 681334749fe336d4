"""Where a Dataset or a sub-model can be built once."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.syntax.reaching import all_bindings, reaching
from tfhoist.analysis.syntax.scopes import is_elif, opened_by, scope_of, source_order
from tfhoist.analysis.syntax.tree import (
    Loop,
    ancestors,
    argument,
    arguments,
    call_taking,
    is_load,
    is_within,
    last_name,
    literal,
    names_in,
    parent,
    root,
    start,
    statement_of,
)
from tfhoist.analysis.traces.origins import Origins, uses_of
from tfhoist.analysis.traces.rebuilt import ENDPOINTS, Rebuilt
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import PLAIN_DATA, SCALARS, Effect, Kind
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.pass_dataset import PassDataset, plan_passing
from tfhoist.planning.traces.places import (
    can_keep_on_self,
    check_place,
    is_sure_to_run,
    loops_to_leave,
    top_statement,
)
from tfhoist.planning.traces.reuse import TracedCode, between_calls, global_seed
from tfhoist.planning.wording import how_it_changes, place_of, quoted

_KEYS = SCALARS | {Kind.MODEL, Kind.LAYER, Kind.TUPLE}
_CODE = frozenset({Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE})
_READS_OF_A_VIEW = frozenset({"predict", "predict_on_batch", "summary", "output_shape"})


@dataclass(eq=False)
class KeepValue(Plan):
    value: ast.expr
    feeders: tuple[ast.stmt, ...]
    wish: str
    """A name for it, if it has none."""
    home: Home
    """`MODULE` stands for a function there that remembers its results."""
    anchor: ast.stmt
    keys: list[ast.expr] = field(default_factory=list)
    """The arguments of that function."""

    def summary(self) -> str:
        if self.home is Home.BEFORE_LOOP:
            return "Build it once, before the loop"
        return "Build it on first use, and keep it"


def plan_dataset(origins: Origins, built: Rebuilt) -> Plan:
    program = origins.program
    mapped = []
    for call in built.calls:
        if last_name(call.func) != "cache":
            _check_stage(origins, call)
        if last_name(call.func) in tensorflow2.MAPPING:
            mapped += [call]
    functions = [function for call in mapped for function in program.call_graph.handed(call)]
    code = TracedCode(origins, functions, built.site, _maps_model(origins, mapped))
    for call in built.calls:
        if last_name(call.func) == "cache" and not _is_constant(origins, built, code, call):
            _check_stage(origins, call)
    assumption = code.check_effects() or _unseen_function(origins, mapped)
    # Each pass over a Dataset starts a seeded op again, so every epoch would get the same noise.
    if not program.releases.of(scope_of(built.site).module).all_have(
        tensorflow2.FIRST_WITH_KERAS_3
    ):
        code.check_random_layers()
    moving = [b for feeder in built.feeders for b in getattr(feeder, "targets", [feeder])]

    def check(extent: Extent, also_moving: Collection[ast.AST] = ()) -> None:
        code.check_captures(extent, [*moving, *also_moving])
        _check_operands(origins, _data_of(origins, built), extent, [*moving, *also_moving])

    plan = (
        _for_factory(origins, built, check)
        or _for_caller(origins, built, check)
        or _place(origins, built, "dataset", [], check)
    )
    plan.assumption = assumption
    return plan


def _check_stage(origins: Origins, call: ast.Call) -> None:
    program, name = origins.program, last_name(call.func)
    is_stage = program.values.is_only(call, {Kind.DATASET}) and not program.call_graph.called(call)
    if name == "shuffle":
        fixed = argument(call, 1, "seed") or argument(call, 2, "reshuffle_each_iteration")
        if seed := fixed or global_seed(origins, call):
            raise Refusal(
                "seeded-shuffle",
                f"{quoted(seed)} ({place_of(seed, call)}) decides the order of each new Dataset, "
                "and one Dataset would shuffle in another order",
            )
    full_name = program.symbols.name(call)
    is_known = full_name in tensorflow2.REPEATABLE_SOURCES or (
        is_stage and not full_name and name in tensorflow2.FORGETFUL_STAGES
    )
    is_plain = program.invariance.is_pure_call(call) or full_name in ("TensorSpec", "TensorShape")
    if not is_known and not is_plain and full_name not in ("constant", "convert_to_tensor", "cast"):
        raise Refusal(
            "dataset-keeps-state",
            f"`{name}` ({place_of(call, call)}) may give a new Dataset other examples than one "
            "that is used again",
        )


def _is_constant(origins: Origins, built: Rebuilt, code: TracedCode, cache: ast.Call) -> bool:
    """Whether what a `cache` in memory holds would come out the same on each pass."""
    program = origins.program
    earlier = [call for call in built.calls if start(call) < start(cache) or is_within(call, cache)]
    names = {last_name(call.func) for call in earlier}
    is_listed = "from_tensor_slices" in names and not names & {"shuffle", "from_generator"}
    symbols = [program.symbols.of(call) for call in code.calls]
    only_computes = all(symbol and symbol.effect is Effect.PURE for symbol in symbols)
    reads = [read for entry in code.entries for read in program.builders.of(entry).reads]
    reads_state = not all(program.values.is_only(read, PLAIN_DATA | _CODE) for read in reads)
    maps_own_code = all(
        program.call_graph.handed(c) for c in earlier if last_name(c.func) in tensorflow2.MAPPING
    )
    return (
        is_listed and not arguments(cache) and only_computes and maps_own_code and not reads_state
    )


def _maps_model(origins: Origins, mapped: list[ast.Call]) -> bool:
    kinds = {kind for call in mapped for a in call.args for kind in origins.program.values.kinds(a)}
    return bool(kinds & {Kind.MODEL, Kind.LAYER})


def _unseen_function(origins: Origins, mapped: list[ast.Call]) -> str | None:
    known = {Kind.FUNCTION, Kind.METHOD, Kind.MODEL, Kind.LAYER, Kind.TENSORFLOW, Kind.TRACED}
    for function in (given for call in mapped for given in arguments(call)[:1]):
        if not origins.program.values.is_only(function, known):
            return f"This assumes that {quoted(function)} does nothing but build ops"
    return None


def _data_of(origins: Origins, built: Rebuilt) -> list[ast.expr]:
    values = origins.program.values
    data = [operand for operand in built.operands if not values.is_only(operand, _CODE)]
    for operand in data:
        if Kind.VARIABLE in values.leaf_kinds(operand):
            raise Refusal(
                "captured-value-changes",
                f"The Dataset copies {quoted(operand)}, a Variable, when it is built",
            )
    return data


def _check_operands(
    origins: Origins, operands: list[ast.expr], extent: Extent, moving: Collection[ast.AST]
) -> None:
    program = origins.program
    for operand in operands:
        if program.values.is_only(operand, {Kind.FUNCTION, Kind.METHOD}):
            # A generator runs on each pass over the Dataset, and sees what has changed.
            name = root(operand)
            assert isinstance(name, ast.Name)
            bindings = all_bindings(scope_of(name).owner_of(name.id), name.id)
            if len(bindings) == 1 and (is_self(name) or not extent.holds(bindings[0])):
                continue
        if variation := program.invariance.variation(operand, extent, moving):
            raise Refusal("captured-value-changes", f"It is built from {how_it_changes(variation)}")


def _for_factory(
    origins: Origins, built: Rebuilt, check: Callable[[Extent, Collection[ast.AST]], None]
) -> KeepValue | None:
    """A function that only builds and returns it is called in a loop, so that call moves."""
    function, cause = scope_of(built.value), built.cause
    if (
        cause.loop is None
        or len(cause.calls) != 1
        or not isinstance(function.node, ast.FunctionDef)
    ):
        return None
    own = {*built.feeders, *map(statement_of, (built.value, *uses_of(built.value)))}
    others = [
        s for s in function.node.body if s not in own and literal(getattr(s, "value", None)) is ...
    ]
    site = cause.calls[0]
    is_returned = all(isinstance(parent(use), ast.Return) for use in uses_of(built.value))
    if others or not is_returned or function.decorators or not isinstance(site, ast.Call):
        return None
    if origins.program.call_graph.called(site) != [function]:
        return None
    extent = origins.program.call_graph.extent(cause.loop)
    check(extent, function.parameters)
    _check_operands(origins, [site.func, *arguments(site)], extent, ())
    if any(Kind.VARIABLE in origins.program.values.leaf_kinds(a) for a in arguments(site)):
        return None
    return _before_loop(Rebuilt(site, site, (), cause), cause.loop, "dataset")


def _for_caller(
    origins: Origins, built: Rebuilt, check: Callable[[Extent, Collection[ast.AST]], None]
) -> PassDataset | None:
    loop = built.cause.loop
    plan = (
        plan_passing(origins.program, built, _locals_read(built, [])) if built.cause.calls else None
    )
    if plan and loop:
        extent = origins.program.call_graph.extent(loop)
        check(extent, plan.given)
        _check_operands(origins, list(plan.given.values()), extent, ())
        check_place(plan.site, plan.anchor)
    return plan


def plan_view(origins: Origins, built: Rebuilt) -> KeepValue:
    program = origins.program
    _check_uses_of_view(origins, built)
    code = TracedCode(origins, [], built.site, runs_model=True)
    assumption = code.check_effects()
    moving = [target for feeder in built.feeders for target in getattr(feeder, "targets", ())]
    data = [o for o in built.operands if not program.values.is_only(o, _CODE)]

    def check(extent: Extent) -> None:
        code.check_captures(extent)
        _check_operands(origins, [o for o in data if o not in keys], extent, moving)

    keys: list[ast.expr] = []
    try:
        plan = _place(origins, built, "submodel", keys, check)
    except Refusal as refusal:
        if refusal.code not in ("captured-value-changes", "built-from-local"):
            raise
        keys += [operand for operand in data if _is_key(origins, operand)]
        plan = _remembered(origins, built, "submodel", keys, check)
    else:
        if plan.home is Home.INSTANCE or _is_called_again(origins, built):
            keys += [o for o in data if _is_local(o) and _is_key(origins, o)]
            with suppress(Refusal):
                plan = _remembered(origins, built, "submodel", keys, check)
    plan.assumption = assumption
    return plan


def _check_uses_of_view(origins: Origins, built: Rebuilt) -> None:
    program = origins.program
    for use in sorted(program.calls.carriers([built.value]), key=source_order):
        above, taker = parent(use), call_taking(use)
        if isinstance(above, ast.Attribute):
            is_harmless = above.attr in _READS_OF_A_VIEW | ENDPOINTS
        elif taker:
            is_traced = Kind.TRACED in program.values.kinds(taker.func) | program.values.kinds(
                taker
            )
            is_harmless = is_traced or bool(program.call_graph.called(taker))
        else:
            is_harmless = True
        if not is_harmless:
            raise Refusal(
                "model-changes",
                f"{quoted(taker or above)} ({place_of(use, built.site)}) may change the sub-model, "
                "and the next use would see that",
            )


def _is_key(origins: Origins, operand: ast.expr) -> bool:
    """Whether it can be hashed, and cannot change in place."""
    values, above, taker = origins.program.values, parent(operand), call_taking(operand)
    is_network = isinstance(above, ast.Attribute) and above.attr in ENDPOINTS
    is_name = taker is not None and last_name(taker.func) == "get_layer"
    return is_network or is_name or values.is_only(operand, _KEYS - {Kind.TUPLE})


def _is_local(operand: ast.AST) -> bool:
    name = root(operand)
    return isinstance(name, ast.Name) and scope_of(name).owner_of(name.id).is_function


def _is_called_again(origins: Origins, built: Rebuilt) -> bool:
    return None in loops_to_leave(origins.program, built.value)


def _place(
    origins: Origins,
    built: Rebuilt,
    wish: str,
    keys: list[ast.expr],
    check: Callable[[Extent], None],
) -> KeepValue:
    """The outermost place that is legal."""
    check_place(built.value)
    refusals = []
    for loop in loops_to_leave(origins.program, built.value):
        try:
            if loop is None:
                return _outside(origins, built, wish, keys, check)
            check(origins.program.call_graph.extent(loop))
            return _before_loop(built, loop, wish)
        except Refusal as refusal:
            refusals.append(refusal)
    raise refusals[-1]


def _before_loop(built: Rebuilt, loop: Loop, wish: str) -> KeepValue:
    anchor = statement_of(loop)
    check_place(built.value, anchor)
    _check_names(built)
    if all(is_sure_to_run(part, loop) for part in built.parts):
        return KeepValue(built.value, built.feeders, wish, Home.BEFORE_LOOP, anchor)
    _check_guard_fits(built)
    return KeepValue(built.value, built.feeders, wish, Home.VARIABLE, anchor)


def _check_names(built: Rebuilt) -> None:
    """What moves must not overwrite a variable that has other values too."""
    statement, scope = statement_of(built.value), scope_of(built.value)
    for feeder in built.feeders:
        name = getattr(feeder, "name", None) or last_name(getattr(feeder, "targets")[0])  # noqa: B009
        for binding in all_bindings(scope.owner_of(name), name):
            if not any(is_within(binding, own) for own in (*built.feeders, statement)):
                raise Refusal(
                    "name-has-other-values",
                    f"`{name}` is also set at {place_of(binding, built.site)}",
                )


def _check_guard_fits(built: Rebuilt) -> None:
    statement = statement_of(built.value)
    is_repeated = isinstance(statement, ast.While) or any(
        hasattr(above, "generators") and not is_within(built.value, above.generators[0].iter)
        for _, above in ancestors(built.value, statement)
    )
    if is_repeated or is_elif(statement) or not is_sure_to_run(built.value, statement, True):
        raise Refusal(
            "no-place-outside",
            f"{quoted(built.value)} is built in the middle of a statement, and only sometimes",
        )


def _outside(
    origins: Origins,
    built: Rebuilt,
    wish: str,
    keys: list[ast.expr],
    check: Callable[[Extent], None],
) -> KeepValue:
    scope = scope_of(built.value)
    local = _locals_read(built, keys)
    if not local or not all(map(is_self, local)) or not can_keep_on_self(origins.program, scope):
        return _remembered(origins, built, wish, keys, check)
    for extent in between_calls(origins, [built.value], scope.module.scope):
        check(extent)
    _check_guard_fits(built)
    return KeepValue(built.value, built.feeders, wish, Home.INSTANCE, statement_of(built.value))


def _remembered(
    origins: Origins,
    built: Rebuilt,
    wish: str,
    keys: list[ast.expr],
    check: Callable[[Extent], None],
) -> KeepValue:
    scope = scope_of(built.value)
    for name in _locals_read(built, keys):
        raise Refusal(
            "built-from-local",
            f"It is built from `{name.id}`, which exists only inside `{scope.name}`",
        )
    for extent in between_calls(origins, [built.value], scope.module.scope):
        check(extent)
    anchor = top_statement(built.value)
    return KeepValue(built.value, built.feeders, wish, Home.MODULE, anchor, list(keys))


def _locals_read(built: Rebuilt, keys: list[ast.expr]) -> list[ast.Name]:
    """The variables of the functions around it that it reads, in its own functions too."""
    own = (*built.feeders, built.value)
    for feeder in built.feeders:
        if isinstance(feeder, ast.FunctionDef):
            opened_by(feeder).with_inner_scopes()
    return [
        name
        for part in built.parts
        for name in names_in(part)
        if "scope" in name.__dict__
        and is_load(name)
        and _is_local(name)
        and not any(is_within(name, key) for key in keys)
        if not all(any(is_within(b, o) for o in own) for b in reaching(name).bindings)
    ]
