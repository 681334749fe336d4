"""`rebuilt-model` and `repeated-state`: no rewrite is right, so each gets advice."""

from __future__ import annotations

import ast

from tfhoist.analysis.regions import Region, makes_state
from tfhoist.analysis.scopes import scope_of
from tfhoist.analysis.summaries import Build
from tfhoist.analysis.tree import last_name, start
from tfhoist.catalog.model import Effect, Kind
from tfhoist.rules.model import Fault, quoted
from tfhoist.rules.wording import chain_remarks, how_often, loop_remark

_MANY_VARIABLES = 2


def builds_model(regions: list[Region]) -> bool:
    """Whether this much state is a whole model, rather than a stray Variable or optimizer."""
    builds = [build for region in regions for build in region.builds]
    state = list(filter(makes_state, builds))
    variables = [
        b for b in state if _result(b) in (Kind.VARIABLE, Kind.TENSOR) and not _is_metric(b)
    ]
    trains = any(_result(build) is Kind.OPERATION for build in state)
    is_model = any(build.action.effect is Effect.MODEL for build in state)
    return is_model or len(variables) >= _MANY_VARIABLES or bool(variables and trains)


def _result(build: Build) -> Kind | None:
    return build.action.symbol.result if build.action.symbol else None


def _is_metric(build: Build) -> bool:
    return bool(build.action.symbol and "metrics." in build.action.symbol.name)


def state_fault(region: Region, is_model: bool, others: list[Region]) -> Fault:
    program, cause = region.program, region.cause
    assert cause is not None
    builds_of = program.summaries.builds
    stateful = [site for site in region.sites if any(map(is_state, builds_of(site)))]
    site = min(stateful or region.sites, key=start)
    build = next(filter(is_state, builds_of(site)), region.builds[0])
    inside = () if build.node is site else ((build.node, "builds here"),)
    what = "a model" if is_model else _noun(build)
    verb = {"compile": "compiles", "load_model": "loads"}.get(_called(build.node), "makes")
    return Fault(
        "rebuilt-model" if is_model else "repeated-state",
        site,
        f"{quoted(site)} {verb} {what} {how_often(cause)}, and the old ones are never freed",
        _model_advice(region, site) if is_model else _advice(build, site),
        reason="each one has state of its own, so one cannot stand for all",
        loop=loop_remark(program, cause),
        chain=(*chain_remarks(cause), *inside),
        covers=tuple(unit for other in others for unit in other.units),
    )


def is_state(build: Build) -> bool:
    return makes_state(build) or build.action.effect is Effect.SHARED


def _called(node: ast.AST) -> str:
    return last_name(getattr(node, "func", node))


def _noun(build: Build) -> str:
    if _is_metric(build):
        return "new metric Variables"
    if "graph" in _called(build.node) or _called(build.node) == "load":
        return "a copy of the graph"
    nouns = {Kind.OPERATION: "new training ops and slots", Kind.QUEUE: "a new queue"}
    return nouns.get(_result(build) or Kind.UNKNOWN, "new state")


def _model_advice(region: Region, site: ast.AST) -> str:
    assert region.cause is not None
    name = quoted(getattr(site, "func", site))
    if region.cause.entry:
        return f"Call {name} once, at start-up, and use the result in `{region.cause.entry.name}`"
    if any(build.action.effect is Effect.MODEL for build in region.builds):
        module = scope_of(site).module
        backend = "K" if module.mentions("K") else "keras.backend"
        backend = (
            "tf.keras.backend" if "tf.keras" in module.source.text and backend != "K" else backend
        )
        fresh = f"call `{backend}.clear_session()` at the start of each round"
    else:
        tf = region.program.releases.v1_spelling(site) or "tf"
        fresh = f"put each round in `with {tf}.Graph().as_default():`, with a session of its own"
    return f"If each round needs a new model, {fresh}. Otherwise call {name} once, before the loop"


def _advice(build: Build, site: ast.AST) -> str:
    name = quoted(getattr(site, "func", site))
    if _is_metric(build):
        return f"Call {name} once, on placeholders, and run its Variables' initializer to reset it"
    if _noun(build) == "a copy of the graph":
        return f"Call {name} once, and then only `restore` each checkpoint"
    if _result(build) is Kind.OPERATION:
        return (
            f"Call {name} once, with a placeholder for whatever changes, such as the rate. To "
            "start afresh, run the initializer of the optimizer's Variables"
        )
    if _result(build) is Kind.VARIABLE:
        return f"Call {name} once, and give the Variable each new value with `load`"
    return f"Call {name} once, before the loop, and feed it whatever changes"
