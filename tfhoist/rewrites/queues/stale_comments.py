"""Take out of comments what they say about queues that are gone.

# Make an input queue.                        (nothing)
# Batch the inputs using a queue.       ->    # Batch the inputs.
"""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.pipelines.api_calls import all_scopes
from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.analysis.syntax.tree import last_name
from tfhoist.planning.queues.plan import Role
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.docstrings import update_docstring

_ONLY_PLUMBING = re.compile(
    r"#+\s*(make|create|define|build|construct|set up)s? (\w+ ){0,4}\w*(queue|reader)s?\b"
    r"( (for|of|that|to|from|with)( (?!and\b|but\b|not\b)\w+)+)?\.?\s*"
    r"|#+\s*(start|launch) (all |the |input )*(en)?queue[ _](runner|thread)s?\.?\s*"
    r"|#+\s*\(?(internally )?us(es|ing) (\w+ ){0,2}\w*queues?\.?\)?\s*",
    re.IGNORECASE,
)
_OLD_QUEUE_CODE = re.compile(r"#+\s*([\w., ]+= *)?[\w.]+\(.*\)\s*")
_QUEUE_AS_MEANS = re.compile(
    r"(?<=\w) ((using|via|by building up) (an? |the )?(\w+ )?queues?( of \w+)?"
    r"|(in|from) (the )?filename queue|and start (the )?queue runners?)(?=\.?\s*$)",
    re.IGNORECASE,
)
_QUEUE_TALK = re.compile(r"queue|reader|input_producer|队列|キュー|큐", re.IGNORECASE)
_WORTH_KEEPING = re.compile(r"TODO|FIXME|NOTE|Note|http|!|\b(not|must|because|but|only)\b")
_COMMENT_BLOCK = re.compile(r"(?:^[ \t]*#.*\n)+", re.MULTILINE)
_HEADING = re.compile(r"(?<=\n)[ \t]*#.*\n[ \t]*\Z")
_QUEUE_IN_CODE = re.compile(r"Queue|queue_runner|input_producer|^(en|de)?queue(_many|_up_to)?$")


def without_stale(comments: list[str]) -> list[str]:
    """The lines stay together, so one that says anything else keeps them all."""
    is_stale = all(
        _ONLY_PLUMBING.fullmatch(line)
        or (_OLD_QUEUE_CODE.fullmatch(line) and "queue" in line.lower())
        for line in comments
    )
    return [] if is_stale else comments


def without_queue_talk(comments: list[str]) -> list[str]:
    """A line or two above a queue or a reader that name it are about it, and go with it."""
    text = " ".join(comments)
    is_stale = len(comments) <= 2 and _QUEUE_TALK.search(text) and not _WORTH_KEEPING.search(text)
    return [] if is_stale else comments


def update_prose(editor: Editor, original: Module, roles: dict[str, set[Role]]) -> None:
    """Bring the comments and the docstring of each function that has changed up to date."""
    before = {scope.qualified_name: scope for scope in all_scopes(original)}
    for scope in all_scopes(editor.module):
        old = before.get(scope.qualified_name)
        if old and scope.is_function and ast.dump(old.node) != ast.dump(scope.node):
            update_docstring(editor, old, scope, roles.get(scope.qualified_name, set()))
            names = (last_name(node) for node in ast.walk(scope.node))
            if not any(map(_QUEUE_IN_CODE.search, names)):
                _update_comments(editor, scope)


def _update_comments(editor: Editor, function: Scope) -> None:
    module = editor.module
    first, last = module.span(function.node)
    heading = _HEADING.search(module.source.spelling(0, first))
    first = heading.start() if heading else first
    texts = [n for n in ast.walk(function.node) if isinstance(n, ast.Constant | ast.JoinedStr)]
    strings = [module.span(text) for text in texts if text.lineno != text.end_lineno]
    for block in _COMMENT_BLOCK.finditer(module.source.spelling(first, last)):
        top, lines = first + block.start(), block[0].splitlines(keepends=True)
        if any(opening < top < closing for opening, closing in strings):
            continue
        kept = [
            _QUEUE_AS_MEANS.sub("", line)
            for index, line in enumerate(lines)
            if "queue" not in line.lower()
            or not (_ONLY_PLUMBING.fullmatch(line.strip()) and _is_sentence(lines, index))
        ]
        if kept != lines:
            editor.substitute_span(top, first + block.end(), "".join(kept))


def _is_sentence(lines: list[str], index: int) -> bool:
    """Whether a line of a comment neither ends the one above nor goes on in the one below."""
    is_open_above = index > 0 and not lines[index - 1].rstrip().endswith(".")
    below = "".join(lines[index + 1 : index + 2]).lstrip("# \t(")
    return not is_open_above and not below[:1].islower()
