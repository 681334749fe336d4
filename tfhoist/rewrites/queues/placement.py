"""Put the new code of a conversion in its place."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import ancestors, is_load, parent, start, statement_of
from tfhoist.planning.queues.code import tf_call
from tfhoist.planning.queues.plan import (
    STARTER,
    ChainLink,
    Chunk,
    CommentsOf,
    FunctionChanges,
    NewComment,
    NewFunction,
    Piece,
)
from tfhoist.planning.queues.stages import BatchElements, ContribFullBatches, ShuffleBuffer
from tfhoist.rewrites.code_text import INDENT, indented
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.layout import width_of
from tfhoist.rewrites.queues.expression_printer import ExpressionPrinter
from tfhoist.rewrites.queues.layout import comments_and_code
from tfhoist.rewrites.queues.signatures import change_arguments, change_header
from tfhoist.rewrites.queues.stale_comments import without_queue_talk, without_stale
from tfhoist.rewrites.queues.statement_printer import StatementPrinter

_BACKSLASH = re.compile(r"(?<==) *\\\n\s*\Z")
_BATCHING = re.compile("batch", re.IGNORECASE)
_STARTER = f'''\
class {STARTER}(object):
>"""Initialises an iterator when a session starts its queue runners."""

>def __init__(self, iterator):
>>self._initializer = iterator.initializer
>>self._session = None

>def create_threads(self, sess, coord=None, daemon=False, start=False):
>>if sess is not self._session:
>>>sess.run(self._initializer)
>>>self._session = sess
>>return []'''.replace(">", INDENT)


def add_starter(editor: Editor) -> None:
    """Define the class above its first use, if a conversion has used it."""
    top = editor.module.scope
    scopes = editor.module.scopes_mentioning(STARTER)
    uses = [load for scope in scopes for load in scope.body.loads.get(STARTER, ())]
    if not uses or STARTER in top.body.bindings:
        return
    assert isinstance(top.node, ast.Module)
    earlier = [statement for statement in top.node.body if start(statement) < min(map(start, uses))]
    home = next((s for s in earlier if isinstance(s, ast.FunctionDef | ast.ClassDef)), None)
    imports = [s for s in earlier if isinstance(s, ast.Import | ast.ImportFrom)]
    if home or not imports:
        editor.insert_before(home or earlier[-1], f"\n\n{_STARTER}\n\n")
    else:
        editor.insert_after(imports[-1], f"\n\n{_STARTER}\n\n")


class Placement:
    """The changes to one function."""

    def __init__(
        self, printer: ExpressionPrinter, editor: Editor, scope: Scope, changes: FunctionChanges
    ) -> None:
        self._printer, self._editor, self._scope, self._changes = printer, editor, scope, changes

    def change_expressions(self) -> None:
        """This comes first in all functions, for a statement that moves takes them along."""
        editor, changes = self._editor, self._changes
        if changes.parameters or changes.name:
            assert isinstance(self._scope.node, ast.FunctionDef)
            self._printer.near = self._scope.node.body[0]
            change_header(self._printer, editor, self._scope.node, changes)
        for node in sorted(changes.substitutes, key=start):
            above = parent(node)
            is_target = isinstance(above, ast.Assign) and not is_load(node)
            text = self._beside(statement_of(node)).expression(
                changes.substitutes[node],
                start(node)[1],
                is_target or isinstance(above, ast.Return),
            )
            self._substitute(node, text)
        for call in sorted(changes.arguments.keys() - changes.substitutes.keys(), key=start)[::-1]:
            self._printer.near = statement_of(call)
            change_arguments(self._printer, editor, call, changes.arguments[call])
        for statement in changes.outer_graph:
            scope = self._beside(statement).expression(tf_call("init_scope"), 0, is_bare=False)
            editor.replace(statement, f"with {scope}:\n{indented(editor.take(statement))}")

    def _substitute(self, node: ast.AST, text: str) -> None:
        """Code that stood after a backslash moves up a line, if it now fits there."""
        module = self._editor.module
        first, last = module.span(node)
        head = module.source.text[module.span(statement_of(node))[0] : first]
        joined = _BACKSLASH.sub(" ", head)
        width = start(statement_of(node))[1] + len(joined + text)
        if joined != head and "\n" not in joined + text and width <= width_of(module):
            self._editor.substitute_span(first - len(head) + len(joined) - 1, last, f" {text}")
        else:
            self._editor.substitute(node, text)

    def change_statements(self) -> None:
        editor = self._editor
        at: dict[tuple[ast.stmt, bool], list[Chunk]] = defaultdict(list)
        for chunk in self._changes.chunks:
            if chunk.pieces and not self._is_inside_dropped(chunk.statement):
                at[chunk.statement, chunk.is_after].append(chunk)
        for (statement, is_after), chunks in at.items():
            pieces = [piece for chunk in chunks for piece in chunk.pieces]
            place = None if is_after else self._place_of_comments(statement, pieces)
            if place:
                comments, _ = comments_and_code(editor, statement)
                pieces[place:place] = [NewComment(line[len("# ") :]) for line in comments]
            text = self._beside(statement).text(pieces)
            if chunks[0].is_else:
                editor.insert_after(statement, "else:\n" + indented(text.strip("\n")))
            elif is_after and text:
                editor.insert_after(statement, text)
            elif text:
                self._put_before(statement, text, has_comments=bool(place))
        for statement in self._changes.dropped:
            if not self._is_inside_dropped(statement):
                editor.remove(statement)

    def _place_of_comments(self, statement: ast.stmt, pieces: list[Piece]) -> int | None:
        """What was said of a batch call belongs above the links that shuffle and batch."""
        if statement in self._changes.dropped or hasattr(statement, "body"):
            return None
        comments, _ = comments_and_code(Editor(self._editor.module), statement)
        is_plain = all(line.startswith("# ") for line in comments)
        if not is_plain or not _BATCHING.search(" ".join(comments)):
            return None
        for index, piece in enumerate(pieces):
            match piece:
                case ChainLink(stage=BatchElements() | ContribFullBatches()):
                    return index
                case ChainLink(stage=ShuffleBuffer(may_precede_maps=True)):
                    return index
        return None

    def _beside(self, statement: ast.stmt) -> StatementPrinter:
        return StatementPrinter(self._printer, self._editor, statement)

    def _is_inside_dropped(self, statement: ast.stmt) -> bool:
        return any(above in self._changes.dropped for _, above in ancestors(statement))

    def _put_before(self, statement: ast.stmt, text: str, has_comments: bool) -> None:
        """The comments above a call of the queue API now stand above the dataset's calls."""
        pieces = [piece for chunk in self._changes.chunks for piece in chunk.pieces]
        is_dropped = statement in self._changes.dropped
        is_moved = any(statement in p.body for p in pieces if isinstance(p, NewFunction))
        if (
            hasattr(statement, "body")
            or is_moved
            or (is_dropped and CommentsOf(statement) in pieces)
        ):
            self._editor.insert_before(statement, text)
            return
        comments, code = comments_and_code(self._editor, statement)
        functions, gap, chain = text.rpartition("\n\n")
        lines = [functions + "\n"] if gap else []
        if not has_comments:
            lines += without_stale(without_queue_talk(comments)) if is_dropped else comments
        if chain:
            lines.append(chain)
        if not is_dropped:
            lines.append(code)
        self._editor.replace(statement, "\n".join(lines))
