"""Read and move branches on the remote."""

from __future__ import annotations

import os
import re
from urllib.parse import urlsplit

from tfhoist.bot.hosting import Hosting
from tfhoist.errors import TfhoistError
from tfhoist.sources.git import Git, GitError

_DENIED = re.compile(
    r"error: 40[13]|denied|not granted|not allowed to (push|upload) code(?! to protected)"
    r"|could not read Username|Authentication failed"
)


def remote_url(git: Git, name: str) -> str:
    if url := git.attempt("remote", "get-url", "--", name):
        return url
    raise TfhoistError(f"this checkout has no remote called {name!r}: pass --remote")


class Remote:
    def __init__(self, git: Git, name: str, hosting: Hosting, write_access: str) -> None:
        self._write_access = write_access
        self._address, url = name, remote_url(git, name)
        # A hook is the project's code, and would inherit the token.
        settings = [("core.hooksPath", os.devnull)]
        if hosting.serves(url):
            parts = urlsplit(url)
            self._address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
            header = f"http.{self._address}.extraHeader"
            # The empty value drops a header that the CI's checkout left behind.
            settings += [
                (header, ""),
                (header, f"Authorization: Basic {hosting.basic_credentials}"),
            ]
        self._git = git.using(_as_environment(settings))

    def tip(self, branch: str) -> str | None:
        rows = self._git.text("ls-remote", "--", self._address, f"refs/heads/{branch}").split("\n")
        return next(
            (row.split()[0] for row in rows if row.endswith(f"\trefs/heads/{branch}")), None
        )

    def fetch(self, commit: str, with_history: bool) -> None:
        if self._git.commit(commit) is None:
            is_shallow = self._git.text("rev-parse", "--is-shallow-repository") == "true"
            depth = ["--depth=1"] if is_shallow and not with_history else []
            quiet = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
            self._git.run("fetch", *quiet, *depth, "--", self._address, commit)

    def move(self, branch: str, seen: str | None, commit: str | None) -> None:
        """Point the branch at `commit`, or delete it, unless it has moved since it was seen."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{seen or ''}"
        try:
            self._git.run(
                "push", "--no-follow-tags", lease, "--", self._address, f"{commit or ''}:{ref}"
            )
        except GitError as error:
            if "stale info" in error.said:
                cause = "someone pushed to it while the bot was working; run the bot again"
            elif _DENIED.search(error.said):
                cause = f"the token may not write; {self._write_access} ({error.said})"
            else:
                cause = f"if a rule protects it, pass another --branch ({error.said})"
            raise TfhoistError(f"the push to {branch} was rejected: {cause}") from None


def _as_environment(settings: list[tuple[str, str]]) -> dict[str, str]:
    """Settings given this way are in no file and on no command line."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment
