"""Graph construction that repeats: sort each region under its rule, and plan its repair."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions import Region, regions_in
from tfhoist.analysis.release import Mode
from tfhoist.analysis.scopes import Module
from tfhoist.analysis.tree import end, is_within, last_name, start
from tfhoist.catalog import framework
from tfhoist.catalog.model import Effect, Kind
from tfhoist.rules import dead, state
from tfhoist.rules.earliness import contexts
from tfhoist.rules.loading import as_load
from tfhoist.rules.model import Fault, Plan, Refusal, Remark, quoted
from tfhoist.rules.placement import place
from tfhoist.rules.wording import chain_remarks, how_often, loop_remark, what_it_does

_ADVICE = {
    "repeated-op": "Build it once, before the loop, with a placeholder for whatever changes",
    "repeated-assign": "Build one assign on a placeholder before the loop, and feed it the value",
    "repeated-saver": "Make one Saver before the loop; `max_to_keep=None` keeps every checkpoint",
    "repeated-initializer": "Build it once, after the last Variable is made, and run it again",
    "repeated-summary": "Build one summary op before the loop, or write a `tf.Summary` directly",
    "repeated-dataset": "Build one Dataset on placeholders, with an initializable iterator",
    "unused-op": "Delete it, or run it if it was meant to take effect",
}


def find_repeated(program: Program, modules: list[Module]) -> Iterator[Fault]:
    asked = set(modules)
    for scope in program.repetition.running:
        if scope.module in asked and program.repetition.may_repeat(scope):
            levels = defaultdict(list)
            for region in sorted(regions_in(program, scope), key=lambda r: start(r.units[0])):
                if _is_on_graph(region):
                    levels[region.level].append(region)
            for regions in levels.values():
                yield from _faults_of_level(regions)


def _is_on_graph(region: Region) -> bool:
    """Eager ops leave nothing behind, but an eager Keras model does."""
    program = region.program
    mode = program.releases.mode(region.scope.module)
    if mode is Mode.GRAPH or any(not run.is_keras for run in region.uses.runs):
        return True
    if any(build.action.effect is Effect.MODEL for build in region.builds):
        return True
    if mode is Mode.UNTOLD:
        # Eager Keras code has little use for `K.eval`, and much for the rest of the backend.
        evaluates = any(last_name(run.call.func) == "eval" for run in region.uses.runs)
        return evaluates or any(not run.is_keras for run in region.subject.runs)
    managers = contexts(program, region.units[0], None)
    return any(program.values.kinds(manager) & {Kind.GRAPH, Kind.SESSION} for manager in managers)


def _faults_of_level(regions: list[Region]) -> Iterator[Fault]:
    stateful = [
        region for region in regions if region.makes_state or _remakes_variables(region, regions)
    ]
    rest = [region for region in regions if region not in stateful]
    is_constructor = regions[0].scope.name == "__init__" and regions[0].level is None
    if stateful and (is_constructor or state.builds_model(stateful)):
        # All else that such a round builds belongs to its model.
        if not any(map(_is_kept, stateful)):
            yield state.state_fault(stateful[0], True, regions)
        return
    for region in stateful:
        yield state.state_fault(region, False, [region])
    for region in rest:
        faults = list(_faults(region))
        follows_state = stateful and any(
            build.action.effect is Effect.GATHERS or not faults[0].plan for build in region.builds
        )
        yield from () if follows_state else faults


def _remakes_variables(region: Region, neighbours: list[Region]) -> bool:
    """Variables that are initialized or restored again each time are new, not shared."""
    if not any(build.action.effect is Effect.SHARED for build in region.builds):
        return False
    symbols = [build.action.symbol for other in neighbours for build in other.builds]
    return any(
        s and ("variables_init" in s.name or "initialize_" in s.name or s.result is Kind.SAVER)
        for s in symbols
    )


def _is_kept(region: Region) -> bool:
    """Whether the models are collected on purpose, as in an ensemble."""
    values = region.program.values
    return any(
        isinstance(escape, ast.Name | ast.Attribute)
        and values.is_only(escape, {Kind.LIST, Kind.DICT})
        and Kind.MODEL in values.leaf_kinds(escape)
        for escape in region.uses.escapes
    )


def _faults(region: Region) -> Iterator[Fault]:
    is_dead = dead.is_dead(region)
    try:
        plan = dead.deletion(region) if is_dead else as_load(region) or place(region)
    except Refusal as refusal:
        parts = [part for part in region.by_level() if part.cause]
        if len(parts) > 1:
            yield from (fault for part in parts for fault in _faults(part))
        else:
            yield _fault(region, is_dead, None, str(refusal))
    else:
        yield _fault(region, is_dead, plan, None)


def _fault(region: Region, is_dead: bool, plan: Plan | None, reason: str | None) -> Fault:
    program, cause = region.program, region.cause
    assert cause is not None
    rule = "unused-op" if is_dead else _rule(region)
    first = next(u for u in region.units if any(is_within(site, u) for site in region.sites))
    site = min((s for s in region.sites if is_within(s, first)), key=_outermost_first)
    build = program.summaries.builds(site)[0]
    inside = () if build.node is site else ((build.node, "builds here"),)
    message = f"{quoted(site)} adds to the graph {how_often(cause)}"
    if is_dead:
        message += ", and nothing uses the result"
        if isinstance(site, ast.AugAssign) and Kind.VARIABLE in program.values.kinds(site.target):
            message += "; it never changes the Variable"
    return Fault(
        rule,
        site,
        message,
        what_it_does(plan) if plan else _ADVICE[rule],
        plan,
        reason,
        loop_remark(program, cause),
        (*chain_remarks(cause), *inside, *_futile_resets(region)),
        tuple(region.units),
    )


def _outermost_first(node: ast.AST) -> tuple[tuple[int, int], int, int]:
    return start(node), -end(node)[0], -end(node)[1]


def _rule(region: Region) -> str:
    symbols = [symbol for _, (_, symbol) in region.builds if symbol]
    if any(symbol.result is Kind.SAVER for symbol in symbols):
        return "repeated-saver"
    if any(s.collection == framework.SUMMARIES or s.name == "summary.merge" for s in symbols):
        return "repeated-summary"
    if any(s.result in (Kind.DATASET, Kind.ITERATOR) or "ITERATOR." in s.name for s in symbols):
        return "repeated-dataset"
    if any("initializ" in symbol.name and symbol.result is Kind.OPERATION for symbol in symbols):
        return "repeated-initializer"
    return "repeated-assign" if any("assign" in s.name for s in symbols) else "repeated-op"


def _futile_resets(region: Region) -> Iterator[Remark]:
    program, loop = region.program, region.cause and region.cause.loop
    if loop and program.project.uses_word(region.scope.module, "reset_default_graph"):
        for call, action in program.summaries.extent(loop).actions:
            if action.effect is Effect.RESET:
                yield (
                    call,
                    (
                        "this reset is no cure: the session keeps the old graph, and inside "
                        "`with tf.Session()` the call raises"
                    ),
                )
