"""`rebuilt-model`: a model that is built, compiled or loaded for each trial or request."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress

from tfhoist.analysis.loops.repetition import Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.leaks import Leak, Leftover, first_state
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.catalog.model import Effect
from tfhoist.planning.models.compile_once import compiles_one_model
from tfhoist.planning.models.load_once import load_once
from tfhoist.planning.models.stored_model import is_loader
from tfhoist.planning.new_state import plan_for_model
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.causes import chain_remarks, how_often, loop_remark
from tfhoist.rules.growth import GrowthRule
from tfhoist.rules.rule import Fault, Search

_NAME = "rebuilt-model"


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
    if compiles_one_model(region.program, site, leak.cause):
        return (
            f"Call {name} once, and again only when the optimizer, the loss or `trainable` changes"
        )
    if leak.cause.entry:
        return f"Call {name} once, at start-up, and use the result in `{leak.cause.entry.name}`"
    if any(build.action.effect is Effect.MODEL for build in region.builds):
        fresh = "call Keras's `clear_session()` first, and make all that the round uses after it"
    else:
        tf = region.program.releases.v1_spelling(site) or "tf"
        fresh = f"put each round in `with {tf}.Graph().as_default():`, with a session of its own"
    return f"If each round needs a new model, {fresh}. Otherwise call {name} once, before the loop"


def _eager_loads(search: Search, reported: list[Fault]) -> Iterator[Fault]:
    """The same model loaded again, where nothing runs a session: it is only called."""
    program = search.program
    taken = {fault.loop[0] for fault in reported if fault.loop and fault.rule == _NAME}
    for module in search.each_module():
        for call in _loaders_in(program, module):
            cause = program.repetition.cause(call, Subject(is_eager=True))
            if cause is None or (loop := loop_remark(program, cause))[0] in taken:
                continue
            # Only a plan tells that it is the same file, and that no round needs its own copy.
            with suppress(Refusal):
                if plan := load_once(program, call, cause):
                    message = f"{quoted(call)} loads the same model {how_often(cause)}"
                    chain = chain_remarks(cause)
                    yield Fault(_NAME, call, message, plan.summary(), plan, None, loop, chain)


def _loaders_in(program: Program, module: Module) -> Iterator[ast.Call]:
    if module.mentions("load_model") or module.mentions("saved_model") or module.mentions("hub"):
        for call in program.usage.calls_of(module, "load_model", "load", "load_v2"):
            if scope_of(call).module is module and is_loader(program, call):
                yield call


RULE = GrowthRule(
    _NAME,
    precedence=10,
    matches=lambda leak: leak.leftover is Leftover.MODEL,
    advice=_advice,
    planners=(plan_for_model,),
    describe=_describe,
    besides=_eager_loads,
)
