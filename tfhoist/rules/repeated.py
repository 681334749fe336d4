"""Graph construction that repeats: sort each region under its rule, and plan its repair."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tfhoist.analysis.partition import connected
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions import Region, regions_in
from tfhoist.analysis.release import Mode
from tfhoist.analysis.scopes import Module, Scope, code_of, scope_of
from tfhoist.analysis.tree import end, receiver, start
from tfhoist.catalog import framework
from tfhoist.catalog.model import Effect, Kind, Symbol
from tfhoist.rules import dead, state
from tfhoist.rules.earliness import contexts
from tfhoist.rules.loading import as_load
from tfhoist.rules.model import Fault, Plan, Refusal, Remark, quoted
from tfhoist.rules.observed import incomplete_plan
from tfhoist.rules.placement import place
from tfhoist.rules.plans import BuildOnce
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
    finder, asked = _Finder(program), set(modules)
    for scope in program.repetition.running:
        for regions in finder.levels(scope) if scope.module in asked else ():
            yield from finder.faults(regions)


class _Finder:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._levels: dict[Scope, list[list[Region]]] = {}
        self._remakers: dict[ast.AST, Region | None] = {}

    def levels(self, scope: Scope) -> list[list[Region]]:
        """A running scope's regions, by the innermost loop that runs a session around them."""
        if scope not in self._levels:
            levels = defaultdict(list)
            may_repeat = self._program.repetition.may_repeat(scope)
            regions = regions_in(self._program, scope) if may_repeat else []
            for region in sorted(filter(_is_on_graph, regions), key=lambda r: start(r.units[0])):
                levels[region.level].append(region)
            self._levels[scope] = list(levels.values())
        return self._levels[scope]

    def faults(self, regions: list[Region]) -> Iterator[Fault]:
        stateful = _stateful(regions)
        for region in regions:
            # All that a round builds along with a new model belongs to that model.
            if region is self._remaker(region) and not _is_kept(region):
                yield state.state_fault(region, True, regions)
        regions = [region for region in regions if not self._remaker(region)]
        for region in regions:
            yield from [state.state_fault(region, False, [region])] if region in stateful else []
        leaking = [r for r in regions if r not in stateful and not _only_finds_variables(r)]
        outcomes = [found for region in leaking for found in _outcomes(region)]
        for region, plan, reason in _sharing_feeds(outcomes):
            gathers = any(_is_initializer(symbol) for _, (_, symbol) in region.builds if symbol)
            if not stateful or (plan and not gathers):
                yield _fault(region, plan, reason)

    def _remaker(self, region: Region) -> Region | None:
        """The region that makes a model anew each time that this one is built, if one does."""
        origin = _origin(region)
        if origin not in self._remakers:
            repetition = self._program.repetition
            inside = self._program.summaries.extent(origin).functions
            scopes = dict.fromkeys(filter(repetition.is_running, [scope_of(origin), *inside]))
            levels = [regions for scope in scopes for regions in self.levels(scope)]
            stateful = [r for regions in levels for r in _stateful(regions) if _origin(r) is origin]
            is_model = state.builds_model(stateful) or any(
                r.scope.name == "__init__" and r.level is None for r in stateful
            )
            self._remakers[origin] = stateful[0] if is_model else None
        return self._remakers[origin]


def _origin(region: Region) -> ast.AST:
    assert region.cause is not None
    return region.cause.loop or (region.cause.entry or region.scope).node


def _stateful(regions: list[Region]) -> list[Region]:
    return [r for r in regions if r.makes_state or _remakes_variables(r, regions)]


def _is_on_graph(region: Region) -> bool:
    """Eager ops leave nothing behind, but an eager Keras model does."""
    program = region.program
    mode = program.releases.mode(region.scope.module)
    if mode is Mode.GRAPH or any(not run.is_keras for run in region.uses.runs):
        return True
    if any(build.action.effect is Effect.MODEL for build in region.builds):
        return True
    if mode is Mode.UNTOLD:
        return _assumes_graph(region) or any(not run.is_keras for run in region.subject.runs)
    managers = contexts(program, region.units[0], None)
    return any(program.values.kinds(manager) & {Kind.GRAPH, Kind.SESSION} for manager in managers)


