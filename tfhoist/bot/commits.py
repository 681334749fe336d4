"""Make and recognise the bot's commits, without touching the work tree, the index or a branch."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path

from tfhoist.errors import TfhoistError
from tfhoist.sources.git import Git

_NAME, _EMAIL = "tfhoist", "bot@tfhoist.invalid"


def require_clean(git: Git) -> None:
    """Untracked files, such as downloaded data, are no obstacle: the bot never commits one."""
    rows = git.fields("status", "--porcelain", "--no-renames", "--untracked-files=no")
    dirty = [row[3:] for row in rows]
    if dirty:
        more = f" and {len(dirty) - 1} more" if dirty[1:] else ""
        raise TfhoistError(f"uncommitted changes in {dirty[0]!r}{more}: commit or stash them")


def make_commit(git: Git, parent: str, files: Mapping[str, bytes], message: str) -> str:
    entries = git.entries(parent)
    with tempfile.TemporaryDirectory(prefix="tfhoist-") as scratch:
        staging = git.using({"GIT_INDEX_FILE": str(Path(scratch, "index"))})
        staging.run("read-tree", parent)
        for name, data in files.items():
            # With the path, git converts line endings as `git add` would.
            blob = staging.text("hash-object", "-w", "--stdin", f"--path={name}", given=data)
            staging.run("update-index", "--cacheinfo", f"{entries[name][0]},{blob},{name}")
        tree = staging.text("write-tree")
    identity = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", _NAME), ("EMAIL", _EMAIL))
    }
    text = f"{message}\n\n{_seal(tree, parent)}\n"
    return git.using(identity).text("commit-tree", tree, "-p", parent, given=text.encode())


def seal_of(git: Git, commit: str) -> str | None:
    """What the bot sealed in this commit. Amending, rebasing or merging it breaks the seal."""
    head, _, message = git.text("cat-file", "commit", commit).partition("\n\n")
    fields = dict(line.partition(" ")[::2] for line in head.split("\n"))
    seal = _seal(fields["tree"], fields.get("parent", ""))
    return seal if f"<{_EMAIL}>" in fields["committer"] and seal in message.split("\n") else None


def _seal(tree: str, parent: str) -> str:
    return f"Tfhoist-Seal: {tree} {parent}"
