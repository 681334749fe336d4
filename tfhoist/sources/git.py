"""Run git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfhoist.errors import TfhoistError


class GitError(TfhoistError):
    def __init__(self, command: str, said: str) -> None:
        self.said = " ".join(said.split())
        super().__init__(f"git {command} failed: {self.said}")


@dataclass(frozen=True)
class Git:
    root: Path
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Added to the process's own."""

    @classmethod
    def around(cls, path: Path) -> Git:
        path = Path(os.path.abspath(path))
        folder = next(folder for folder in (path, *path.parents) if folder.is_dir())
        try:
            return cls(Path(cls(folder).text("rev-parse", "--show-toplevel")).resolve())
        except GitError as error:
            raise TfhoistError(f"{folder} is not in a usable git checkout: {error.said}") from None

    def using(self, environment: Mapping[str, str]) -> Git:
        return replace(self, environment={**self.environment, **environment})

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        # A hook is given GIT_DIR without GIT_WORK_TREE, which makes any folder the top one.
        inherited = {name: value for name, value in os.environ.items() if name != "GIT_DIR"}
        fixed = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env={**inherited, **fixed, **self.environment},
                input=given,
                capture_output=True,
            )
        except OSError as error:
            raise TfhoistError(f"git cannot be run: {error.strerror}") from None
        if done.returncode:
            raise GitError(arguments[0], (done.stderr or done.stdout).decode(errors="replace"))
        return done.stdout

    def text(self, *arguments: str, given: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, given=given)).removesuffix("\n")

    def attempt(self, *arguments: str) -> str | None:
        """For commands that answer "no" by failing."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def fields(self, command: str, *arguments: str) -> list[str]:
        return self.text(command, "-z", *arguments).split("\0")[:-1]

    def commit(self, revision: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def entries(self, commit: str) -> dict[str, tuple[str, str]]:
        """The mode and the object of each path in a commit."""
        rows = (row.split("\t", 1) for row in self.fields("ls-tree", "-r", commit))
        return {name: (facts.split()[0], facts.split()[2]) for facts, name in rows}

    def name_of(self, path: Path) -> str | None:
        """What git calls the real file, if that lies in the checkout."""
        real = path.resolve()
        return real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None
