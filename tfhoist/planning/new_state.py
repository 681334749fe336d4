"""Variables and models that are made again: building them once would share their values."""

from __future__ import annotations

from tfhoist.analysis.regions.leaks import first_state
from tfhoist.analysis.regions.region import Region
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


def refuse_to_share(region: Region) -> None:
    site, _ = first_state(region)
    raise Refusal(
        "new-state",
        f"each call of {quoted(getattr(site, 'func', site))} creates new state, such as Variables. "
        "Sharing it would change the results",
    )
