"""Bring a script's own explanation up to date, once it has no queue left.

"Reads with a TextLineReader."                    ->    "Reads with a TextLineDataset."
"Call start_queue_runners first, or it hangs."    ->    (nothing)
"""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import argument, assigned_value, last_name, statement_of
from tfhoist.rewrites.editor import Editor
from tfhoist.sources.edits import line_end

_READER = re.compile(r"\b(tf\.)?(TFRecord|TextLine|FixedLengthRecord)Reader\b(?!\s*[(.]\S)")
_RUNNERS = re.compile(r"start_queue_runners|QueueRunner|queue[ _]runner")
_UPKEEP = re.compile(r"queue|coordinator|thread", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_PARAGRAPH = re.compile(r"(?<=\n\n)(?:[ \t]*[^\s\"'].*\n)+\n")
_STRUCTURED = re.compile(
    r"^\s*(Args|Returns|Raises|Author|Copyright|Licen[sc]e)|:param|http|TODO", re.MULTILINE
)
_THE_QUEUE = re.compile(r"(?<=\bin the )queue\b|(?<=\bof the )queue\b")
_COMMENTS_ABOVE = re.compile(r"(?:^[ \t]*#.*\n)+[ \t]*\Z", re.MULTILINE)
_QUEUE_API = re.compile(r"Queue|queue_runner|input_producer|^(en|de)queue(_many|_up_to)?$|Reader$")


def update_explanations(editor: Editor, original: Module) -> None:
    module = editor.module
    if any(map(_QUEUE_API.search, _attributes(module))) or module.source.is_notebook:
        return
    # A docstring may be a program's help text.
    is_shown = module.mentions("__doc__")
    used = _attributes(original) | _attributes(module)
    for scope in [] if is_shown else all_scopes(module):
        node = scope.node
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(
            node
        ):
            _update_docstring(editor, node.body[0], used)
    _rename_buffers(editor)


def _attributes(module: Module) -> set[str]:
    return {name for scope in all_scopes(module) for name in scope.body.attributes}


def _update_docstring(editor: Editor, docstring: ast.stmt, used: set[str]) -> None:
    def as_dataset(reader: re.Match[str]) -> str:
        is_replaced = {f"{reader[2]}Reader", f"{reader[2]}Dataset"} <= used
        return f"{'tf.data.' if reader[1] else ''}{reader[2]}Dataset" if is_replaced else reader[0]

    def unless_stale(paragraph: re.Match[str]) -> str:
        text = paragraph[0]
        is_all_upkeep = all(map(_UPKEEP.search, _SENTENCE_END.split(text.strip())))
        is_stale = is_all_upkeep and _RUNNERS.search(text) and not _STRUCTURED.search(text)
        return "" if is_stale and "start_queue_runners" in used else text

    first, last = editor.module.span(docstring)
    text = editor.module.source.spelling(first, last)
    if (changed := _PARAGRAPH.sub(unless_stale, _READER.sub(as_dataset, text))) != text:
        editor.substitute_span(first, last, changed)


def _rename_buffers(editor: Editor) -> None:
    """The comments on a variable that sized a queue, and now only sizes a shuffle."""
    module = editor.module
    for call in (c for scope in all_scopes(module) for c in calls_in(scope)):
        size = argument(call, 0) if last_name(call.func) == "shuffle" else None
        binding = sole_binding(size) if size else None
        if not binding or not assigned_value(binding) or loads_of(binding) != [size]:
            continue
        first, last = module.span(statement_of(binding))
        above = _COMMENTS_ABOVE.search(module.source.spelling(0, first))
        spans = [(last, line_end(module.source.text, last)), *([above.span()] if above else [])]
        for start, stop in spans:
            text = module.source.spelling(start, stop)
            if text.lstrip().startswith("#") and _THE_QUEUE.search(text):
                editor.substitute_span(start, stop, _THE_QUEUE.sub("shuffle buffer", text))
