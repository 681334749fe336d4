"""Complete a placeholder with the dtype or the shape that a run has shown."""

from __future__ import annotations

from tfhoist.findings import Sightings
from tfhoist.planning.placeholders.feed import Feed, Shape
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


def complete_feed(feed: Feed, sightings: Sightings) -> list[str]:
    """Fill in the feed, and return what that assumes."""
    value, passes = quoted(feed.value), sightings.passes
    if len(passes) < 2:
        raise Refusal("unknown-dtype", f"the run did not reach {value} twice")
    if not all(passes):
        raise Refusal("unknown-dtype", f"in the run, {value} did not always become a constant")
    dtypes = [{made.dtype for made in each} for each in passes]
    # Python shares its small numbers, so another argument may be the same object for one pass.
    lasting = set.intersection(*dtypes)
    if len(lasting) != 1:
        raise Refusal(
            "unknown-dtype", f"the run saw {value} as {' and '.join(sorted(set.union(*dtypes)))}"
        )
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
        raise Refusal(
            "unknown-dtype",
            f"the run saw {quoted(feed.value)} with the shapes {one} and {other}",
        )
    return next(iter(found))
