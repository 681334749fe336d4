"""`tfhoist: ignore` comments, in each language's own comment syntax."""

from __future__ import annotations

import re

from tfhoist.sources.lexer import STRING

Suppressions = dict[int, frozenset[str] | None]

_DIRECTIVE = re.compile(
    r"(?:#|//|/\*+|<!--)\s*tfhoist\s*:\s*ignore(?:\s*\[([^\]]*)\]|(?!\w|-\w|\s*\[))", re.IGNORECASE
)
# Group 1 is a comment. Strings are matched too, so that what is inside them is passed over.
PYTHON_COMMENT = rf"(#[^\n]*)|{STRING}"
JAVA_COMMENT = rf"(//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))|{STRING}"
XML_COMMENT = r"(<!--[\s\S]*?(?:-->|\Z))"


def find_suppressions(text: str, comment_pattern: str) -> Suppressions:
    """The rules that a comment silences, or None for all, by line."""
    found: Suppressions = {}
    if not _DIRECTIVE.search(text):
        return found
    line, reached = 1, 0
    for comment in re.finditer(comment_pattern, text):
        if not comment[1]:
            continue
        for directive in _DIRECTIVE.finditer(text, *comment.span()):
            line += text.count("\n", reached, directive.start())
            reached = directive.start()
            earlier = found.get(line, frozenset())
            if directive[1] is None or earlier is None:
                found[line] = None
            else:
                found[line] = earlier.union(re.findall(r"[\w-]+", directive[1]))
    return found
