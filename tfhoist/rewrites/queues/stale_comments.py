"""Take out of comments what they say about queues that are gone.

# Make an input queue.                        (nothing)
# Batch the inputs using a queue.       ->    # Batch the inputs.
"""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.pipelines.api_calls import all_scopes
from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import block_of, last_name, names_in
from tfhoist.planning.queues.plan import HelperRole
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.docstrings import update_docstring
from tfhoist.rewrites.queues.layout import comments_and_code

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
    r"|(in|from) (the )?filename queue|into (an? )?queues?"
    r"|and start (the )?queue runners?)(?=\.?\s*$)",
    re.IGNORECASE,
)
_QUEUE_TALK = re.compile(r"queue|reader|input.producer|队列|キュー|큐", re.IGNORECASE)
_WORTH_KEEPING = re.compile(r"TODO|FIXME|NOTE|Note|http|!|\b(not|must|because|but|only)\b")
_UPKEEP_TALK = re.compile(
    r"queue|reader|thread|coord|runner|start|stop|launch|wait|finish|populat|capacity|[=(]",
    re.IGNORECASE,
)
_NEW_PARAGRAPH = re.compile(r"\n[ \t]*[#\n]")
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


def keep_headings(editor: Editor) -> None:
    """A comment above code that goes stays, if it heads a paragraph that goes on."""
    for statement in editor.removed:
        block = block_of(statement)
        staying = [s for s in block[block.index(statement) :] if s not in editor.removed]
        comments, _ = comments_and_code(Editor(editor.module), statement)
        words = " ".join(comments)
        if len(comments) != 1 or not staying or hasattr(statement, "body") or not words.isascii():
            continue
        between = editor.module.source.spelling(
            editor.module.span(statement)[0], editor.module.span(staying[0])[0]
        )
        names = {part for name in names_in(statement) for part in name.id.lower().split("_")}
        is_about_it = _UPKEEP_TALK.search(words) or names & {*re.findall(r"\w+", words.lower())}
        if not is_about_it and not _NEW_PARAGRAPH.search(between):
            editor.take(statement, leaves_comments=True)


def update_prose(
    editor: Editor, were: dict[str, Scope], roles: dict[Scope, set[HelperRole]]
) -> None:
    """Bring the comments and the docstring of each function that has changed up to date."""
    for scope in all_scopes(editor.module):
        old = were.get(scope.qualified_name)
        if old and scope.is_function and ast.dump(old.node) != ast.dump(scope.node):
            update_docstring(editor, old, scope, roles.get(old, set()))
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
