"""Write a program in another style, with the same meaning."""

import ast
import re
from itertools import pairwise

from support.files import as_jupyter_saves, notebook, source_of

from tfhoist.sources import Edit
from tfhoist.sources.edits import spliced

WIDE_NAME = "s\xe9ance\u4f1a\U00020000"


def meaning(source):
    """The program without its layout, and without what restyling adds."""
    tree = source.parse()
    for node in ast.walk(tree):
        for field, block in ast.iter_fields(node):
            if isinstance(block, list):
                setattr(node, field, [item for item in block if not _is_magic(item)])
    return ast.unparse(tree).replace(WIDE_NAME, "sess")


def _is_magic(node):
    return isinstance(node, ast.Expr) and ast.unparse(node) == "_()"


def _restyle(edits_for):
    """`edits_for(block, span, text)` gives the edits for one list of statements."""

    def restyled(text):
        source = source_of(text)

        def span(node):
            start = source.offset(node.lineno, node.col_offset)
            return start, source.offset(node.end_lineno, node.end_col_offset)

        edits = [
            edit
            for node in ast.walk(source.parse())
            for _, block in ast.iter_fields(node)
            if isinstance(block, list) and block and isinstance(block[0], ast.stmt)
            for edit in edits_for(block, span, text)
        ]
        return spliced(text, sorted(edits, key=lambda edit: edit.start))

    return restyled


def _is_plain(statement):
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_import = isinstance(statement, ast.Import | ast.ImportFrom)
    return not (is_docstring or is_import or hasattr(statement, "body"))


@_restyle
def with_semicolons(block, span, text):
    for first, second in pairwise(block):
        start, end = span(first)[1], span(second)[0]
        if _is_plain(first) and _is_plain(second) and text[start:end].isspace():
            yield Edit(start, end, "; ")


@_restyle
def _pulled_up(block, span, text):
    start = span(block[0])[0]
    header = text[:start].rstrip()
    is_joined = all(a.end_lineno == b.lineno for a, b in pairwise(block))
    if all(map(_is_plain, block)) and is_joined and re.search(r"\n[^#\n]*:$", header):
        yield Edit(len(header), start, " ")


def with_one_line_bodies(text):
    return _pulled_up(with_semicolons(text))


@_restyle
def with_continuations(block, span, text):
    for statement in block:
        if isinstance(statement, ast.Assign | ast.Return) and statement.value:
            start = span(statement.value)[0]
            if text[:start].endswith(("= ", "return ")):
                yield Edit(start, start, "\\\n  ")


def with_wide_text(text):
    """The session's name stands before most edits, on their line."""
    return re.sub(r"\bsess\b", WIDE_NAME, text)


@_restyle
def with_form_feeds(block, span, text):
    for statement in block:
        start = text.rfind("\n", 0, span(statement)[0]) + 1
        if not text[start : span(statement)[0]].strip():
            yield Edit(start, start, "\f")


@_restyle
def with_print_statements(block, span, text):
    for statement in block:
        start, end = span(statement)
        is_print = re.fullmatch(r"print\([^*\n]+\)", text[start:end])
        if is_print and not statement.value.keywords:
            yield Edit(start, end, f"print {text[start + 6 : end - 1]}")


def with_mixed_tabs(text):
    """Every other line has a tab for eight spaces, which only Python 2 takes."""
    lines = enumerate(text.split("\n"))
    return "\n".join(re.sub("^ {8}", "\t", line) if row % 2 else line for row, line in lines)


def as_notebook(text):
    """Each statement at the top level gets a cell, and every other cell a magic."""
    lines = text.split("\n")
    ends = [statement.end_lineno for statement in source_of(text).parse().body]
    cells = ["\n".join(lines[start:end]).strip("\n") for start, end in pairwise([0, *ends])]
    cells = ["%%time\n" * (number % 2) + cell for number, cell in enumerate(cells)]
    return as_jupyter_saves(notebook("%matplotlib inline\n!nvidia-smi", *cells))


STYLES = {
    "semicolons": with_semicolons,
    "one-line bodies": with_one_line_bodies,
    "continuations": with_continuations,
    "wide text": with_wide_text,
    "form feeds": with_form_feeds,
    "print statements": with_print_statements,
    "mixed tabs": with_mixed_tabs,
}
