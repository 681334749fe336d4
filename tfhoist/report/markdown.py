"""Findings as Markdown, for a job summary or a pull request. The user's text stays text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tfhoist.errors import FileError
from tfhoist.findings import Finding
from tfhoist.report.services import checkout_name, position, remedy, sentence

SUMMARY_BYTES = 1_000_000
"""GitHub drops a job summary of more than 1 MiB."""

_WORD = re.compile(r"(\(?)`([^`]+)`([.,:;)]*|'s)(?!\S)|\S+")
# Escapes do not stop a forge from linking `@name`, `#1` or a URL. Only code is left alone.
_HARMLESS = re.compile(r"""(?!GH-)[("]?(?:[A-Za-z][A-Za-z0-9'-]*|\d[\d.,]*%?)[.,:;)"]*""")


def code(text: str) -> str:
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text) or " "
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def code_block(text: str) -> str:
    text = "".join(c for c in text if c.isprintable() or c in "\n\t").rstrip()
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def prose(text: str) -> str:
    """One line, in which `quoted` parts and every word that could be markup are code."""

    def shown(word: re.Match[str]) -> str:
        if word[2]:
            return f"{word[1]}{code(word[2])}{word[3]}"
        return word[0] if _HARMLESS.fullmatch(word[0]) else code(word[0])

    return " ".join(map(shown, _WORD.finditer(text)))


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[str]

    def text(self, most: int) -> str:
        lines = [f"- {item}" for item in self.items[:most]]
        if len(self.items) > most:
            lines.append(
                f"- {len(self.items) - most:,} more did not fit; `tfhoist check` lists all."
            )
        return "\n".join([f"### {self.title} ({len(self.items):,})", "", *lines])


def sections(
    fixed: Sequence[Finding], left: Sequence[Finding], errors: Sequence[FileError], left_title: str
) -> list[Section]:
    failures = [f"{code(checkout_name(e.path))}: {prose(e.message)}" for e in errors]
    every = [
        Section("Fixed", [_item(finding) + _assumption(finding) for finding in fixed]),
        Section(left_title, [f"{_item(finding)} {prose(remedy(finding))}" for finding in left]),
        Section("Errors", failures),
    ]
    return [section for section in every if section.items]


def _item(finding: Finding) -> str:
    said = prose(f"{sentence(finding.message)} {sentence(finding.advice)}")
    return f"{code(position(finding.place))} **{finding.rule}**: {said}"


def _assumption(finding: Finding) -> str:
    is_unsafe = finding.fix == "unsafe"
    return f" **Unsafe fix:** {prose(sentence(finding.reason or ''))}" if is_unsafe else ""


def fitted(opening: str, lists: Sequence[Section], limit: int) -> str:
    """At most `limit` bytes. Lists lose whole items, so that no cut leaves code open."""

    def page(most: int) -> str:
        return "\n\n".join([opening, *(section.text(most) for section in lists)]) + "\n"

    most = max((len(section.items) for section in lists), default=0)
    while most and len(page(most).encode()) > limit:
        most = most * 9 // 10
    return page(most)


def render(
    findings: Sequence[Finding], errors: Sequence[FileError], fixed: Sequence[Finding] = ()
) -> str:
    lists = sections(fixed, findings, errors, "Left alone" if fixed else "Findings")
    return fitted("## tfhoist" if lists else "## tfhoist\n\nNo findings.", lists, SUMMARY_BYTES)
