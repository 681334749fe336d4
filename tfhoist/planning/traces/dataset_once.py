"""When one Dataset gives each pass what a new one would."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    is_within,
    last_name,
    literal,
    parent,
    start,
    statement_of,
)
from tfhoist.analysis.traces.origins import Origins, uses_of
from tfhoist.analysis.traces.rebuilt import Rebuilt
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import NAMES_OF_CODE, PLAIN_DATA, Effect, Kind
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_passes
from tfhoist.planning.traces.keep_value import (
    KeepValue,
    before_loop,
    check_operands,
    locals_read,
    place_value,
)
from tfhoist.planning.traces.pass_dataset import PassDataset, plan_passing
from tfhoist.planning.traces.places import check_place
from tfhoist.planning.traces.reuse import TracedCode, global_seed
from tfhoist.planning.wording import place_of, quoted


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
        check_operands(origins, _data_of(origins, built), extent, [*moving, *also_moving])

    plan = (
        _for_factory(origins, built, check)
        or _for_caller(origins, built, check)
        or place_value(origins, built, "dataset", check)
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
    reads_state = not all(
        program.values.is_only(read, PLAIN_DATA | NAMES_OF_CODE) for read in reads
    )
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
    data = [operand for operand in built.operands if not values.is_only(operand, NAMES_OF_CODE)]
    for operand in data:
        if Kind.VARIABLE in values.leaf_kinds(operand):
            raise Refusal(
                "captured-value-changes",
                f"The Dataset copies {quoted(operand)}, a Variable, when it is built",
            )
    return data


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
    for extent in between_passes(origins.program, cause.loop):
        check(extent, function.parameters)
        check_operands(origins, [site.func, *arguments(site)], extent, ())
    if any(Kind.VARIABLE in origins.program.values.leaf_kinds(a) for a in arguments(site)):
        return None
    return before_loop(Rebuilt(site, site, (), cause), cause.loop, "dataset")


def _for_caller(
    origins: Origins, built: Rebuilt, check: Callable[[Extent, Collection[ast.AST]], None]
) -> PassDataset | None:
    loop = built.cause.loop
    plan = (
        plan_passing(origins.program, built, locals_read(built, [])) if built.cause.calls else None
    )
    if plan and loop:
        for extent in between_passes(origins.program, loop):
            check(extent, plan.given)
            check_operands(origins, list(plan.given.values()), extent, ())
        check_place(plan.site, plan.anchor)
    return plan
