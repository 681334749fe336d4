"""Parse masked Python 2, and give the tree the shapes that `python2` lists."""

from __future__ import annotations

import ast
from bisect import bisect_right
from typing import Any, TypeVar

from tfhoist.sources.edits import Edit, line_starts, spliced
from tfhoist.sources.python2 import MASKED_NAMES, Masks
from tfhoist.sources.syntax import offset_in, parse_python3

_Node = TypeVar("_Node", bound=ast.AST)
_REAL_NAMES = {masked: name for name, masked in MASKED_NAMES.items()}
_PYTHON3_ONLY = (
    ast.AnnAssign,
    ast.AsyncFunctionDef,
    ast.JoinedStr,
    ast.Match,
    ast.MatMult,
    ast.NamedExpr,
    ast.Nonlocal,
    ast.YieldFrom,
)
_MAY_BE_PYTHON3 = {
    *_PYTHON3_ONLY,
    *(ast.arguments, ast.arg, ast.FunctionDef, ast.Raise, ast.List, ast.Tuple, ast.Set, ast.Dict),
}
_MAY_BE_MASKED = {ast.Constant, ast.List, ast.Expr, ast.BinOp, ast.ExceptHandler, ast.arguments}


class Python2Tree:
    def __init__(self, masks: Masks) -> None:
        self._masks = masks
        self._starts = line_starts(masks.text)
        self._commas = sorted(masks.commas)
        self.mixes_tabs = False
        self.has_python3_syntax = False
        try:
            self.module = parse_python3(masks.text)
        except IndentationError:
            self.mixes_tabs = True
            self.module = self._parse_with_wide_tabs()
        self._unmask()

    def _parse_with_wide_tabs(self) -> ast.Module:
        text = self._masks.text
        edits = []
        growth = {}
        for opener in self._masks.line_openers:
            line = bisect_right(self._starts, opener)
            indent = text[self._starts[line - 1] : opener]
            if "\t" in indent:
                wide = indent.rpartition("\f")[2].expandtabs(8)
                edits.append(Edit(opener - len(indent), opener, wide))
                growth[line] = len(wide) - len(indent)
        module = parse_python3(spliced(text, edits))
        node: Any
        for node in ast.walk(module):
            if hasattr(node, "col_offset"):
                node.col_offset -= growth.get(node.lineno, 0)
                node.end_col_offset -= growth.get(node.end_lineno, 0)
        return module

    def _unmask(self) -> None:
        """One pass without recursion, however deep the tree is. Children come before parents."""
        nodes: list[Any] = [self.module]
        suspects: list[tuple[Any, Any, ast.AST]] = []
        for node in nodes:
            fields = vars(node)
            if self._masks.hides_names and not isinstance(node, ast.Constant):
                _restore_names(node)
            for name in node._fields:
                value = fields.get(name)
                holder = value if type(value) is list else fields
                for key, child in enumerate(value) if holder is value else [(name, value)]:
                    if isinstance(child, ast.AST) and child._fields:
                        nodes.append(child)
                        if type(child) in _MAY_BE_MASKED:
                            suspects.append((holder, key, child))
        self.has_python3_syntax = any(
            _is_python3_only(node) for node in nodes if type(node) in _MAY_BE_PYTHON3
        )
        for holder, key, child in reversed(suspects):
            holder[key] = self._unmasked(child)

    def _unmasked(self, node: ast.AST) -> ast.AST:
        masks = self._masks
        match node:
            case ast.Constant(value=int()) if masks.integers:
                node.value = masks.integers.get(self._start(node), node.value)
            case ast.Constant(value=str(value)) if masks.padded_strings:
                node.value = value[1:] if self._start(node) in masks.padded_strings else value
            case ast.List() if self._start(node) in masks.backticks:
                function = _at(ast.Name("repr", ast.Load()), node, width=1)
                return _at(ast.Call(function, node.elts, []), node)
            case ast.Expr(value=ast.Tuple() as masked) if self._start(node) in masks.statements:
                return self._statement(node, masked.elts[1:])
            case ast.BinOp(op=ast.BitOr()) if self._has_comma_between(node.left, node.right):
                return _at(ast.Tuple([node.left, node.right], ast.Load()), node)
            case ast.ExceptHandler(type=ast.Tuple(elts=[kind, target])):
                if self._has_comma_between(kind, target):
                    _bind_exception(node, kind, target)
            case ast.arguments() if masks.tuple_parameters:
                self._tuple_parameters(node)
        return node

    def _statement(self, node: ast.Expr, operands: list[ast.expr]) -> ast.stmt:
        start = self._start(node)
        word = self._masks.statements[start]
        if word == "raise" and operands:
            raised = _at(ast.Tuple(operands, ast.Load()), node)
            raised.col_offset += len(word)
            return _at(ast.Raise(raised, None), node)
        if not operands:
            node.end_col_offset = node.col_offset + len(word)
        keywords = []
        if operands and start in self._masks.redirected_prints:
            stream = operands.pop(0)
            keywords.append(_at(ast.keyword("file", stream), stream))
        function = _at(ast.Name(word, ast.Load()), node, width=len(word))
        node.value = _at(ast.Call(function, operands, keywords), node)
        return node

    def _has_comma_between(self, left: ast.expr, right: ast.expr) -> bool:
        index = bisect_right(self._commas, self._end(left) - 1)
        return index < len(self._commas) and self._commas[index] < self._start(right)

    def _tuple_parameters(self, node: ast.arguments) -> None:
        for position, parameter in enumerate(node.args):
            for token in self._masks.tuple_parameters.get(self._start(parameter), ()):
                parameter.arg = f".{position}"
                inner = ast.arg(token.text, None)
                inner.lineno = bisect_right(self._starts, token.start)
                before = self._masks.text[self._starts[inner.lineno - 1] : token.start]
                inner.col_offset = len(before.encode())
                node.kwonlyargs.append(_at(inner, inner, width=len(token.text)))
                node.kw_defaults.append(None)

    def _start(self, node: ast.expr | ast.stmt | ast.arg) -> int:
        return offset_in(self._masks.text, self._starts, node.lineno, node.col_offset)

    def _end(self, node: ast.expr) -> int:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return offset_in(self._masks.text, self._starts, node.end_lineno, node.end_col_offset)


