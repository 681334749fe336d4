"""`rebuilt-model`: a model that is built, compiled or loaded for each trial or request."""

from __future__ import annotations

import ast

from tfhoist.analysis.regions.leaks import Leak, Leftover, first_state
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.catalog.model import Effect
from tfhoist.planning.new_state import refuse_to_share
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import how_often
from tfhoist.rules.growth import GrowthRule


def _describe(leak: Leak) -> tuple[ast.AST, str]:
    site, build = first_state(leak.region)
    called = last_name(getattr(build.node, "func", build.node))
    verb = {"compile": "compiles", "load_model": "loads"}.get(called, "makes")
    how = how_often(leak.cause)
    return site, f"{quoted(site)} {verb} a model {how}, and the old ones are never freed"


def _advice(leak: Leak) -> str:
    region = leak.region
    site, _ = first_state(region)
    name = quoted(getattr(site, "func", site))
    if leak.cause.entry:
        return f"Call {name} once, at start-up, and use the result in `{leak.cause.entry.name}`"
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


RULE = GrowthRule(
    "rebuilt-model",
    precedence=10,
    matches=lambda leak: leak.leftover is Leftover.MODEL,
    advice=_advice,
    planners=(refuse_to_share,),
    describe=_describe,
)
