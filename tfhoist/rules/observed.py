"""Complete a placeholder with the dtype or the shape that a run has shown."""

from __future__ import annotations

import ast
from contextlib import suppress
from dataclasses import replace

from tfhoist.analysis.regions import Region
from tfhoist.analysis.scopes import code_of, scope_of
from tfhoist.analysis.tree import call_taking, end, parent, start, statement_of
from tfhoist.findings import Observed, Operand, Sightings
from tfhoist.rules.model import Fault, Refusal, quoted
from tfhoist.rules.placement import place
from tfhoist.rules.plans import BuildOnce, Feed, Observing, Shape
from tfhoist.rules.wording import what_it_does

_HINT = "`fix --verify --unsafe-fixes` can take the dtype and shape from a run"


def incomplete_plan(region: Region) -> BuildOnce | None:
    """For a region that was refused, the plan that leaves the least to a run."""
    for observing in (Observing.DTYPES, Observing.KEYS):
        with suppress(Refusal):
            plan = place(region, observing)
            if any(feed.is_observed for feed in plan.feeds):
                return plan
    return None


def operands(fault: Fault, fingerprint: str) -> tuple[Operand, ...]:
    return tuple(_operand(feed.value, fingerprint) for feed in _observed_feeds(fault))


def completed(fault: Fault, fingerprint: str, observed: Observed) -> Fault:
    """With an unsafe fix if the run gave one answer, or else with the reason why it did not."""
    plan, feeds = fault.incomplete, _observed_feeds(fault)
    if not isinstance(plan, BuildOnce):
        return fault
    seen = [observed[o.name] for o in operands(fault, fingerprint) if o.name in observed]
    if len(seen) < len(feeds):
        return replace(fault, reason=f"{fault.reason}; {_HINT}")
    try:
        facts = [fact for pair in zip(feeds, seen, strict=True) for fact in _complete(*pair)]
    except Refusal as refusal:
        return replace(fault, reason=f"{fault.reason}; {refusal}", incomplete=None)
    passes = min(len(sightings.passes) for sightings in seen)
    extent = f"all {passes:,}" if seen[0].is_whole else f"the first {passes:,}"
    assumed = f"this assumes that {', and '.join(dict.fromkeys(facts))}, as in {extent} passes"
    plan.assumption = "; ".join(filter(None, [f"{assumed} of the run", plan.assumption]))
    return replace(fault, plan=plan, advice=what_it_does(plan), reason=None, incomplete=None)


def _observed_feeds(fault: Fault) -> list[Feed]:
    feeds = fault.incomplete.feeds if isinstance(fault.incomplete, BuildOnce) else []
    return [feed for feed in feeds if feed.is_observed]


def _operand(value: ast.expr, fingerprint: str) -> Operand:
    module, statement = scope_of(value).module, statement_of(value)
    codes = ("".join(code_of(n).split()) for n in (call_taking(value) or parent(value), value))
    name = "\n".join((str(module.source.path), fingerprint, *codes))
    lines = start(statement)[0], end(statement)[0]
    return Operand(name, module.source.path, module.span(value), lines)


def _complete(feed: Feed, sightings: Sightings) -> list[str]:
    """Fill in the feed, and return what that assumes."""
    value, passes = quoted(feed.value), sightings.passes
    if len(passes) < 2:
        raise Refusal(f"the run did not reach {value} twice")
    if not all(passes):
        raise Refusal(f"in the run, {value} did not always become a constant")
    dtypes = [{made.dtype for made in each} for each in passes]
    # Python shares its small numbers, so another argument may be the same object for one pass.
    lasting = set.intersection(*dtypes)
    if len(lasting) != 1:
        raise Refusal(f"the run saw {value} as {' and '.join(sorted(set.union(*dtypes)))}")
    (dtype,) = lasting
    facts = []
    if feed.observes_dtype:
        feed.dtype, giver = dtype, feed.dtype_giver
        subject = f"the dtype that {value} takes from {giver}" if giver else value
        facts.append(f"{subject} is always {dtype}")
    if feed.observes_shape:
        shapes = {made.shape for each in passes for made in each if made.dtype == dtype}
        feed.sizes = sizes = _sizes(feed, shapes)
        shown = f"rank {len(sizes)}" if feed.shape is Shape.RANK else f"the shape {list(sizes)}"
        facts.append(f"{value} always has {shown}")
    return facts


def _sizes(feed: Feed, shapes: set[tuple[int, ...]]) -> tuple[int | None, ...]:
    """Only the sizes that the ops read are pinned."""
    found: dict[tuple[int | None, ...], tuple[int, ...]] = {}
    for shape in sorted(shapes):
        free = {Shape.RANK: len(shape), Shape.ROWS: 1}.get(feed.shape, 0)
        found.setdefault(tuple(None if i < free else n for i, n in enumerate(shape)), shape)
    if len(found) > 1:
        one, other, *_ = map(list, found.values())
        raise Refusal(f"the run saw {quoted(feed.value)} with the shapes {one} and {other}")
    return next(iter(found))
