"""Where a `try` may open and where it may close, so that the program still does the same."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tfhoist.java import library
from tfhoist.java.names import Names, Variable
from tfhoist.java.ownership import Leak
from tfhoist.java.syntax import BLOCKS, FUNCTIONS, LOOPS, Node, is_class

_BODY_HOLDERS = ("if_statement", *LOOPS)
_EVALUATED_ONCE = (
    *("local_variable_declaration", "expression_statement", "return_statement"),
    *("throw_statement", "if_statement", "enhanced_for_statement"),
    "try_with_resources_statement",
)
_EFFECTS = ("assignment_expression", "update_expression")
_CALLS = ("method_invocation", "object_creation_expression")


class Unfixable(Exception):
    """Why the tensor has to be closed by hand."""


@dataclass(frozen=True)
class Span:
    """The statements during which the tensor has to stay open."""

    first: Node
    last: Node
    declared_before: Node | None = None
    """The last statement, if it declares a variable that is needed after the `try`."""


def anchor_of(value: Node) -> Node:
    """The statement that evaluates `value` exactly once."""
    statement = value.statement
    for node in (value, *value.ancestors(below=statement)):
        if node.kind == "lambda_expression":
            raise Unfixable("it is made in a lambda that has no block to hold a `try`")
        is_lazy = node.parent.spelled("operator") in ("&&", "||") and node.role == "right"
        if is_lazy or node.role in ("consequence", "alternative") or node.kind == "switch_block":
            raise Unfixable("it is made in only one branch of an expression")
    is_body = statement.parent.kind in _BODY_HOLDERS and statement.role not in ("init", None)
    in_block = statement.parent.kind in BLOCKS
    is_first_call = value.enclosing(("explicit_constructor_invocation",)) is not None
    if statement.kind not in _EVALUATED_ONCE or not (is_body or in_block) or is_first_call:
        raise Unfixable("it is made where no `try` can stand")
    return statement


def require_same_order(value: Node, unit: Node, origins: Collection[Node]) -> None:
    """Making `value` first must not change what the rest of `unit` computes."""
    inside = list(value.walk())
    is_constant = (
        not any(
            node.kind in _EFFECTS or (node.kind == "identifier" and node.role in (None, "array"))
            for argument in inside
            if argument.kind == "argument_list"
            for node in argument.walk()
        )
        and sum(node.kind in _CALLS for node in inside) == 1
        and bool(value.arguments)
    )
    changed = {n.text for e in inside if e.kind in _EFFECTS for n in e.walk()}
    for node in unit.walk():
        if node.end > value.start:
            continue
        has_effect = node.kind in _EFFECTS or (node.kind in _CALLS and not _is_independent(node))
        is_stale = node.kind == "identifier" and node.text in changed
        if node in origins or is_stale or (has_effect and not is_constant):
            raise Unfixable(f"making it first would put it before `{_shortened(node.text)}`")


def _is_independent(call: Node) -> bool:
    is_getter = not call.arguments and call.called in ("runner", "session", "graph", "opBuilder")
    return is_getter or call.method in library.INDEPENDENT or call.method in library.READS


def _shortened(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= 40 else f"{code[:37]}..."


def span_of(leak: Leak, value: Node, names: Names, owners: Collection[Variable]) -> Span:
    """`owners` hold other leaks: their declarations must stay whole, to become resources too."""
    first = anchor_of(value)
    block = first.parent
    statements = block.children[block.children.index(first) :] if block.kind in BLOCKS else [first]
    if first.kind == "try_with_resources_statement":
        statements = [first]
    reach = first.end
    for variable, kind in leak.fate.carriers.items():
        is_overwritten = kind != "runner" and value.parent in variable.assignments
        if _lives_into_next_round(variable, first, is_overwritten):
            raise Unfixable(f"`{variable.name.text}` keeps it beyond one pass of the loop")
        reach = max([reach, *(read.end for read in variable.reads)])
        if reach > statements[-1].end:
            raise Unfixable(f"`{variable.name.text}` still needs it after this block has ended")
    count = next(n for n, statement in enumerate(statements, 1) if statement.end >= reach)
    while True:
        last = statements[count - 1]
        needed = dict(_needed_later(statements[:count], names))
        if not needed:
            return Span(first, last)
        if list(needed) == [last] and _can_be_split(last, first, names, owners):
            return Span(first, last, last)
        reach = max(needed.values())
        if reach > statements[-1].end:
            raise Unfixable("a `try` would hide a variable that a later `case` uses")
        count = next(n for n, statement in enumerate(statements, 1) if statement.end >= reach)


def _lives_into_next_round(variable: Variable, first: Node, is_overwritten: bool) -> bool:
    if first.holds(variable.name) or not variable.scope.holds(first):
        return False
    loops = [node for node in first.ancestors() if node.kind in LOOPS]
    for loop in loops:
        body = loop.child("body")
        if body and not body.holds(variable.name):
            earlier = any(loop.start <= read.start < first.end for read in variable.reads)
            if earlier or not is_overwritten:
                return True
    return False


def _needed_later(statements: list[Node], names: Names) -> Iterator[tuple[Node, int]]:
    """The statements that declare something which is used after them all, and how far."""
    end, block = statements[-1].end, statements[0].parent
    for statement in statements:
        uses = []
        if is_class(statement):
            uses = [node for node in block.walk() if node.text == statement.spelled("name")]
        for node in statement.walk(FUNCTIONS):
            if (variable := names.variable(node)) and variable.name is node:
                uses += [*variable.reads, *variable.assignments]
        if (reach := max((use.end for use in uses), default=0)) > end:
            yield statement, reach


def _can_be_split(statement: Node, first: Node, names: Names, owners: Collection[Variable]) -> bool:
    """Whether `T x = value;` can become `T x;` before the `try` and `x = value;` inside it."""
    declarators = [node for node in statement.children if node.role == "declarator"]
    variable = names.variable(declarators[0].child("name")) if len(declarators) == 1 else None
    if variable is None or variable.initial is None or variable in owners:
        return False
    before = statement.source[statement.start : variable.initial.start]
    hides_a_field = any(
        first.start <= node.start < statement.start and node.text == variable.name.text
        for node in statement.parent.walk()
        if node.kind == "identifier"
    )
    return not (
        statement.spelled("type") == "var"
        or variable.initial.kind == "array_initializer"
        or "@" in before
        or "/" in before
        or hides_a_field
    )
