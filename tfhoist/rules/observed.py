"""Give a refused fault its fix, once a run has shown the dtype or shape that it lacked."""

from __future__ import annotations

import ast
from dataclasses import replace

from tfhoist.analysis.syntax.scopes import code_of, scope_of
from tfhoist.analysis.syntax.tree import call_taking, end, parent, start, statement_of
from tfhoist.findings import Observed, Operand
from tfhoist.planning.build_plan import BuildOnce
from tfhoist.planning.placeholders.feed import Feed
from tfhoist.planning.placeholders.observed_types import complete_feed
from tfhoist.planning.refusals import Refusal
from tfhoist.rules.rule import Fault

_HINT = "`fix --verify --unsafe-fixes` can take the dtype and shape from a run"


def operands(fault: Fault, fingerprint: str) -> tuple[Operand, ...]:
    return tuple(_operand(feed.value, fingerprint) for feed in _observed_feeds(fault))


def completed(fault: Fault, fingerprint: str, observed: Observed) -> Fault:
    """With an unsafe fix if the run gave one answer, or else with the reason why it did not."""
    plan, feeds = fault.incomplete, _observed_feeds(fault)
    if not isinstance(plan, BuildOnce):
        return fault
    seen = [observed[o.name] for o in operands(fault, fingerprint) if o.name in observed]
    if len(seen) < len(feeds):
        return replace(fault, refusal=_extended(fault, _HINT))
    try:
        facts = [fact for pair in zip(feeds, seen, strict=True) for fact in complete_feed(*pair)]
    except Refusal as refusal:
        return replace(fault, refusal=_extended(fault, str(refusal)), incomplete=None)
    passes = min(len(sightings.passes) for sightings in seen)
    extent = f"all {passes:,}" if seen[0].is_whole else f"the first {passes:,}"
    assumed = f"this assumes that {', and '.join(dict.fromkeys(facts))}, as in {extent} passes"
    plan.assumption = "; ".join(filter(None, [f"{assumed} of the run", plan.assumption]))
    return replace(fault, plan=plan, advice=plan.summary(), refusal=None, incomplete=None)


def _observed_feeds(fault: Fault) -> list[Feed]:
    feeds = fault.incomplete.feeds if isinstance(fault.incomplete, BuildOnce) else []
    return [feed for feed in feeds if feed.is_observed]


def _operand(value: ast.expr, fingerprint: str) -> Operand:
    module, statement = scope_of(value).module, statement_of(value)
    codes = ("".join(code_of(n).split()) for n in (call_taking(value) or parent(value), value))
    name = "\n".join((str(module.source.path), fingerprint, *codes))
    lines = start(statement)[0], end(statement)[0]
    return Operand(name, module.source.path, module.span(value), lines)


def _extended(fault: Fault, remark: str) -> Refusal:
    assert fault.refusal is not None
    return Refusal(fault.refusal.code, f"{fault.refusal}; {remark}")
