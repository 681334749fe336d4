"""Build the new statements and functions of a plan with libcst."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

import libcst as cst

from tfhoist.analysis.syntax.tree import block_of, names_in
from tfhoist.planning.queues import plan
from tfhoist.planning.queues.code import Code, Spread
from tfhoist.planning.queues.plan import CommentsOf, NewFunction, Piece
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.layout import width_of
from tfhoist.rewrites.queues.dataset_calls import dataset_call, joined_links, returned_directly
from tfhoist.rewrites.queues.expression_printer import ExpressionPrinter
from tfhoist.rewrites.queues.layout import comments_and_code, take_loose_comments, taken
from tfhoist.rewrites.queues.line_breaks import LineBreaker
from tfhoist.rewrites.queues.stale_comments import without_queue_talk, without_stale
from tfhoist.sources.edits import line_end

_INDENT_WIDTH = 4
_QUALIFIER = re.compile(r"\b\w+\.(?=\w)")
_CHAIN_WIDTH = 60
"""Of a statement without its margin and its qualifiers, such as `tf.data.Dataset.`."""


class StatementPrinter:
    """Prints code that goes beside one statement."""

    def __init__(self, printer: ExpressionPrinter, editor: Editor, near: ast.stmt) -> None:
        self._printer, self._editor = printer, editor
        printer.near = near
        self._margin = len(editor.margin(near).expandtabs(_INDENT_WIDTH))
        self._room = width_of(editor.module) - self._margin

    def text(self, pieces: Sequence[Piece]) -> str:
        """The functions come first, between blank lines."""
        gap = "\n" if self._margin else "\n\n"
        functions = [piece for piece in pieces if isinstance(piece, NewFunction)]
        texts = [f"{gap}{self._lines([function])}{gap}" for function in functions]
        texts.append(self._lines([piece for piece in pieces if piece not in functions]))
        return "\n".join(filter(None, texts))

    def expression(self, code: Code, column: int, is_bare: bool) -> str:
        """An expression that starts at a column of the statement's first line."""
        node = self._printer.bare(code) if is_bare else self._printer.tree(code)
        fitted = self._fitted(node, column - self._margin, 0)
        return self._printer.text(fitted).replace(
            "\n", "\n" + self._editor.margin(self._printer.near)
        )

    def _lines(self, pieces: Sequence[Piece]) -> str:
        return "".join(map(self._printer.text, self._block(pieces, 0))).rstrip("\n")

    def _fitted(self, node: cst.BaseExpression, column: int, depth: int) -> cst.BaseExpression:
        breaker = LineBreaker(self._printer.text, self._room - depth * _INDENT_WIDTH)
        return breaker.fitted(node, column)

    def _is_short(self, line: plan.NewAssignment) -> bool:
        """No matter of the file's style changes which statements there are."""
        parts = [self._printer.text(self._printer.bare(p)) for p in (*line.targets, line.value)]
        return len(_QUALIFIER.sub("", " = ".join(parts))) <= _CHAIN_WIDTH

    def _block(self, pieces: Sequence[Piece], depth: int) -> list[cst.BaseStatement]:
        statements: list[cst.BaseStatement] = []
        for piece in joined_links(pieces, self._is_short):
            if depth and isinstance(piece, CommentsOf | ast.stmt):
                moved = piece.statement if isinstance(piece, CommentsOf) else piece
                if loose := take_loose_comments(self._editor, moved):
                    statements.append(self._verbatim(f"\n{loose}" if statements else loose))
            elif (
                depth
                and isinstance(piece, plan.NewReturn)
                and (rest := self._commented_out(pieces))
            ):
                statements.append(self._verbatim(f"\n{rest}"))
            if isinstance(piece, CommentsOf):
                comments, _ = comments_and_code(self._editor, piece.statement)
                if not depth:
                    comments = without_queue_talk(comments) + self._remark(piece.statement)
                statements += map(self._verbatim, without_stale(comments))
            elif isinstance(piece, ast.stmt):
                is_first = not statements or not depth
                statements.append(self._verbatim(taken(self._editor, piece, is_first)))
            else:
                statements.append(self._statement(piece, depth))
        return statements

    def _remark(self, statement: ast.stmt) -> list[str]:
        """The comment at the end of a statement that goes."""
        source, last = self._editor.module.source, self._editor.module.span(statement)[1]
        rest = source.spelling(last, line_end(source.text, last)).strip()
        return without_queue_talk([rest]) if rest.startswith("# ") else []

    def _commented_out(self, body: Sequence[Piece]) -> str:
        """The commented-out work on the example that follows the last statement to move."""
        moved = [p.statement if isinstance(p, CommentsOf) else p for p in body]
        statements = [piece for piece in moved if isinstance(piece, ast.stmt)]
        if not statements:
            return ""
        block = block_of(statements[-1])
        following = block[block.index(statements[-1]) + 1 :]
        names = {name.id for statement in statements for name in names_in(statement)}
        return take_loose_comments(self._editor, following[0], names) if following else ""

    def _verbatim(self, text: str) -> cst.BaseStatement:
        return cst.SimpleStatementLine([cst.Expr(self._printer.stand_in(text))])

    def _indented(self, pieces: Sequence[Piece], depth: int) -> cst.IndentedBlock:
        return cst.IndentedBlock(self._block(pieces, depth + 1))

    def _statement(self, piece: Piece, depth: int) -> cst.BaseStatement:
        printer = self._printer
        match piece:
            case plan.NewComment(text):
                return self._verbatim(f"# {text}")
            case plan.NewIf(test, yes, no):
                return cst.If(
                    printer.tree(test), self._indented(yes, depth), self._otherwise(no, depth)
                )
            case plan.NewFor(target, items, body):
                return cst.For(
                    printer.bare(target),  # type: ignore[arg-type]
                    printer.tree(items),
                    self._indented(body, depth),
                )
            case plan.NewWith(contexts, body):
                entered = [cst.WithItem(printer.tree(context)) for context in contexts]
                return cst.With(entered, self._indented(body, depth))
            case NewFunction():
                return self._function(piece, depth)
        return cst.SimpleStatementLine([self._small_statement(piece, depth)])

    def _otherwise(self, pieces: Sequence[Piece], depth: int) -> cst.If | cst.Else | None:
        match pieces:
            case [plan.NewIf() as only]:
                choice = self._statement(only, depth)
                assert isinstance(choice, cst.If)
                return choice
        return cst.Else(self._indented(pieces, depth)) if pieces else None

    def _function(self, function: NewFunction, depth: int) -> cst.FunctionDef:
        printer = self._printer
        name = cst.Name(printer.name(function.name))
        listed = [printer.parameter(given) for given in function.parameters]
        is_spread = isinstance(function.parameters[-1], Spread) if listed else False
        parameters = (
            cst.Parameters(listed[:-1], listed[-1]) if is_spread else cst.Parameters(listed)
        )
        return cst.FunctionDef(
            name, parameters, self._indented(returned_directly(function.body), depth)
        )

    def _small_statement(self, piece: Piece, depth: int) -> cst.BaseSmallStatement:
        printer = self._printer
        match piece:
            case plan.ChainLink(variable):
                return self._small_statement(plan.assign(variable, dataset_call(piece)), depth)
            case plan.NewAssignment(targets, value):
                names = [printer.bare(target) for target in targets]
                column = sum(len(printer.text(name)) + len(" = ") for name in names)
                return cst.Assign(
                    [cst.AssignTarget(name) for name in names],  # type: ignore[arg-type]
                    self._fitted(printer.bare(value), column, depth),
                )
            case plan.NewReturn(value):
                return cst.Return(self._fitted(printer.bare(value), len("return "), depth))
        assert isinstance(piece, Code)
        return cst.Expr(self._fitted(printer.tree(piece), 0, depth))
