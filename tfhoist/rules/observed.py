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


def operands(fault: Fault) -> tuple[Operand, ...]:
    return tuple(_operand(feed.value) for feed in _observed_feeds(fault))


def completed(fault: Fault, observed: Observed) -> Fault:
    """With an unsafe fix if the run gave one answer, or else with the reason why it did not."""
    plan, feeds = fault.incomplete, _observed_feeds(fault)
    if not isinstance(plan, BuildOnce):
        return fault
    if not all(_name(feed.value) in observed for feed in feeds):
        return replace(fault, reason=f"{fault.reason}; {_HINT}")
    try:
        assumptions = [_complete(feed, observed[_name(feed.value)]) for feed in feeds]
    except Refusal as refusal:
        return replace(fault, reason=f"{fault.reason}; {refusal}", incomplete=None)
    plan.assumption = "; ".join(dict.fromkeys(filter(None, [*assumptions, plan.assumption])))
    return replace(fault, plan=plan, advice=what_it_does(plan), reason=None, incomplete=None)


def _observed_feeds(fault: Fault) -> list[Feed]:
    feeds = fault.incomplete.feeds if isinstance(fault.incomplete, BuildOnce) else []
    return [feed for feed in feeds if feed.is_observed]


def _name(value: ast.expr) -> str:
    scope, taker = scope_of(value), call_taking(value) or parent(value)
    codes = ("".join(code_of(node).split()) for node in (taker, value))
    return "\n".join((str(scope.module.source.path), scope.qualified_name, *codes))


def _operand(value: ast.expr) -> Operand:
    module, statement = scope_of(value).module, statement_of(value)
    lines = start(statement)[0], end(statement)[0]
    return Operand(_name(value), module.source.path, module.span(value), lines)


def _complete(feed: Feed, sightings: Sightings) -> str:
    """Fill in the feed, and return what that assumes."""
    value = quoted(feed.value)
    if len(sightings) < 2:
        raise Refusal(f"the run did not reach {value} twice")
    if not all(sightings):
        raise Refusal(f"in the run, {value} did not always become a constant")
    dtypes = [{made.dtype for made in sighting} for sighting in sightings]
    # Python shares its small numbers, so another argument may be the same object for one pass.
    lasting = set.intersection(*dtypes)
    if len(lasting) != 1:
        raise Refusal(f"the run saw {value} as {' and '.join(sorted(set.union(*dtypes)))}")
    (dtype,) = lasting
    facts = []
    if feed.observes_dtype:
        feed.dtype = dtype
        facts.append(dtype)
    if feed.observes_shape:
        shapes = {made.shape for sighting in sightings for made in sighting if made.dtype == dtype}
        feed.sizes = _sizes(feed, shapes)
        facts.append(f"of shape {list(feed.sizes)}")
    return f"this assumes that {value} is always {' '.join(facts)}, as it was in the run"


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
