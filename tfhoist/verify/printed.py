"""Compare what two runs printed."""

from __future__ import annotations

import datetime
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from tfhoist.verify.options import RunOptions
from tfhoist.verify.record import MAIN_LANE, Record

# The probe pins the clock, but not that of other programs, addresses or the numbers in ops' names.
_TIMESTAMP = re.compile(
    r"(?<![\d.])(?P<date>20\d\d([-_/.]?)[01]\d\2[0-3]\d)"
    r"[-_T. ]?[0-2]\d([-_.:]?)[0-5]\d(?:\3[0-5]\d(?:[.,]\d+)?)?(?!\d)"
)
_UNSTABLE = re.compile(r"(?<= at )0x[0-9a-f]+|_\d+(?=(?:/[\w/]+)?:\d['\"])")
_OP_COUNT = re.compile(
    r"(?i)(-?\d[\d,]*) ?(?:new )?(?:ops|operations|nodes)\b"
    r"|\b(?:ops|operations|nodes|graph size)(?: in graph| added)?[:= +]+(-?\d[\d,]*)"
)
_MEMORY_SIZE = re.compile(
    r"(?i)[-+]?\d[\d.,]* ?(?:[kmg]i?b|bytes)\b"
    r"|\b(?:memory|mem|rss)(?: usage| used)?[:= ]+-?\d[\d.,]*"
)
_NUMBER = re.compile(r"(-?\d+\.\d*(?:[eE][-+]?\d+)?|-?\d+[eE][-+]?\d+)")
_WORD = re.compile(r"[\w.]+")
_SHOWN = 100
_WORKERS = "threads or workers"
_STREAMS = {1: "standard output", 2: "standard error"}


