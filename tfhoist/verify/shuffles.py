"""Compare the lists of shuffles that the probe turned off in the two versions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from tfhoist.verify.record import Record

Entry = Mapping[str, Any]


def difference(before: Record, after: Record) -> str | None:
    # Where the versions divide their input differently, the numbers of pipelines say nothing.
    are_numbered = before.pipelines is not None and before.pipelines == after.pipelines
    unmatched = list(after.shuffles)
    lacking = []
    # The most demanding first, so that a lenient one does not take its match.
    for old in sorted(before.shuffles, key=lambda s: (s["stage"] == "elements", -_least(s))):
        near = [new for new in unmatched if not are_numbered or _share_a_pipeline(new, old)]
        if matches := [new for new in near if _stands_for(new, old)]:
            unmatched.remove(min(matches, key=lambda new: new["size"] or 0))
        else:
            lacking.append(old)
    if lacking:
        instead = f"; it has a {_described(unmatched[0])}" if unmatched else ""
        if unmatched and are_numbered and not _share_a_pipeline(unmatched[0], lacking[0]):
            instead += " in another pipeline" if unmatched[0]["feeds"] else " that is never read"
        return f"the new version lacks the {_described(lacking[0])}{instead}"
    if unmatched:
        return f"only the new version has a {_described(unmatched[0])}"
    if twin := _lost_twin(before, after):
        return f"the {_described(twin)} no longer shares its seed and its order with another"
    if before.shuffles and after.pipelines_in_a_run > before.pipelines_in_a_run:
        return "values that were shuffled together now come from separate pipelines"
    return None


def _lost_twin(before: Record, after: Record) -> Entry | None:
    """One seed and one size give one order, which is a way to keep labels with their features."""
    olds, news = (
        Counter((s["seed"], s["size"]) for s in record.shuffles if s["seed"] is not None)
        for record in (before, after)
    )
    most_in_step = max(news.values(), default=1)
    return next((s for s in before.shuffles if olds[s["seed"], s["size"]] > most_in_step), None)


def _share_a_pipeline(new: Entry, old: Entry) -> bool:
    return None in (new["feeds"], old["feeds"]) or new["feeds"] == old["feeds"]


def _least(shuffle: Entry) -> int:
    """The smallest buffer that mixes as well."""
    return int(shuffle.get("least", shuffle["size"]) or 0)


def _stands_for(new: Entry, old: Entry) -> bool:
    if new["by"] == old["by"]:
        keys = {*old, *new} - {"at", "feeds", "rows"}
        return all(new.get(key) == old.get(key) for key in keys)
    if new["replays"] and not old["replays"]:
        return False
    if any(new.get(flaw) for flaw in ("partial", "once", "picked_by")):
        return False
    if (new["size"] or _least(old)) < _least(old):
        return False
    if old["by"] == "producer":
        # More rows with the same batches: they are cut into windows, or dropped, after the shuffle.
        has_more_rows = old["size"] and (new.get("rows") or 0) > old["size"]
        return new["stage"] == "elements" and not new.get("mixes_epochs") and not has_more_rows
    # The probe cannot tell a reader from another flat_map, so "records" may be any elements.
    return bool(
        new["stage"] == old["stage"] or (old["stage"], new["stage"]) == ("elements", "records")
    )


def _described(shuffle: Entry) -> str:
    place = "".join(f" ({path}:{line})" for path, line, _ in shuffle["at"])
    flaws = {
        "partial": " in one part of a zip",
        "once": " that is the same in every epoch",
        "replays": " that gives the same order each time it is started",
        "mixes_epochs": " after repeat",
    }
    said = "".join(text for flaw, text in flaws.items() if shuffle.get(flaw))
    if method := shuffle.get("picked_by"):
        said += f" before a `{method}`"
    size = f"{shuffle['size']} " if shuffle["size"] else ""
    return f"shuffle of {size}{shuffle['stage']}{said}{place}"
