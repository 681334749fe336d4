"""Break a new expression that is wider than the file's own lines.

dataset = dataset.padded_batch(
    batch_size, dataset.output_shapes, drop_remainder=not final_batch)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import libcst as cst

_HANG = 4
_Item = TypeVar("_Item", cst.Arg, cst.BaseElement, cst.BaseDictElement)


class LineBreaker:
    def __init__(self, text_of: Callable[[cst.CSTNode], str], room: int) -> None:
        """`room` is the width that is left beside the statement's margin."""
        self._text_of, self._room = text_of, room

    def fitted(self, node: cst.BaseExpression, column: int, hang: int = 0) -> cst.BaseExpression:
        """A node that starts at a column, on a line that is indented by `hang`."""
        if column + self._width(node) <= self._room:
            return node
        hang += _HANG
        gap = _line_break(hang)
        match node:
            case cst.Call(func=cst.Attribute(value=cst.Call(args=[_, *_]) as inner) as method) if (
                rest := self._width(node) - self._width(inner)
            ) < self._width(inner):
                broken = self.fitted(inner, column + rest, hang - _HANG)
                return node.with_changes(func=method.with_changes(value=broken))
            case cst.Call(args=[cst.Arg(value=cst.Tuple() | cst.Dict()) as only]):
                value = self.fitted(only.value, self._room, hang - _HANG)
                return node.with_changes(args=[only.with_changes(value=value)])
            case cst.Call() if node.args:
                return node.with_changes(
                    whitespace_before_args=gap, args=self._filled(node.args, hang)
                )
            case cst.Tuple() if node.elements:
                return node.with_changes(
                    lpar=[cst.LeftParen(gap)],
                    rpar=[cst.RightParen()],
                    elements=self._filled(node.elements, hang),
                )
            case cst.List() if node.elements:
                elements = self._filled(node.elements, hang)
                return node.with_changes(lbracket=cst.LeftSquareBracket(gap), elements=elements)
            case cst.Dict() if node.elements:
                entries = self._filled(node.elements, hang)
                return node.with_changes(lbrace=cst.LeftCurlyBrace(gap), elements=entries)
            case cst.Lambda():
                column += self._width(node) - self._width(node.body)
                return node.with_changes(body=self.fitted(node.body, column, hang - _HANG))
            case cst.ListComp():
                clause = node.for_in.with_changes(whitespace_before=_line_break(hang - _HANG + 1))
                return node.with_changes(for_in=clause)
        return node

    def _filled(self, items: Sequence[_Item], hang: int) -> list[_Item]:
        """As many items on each line as fit."""
        filled: list[_Item] = []
        column = hang
        for item in items:
            item = item.with_changes(comma=cst.MaybeSentinel.DEFAULT)
            value: cst.BaseExpression = item.value
            prefix = self._prefix(item)
            # What follows an item is a comma, or one closing bracket for each level.
            width = prefix + self._width(value) + hang // _HANG
            if filled and column + width > self._room:
                filled[-1] = filled[-1].with_changes(
                    comma=cst.Comma(whitespace_after=_line_break(hang))
                )
                column = hang
            start = column + prefix + hang // _HANG
            filled.append(item.with_changes(value=self.fitted(value, start, hang)))
            column += prefix + self._width(value) + len(", ")
        return filled

    def _prefix(self, item: cst.CSTNode) -> int:
        if isinstance(item, cst.Arg) and item.keyword:
            return len(item.keyword.value) + len("=")
        return self._width(item.key) + len(": ") if isinstance(item, cst.DictElement) else 0

    def _width(self, node: cst.CSTNode) -> int:
        return len(self._text_of(node).partition("\n")[0])


def _line_break(hang: int) -> cst.ParenthesizedWhitespace:
    return cst.ParenthesizedWhitespace(indent=True, last_line=cst.SimpleWhitespace(" " * hang))
