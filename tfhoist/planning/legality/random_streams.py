"""A random stream may change, but it must not collapse, nor shift NumPy's stream.

    tf.set_random_seed(0)
    for step in range(100):
        with tf.Session() as sess:
            sess.run(tf.random_normal([3]))

Each new op gets a seed of its own here. One op would start its stream again in each session, and
give the same sample for ever.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.lifetimes import Lifetime
from tfhoist.analysis.loops.repetition import Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import argument, arguments, has_unpacking
from tfhoist.catalog import hidden_inputs, python
from tfhoist.catalog.model import Effect, Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def check_own_seeds(region: Region) -> None:
    """What stands in the way wherever the ops go, and of deleting them too."""
    program = region.program
    for source in random_sources(region):
        if _has_seed(program, source):
            raise Refusal(
                "seeded-random",
                f"{_named(source, region)} has a seed, so each new op starts its stream again. "
                "One op would go on with its stream, and give other values",
            )
    check_numpy_stream(region)


def check_numpy_stream(region: Region) -> None:
    program, module = region.program, region.scope.module
    for source in random_sources(region):
        if _draws_seed(program, source) and program.usage.of_library(module, *python.SEED_NUMPY):
            raise Refusal(
                "shifts-numpy-stream",
                f"{_named(source, region)} draws a seed from `np.random` for each new op. With "
                "fewer ops, the program's later NumPy draws would change",
            )


def check_random_streams(region: Region, extent: Extent, iterator: ast.Call | None) -> None:
    """One op with a fixed seed repeats itself in each new session, and after each restart."""
    program = region.program
    sources = random_sources(region)
    seeds = graph_seeds(region) if sources else []
    if reseeding := next((s for s in seeds if _is_repeated(region, s, extent)), None):
        raise Refusal(
            "changing-graph-seed",
            f"{_named(reseeding, region)} sets the seed of each new op, and one op would keep its "
            "first seed",
        )
    fixed = [source for source in sources if seeds or _draws_seed(program, source)]
    if not fixed:
        return
    if iterator:
        raise Refusal(
            "repeats-random-stream",
            f"under a graph seed, {_named(fixed[0], region)} would give the same order or samples "
            "each time that one shared iterator is initialized",
        )
    sessions = [
        build.node
        for build in program.summaries.tensorflow_calls(extent)
        if build.action.effect is Effect.NONE and Kind.SESSION in program.values.kinds(build.node)
    ]
    if len(sessions) > 1 or any(_is_repeated(region, session, extent) for session in sessions):
        raise Refusal(
            "repeats-random-stream",
            f"{_named(fixed[0], region)} gets a fixed seed, so one op would give the same samples "
            f"in each new session ({place_of(sessions[-1], region.units[0])})",
        )


def graph_seeds(region: Region) -> list[ast.AST]:
    program, module = region.program, region.scope.module
    stores = program.classes.stores_named(module, "seed")
    on_graphs = [store for store in stores if Kind.GRAPH in program.values.kinds(store.value)]
    return [*program.usage.of(module, *hidden_inputs.GRAPH_SEEDS), *on_graphs]


def random_sources(region: Region) -> list[ast.Call]:
    """The region's random ops, and the constructors of the random layers that it may apply."""
    found: list[ast.AST] = []
    for node, (effect, symbol) in region.builds:
        is_recurrent = effect is Effect.SHARED and symbol and symbol.result is Kind.TUPLE
        if effect is Effect.RANDOM:
            found.append(node)
        elif effect is Effect.REAPPLIES or is_recurrent:
            found += _random_layers(region.program, node)
    return [node for node in dict.fromkeys(found) if isinstance(node, ast.Call)]


def _random_layers(program: Program, applied: ast.AST) -> list[ast.AST]:
    """A model, or a layer that wraps others, may hold any layer of the project."""
    module = scope_of(applied).module
    every: list[ast.AST] = [*program.usage.calls_of(module, *hidden_inputs.RANDOM_LAYERS)]
    for layer in program.usage.calls_of(module, *hidden_inputs.LAYERS_OF_FUNCTIONS):
        for function in program.call_graph.handed(layer):
            builds = program.summaries.built_by(function)
            every += [build.node for build in builds if build.action.effect is Effect.RANDOM]
    origins = [value.origin for value in program.values.of(getattr(applied, "func", applied))]
    is_plain = all(
        isinstance(origin, ast.Call)
        and not any(map(program.values.holds_graph_objects, arguments(origin)))
        for origin in origins
    )
    return [layer for layer in every if layer in origins or not is_plain]


def _has_seed(program: Program, call: ast.Call) -> bool:
    symbol = program.symbols.of(call)
    is_layer = symbol is None or symbol.result is Kind.LAYER
    # The layers that take a seed by position take it third.
    seed = argument(call, 2 if is_layer or not symbol else symbol.position("seed"), "seed")
    return has_unpacking(call) or bool(seed and program.values.kinds(seed) != {Kind.NONE})


def _draws_seed(program: Program, call: ast.Call) -> bool:
    name = program.symbols.name(call)
    if name.rpartition(".")[2] in hidden_inputs.NOISE_LAYERS:
        return True
    is_standalone = program.usage.imports(scope_of(call).module, "keras")
    return name in hidden_inputs.SEEDED_BY_NUMPY or (is_standalone and name.startswith("keras."))


def _is_repeated(region: Region, node: ast.AST, extent: Extent) -> bool:
    if not isinstance(extent, Lifetime):
        return extent.holds(node)
    return region.program.repetition.cause(node, Subject()) is not None


def _named(node: ast.AST, region: Region) -> str:
    return f"{quoted(getattr(node, 'func', node))} ({place_of(node, region.units[0])})"
