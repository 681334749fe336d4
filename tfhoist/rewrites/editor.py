"""Turn changes to nodes and statements into edits that touch no other byte.

editor.insert_before(loop, f"{name} = {editor.expression(call)}")
editor.substitute(call, name)
editor.edits()      # an insertion above the loop, at its margin, and one replacement in it
"""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from functools import lru_cache

from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import block_of, literal, parent
from tfhoist.rewrites import layout
from tfhoist.rewrites.code_text import (
    INDENT,
    breaks_outside_brackets,
    indented,
    shifted,
    with_string_breaks,
    without_margin,
)
from tfhoist.rewrites.fitter import BREAK_IN_STRING, Fitter
from tfhoist.sources import Edit
from tfhoist.sources.edits import line_end

_BLOCK_START = re.compile(
    r"^([ \t]*)(?:def|class|if|for|while|with|try)\b.*:[ \t]*\n(?=(?:[ \t]*\n)*([ \t]+)\S)",
    re.MULTILINE,
)
_MARGIN = re.compile(r"[ \t\f]*")


class Editor:
    """The changes that one fix makes to one module."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._text = module.source.text
        self._substitutes: dict[tuple[int, int], str] = {}
        self._before: dict[ast.stmt, list[str]] = defaultdict(list)
        self._after: dict[ast.stmt, list[str]] = defaultdict(list)
        self._instead: dict[ast.stmt, str] = {}
        self._moved: set[ast.stmt] = set()
        self._under_other_comments: set[ast.stmt] = set()
        self._defined: dict[ast.stmt, list[str]] = defaultdict(list)
        self._declared: dict[ast.stmt, list[str]] = defaultdict(list)
        self._fitter = Fitter(module, self._indent_unit)
        self.keeps_layout = False
        """Whether to break the lines that grow too long, and realign those that continue them."""

    @property
    def removed(self) -> set[ast.stmt]:
        return {statement for statement, text in self._instead.items() if not text}

    def substitute(self, node: ast.AST, text: str) -> None:
        """Replace an expression, in place and in whatever is rendered from now on."""
        self._substitutes[self.module.span(node)] = text

    def is_substituted(self, node: ast.AST) -> bool:
        return self.module.span(node) in self._substitutes

    def substitute_with_name(self, node: ast.AST, name: str) -> None:
        """Like `substitute`, and drop brackets that only an operator needed: `(-x).eval()`."""
        start, end = self.module.span(node)
        is_bracketed = self._text[start - 1 : start] + self._text[end : end + 1] == "()"
        is_operand = isinstance(parent(node), ast.Attribute | ast.Subscript | ast.BinOp)
        if is_bracketed and is_operand and self.module.span(parent(node))[0] < start:
            is_joined = self._text[start - 2].isalnum()
            self.substitute_span(start - 1, end + 1, f" {name}" if is_joined else name)
        self.substitute(node, name)

    def substitute_span(self, start: int, end: int, text: str) -> None:
        self._substitutes[start, end] = text

    def render(self, node: ast.AST) -> str:
        """A node's code with the substitutions so far. Later lines keep their margin."""
        return self._rendered(*self._span(node), node)

    def expression(self, node: ast.AST, new_column: int | None = None) -> str:
        """An expression's code, ready to stand after the `=` of another statement."""
        text = self.render(node)
        if "\n" not in text:
            return text
        first, *rest = text.split("\n")
        if breaks_outside_brackets(text):
            first, rest[-1] = f"({first}", f"{rest[-1]})"
        line = self._line_start(self._span(node)[0])
        margin = self._margin_at(line)
        rest = [without_margin(later, margin) for later in rest]
        if new_column is not None and not first.rstrip().endswith(("(", "[", "{")):
            # Lines that were aligned with an opening bracket stay so.
            shift = new_column - (self._span(node)[0] - line - len(margin))
            rest = [shifted(later, shift) for later in rest]
        return "\n".join([first, *rest])

    def take(self, statement: ast.stmt, leaves_comments: bool = False) -> str:
        """A statement with the comments above it and without its margin, to be put elsewhere."""
        self._moved.add(statement)
        if leaves_comments:
            self._under_other_comments.add(statement)
        start, end = self._span(statement)
        if self._has_own_lines(statement):
            start, end = self._comments_start(statement), line_end(self._text, end)
        margin = self.margin(statement)
        lines = self._rendered(start, end, statement).split("\n")
        return "\n".join(without_margin(line, margin) for line in lines)

    def insert_before(self, statement: ast.stmt, text: str) -> None:
        self._before[statement].append(text)

    def define_before(self, statement: ast.stmt, text: str) -> None:
        """Insert a function or a class, with the blank lines that it needs around it."""
        block = block_of(statement)
        index = block.index(statement)
        # Some write a string above a definition where others would write a comment.
        if index > 1 and _is_string(above := block[index - 1]):
            is_attached = above.end_lineno == getattr(statement, "lineno", 0) - 1
            statement = above if is_attached else statement
        self._defined[statement].append(text)

    def declare_in_class(self, cls: ast.ClassDef, line: str) -> None:
        """Insert a class attribute above the first method."""
        first = next(s for s in cls.body if isinstance(s, ast.FunctionDef | ast.AsyncFunctionDef))
        self._declared[first].append(line)

    def declare_global(self, statement: ast.stmt, line: str) -> None:
        """Insert a global above a top-level statement, beside those that stand just above it."""
        block = block_of(statement)
        above = block[block.index(statement) - 1] if block[0] is not statement else None
        is_near = above and self._cell_of(above) == self._cell_of(statement)
        if above and is_near and isinstance(above, ast.Assign) and self._has_own_lines(above):
            self.insert_after(above, line)
        else:
            self.define_before(statement, line)

    def mark_global(self, function: ast.FunctionDef, name: str) -> None:
        first = function.body[1 if ast.get_docstring(function) is not None else 0]
        if isinstance(first, ast.Global):
            _, end = self._span(first)
            self.substitute_span(end - 1, end, f"{self._text[end - 1]}, {name}")
        else:
            self.insert_before(first, f"global {name}")

    def _cell_of(self, statement: ast.stmt) -> int | None:
        return self.module.source.locate(self._span(statement)[0]).cell

    def prepend_inside(self, block: ast.With, lines: list[str]) -> None:
        """Open the body of a block that is about to be taken with these lines."""
        first = block.body[0]
        top, margin = self._comments_start(first), self.margin(first)
        text = "".join(f"{margin}{line}\n" for piece in lines for line in piece.split("\n"))
        self._substitutes[top, top] = text

    def indent_under(self, header: str, statements: list[ast.stmt]) -> None:
        """Make statements that have their lines to themselves the body of a new block."""
        first, margin = statements[0], self.margin(statements[0])
        top, bottom = (
            self._comments_start(first),
            line_end(self._text, self._span(statements[-1])[1]),
        )
        whole = ast.Module(statements, [])
        lines = self._rendered(top, bottom, whole).split("\n")
        body = indented("\n".join(without_margin(line, margin) for line in lines))
        self._substitutes[top, bottom] = self._placed(f"{header}\n{body}", margin)[:-1]

    def insert_after(self, statement: ast.stmt, text: str) -> None:
        self._after[statement].append(text)

    def replace(self, statement: ast.stmt, text: str) -> None:
        self._instead[statement] = text

    def remove(self, statement: ast.stmt) -> None:
        self._instead.setdefault(statement, "")

    def margin(self, statement: ast.AST) -> str:
        """The indent that the statement has, or would have on a line of its own."""
        first = block_of(statement)[0]
        if self._starts_line(statement) or self._starts_line(first):
            own = statement if self._starts_line(statement) else first
            return self._margin_at(self._line_start(self._span(own)[0]))
        outer = self._margin_at(self._line_start(self._span(parent(statement))[0]))
        return outer + self._indent_unit(outer)

    def edits(self) -> list[Edit]:
        self._space_definitions()
        changed = {*self._before, *self._after, *self._instead}
        for statement in self.removed:
            block = block_of(statement)
            if not any(map(self._pieces, block)):
                self._instead[block[0]] = "pass"
        edits = []
        for line in dict.fromkeys(
            tuple(self._same_line(s)) for s in sorted(changed, key=self._span)
        ):
            edits += self._edit_line(line)
        of_statements = len(edits)
        for (start, end), text in self._substitutes_in(0, len(self._text)):
            if not any(edit.start <= start and end <= edit.end for edit in edits):
                edits.append(Edit(start, end, text))
        if self.keeps_layout:
            edits[of_statements:] = self._fitter.edits(edits[of_statements:], edits[:of_statements])
        return [Edit(e.start, e.end, with_string_breaks(e.text)) for e in sorted(edits, key=_order)]

    def _space_definitions(self) -> None:
        for statement in {*self._defined, *self._declared}:
            blank = 1 if self.margin(statement) else 2
            declared = "\n".join(self._declared.pop(statement, ()))
            blocks = [*filter(None, [declared]), *self._defined.pop(statement, ())]
            above = self._text[: self._comments_start(statement)]
            present = above[len(above.rstrip()) :].count("\n") - 1
            is_first = block_of(statement)[0] is statement
            if self._before.get(statement):
                present = 0
            elif is_first or self.module.source.locate(len(above)).line == 1:
                present = blank
            gap = "\n" * max(blank - present, 0)
            between = "\n" * (blank + 1)
            self._before[statement].append(gap + between.join(blocks) + "\n" * blank)

    def _substitutes_in(self, start: int, end: int) -> list[tuple[tuple[int, int], str]]:
        """The outermost substitutions, and those that keep the lines after them aligned."""
        found = _outermost(self._substitutes, start, end)
        shifts: Counter[int] = Counter()
        for (first, last), text in found:
            if self.keeps_layout and "\n" not in text + self._text[first:last]:
                for line in layout.aligned_lines(self._text, last):
                    shifts[line] += len(text) - (last - first)
        margins = {
            (line, line + max(-shift, 1)): " " * (shift + 1) if shift > 0 else ""
            for line, shift in shifts.items()
            if shift
        }
        return _outermost({**margins, **dict(found)}, start, end)

    def _pieces(self, statement: ast.stmt) -> list[str]:
        own = self._instead.get(statement)
        if own is None:
            own = self.render(statement) if not hasattr(statement, "body") else "..."
        around = [*self._before.get(statement, ()), own, *self._after.get(statement, ())]
        return [piece for piece in around if piece]

    def _edit_line(self, line: tuple[ast.stmt, ...]) -> list[Edit]:
        first = line[0]
        margin = self.margin(first)
        if len(line) == 1 and self._has_own_lines(first):
            return self._edit_statement(first, margin)
        start, end = self._span(first)[0], self._span(line[-1])[1]
        pieces = [piece for statement in line for piece in self._pieces(statement)]
        if not pieces:
            return [Edit(self._line_start(start), self._next_line(end), "")]
        if not any("\n" in piece or re.match(r"(for|if|with)\b|#", piece) for piece in pieces):
            return [Edit(start, end, "; ".join(pieces))]
        text = self._placed("\n".join(pieces), margin).rstrip("\n")
        if self._starts_line(first):
            return [Edit(self._line_start(start), end, text)]
        return [Edit(len(self._text[:start].rstrip(" \t\\\n")), end, "\n" + text)]

    def _edit_statement(self, statement: ast.stmt, margin: str) -> list[Edit]:
        start, end = self._span(statement)
        top, bottom = self._comments_start(statement), self._next_line(end)
        before = "".join(self._placed(text, margin) for text in self._before.get(statement, ()))
        after = "".join(self._placed(text, margin) for text in self._after.get(statement, ()))
        if after and not self._text[:bottom].endswith("\n"):
            after = "\n" + after.removesuffix("\n")
        edits = [Edit(bottom, bottom, after)] if after else []
        text = self._instead.get(statement)
        if text is None:
            return [Edit(top, top, before), *edits] if before else edits
        if not text and not before and not after and self._would_leave_gap(statement):
            bottom = self._after_blank_lines(bottom)
        elif not text and not before and not after and self._ends_block_after_gap(statement):
            top = len(self._text[:top].rstrip("\n")) + 1
        if statement in self._moved or not text:
            return [Edit(top, bottom, before + (text and self._placed(text, margin))), *edits]
        own = Edit(start, end, self._placed(text, margin)[len(margin) : -1])
        return [Edit(top, top, before), own, *edits] if before else [own, *edits]

    def _would_leave_gap(self, statement: ast.stmt) -> bool:
        """Whether, once it is gone, what follows stands under a blank line or opens the block."""
        block = block_of(statement)
        index = block.index(statement)
        if index + 1 == len(block):
            return False
        while index and not self._pieces(block[index - 1]):
            index -= 1
        top = self._comments_start(block[index])
        is_replaced = block[index] in self._before
        return not is_replaced and (index == 0 or self._text[top - 2 : top] == "\n\n")

    def _ends_block_after_gap(self, statement: ast.stmt) -> bool:
        """Whether the blank lines above it would be left over, between it and one that stays."""
        *others, last = block_of(statement)
        is_plain = self.module.source.locate(self._span(statement)[0]).cell is None
        return is_plain and last is statement and bool(others) and others[-1] not in self.removed

    def _placed(self, text: str, margin: str) -> str:
        lines = text.replace(INDENT, self._indent_unit(margin)).split("\n")
        placed = "".join(f"{margin}{line}\n" if line.strip() else "\n" for line in lines)
        return self._fitter.wrapped(placed) if self.keeps_layout else placed

    def _indent_unit(self, margin: str) -> str:
        """The step by which the file gets to this margin, or else leaves it."""
        if margin.endswith("\t"):
            return "\t"
        steps = _indent_steps(self._text)
        unit = steps.get((margin, True)) or steps.get((margin, False)) or steps.get(("", False))
        return "    " if not unit or (margin and "\t" in unit) else unit

    def _rendered(self, start: int, end: int, node: ast.AST) -> str:
        spelled = list(self.module.source.spelling(start, end))
        for inner in ast.walk(node) if "\n" in spelled else ():
            if _is_long_string(inner):
                for offset in range(*self.module.span(inner)):
                    if spelled[offset - start] == "\n":
                        spelled[offset - start] = BREAK_IN_STRING
        pieces, reached = [], start
        for (first, last), text in self._substitutes_in(start, end):
            pieces += ["".join(spelled[reached - start : first - start]), text]
            reached = last
        return "".join([*pieces, *spelled[reached - start :]])

    def _span(self, node: ast.AST) -> tuple[int, int]:
        start, end = self.module.span(node)
        if decorators := getattr(node, "decorator_list", None):
            start = self._text.rindex("@", 0, self.module.span(decorators[0])[0])
        return start, end

    def _same_line(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements that semicolons join to this one."""
        line: list[ast.stmt] = []
        for other in block_of(statement):
            if self._starts_line(other):
                if statement in line:
                    break
                line = []
            line.append(other)
        return line

    def _starts_line(self, statement: ast.AST) -> bool:
        start = self._span(statement)[0]
        line = self._line_start(start)
        previous = self._text[self._line_start(max(line - 1, 0)) : line]
        is_continued = previous.endswith("\\\n") and "#" not in previous
        return not self._text[line:start].strip() and not is_continued

    def _has_own_lines(self, statement: ast.stmt) -> bool:
        return self._starts_line(statement) and self._same_line(statement) == [statement]

    def _comments_start(self, statement: ast.stmt) -> int:
        """The start of the comment lines that stand directly above a statement."""
        source, margin = self.module.source, self.margin(statement)
        top = self._line_start(self._span(statement)[0])
        if statement in self._under_other_comments:
            return top
        block = block_of(statement)
        index = block.index(statement)
        floor = self._span(block[index - 1])[1] if index else 0
        while top > floor and source.locate(top).line > 1:
            above = self._line_start(top - 1)
            if above < floor or not source.spelling(above, top).startswith(margin + "#"):
                break
            top = above
        # Those that open a file are its shebang, its encoding or its licence.
        return top or self._line_start(self._span(statement)[0])

    def _margin_at(self, line: int) -> str:
        match = _MARGIN.match(self.module.source.spelling(line, line_end(self._text, line)))
        return match[0].rpartition("\f")[2] if match else ""

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _after_blank_lines(self, offset: int) -> int:
        source = self.module.source
        while self._text[offset : offset + 1] == "\n" and source.locate(offset).cell is None:
            offset += 1
        return offset

    def _next_line(self, offset: int) -> int:
        return min(line_end(self._text, offset) + 1, len(self._text))


def _is_long_string(node: ast.AST) -> bool:
    """Whether its lines have to stay as they are. A docstring's move with its function."""
    is_long = isinstance(node, ast.Constant | ast.JoinedStr) and node.lineno != node.end_lineno
    return is_long and not _is_string(parent(node))


def _is_string(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(literal(statement.value), str)


def _outermost(
    substitutes: dict[tuple[int, int], str], start: int, end: int
) -> list[tuple[tuple[int, int], str]]:
    found, reached = [], start
    for (first, last), text in sorted(substitutes.items(), key=_outermost_first):
        if reached <= first and last <= end:
            found.append(((first, last), text))
            reached = last
    return found


def _outermost_first(item: tuple[tuple[int, int], str]) -> tuple[int, int]:
    (start, end), _ = item
    return start, -end


def _order(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end


@lru_cache(maxsize=8)
def _indent_steps(text: str) -> dict[tuple[str, bool], str]:
    """The commonest indent into each margin (True), and out of it (False)."""
    counts: Counter[tuple[tuple[str, bool], str]] = Counter()
    for outer, inner in _BLOCK_START.findall(text):
        if inner.startswith(outer) and inner != outer:
            step = inner[len(outer) :]
            counts.update([((inner, True), step), ((outer, False), step)])
    return {place: unit for (place, unit), _ in reversed(counts.most_common())}
