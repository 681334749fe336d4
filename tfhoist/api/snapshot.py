"""The state of all that a project's results rest on, as keys for the cache."""

from __future__ import annotations

import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfhoist.api.cache_file import digest_of
from tfhoist.api.listing import Listing
from tfhoist.errors import FileError
from tfhoist.sources.pin_names import pin_files_in, pin_folders, top_of_pins
from tfhoist.sources.source import read_bytes

if TYPE_CHECKING:
    from tfhoist.api.grouping import Group


class _FileState(NamedTuple):
    digest: str
    times: tuple[int, ...]
    """They are no part of a key. They show an edit that was made and undone during a run."""


class Snapshot:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._code = {path: _state(path) for path in (*listing.own, *listing.hidden)}
        self._top = top_of_pins(listing.root)
        folders = map(Path, {os.path.dirname(path) for path in self._code})
        above = {each for folder in folders for each in pin_folders(folder, self._top)}
        pins = sorted(folder / name for folder in above for name in pin_files_in(folder))
        self._pins = {path: _state(path) for path in pins}
        self._surroundings = digest_of(
            # Notices name a file as it is seen from the working folder.
            os.getcwd(),
            str(self._top),
            [(str(path), state.digest) for path, state in self._pins.items()],
        )

    def digest(self, path: Path) -> str:
        return self._code[path].digest

    def key_of_project(self) -> str:
        listing = self._listing
        asked = [(settings, list(map(str, files))) for settings, files in listing.asked.items()]
        files = self._contents(listing.own), self._contents(listing.hidden)
        return digest_of("project", self._surroundings, asked, files)

    def key_of_group(self, group: Group) -> str:
        """The layout counts, for any new file can change what an import means."""
        asked = group.settings, list(map(str, group.targets))
        files = group.layout.digest, self._contents(group.imported)
        return digest_of("group", self._surroundings, asked, files)

    def is_current(self) -> bool:
        """Whether all stands as it did, so that what was read meanwhile is what the keys say."""
        now = Snapshot(self._listing)
        return (now._code, now._pins, now._top) == (self._code, self._pins, self._top)

    def _contents(self, paths: Iterable[Path]) -> list[tuple[str, str]]:
        return [(str(path), self._code[path].digest) for path in paths]


def _state(path: Path) -> _FileState:
    try:
        status = os.stat(path)
        return _FileState(
            sha256(read_bytes(path)).hexdigest(), (status.st_mtime_ns, status.st_ctime_ns)
        )
    except (OSError, FileError) as error:
        return _FileState(str(error), ())
