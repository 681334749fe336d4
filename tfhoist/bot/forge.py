"""What the bot asks of a forge, and what it does when the forge says no."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Protocol, TypeVar

from tfhoist.bot.hosting import Hosting
from tfhoist.errors import TfhoistError

T = TypeVar("T")

TIMEOUT_SECONDS = 30
_TRIES = 4
_LONGEST_WAIT_SECONDS = 300


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    body: str
    is_open: bool
    is_merged: bool
    head: str | None
    """The last commit of its branch, as it was when the pull request was merged or closed."""


class Forge(Protocol):
    body_limit: int
    write_access: str
    """How to give the token what it needs."""

    def pull_requests(self, branch: str) -> list[PullRequest]:
        """All that come from this branch of the repository itself, closed ones too."""

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest: ...

    def update(self, number: int, body: str) -> None: ...

    def close(self, number: int, body: str) -> None: ...


class ForgeError(Exception):
    """An answer with an error status."""

    def __init__(self, status: int, headers: Mapping[str, object], said: str) -> None:
        super().__init__(status)
        self.status = status
        self.headers = {name.lower(): str(value) for name, value in headers.items()}
        self.said = " ".join(said.split())[:300]

    def rate_limit_wait(self, attempt: int) -> float | None:
        """The seconds to wait, in the order of GitHub's and GitLab's documentation."""
        if self.status not in (403, 429):
            return None
        if self.headers.get("retry-after", "").isdecimal():
            return int(self.headers["retry-after"])
        for prefix in ("x-ratelimit", "ratelimit"):
            reset = self.headers.get(f"{prefix}-reset", "")
            if self.headers.get(f"{prefix}-remaining") == "0" and reset.isdecimal():
                return max(0, int(reset) - time.time()) + 1
        is_limited = self.status == 429 or "rate limit" in self.said.lower()
        return 60 * attempt if is_limited else None


def connect(hosting: Hosting, say: Callable[[str], None]) -> Forge:
    try:
        if hosting.kind == "github":
            from tfhoist.bot.github import GitHub

            return GitHub(hosting, say)
        from tfhoist.bot.gitlab import GitLab

        return GitLab(hosting, say)
    except ImportError as error:
        raise TfhoistError(
            f"the bot needs the module {error.name}. Install it beside tfhoist: "
            "pip install PyGithub python-gitlab"
        ) from None


@dataclass(frozen=True)
class Retrier:
    """One policy for both client libraries, whose own retries may sleep for an hour."""

    hosting: Hosting
    write_access: str
    say: Callable[[str], None]

    def __call__(self, purpose: str, request: Callable[[], T]) -> T:
        for attempt in count(1):
            try:
                return request()
            except ForgeError as refusal:
                wait = refusal.rate_limit_wait(attempt)
                cause = "the rate limit is reached"
                if wait is None and refusal.status in (500, 502, 503, 504):
                    wait, cause = attempt, f"the server answered {refusal.status}"
                if wait is None:
                    raise TfhoistError(f"cannot {purpose}: {self._cause(refusal)}") from None
                if attempt == _TRIES or wait > _LONGEST_WAIT_SECONDS:
                    again = f"run the bot again in {wait / 60 + 0.5:.0f} min"
                    raise TfhoistError(f"cannot {purpose}: {cause}; {again}") from None
                self.say(f"Waiting {wait:.0f} s: {cause}.")
                time.sleep(wait)
            except OSError as error:
                cause = f"no answer from {self.hosting.api_url}: {error}"
                raise TfhoistError(f"cannot {purpose}: {cause}") from None
        raise AssertionError

    def _cause(self, refusal: ForgeError) -> str:
        place = f"{self.hosting.repository} at {self.hosting.api_url}"
        causes = {
            200: f"{self.hosting.api_url} does not answer as the API does; check --api-url",
            401: "the token is wrong or has expired",
            403: f"the token may not do this; {self.write_access}",
            404: f"there is no {place}, or the token may not see it",
        }
        cause = causes.get(refusal.status, "the forge refused")
        return f"{cause} ({refusal.status}: {refusal.said})"
