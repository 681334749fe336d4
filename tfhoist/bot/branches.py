"""Which branch the fixes are for, and which one holds them."""

from __future__ import annotations

import os

from tfhoist.errors import TfhoistError
from tfhoist.sources.git import Git

OWN_PREFIX = "tfhoist/"


def branch_names(git: Git, base: str | None, branch: str | None) -> tuple[str, str]:
    base = base or git.text("branch", "--show-current") or _branch_of_the_job()
    if not base:
        raise TfhoistError("no branch is checked out: pass --base")
    names = (base, branch or OWN_PREFIX + base)
    for name in names:
        if git.attempt("check-ref-format", f"refs/heads/{name}") is None:
            raise TfhoistError(f"{name!r} cannot be the name of a branch")
    return names


def _branch_of_the_job() -> str | None:
    """CI services often check out a bare commit."""
    ref = os.environ.get("GITHUB_REF", "")
    pushed = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
    names = ("GITHUB_HEAD_REF", "CI_COMMIT_BRANCH", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
    return next(filter(None, map(os.environ.get, names)), pushed)