def _assumes_graph(region: Region) -> bool:
    """Whether only Keras's backend runs the ops, and nothing tells the release."""
    runs = region.uses.runs
    is_backend = all(run.is_keras and run.fetches is not receiver(run.call) for run in runs)
    is_untold = region.program.releases.mode(region.scope.module) is Mode.UNTOLD
    return bool(runs) and is_backend and is_untold


def _remakes_variables(region: Region, neighbours: list[Region]) -> bool:
    """Variables that are initialized or restored again each time are new, not shared."""
    if not any(build.action.effect is Effect.SHARED for build in region.builds):
        return False
    symbols = [build.action.symbol for other in neighbours for build in other.builds]
    return any(
        s and ("variables_init" in s.name or "initialize_" in s.name or s.result is Kind.SAVER)
        for s in symbols
    )


def _only_finds_variables(region: Region) -> bool:
    """A `get_variable` that reuses builds nothing."""
    return all(symbol and symbol.name == "get_variable" for _, (_, symbol) in region.builds)


def _is_kept(region: Region) -> bool:
    """Whether the models are collected on purpose, as in an ensemble."""
    values = region.program.values
    return any(
        isinstance(escape, ast.Name | ast.Attribute)
        and values.is_only(escape, {Kind.LIST, Kind.DICT})
        and Kind.MODEL in values.leaf_kinds(escape)
        for escape in region.uses.escapes
    )


class _Outcome(NamedTuple):
    region: Region
    plan: Plan | None
    reason: str | None = None


def _outcomes(region: Region) -> list[_Outcome]:
    try:
        is_dead = dead.is_dead(region)
        return [
            _Outcome(region, dead.deletion(region) if is_dead else as_load(region) or place(region))
        ]
    except Refusal as refusal:
        parts = [part for part in region.by_level() if part.cause]
        if len(parts) > 1:
            return [outcome for part in parts for outcome in _outcomes(part)]
        return [_Outcome(region, None, str(refusal))]


def _sharing_feeds(outcomes: list[_Outcome]) -> list[_Outcome]:
    """Regions that feed the same run, or the same value, get one plan, and so one feed."""
    marks = {
        index: [(plan.home, m) for feed in plan.feeds for m in (*feed.runs, code_of(feed.value))]
        for index, (_, plan, _) in enumerate(outcomes)
        if isinstance(plan, BuildOnce) and not plan.assumption
    }
    holders = {mark: index for index, own in marks.items() for mark in own}
    links = ((index, holders[mark]) for index, own in marks.items() for mark in own)
    for group in (group for group in connected(marks, links) if len(group) > 1):
        region, own, _ = outcomes[group[0]]
        units = [unit for index in group for unit in outcomes[index].region.units]
        with suppress(Refusal):
            plan = place(Region(region.program, units))
            is_as_good = isinstance(own, BuildOnce) and (plan.home, plan.loop) == (
                own.home,
                own.loop,
            )
            for index in group if is_as_good and not plan.assumption else ():
                outcomes[index] = outcomes[index]._replace(plan=plan)
    return outcomes


def _fault(region: Region, plan: Plan | None, reason: str | None) -> Fault:
    program, cause = region.program, region.cause
    assert cause is not None
    is_dead = dead.is_dead(region)
    rule = "unused-op" if is_dead else _rule(region)
    # An empty `no_op` that a chain starts from says nothing about the chain.
    sites = [site for site in region.sites if program.actions.name(site) != "no_op"]
    site = min(sites or region.sites, key=_outermost_first)
    build = program.summaries.builds(site)[0]
    inside = () if build.node is site else ((build.node, "builds here"),)
    message = f"{quoted(site)} adds to the graph {how_often(cause)}"
    if is_dead:
        message += ", and nothing uses the result"
        if isinstance(site, ast.AugAssign) and Kind.VARIABLE in program.values.kinds(site.target):
            message += "; it never changes the Variable"
    if _assumes_graph(region):
        message += " (assuming TensorFlow 1.15, for nothing tells; see `--target-tf`)"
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
        None if plan or is_dead else incomplete_plan(region),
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
    if any(map(_is_initializer, symbols)):
        return "repeated-initializer"
    return "repeated-assign" if any("assign" in s.name for s in symbols) else "repeated-op"


def _is_initializer(symbol: Symbol) -> bool:
    return symbol.result is Kind.OPERATION and bool(re.match(r"(\w+s_)?initializ", symbol.name))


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
