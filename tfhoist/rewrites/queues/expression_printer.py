"""Build the expressions of a plan with libcst.

The program's own code is never parsed again, for it may be Python 2. A name stands for it in the
tree, and its bytes are put back when the tree is printed.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

import libcst as cst

from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.catalog import queues
from tfhoist.planning.queues import code
from tfhoist.planning.queues.code import Code, Identifier, NewName, OldName
from tfhoist.rewrites.code_text import INDENT
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.workspace import Workspace

NO_SPACE = cst.SimpleWhitespace("")
TIGHT_EQUAL = cst.AssignEqual(NO_SPACE, NO_SPACE)
_STAND_IN = re.compile(r"VERBATIM_(\d+)_")
_PLAIN_WORD = re.compile(r"[\w :/.-]*", re.ASCII)
_ATOMS = (ast.Constant, ast.Subscript, ast.Call, ast.Dict, ast.Set, ast.ListComp, ast.DictComp)

# How tightly an expression binds, and how tightly it has to in some place.
_LOOSE, _BOOLEAN, _OPERATOR, _ATOM = range(4)


class ExpressionPrinter:
    """One serves a whole plan, so that each new name is chosen once."""

    def __init__(self, workspace: Workspace, spellings: dict[Module, dict[str, str]]) -> None:
        self._workspace, self._spellings = workspace, spellings
        self._names: dict[NewName, str] = {}
        self._verbatim: list[tuple[str, int]] = []
        self.near: ast.AST
        """The code beside which the next expression will stand."""

    def name(self, name: Identifier | str) -> str:
        if not isinstance(name, NewName):
            return name if isinstance(name, str) else name.id
        # No function reads a new variable of the scope around it, so it may shadow that.
        for scope in name.scope.enclosing():
            if known := self._names.get(replace(name, scope=scope)):
                return known
        body, namer = name.scope.node.body, self._workspace.names
        choose = namer.attribute if name.is_attribute else namer.variable
        self._names[name] = choose(body[0] if isinstance(body, list) else body, *name.wishes)
        return self._names[name]

    def choose_names(self, pieces: object) -> None:
        """Attributes wait, for a class's new names are not free in its methods."""
        names = [piece for piece in code.fragments_in(pieces) if isinstance(piece, NewName)]
        # The variable that was asked for first gets the first wish, wherever its code has gone.
        for name in sorted(names, key=_turn):
            if not name.is_attribute:
                self.name(name)

    def stand_in(self, text: str, binding: int = _ATOM) -> cst.Name:
        self._verbatim.append((text, binding))
        return cst.Name(f"VERBATIM_{len(self._verbatim) - 1}_")

    def text(self, node: cst.CSTNode) -> str:
        """The code of a tree. A text of several lines is indented like the line that it is on."""
        lines = []
        for line in cst.Module([], default_indent=INDENT).code_for_node(node).split("\n"):
            nesting = line.removesuffix(line.lstrip(INDENT))
            filled = _STAND_IN.sub(lambda match: self._verbatim[int(match[1])][0], line)
            first, *rest = filled.split("\n")
            lines += [first, *(nesting + later if later else later for later in rest)]
        return "\n".join(line if line.strip(INDENT) else "" for line in lines)

    def bare(self, expression: Code) -> cst.BaseExpression:
        """Like `tree`, where a tuple needs no brackets."""
        node = self.tree(expression)
        if isinstance(expression, code.TupleOf) and expression.items[1:]:
            node = node.with_changes(lpar=[], rpar=[])
        return node

    def tree(self, expression: Code, binding: int = _LOOSE) -> cst.BaseExpression:
        node = self._built(expression)
        if self._binding(node) < binding:
            return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        return node

    def argument(self, given: Code) -> cst.Arg:
        match given:
            case code.Keyword(name, value):
                return cst.Arg(self.tree(value), cst.Name(self.name(name)), TIGHT_EQUAL)
            case code.Spread(value):
                return cst.Arg(self.tree(value, _ATOM), star="*")
        return cst.Arg(self.tree(given))

    def parameter(self, given: Code) -> cst.Param:
        match given:
            case code.Keyword(name, default):
                name_node = cst.Name(self.name(name))
                return cst.Param(name_node, equal=TIGHT_EQUAL, default=self.tree(default))
            case code.Spread(name):
                return self.parameter(name).with_changes(star="*")
        assert isinstance(given, OldName | NewName)
        return cst.Param(cst.Name(self.name(given)))

    def _built(self, expression: Code) -> cst.BaseExpression:
        match expression:
            case OldName() | NewName():
                return cst.Name(self.name(expression))
            case code.LiteralValue(str(word)) if _PLAIN_WORD.fullmatch(word):
                return cst.SimpleString(self._workspace.string(self.near, word))
            case code.LiteralValue(value):
                return cst.parse_expression(repr(value))
            case code.TensorFlowName(path):
                return cst.parse_expression(f"{self._tensorflow()}.{path}")
            case code.Member(owner, name):
                return cst.Attribute(self.tree(owner, _ATOM), cst.Name(self.name(name)))
            case code.NewCall(function, arguments):
                return cst.Call(self.tree(function, _ATOM), [*map(self.argument, arguments)])
            case code.TupleOf(items):
                return cst.Tuple(self._elements(items))
            case code.ListOf(items):
                return cst.List(self._elements(items))
            case code.DictOf(pairs):
                return cst.Dict([cst.DictElement(self.tree(k), self.tree(v)) for k, v in pairs])
            case code.Negation(operand):
                return cst.UnaryOperation(cst.Not(), self.tree(operand, _OPERATOR))
            case code.Formula(pattern, parts):
                filled = cst.parse_expression(f"({pattern})").visit(_HoleFiller(self, dict(parts)))
                assert isinstance(filled, cst.BaseExpression)
                return filled.with_changes(lpar=filled.lpar[1:], rpar=filled.rpar[1:])
        assert isinstance(expression, code.UserCode)
        return self._user_code(expression)

    def _elements(self, items: Sequence[Code]) -> list[cst.BaseElement]:
        return [
            cst.StarredElement(self.tree(item.value, _ATOM))
            if isinstance(item, code.Spread)
            else cst.Element(self.tree(item))
            for item in items
        ]

    def package(self) -> cst.BaseExpression:
        return cst.parse_expression(self._tensorflow())

    def _tensorflow(self) -> str:
        """A module that has its `tf` from another one shows by `tf.train.batch` what that is."""
        scope = scope_of(self.near)
        if not self._workspace.program.releases.v1_spelling(self.near):
            for spelled, name in self._spellings.get(scope.module, {}).items():
                package = spelled.removesuffix(f".train.{name}")
                is_old = name in queues.PRODUCERS or name in queues.BATCHERS
                if is_old and package != spelled and self._is_used_as_global(package):
                    return package
        return self._workspace.tensorflow(self.near)

    def _is_used_as_global(self, name: str) -> bool:
        scope = scope_of(self.near)
        owner = scope.owner_of(name)
        is_imported = all(isinstance(b, ast.alias) for b in all_bindings(owner, name))
        return owner.outer is None and is_imported and name in scope.body.loads

    def _user_code(self, expression: code.UserCode) -> cst.Name:
        node = expression.node
        if expression.is_in_source:
            editor = Editor(scope_of(node).module)
            for inner, new in zip(expression.replaced, expression.replacements, strict=True):
                editor.substitute(inner, self.text(self.tree(new, _ATOM)))
            text = editor.expression(node)
        else:
            text = ast.unparse(node)
        if isinstance(node, _ATOMS):
            return self.stand_in(text)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare):
            return self.stand_in(text, _OPERATOR)
        return self.stand_in(text, _BOOLEAN if isinstance(node, ast.BoolOp) else _LOOSE)

    def _binding(self, node: cst.BaseExpression) -> int:
        if node.lpar:
            return _ATOM
        match node:
            case cst.Name(value) if found := _STAND_IN.fullmatch(value):
                return self._verbatim[int(found[1])][1]
            case cst.IfExp() | cst.Lambda() | cst.Yield():
                return _LOOSE
            case cst.BooleanOperation() | cst.UnaryOperation(operator=cst.Not()):
                return _BOOLEAN
            case cst.BinaryOperation() | cst.UnaryOperation() | cst.Comparison() | cst.Integer():
                return _OPERATOR
        return _ATOM


