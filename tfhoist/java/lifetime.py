"""Where a `try` may open and where it may close, so that the program still does the same."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tfhoist.java import library
from tfhoist.java.names import JavaNames, JavaVariable
from tfhoist.java.ownership import Unclosed
from tfhoist.java.syntax import BLOCKS, FUNCTIONS, LOOPS, JavaNode, is_class

_BODY_HOLDERS = ("if_statement", *LOOPS)
_EVALUATED_ONCE = (
    *("local_variable_declaration", "expression_statement", "return_statement"),
    *("throw_statement", "if_statement", "enhanced_for_statement"),
    "try_with_resources_statement",
)
_EFFECTS = ("assignment_expression", "update_expression")
_CALLS = ("method_invocation", "object_creation_expression")


class JavaRefusal(Exception):
    """Why the tensor has to be closed by hand: a code that stays the same, and a sentence."""

    def __init__(self, code: str, sentence: str) -> None:
        super().__init__(sentence)
        self.code = code


@dataclass(frozen=True)
class TryBody:
    """The statements during which the tensor has to stay open."""

    first: JavaNode
    last: JavaNode
    declared_before: JavaNode | None = None
    """The last statement, if it declares a variable that is needed after the `try`."""


def anchor_of(value: JavaNode) -> JavaNode:
    """The statement that evaluates `value` exactly once."""
    statement = value.statement
    for node in (value, *value.ancestors(below=statement)):
        if node.kind == "lambda_expression":
            raise JavaRefusal(
                "java-in-lambda",
                "the tensor is created in a lambda without braces, which cannot hold a `try`",
            )
        is_lazy = node.parent.spelled("operator") in ("&&", "||") and node.role == "right"
        if is_lazy or node.role in ("consequence", "alternative") or node.kind == "switch_block":
            raise JavaRefusal(
                "java-in-branch",
                "the tensor is created in one branch of an expression, and a `try` before it "
                "would create it every time",
            )
    is_body = statement.parent.kind in _BODY_HOLDERS and statement.role not in ("init", None)
    in_block = statement.parent.kind in BLOCKS
    is_first_call = value.enclosing(("explicit_constructor_invocation",)) is not None
    if statement.kind not in _EVALUATED_ONCE or not (is_body or in_block) or is_first_call:
        raise JavaRefusal(
            "java-no-place-for-try",
            "Java allows no `try` where the tensor is created, such as in a field, the header of "
            "a loop or a call of `super`",
        )
    return statement


def require_same_order(value: JavaNode, unit: JavaNode, origins: Collection[JavaNode]) -> None:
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
            raise JavaRefusal(
                "java-order-changes",
                f"a `try` would create the tensor before `{_shortened(node.text)}` is evaluated, "
                "which could change the result",
            )


def _is_independent(call: JavaNode) -> bool:
    is_getter = not call.arguments and call.called in ("runner", "session", "graph", "opBuilder")
    return is_getter or call.method in library.INDEPENDENT or call.method in library.READS


def _shortened(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= 40 else f"{code[:37]}..."


def span_of(
    leak: Unclosed, value: JavaNode, names: JavaNames, owners: Collection[JavaVariable]
) -> TryBody:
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
            raise JavaRefusal(
                "java-kept-across-passes",
                f"`{variable.name.text}` keeps the tensor for a later pass of the loop",
            )
        reach = max([reach, *(read.end for read in variable.reads)])
        if reach > statements[-1].end:
            raise JavaRefusal(
                "java-used-after-block",
                f"`{variable.name.text}` uses the tensor after the block that creates it has ended",
            )
    count = next(n for n, statement in enumerate(statements, 1) if statement.end >= reach)
    while True:
        last = statements[count - 1]
        needed = dict(_needed_later(statements[:count], names))
        if not needed:
            return TryBody(first, last)
        if list(needed) == [last] and _can_be_split(last, first, names, owners):
            return TryBody(first, last, last)
        reach = max(needed.values())
        if reach > statements[-1].end:
            declaration = _shortened(max(needed, key=needed.__getitem__).text)
            raise JavaRefusal(
                "java-hides-variable",
                f"a later `case` uses what `{declaration}` declares, and a `try` would hide that",
            )
        count = next(n for n, statement in enumerate(statements, 1) if statement.end >= reach)


def _lives_into_next_round(variable: JavaVariable, first: JavaNode, is_overwritten: bool) -> bool:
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


def _needed_later(statements: list[JavaNode], names: JavaNames) -> Iterator[tuple[JavaNode, int]]:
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


def _can_be_split(
    statement: JavaNode, first: JavaNode, names: JavaNames, owners: Collection[JavaVariable]
) -> bool:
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
