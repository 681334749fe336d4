"""Put the new code of a conversion in its place."""

from __future__ import annotations

import ast
from collections import defaultdict

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import ancestors
from tfhoist.planning.queues.plan import (
    NESTED,
    STARTER,
    UNIMPORTED,
    Changes,
    Chunk,
    CommentsOf,
    Definition,
    Piece,
)
from tfhoist.rewrites.editor import INDENT, Editor, indented
from tfhoist.rewrites.queues.layout import taken, wrapped
from tfhoist.rewrites.workspace import Workspace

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


def place(workspace: Workspace, scope: Scope, changes: Changes) -> None:
    if (
        changes.spans
        or changes.dropped
        or changes.outer_graph
        or any(chunk.pieces for chunk in changes.chunks)
    ):
        _Placer(workspace, scope, changes).place()


def add_starter(editor: Editor) -> None:
    module = editor.module
    text, top = module.source.text, module.scope
    if f"{STARTER}(" in text and STARTER not in top.body.bindings:
        assert isinstance(top.node, ast.Module)
        used = text.index(f"{STARTER}(")
        earlier = [statement for statement in top.node.body if module.span(statement)[0] < used]
        home = next((s for s in earlier if isinstance(s, ast.FunctionDef | ast.ClassDef)), None)
        imports = [s for s in earlier if isinstance(s, ast.Import | ast.ImportFrom)]
        if home or not imports:
            editor.insert_before(home or earlier[-1], f"\n\n{_STARTER}\n\n")
        else:
            editor.insert_after(imports[-1], f"\n\n{_STARTER}\n\n")


class _Placer:
    def __init__(self, workspace: Workspace, scope: Scope, changes: Changes) -> None:
        self._workspace, self._scope, self._changes = workspace, scope, changes
        body = scope.node.body
        self._near: ast.AST = body[-1] if isinstance(body, list) else body
        self._editor = workspace.editor(self._near)

    def place(self) -> None:
        editor, dropped = self._editor, self._changes.dropped
        for span, text in self._changes.spans.items():
            editor.substitute_span(*span, self._filled(text))
        for statement in self._changes.outer_graph:
            tf = self._workspace.tensorflow(statement)
            editor.replace(
                statement, f"with {tf}.init_scope():\n{indented(editor.take(statement))}"
            )
        at: dict[tuple[ast.stmt, bool], list[Chunk]] = defaultdict(list)
        for chunk in self._changes.chunks:
            around = [above for _, above in ancestors(chunk.statement) if above in dropped]
            if chunk.pieces and not around:
                at[chunk.statement, chunk.is_after].append(chunk)
        for (statement, is_after), chunks in at.items():
            text = self._text([piece for chunk in chunks for piece in chunk.pieces], statement)
            if chunks[0].is_else:
                editor.insert_after(statement, "else:\n" + indented(text.strip("\n")))
            elif is_after and text:
                editor.insert_after(statement, text)
            elif text:
                self._put_before(statement, text)
        for statement in dropped:
            if not any(above in dropped for _, above in ancestors(statement)):
                editor.remove(statement)

    def _put_before(self, statement: ast.stmt, text: str) -> None:
        """The comments above a call of the queue API now stand above the dataset's calls."""
        is_told = any(
            piece == CommentsOf(statement)
            for chunk in self._changes.chunks
            for piece in chunk.pieces
        )
        is_moved = any(
            statement in piece.body
            for c in self._changes.chunks
            for piece in c.pieces
            if isinstance(piece, Definition)
        )
        if (
            hasattr(statement, "body")
            or is_moved
            or (is_told and statement in self._changes.dropped)
        ):
            self._editor.insert_before(statement, text)
            return
        comments, code = self._split(statement)
        head, gap, chain = text.rpartition("\n\n")
        stays = [code] * (statement not in self._changes.dropped)
        self._editor.replace(
            statement,
            "\n".join([*[head + gap[1:]] * bool(gap), *comments, *filter(None, [chain]), *stays]),
        )

    def _split(self, statement: ast.stmt) -> tuple[list[str], str]:
        lines = self._editor.take(statement).split("\n")
        count = next(index for index, line in enumerate(lines) if not line.startswith("#"))
        return lines[:count], "\n".join(lines[count:])

    def _text(self, pieces: list[Piece], near: ast.stmt) -> str:
        gap = "\n" * (1 if self._editor.margin(near) else 2)
        lines = [
            f"{gap}{self._definition(p, near)}{gap}" for p in pieces if isinstance(p, Definition)
        ]
        for piece in pieces:
            if isinstance(piece, CommentsOf):
                lines += self._split(piece.statement)[0]
            elif isinstance(piece, ast.stmt):
                lines.append(self._editor.take(piece))
            elif isinstance(piece, str):
                lines.append(self._line(piece, near, 0))
        return "\n".join(lines)

    def _definition(self, definition: Definition, near: ast.stmt) -> str:
        lines: list[str] = []
        for index, piece in enumerate(definition.body):
            if isinstance(piece, str):
                lines.append(self._line(piece, near, 1))
            elif isinstance(piece, CommentsOf):
                lines += self._split(piece.statement)[0]
            elif isinstance(piece, ast.stmt):
                lines.append(taken(self._editor, piece, is_first=not index))
        body = indented("\n".join(lines))
        return f"def {definition.name}({definition.parameters}):\n{body}"

    def _line(self, text: str, near: ast.stmt, depth: int) -> str:
        margin = len(self._editor.margin(near).expandtabs(4)) + 4 * depth
        return wrapped(self._filled(text).replace(NESTED, INDENT), margin, self._scope.module)

    def _filled(self, text: str) -> str:
        if UNIMPORTED not in text:
            return text
        return text.replace(UNIMPORTED, self._workspace.tensorflow(self._near))