def _at(node: _Node, place: Any, width: int | None = None) -> _Node:
    """Give a new node the place of another, or of its first `width` characters."""
    placed: Any = ast.copy_location(node, place)
    if width is not None:
        placed.end_lineno, placed.end_col_offset = place.lineno, place.col_offset + width
    return node


def _restore_names(node: ast.AST) -> None:
    for field, value in ast.iter_fields(node):
        if isinstance(value, str):
            setattr(node, field, ".".join(_REAL_NAMES.get(part, part) for part in value.split(".")))
    if isinstance(node, ast.Global):
        node.names = [_REAL_NAMES.get(name, name) for name in node.names]


def _bind_exception(handler: ast.ExceptHandler, kind: ast.expr, target: ast.expr) -> None:
    handler.type = kind
    if isinstance(target, ast.Name):
        handler.name = target.id
        return
    stored: list[Any] = [target]
    for part in stored:
        part.ctx = ast.Store()
        stored += getattr(part, "elts", ())
    unknown = _at(ast.Call(_at(ast.Name("_", ast.Load()), target), [], []), target)
    handler.body.insert(0, _at(ast.Assign([target], unknown), target))


def _is_python3_only(node: ast.AST) -> bool:
    match node:
        case ast.arguments():
            return bool(node.kwonlyargs or node.posonlyargs)
        case ast.arg(annotation=extra) | ast.FunctionDef(returns=extra) | ast.Raise(cause=extra):
            return extra is not None
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return any(isinstance(item, ast.Starred) for item in items)
        case ast.Dict():
            return None in node.keys
    return isinstance(node, _PYTHON3_ONLY)
