"""Blank lines, comments and empty clauses, after code has moved."""

from __future__ import annotations

import ast
import re
from itertools import pairwise

from tfhoist.analysis.pipelines.api_calls import all_scopes
from tfhoist.analysis.syntax.scopes import Module, is_elif
from tfhoist.analysis.syntax.tree import block_of, dotted, parent
from tfhoist.rewrites.editor import Editor

_EMPTY_CLAUSE = re.compile(
    r"^[ \t]*(else|finally)[ \t]*:(?:[ \t]*(?:#.*)?\n)*[ \t]*pass\b.*\n?", re.MULTILINE
)
_EMPTY_BRANCH = re.compile(r"^[ \t]*(el)?if\b.*:[ \t]*\n\s*pass\b", re.MULTILINE)
_ELSE = re.compile(r"\s*else *:")
_COMMENT_LINE = re.compile(r"(?<=\n)[ \t]*(#.*)\n")
_ASSIGNED = re.compile(r"#\s*(\w+)\s*[-+*/]?=[^=]")
_OPENS_BLOCK = re.compile(r"[^#]*:\s*(#.*)?$")
_NEXT_CLAUSE = re.compile(r"\s*(else:|elif )")
_DEFINITION = re.compile(r"(def|class) |@")


def whole_text(module: Module) -> str:
    return module.source.spelling(0, len(module.source.text))


def taken(editor: Editor, statement: ast.stmt, is_first: bool) -> str:
    """A statement to put elsewhere, with the blank line that stood above it."""
    block, module = block_of(statement), editor.module
    index = block.index(statement)
    if is_first or not index:
        return editor.take(statement)
    gap = module.source.text[module.span(block[index - 1])[1] : module.span(statement)[0]]
    has_blank_line = re.search(r"\n[ \t]*\n", gap)
    return "\n" + editor.take(statement) if has_blank_line else editor.take(statement)


def take_loose_comments(editor: Editor, statement: ast.stmt, names: set[str] | None = None) -> str:
    """Take out the comments that a blank line or their margin parts from the statement below.

    With `names`, only commented-out code that assigns one of them is taken.
    """
    block, module = block_of(statement), editor.module
    index, source = block.index(statement), module.source
    first, last = module.span(block[index - 1])[1], module.span(statement)[0]
    if not index or source.locate(first).cell != source.locate(last).cell:
        return ""
    found = [*_COMMENT_LINE.finditer(source.spelling(first, last))]
    attached = len(comments_and_code(Editor(module), statement)[0])
    found = found[: len(found) - attached]
    if names is not None and not any(names & {*_ASSIGNED.findall(line[1])} for line in found):
        return ""
    for line in found:
        editor.substitute_span(first + line.start(), first + line.end(), "")
    margin = editor.margin(statement)
    return "\n".join(
        line[0].removeprefix(margin).rstrip("\n") if line[0].startswith(margin) else line[1]
        for line in found
    )


def comments_and_code(editor: Editor, statement: ast.stmt) -> tuple[list[str], str]:
    lines = editor.take(statement).split("\n")
    count = next(index for index, line in enumerate(lines) if not line.startswith("#"))
    return lines[:count], "\n".join(lines[count:])


def drop_empty_clauses(editor: Editor, original: Module) -> None:
    """Take away one `else: pass` or `finally: pass`, unless the user writes such."""
    module = editor.module
    match = _EMPTY_CLAUSE.search(module.source.text)
    if not match or _EMPTY_CLAUSE.search(original.source.text):
        return
    all_scopes(module)
    for node in ast.walk(module.scope.node):
        if isinstance(node, ast.Pass) and match.start() < module.span(node)[0] < match.end():
            holder = parent(node)
            if len(block_of(node)) > 1:
                return
            if isinstance(holder, ast.Try) and not holder.handlers:
                body = [taken(editor, s, s is holder.body[0]) for s in holder.body]
                editor.replace(holder, "\n".join(body))
            else:
                editor.substitute_span(match.start(), match.end(), "")


def drop_empty_branches(editor: Editor, original: Module) -> None:
    """Take away a last `elif` that is left with `pass`, and turn round an `if` that is."""
    if not _EMPTY_BRANCH.search(editor.module.source.text):
        return
    if _EMPTY_BRANCH.search(original.source.text):
        return
    all_scopes(module := editor.module)
    for node in ast.walk(module.scope.node):
        match node:
            case ast.If(test, [ast.Pass() as nothing], others):
                has_call = any(isinstance(inner, ast.Call) for inner in ast.walk(test))
            case _:
                continue
        first, last = module.span(node)[0], module.span(nothing)[1]
        if is_elif(node) and not others and not has_call:
            editor.substitute_span(module.source.text.rindex("\n", 0, first), last, "")
        elif others and not is_elif(others[0]) and (gap := _ELSE.match(module.source.text, last)):
            code = editor.render(test)
            negation = f"not {code}" if dotted(test) else f"not ({code})"
            word = "elif" if is_elif(node) else "if"
            editor.substitute_span(first, gap.end(), f"{word} {negation}:")


def inline_function(editor: Editor, outer: str, inner: str) -> None:
    """Put the body of a nested function in the place of its definition."""
    for scope in all_scopes(editor.module):
        if scope.name == inner and scope.outer and scope.outer.name == outer:
            assert isinstance(scope.node, ast.FunctionDef)
            body, (comments, _) = scope.node.body, comments_and_code(editor, scope.node)
            lines = [*comments, *(taken(editor, s, s is body[0]) for s in body)]
            editor.insert_before(scope.node, "\n".join(lines))
            editor.remove(scope.node)


def tidy_blank_lines(old: str, new: str) -> str:
    """Between two lines that have only now become neighbours, keep the usual gap at most."""

    def filled(text: str) -> list[tuple[int, str]]:
        return [(index, line) for index, line in enumerate(text.split("\n")) if line.strip()]

    gaps: dict[tuple[str, str], set[int]] = {}
    spellings: dict[tuple[str, str, int], list[str]] = {}
    old_lines = old.split("\n")
    for (first, above), (second, below) in pairwise(filled(old)):
        spellings[above, below, second - first] = old_lines[first + 1 : second]
        gaps.setdefault((above.strip(), below.strip()), set()).add(second - first - 1)
    lines, dropped = new.split("\n"), set[int]()
    in_definition = False
    for (first, above), (second, below) in pairwise(filled(new)):
        if not above[0].isspace() and not above.startswith((")", "#")):
            in_definition = bool(_DEFINITION.match(above))
        # Lines that moved without changing their margin keep the spaces on those between them.
        spelled = spellings.get((above, below, second - first))
        if spelled and "\n".join(lines[first : second + 1]) not in old:
            lines[first + 1 : second] = spelled
        known = gaps.get((above.strip(), below.strip()))
        if known and second - first - 1 in known:
            continue
        following = next((line for line in lines[second:] if not line.startswith("#")), "")
        is_wide = not below[0].isspace() and (in_definition or _DEFINITION.match(following))
        usual = 0 if _OPENS_BLOCK.match(above) or _NEXT_CLAUSE.match(below) else 2 if is_wide else 1
        dropped.update(range(first + 1 + (max(known) if known else usual), second))
    text = "\n".join(line for index, line in enumerate(lines) if index not in dropped)
    if text.strip() == "pass":
        return ""
    text = text if old.startswith("\n") else text.lstrip("\n")
    return text.rstrip("\n") + old[len(old.rstrip("\n")) :] if new.endswith("\n\n") else text
