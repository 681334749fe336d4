"""Keep credentials away from the project's code, and out of all that the bot says."""

from __future__ import annotations

import os
import re

from tfhoist.errors import TfhoistError

_TOKENS = (
    *("TFHOIST_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN"),
    *("GITLAB_TOKEN", "CI_JOB_TOKEN"),
)
# The services' other credentials, git's ways to get some, and the files that steer later steps.
_WITHHELD = re.compile(
    r"(ACTIONS|CI|GH|GITHUB|GITLAB|INPUT)_\w*(TOKEN|PASSWORD|JWT)\w*|CI_REPOSITORY_URL"
    r"|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)|GIT_\w+|SSH_(AUTH_SOCK|ASKPASS)"
)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")


def _tokens() -> list[str]:
    return [token for name in _TOKENS if (token := os.environ.get(name, "").strip())]


def program_environment() -> dict[str, str]:
    """The environment in which the project's code may run."""
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise TfhoistError(
            "refusing to verify under pull_request_target, where the code that runs may be a "
            "stranger's and the job has your secrets: trigger on push, or pass --no-verify"
        )
    tokens = _tokens()
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _TOKENS
        and not _WITHHELD.fullmatch(name)
        and not any(token in value for token in tokens)
    }


def redacted(text: str) -> str:
    for token in _tokens():
        text = text.replace(token, "***")
    return _URL_CREDENTIALS.sub("", text)
