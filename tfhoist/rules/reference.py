"""The rules, as their pages describe them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

_PAGES = Path(__file__).with_name("pages")


@dataclass(frozen=True)
class RulePage:
    name: str

    def page(self) -> str:
        return (_PAGES / f"{self.name}.md").read_text("utf-8")

    @property
    def summary(self) -> str:
        return " ".join(self.page().split("\n\n")[1].split())


RULES = tuple(RulePage(path.stem) for path in sorted(_PAGES.glob("*.md")))