@dataclass(frozen=True)
class TextNoise:
    """Where the original's output differs from run to run."""

    words: dict[int | str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The positions of words, by the number of their line or by its wording."""
    whole_lines: set[int] = field(default_factory=set)
    authors: set[str] = field(default_factory=set)

    def described(self) -> list[str]:
        lines = len(self.whole_lines) + sum(isinstance(key, int) for key in self.words)
        parts = [f"what {author} printed" for author in sorted(self.authors)]
        return [*parts, f"parts of {lines} printed lines"] if lines else parts

    def removed_from(self, line: str, number: int) -> str:
        positions = self.words.get(number, set()) | self.words.get(_wording(line), set())
        numbers = iter(range(len(line)))
        return _WORD.sub(lambda word: "" if next(numbers) in positions else word[0], line)


def steady(text: str) -> str:
    """Without what no two runs share."""
    return _UNSTABLE.sub("", _TIMESTAMP.sub(_unless_recent, text))


def _unless_recent(timestamp: re.Match[str]) -> str:
    """A date that is not about now comes from the program's data."""
    days = (datetime.date.today() + datetime.timedelta(days) for days in (-1, 0, 1))
    is_recent = re.sub(r"\D", "", timestamp["date"]) in [f"{day:%Y%m%d}" for day in days]
    return "" if is_recent else timestamp[0]


def without_sizes(text: str, record: Record) -> str:
    """Without the sizes of the graph or the process, where the program has measured them."""
    text = _OP_COUNT.sub("", text) if record.op_counts else text
    return _MEMORY_SIZE.sub("", text) if record.has_read_memory else text


class TextComparer:
    def __init__(self, before: Record, after: Record, options: RunOptions) -> None:
        self._records, self._options = (before, after), options
        self._own = _Texts(before), _Texts(after)
        self._counts = set(before.op_counts), set(after.op_counts)
        self._gains = _gains(before.op_counts), _gains(after.op_counts)

    def difference(self, noise: TextNoise) -> str | None:
        for number, old, new in self._differing_lines():
            if old is None or new is None or not self._is_noise(number, old, new, noise):
                return f"printed line {number}: {_shown(old)} became {_shown(new)}"
        found = (text for author, text in self._differing_authors() if author not in noise.authors)
        return next(found, None) or self._moved_lines()

    def _moved_lines(self) -> str | None:
        old, new = (side.lines_by_handle for side in self._own)
        lost, gained = old - new, new - old
        if not (lost and gained):
            return None
        return f"lines moved from {_STREAMS[min(lost)]} to {_STREAMS[min(gained)]}"

    def noise(self) -> TextNoise:
        """For two runs of one version."""
        noise = TextNoise(authors={author for author, _ in self._differing_authors()})
        for number, old, new in self._differing_lines():
            olds, news = (_WORD.findall(line or "") for line in (old, new))
            if not old or len(olds) != len(news):
                noise.whole_lines.add(number)
                continue
            positions = {n for n, (a, b) in enumerate(zip(olds, news, strict=True)) if a != b}
            noise.words[number] |= positions
            # A timing may repeat by chance on one line of many. Bare numbers say too little.
            if re.search(r"[^\W\d]{2}", old):
                noise.words[_wording(old)] |= positions
        return noise

    def _is_noise(self, number: int, old: str, new: str, noise: TextNoise) -> bool:
        if number in noise.whole_lines:
            return True
        return self._agree(noise.removed_from(old, number), noise.removed_from(new, number))

    def _differing_lines(self) -> Iterator[tuple[int, str | None, str | None]]:
        old, new = self._own
        if bool(old.of_workers) != bool(new.of_workers):
            return self._differences(old.merged, new.merged, False)
        return self._differences(old.of_main, new.of_main, self._records[0].was_cut_by_chance)

    def _differing_authors(self) -> Iterator[tuple[str, str]]:
        before = self._records[0]
        # What runs ahead of the main thread gets further in one run than in another.
        runs_ahead = before.was_stopped or before.has_queues
        old, new = self._own
        if old.of_workers and new.of_workers and (found := self._worker_difference(runs_ahead)):
            yield _WORKERS, found
        for author in sorted({*old.of_libraries, *new.of_libraries}):
            olds, news = (side.of_libraries[author].splitlines() for side in self._own)
            for number, first, second in self._differences(olds, news, before.has_queues):
                change = f"{_shown(first)} became {_shown(second)}"
                yield author, f"line {number} of what {author} printed: {change}"
                break

    def _worker_difference(self, runs_ahead: bool) -> str | None:
        """Several workers share their tasks by chance, so their lines come in no order."""
        lanes = [side.of_workers for side in self._own]
        olds, news = ([line for lane in side for line in lane] for side in lanes)
        if max(map(len, lanes)) > 1:
            lost, gained = Counter(olds) - Counter(news), Counter(news) - Counter(olds)
            is_a_part = not (lost and gained) and _are_about_as_long(olds, news)
            if runs_ahead and is_a_part:
                return None
            olds, news = sorted(lost.elements()), sorted(gained.elements())
            runs_ahead = False
        for _, old, new in self._differences(olds, news, runs_ahead):
            return f"a line that a thread or a worker printed: {_shown(old)} became {_shown(new)}"
        return None

    def _differences(
        self, olds: list[str], news: list[str], may_end_apart: bool
    ) -> Iterator[tuple[int, str | None, str | None]]:
        if may_end_apart and olds and news and len(olds) != len(news):
            # The shorter one may have been cut within its last line.
            shared = max(min(len(olds), len(news)) - 1, 1)
            olds, news = olds[:shared], news[:shared]
        for number, (old, new) in enumerate(zip_longest(olds, news), 1):
            if old is None or new is None or not self._agree(old, new):
                yield number, old, new

    def _agree(self, old: str, new: str) -> bool:
        if old == new:
            return True
        old, new = self._without_op_counts(steady(old), steady(new))
        if old == new:
            return True
        olds, news = _NUMBER.split(old), _NUMBER.split(new)
        words = [["".join(piece.split()) for piece in side[::2]] for side in (olds, news)]
        options = self._options
        if options.is_exact or words[0] != words[1]:
            return False
        return all(
            math.isclose(
                float(a), float(b), rel_tol=options.rtol, abs_tol=options.atol + _unit(a, b)
            )
            for a, b in zip(olds[1::2], news[1::2], strict=True)
        )

    def _without_op_counts(self, old: str, new: str) -> tuple[str, str]:
        """A number may change if each run counted that many ops, or says that it gained them."""
        olds, news = (re.split(r"(\d+(?:,\d\d\d)*)", line) for line in (old, new))
        if len(olds) != len(news) or not all(self._counts):
            return old, new
        allowed = list(self._counts)
        if _OP_COUNT.search(old):
            allowed = [counts | gains for counts, gains in zip(allowed, self._gains, strict=True)]
        for position in range(1, len(olds), 2):
            first, second = (int(side[position].replace(",", "")) for side in (olds, news))
            if first in allowed[0] and second in allowed[1]:
                for side in (olds, news):
                    side[position - 1 : position + 1] = side[position - 1].rstrip(), ""
        return "".join(olds), "".join(news)


class _Texts:
    """The lines of one run, by who printed them."""

    def __init__(self, record: Record) -> None:
        lanes: dict[tuple[int, int], list[str]] = defaultdict(list)
        self.of_libraries: dict[str, str] = defaultdict(str)
        self.lines_by_handle: Counter[int] = Counter()
        merged = []
        for piece in record.printed:
            text = _MEMORY_SIZE.sub("", piece.text) if piece.after_memory_reading else piece.text
            if piece.library:
                self.of_libraries[piece.library] += text
            else:
                lanes[piece.lane].append(text)
                merged.append(text)
                if piece.handle and piece.lane == MAIN_LANE:
                    self.lines_by_handle[piece.handle] += text.count("\n")
        self.merged = _lines(merged)
        self.of_main = _lines(lanes.pop(MAIN_LANE, []))
        self.of_workers = [_lines(lane) for lane in lanes.values()]


def _lines(pieces: list[str]) -> list[str]:
    """A lone carriage return stays, for the next line overwrites its line."""
    text = "".join(pieces).replace("\r\n", "\n")
    return [line.removesuffix("\n") for line in text.splitlines(keepends=True)]


def _are_about_as_long(first: list[str], second: list[str]) -> bool:
    return 2 * min(len(first), len(second)) >= max(len(first), len(second))


def _gains(counts: list[int]) -> set[int]:
    return {b - a for a, b in pairwise(counts)} | {count - counts[0] for count in counts}


def _wording(line: str) -> str:
    return re.sub(r"[\d.]+|\s", "", line)


def _shown(line: str | None) -> str:
    return "nothing" if line is None else repr(line[:_SHOWN])


def _unit(*numbers: str) -> float:
    """Two close values may round to neighbouring last digits."""
    units = []
    for number in numbers:
        digits, _, exponent = number.lower().partition("e")
        units.append(float(f"1.01e{int(exponent or 0) - len(digits.partition('.')[2])}"))
    return min(units)
