"""`--since REV`: keep the findings that a change brought in."""

from __future__ import annotations

import io
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from tfhoist.api.checking import check_with
from tfhoist.api.workers import Pace
from tfhoist.errors import TfhoistError
from tfhoist.findings import CheckResult, Finding, Repair
from tfhoist.sources import Settings, read_source
from tfhoist.sources.edits import line_starts
from tfhoist.sources.git import Git
from tfhoist.sources.languages import language_of
from tfhoist.verify.process import unwinding_on_signals

# Besides code, what marks a project, hides files or pins a release.
_CONTEXT = re.compile(
    r"(\.gitignore|Pipfile|Dockerfile[^/]*|README[^/]*|\.(toml|cfg|lock|in|ya?ml)"
    r"|(req|constraint).*\.txt)$",
    re.IGNORECASE,
)
_SUBMODULE, _LINK = "160000", "120000"

_Key = tuple[str, str | None, str]


@dataclass(frozen=True)
class News:
    result: CheckResult
    """Only what the change brought in."""
    old_fingerprints: frozenset[str]
    old_errors: frozenset[str]

    @property
    def fix_ids(self) -> set[str]:
        """A finding that has a fix only after another was made lends that fix its fingerprint."""
        return {finding.fix_id or finding.fingerprint for finding in self.result.findings}

    def narrowed(self, repair: Repair) -> Repair:
        return replace(
            repair,
            left=tuple(f for f in repair.left if f.fingerprint not in self.old_fingerprints),
            errors=tuple(error for error in repair.errors if str(error) not in self.old_errors),
        )


def check_since(revision: str, paths: Sequence[Path], settings: Settings, pace: Pace) -> News:
    baseline = _Baseline(revision, paths[0], settings)
    whole = check_with(paths, settings, pace)
    new = baseline.new_among(whole.findings)
    errors = tuple(error for error in whole.errors if not baseline.is_untouched(error.path))
    return News(
        replace(whole, findings=new, errors=errors),
        frozenset(f.fingerprint for f in whole.findings) - {f.fingerprint for f in new},
        frozenset(map(str, whole.errors)) - set(map(str, errors)),
    )


class _Baseline:
    """The commit at which the work tree's history left REV."""

    def __init__(self, revision: str, inside: Path, settings: Settings) -> None:
        self._git, self._settings = Git.around(inside), settings
        hint = "in a shallow clone, fetch the history first"
        commit = self._git.commit(revision)
        if commit is None:
            raise TfhoistError(f"--since: git knows no commit {revision!r}; {hint}")
        fork = self._git.attempt("merge-base", commit, "HEAD")
        if fork is None:
            raise TfhoistError(f"--since: {revision!r} and HEAD have no common commit; {hint}")
        self._entries = self._git.entries(fork)
        self._changed: dict[str, str] = {}
        """The earlier name of each file that has changed."""
        fields = iter(self._git.fields("diff", "--name-status", "--find-renames", fork, "--"))
        for status in fields:
            earlier = next(fields)
            self._changed[next(fields) if status[0] in "RC" else earlier] = earlier

    def new_among(self, findings: Sequence[Finding]) -> tuple[Finding, ...]:
        """Both versions are checked, for a new loop can make an untouched line leak."""
        findings = [each for each in findings if not self._is_in_untouched_submodule(each)]
        names = {each.place.path: self._earlier_name(each.place.path) for each in findings}
        earlier = {name for name in names.values() if name}
        if not earlier:
            return tuple(findings)
        with unwinding_on_signals(), tempfile.TemporaryDirectory(prefix="tfhoist-") as scratch:
            copy = Path(scratch).resolve()
            self._export(copy, earlier)
            old = Counter(
                _key(each, each.place.path.relative_to(copy).as_posix())
                for each in self._earlier_findings(copy, names)
            )
            keys = {each: _key(each, names[each.place.path]) for each in findings}
            counts = Counter(keys.values())
            # Where a line that leaks was written once more, the copy is the new finding.
            doubtful = {each.place.path for each, key in keys.items() if 0 < old[key] < counts[key]}
            kept = {path: _kept_lines(copy / str(names[path]), path) for path in doubtful}
        new = set()
        for each in sorted(findings, key=lambda f: _line(f) not in kept.get(f.place.path, ())):
            old[keys[each]] -= 1
            if old[keys[each]] < 0:
                new.add(each)
        return tuple(each for each in findings if each in new)

    def is_untouched(self, path: Path) -> bool:
        name = self._git.name_of(path)
        return name in self._entries and name not in self._changed

    def _earlier_name(self, path: Path) -> str | None:
        name = self._git.name_of(path) or ""
        name = self._changed.get(name, name)
        return name if name in self._entries else None

    def _is_in_untouched_submodule(self, finding: Finding) -> bool:
        folders = Path(self._git.name_of(finding.place.path) or "").parents
        return any(
            self._entries.get(name, ("",))[0] == _SUBMODULE and name not in self._changed
            for name in map(Path.as_posix, folders)
        )

    def _earlier_findings(self, copy: Path, names: Mapping[Path, str | None]) -> Iterator[Finding]:
        """Each file is checked under today's settings, so that only its code makes a difference."""
        by_settings: dict[Settings, list[Path]] = defaultdict(list)
        for path, name in names.items():
            if name:
                settings = replace(self._settings.governing(path.parent), origin=None)
                by_settings[settings].append(copy / name)
        for settings, paths in by_settings.items():
            # The copy is in a new folder each time, so nothing about it is worth keeping.
            yield from check_with(paths, replace(settings, cache=False)).findings

    def _export(self, copy: Path, also: Collection[str]) -> None:
        wanted = {
            name: digest
            for name, (mode, digest) in self._entries.items()
            if mode not in (_SUBMODULE, _LINK)
            and (name in also or language_of(Path(name).name) or _CONTEXT.search(name))
            and Path(os.path.abspath(copy / name)).is_relative_to(copy)
        }
        (copy / ".git").mkdir()
        for name, data in zip(wanted, self._contents(wanted.values()), strict=True):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(data)

    def _contents(self, digests: Collection[str]) -> Iterable[bytes]:
        asked = "".join(f"{digest}\n" for digest in digests).encode()
        answers = io.BytesIO(self._git.run("cat-file", "--batch", given=asked))
        for digest in digests:
            size = answers.readline().split()[-1]
            if not size.isdigit():
                raise TfhoistError(f"--since: this clone lacks the object {digest}")
            yield answers.read(int(size) + 1)[:-1]


def _key(finding: Finding, name: str | None) -> _Key:
    """The same after the line moves, is indented or gains a comment."""
    code = re.split(r"\s(?:#|//)\s", finding.place.line_text)[0]
    return finding.rule, name, "".join(code.split()).replace("'", '"')


def _line(finding: Finding) -> tuple[int | None, int]:
    return finding.place.cell, finding.place.line


def _kept_lines(earlier: Path, now: Path) -> set[tuple[int | None, int]]:
    before, after = read_source(earlier), read_source(now)
    starts = line_starts(after.text)
    matcher = SequenceMatcher(None, before.text.split("\n"), after.text.split("\n"), autojunk=False)
    places = (
        after.locate(start)
        for _, first, size in matcher.get_matching_blocks()
        for start in starts[first : first + size]
    )
    return {(place.cell, place.line) for place in places}