def _turn(name: NewName) -> int:
    match name.key:
        case ("dataset", int(number)):
            return number
    return 0


class _HoleFiller(cst.CSTTransformer):
    """Puts the parts of a formula in their places, in brackets where they need them."""

    def __init__(self, printer: ExpressionPrinter, parts: dict[str, Code]) -> None:
        self._printer, self._parts = printer, parts
        self._above: list[cst.CSTNode] = []

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._above.append(node)
        return True

    def on_leave(self, original_node: cst.CSTNode, updated_node: cst.CSTNode) -> cst.CSTNode:  # type: ignore[override]
        self._above.pop()
        if not isinstance(original_node, cst.Name) or not self._above:
            return updated_node
        above = self._above[-1]
        if original_node in (getattr(above, "attr", None), getattr(above, "keyword", None)):
            return updated_node
        if original_node.value == "tf":
            return self._printer.package()
        if part := self._parts.get(original_node.value):
            if isinstance(above, cst.Yield):
                return self._printer.bare(part)
            is_number = isinstance(part, code.LiteralValue) and str(part.value).isdigit()
            if is_number and isinstance(above, cst.BinaryOperation):
                return self._printer.tree(part)
            return self._printer.tree(part, _binding_under(above))
        return updated_node


def _binding_under(node: cst.CSTNode) -> int:
    match node:
        case cst.Attribute() | cst.Subscript() | cst.Call() | cst.BinaryOperation():
            return _ATOM
        case cst.BooleanOperation():
            return _OPERATOR
        case cst.IfExp() | cst.CompFor():
            return _BOOLEAN
    return _LOOSE
