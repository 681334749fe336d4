"""Choose the lines of a fix that have grown too long and may be broken. `layout` breaks them."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cached_property
from weakref import WeakKeyDictionary

from tfhoist.analysis.syntax.scopes import Module
from tfhoist.rewrites import layout
from tfhoist.sources import Edit
from tfhoist.sources.edits import line_end

BREAK_IN_STRING = "\x02"
"""On its way to an edit, a line break inside a string, after which nothing may be added."""

# Each fix has a fitter of its own, and these take a walk through the whole file.
_LONG_STRINGS: WeakKeyDictionary[Module, list[tuple[int, int]]] = WeakKeyDictionary()
_LONG_LINES: WeakKeyDictionary[Module, set[str]] = WeakKeyDictionary()


class Fitter:
    def __init__(self, module: Module, step_at: Callable[[str], str]) -> None:
        """`step_at` gives the file's indent for a margin."""
        self._module, self._text, self._step_at = module, module.source.text, step_at

    def edits(self, edits: list[Edit], others: list[Edit]) -> list[Edit]:
        """Edits inside lines. Those that make a line too long become one edit of the line."""
        groups: list[list[Edit]] = []
        for edit in edits:
            if groups and edit.start <= line_end(self._text, groups[-1][-1].end):
                groups[-1].append(edit)
            else:
                groups.append([edit])
        fitted = []
        for group in groups:
            top, bottom = (
                self._text.rfind("\n", 0, group[0].start) + 1,
                line_end(self._text, group[-1].end),
            )
            text = old = self._module.source.spelling(top, bottom)
            for edit in reversed(group):
                text = text[: edit.start - top] + edit.text + text[edit.end - top :]
            has_grown = max(map(len, text.split("\n"))) > max(map(len, old.split("\n")))
            is_shared = any(other.start < bottom and top < other.end for other in others)
            in_string = any(a < bottom and top < b for a, b in self._long_strings)
            broken = self.wrapped(text) if has_grown and not (is_shared or in_string) else text
            fitted += group if broken == text else [Edit(top, bottom, broken)]
        return fitted

    @cached_property
    def _long_strings(self) -> list[tuple[int, int]]:
        if self._module not in _LONG_STRINGS:
            _LONG_STRINGS[self._module] = [
                self._module.span(node)
                for node in ast.walk(self._module.scope.node)
                if isinstance(node, ast.Constant | ast.JoinedStr) and node.lineno != node.end_lineno
            ]
        return _LONG_STRINGS[self._module]

    @cached_property
    def _width(self) -> int:
        return layout.width_of(self._module)

    def wrapped(self, text: str) -> str:
        """A line that was too long already is left as its author laid it out."""
        lines = []
        for line in text.split("\n"):
            if BREAK_IN_STRING in line or line.strip() in self._long_lines:
                lines.append(line)
            else:
                step = self._step_at(line[: len(line) - len(line.lstrip())])
                lines += layout.wrapped(line, self._width, step)
        return "\n".join(lines)

    @cached_property
    def _long_lines(self) -> set[str]:
        if self._module not in _LONG_LINES:
            lines = self._module.source.spelling(0, len(self._text)).split("\n")
            long = (line for line in lines if len(line.expandtabs(4)) > self._width)
            _LONG_LINES[self._module] = {line.strip() for line in long}
        return _LONG_LINES[self._module]
