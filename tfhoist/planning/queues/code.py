"""New code as values. Each piece knows the names in it, and only `rewrites/` prints it.

    NewCall(TensorFlowName("cast"), (OldName("size"), TensorFlowName("int64")))

is `tf.cast(size, tf.int64)`, with the module's own name for TensorFlow.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import TypeAlias

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import is_within, names_in


@dataclass(frozen=True)
class Fragment:
    """An expression, a stage or a statement. Two are equal if they would be printed alike."""


@dataclass(frozen=True)
class Code(Fragment):
    pass


@dataclass(frozen=True)
class OldName(Code):
    """A name that the program has already."""

    id: str


@dataclass(frozen=True)
class NewName(Code):
    """A variable, function or attribute. It gets the first of its wishes that is free."""

    scope: Scope
    key: object
    wishes: tuple[str, ...] = field(compare=False)
    is_attribute: bool = False


Identifier: TypeAlias = OldName | NewName


@dataclass(frozen=True)
class LiteralValue(Code):
    value: object


@dataclass(frozen=True)
class TensorFlowName(Code):
    path: str


@dataclass(frozen=True)
class Member(Code):
    owner: Code
    name: str | NewName


@dataclass(frozen=True)
class Keyword(Code):
    """The `name=value` of a call."""

    name: Identifier | str
    value: Code


@dataclass(frozen=True)
class Spread(Code):
    """The `*value` of a call."""

    value: Code


@dataclass(frozen=True)
class NewCall(Code):
    function: Code
    arguments: tuple[Code, ...] = ()


@dataclass(frozen=True)
class TupleOf(Code):
    items: tuple[Code, ...]


@dataclass(frozen=True)
class ListOf(Code):
    items: tuple[Code, ...]


@dataclass(frozen=True)
class DictOf(Code):
    pairs: tuple[tuple[Code, Code], ...]


@dataclass(frozen=True)
class Negation(Code):
    operand: Code


@dataclass(frozen=True)
class Formula(Code):
    """An expression of any other kind, in which `tf` and the parts' names are holes."""

    pattern: str
    parts: tuple[tuple[str, Code], ...]


@dataclass(frozen=True)
class UserCode(Code):
    """An expression of the program, with some of the expressions in it replaced."""

    node: ast.expr = field(compare=False)
    tree: str
    """A dump of the node, by which the same code in two places is equal."""
    replaced: tuple[ast.AST, ...] = field(default=(), compare=False)
    replacements: tuple[Code, ...] = ()
    is_in_source: bool = True
    """False for a node that was put together from the code of several places."""


NONE, TRUE, FALSE, ONE = (
    LiteralValue(None),
    LiteralValue(True),
    LiteralValue(False),
    LiteralValue(1),
)


def call(function: Code, *arguments: Code, **keywords: Code | None) -> NewCall:
    """A keyword that is None, in Python or in the new code, is left out."""
    named = [Keyword(name, value) for name, value in keywords.items() if value and value != NONE]
    return NewCall(function, (*arguments, *named))


def tf_call(path: str, *arguments: Code, **keywords: Code | None) -> NewCall:
    return call(TensorFlowName(path), *arguments, **keywords)


def method_call(owner: Code, name: str, /, *arguments: Code, **keywords: Code | None) -> NewCall:
    return call(Member(owner, name), *arguments, **keywords)


def builtin_call(name: str, *arguments: Code) -> NewCall:
    return call(OldName(name), *arguments)


def formula(pattern: str, **parts: Code) -> Formula:
    return Formula(pattern, tuple(parts.items()))


def item_of(whole: Code, key: object) -> Formula:
    return formula("whole[key]", whole=whole, key=LiteralValue(key))


def conditional(test: Code, yes: Code, no: Code) -> Code:
    return formula("yes if test else no", test=test, yes=yes, no=no)


def negated(test: Code) -> Code:
    if isinstance(test, LiteralValue):
        return LiteralValue(not test.value)
    return test.operand if isinstance(test, Negation) else Negation(test)


def together(items: Sequence[Code]) -> Code:
    """The one item, or a tuple of several."""
    return items[0] if len(items) == 1 else TupleOf(tuple(items))


def is_dotted(code: Code) -> bool:
    """Whether it is a name, or an attribute of one."""
    while isinstance(code, Member):
        code = code.owner
    return isinstance(code, OldName | NewName | TensorFlowName)


def is_false(code: Code) -> bool:
    return isinstance(code, LiteralValue) and not code.value


def fragments_in(code: object) -> Iterator[Fragment | ast.stmt]:
    """Some code and all that it holds. A statement that moves is not looked into."""
    if isinstance(code, ast.stmt | NewName):
        yield code
    elif isinstance(code, Fragment):
        yield code
        for part in fields(code):
            yield from fragments_in(getattr(code, part.name))
    elif isinstance(code, tuple | list):
        for item in code:
            yield from fragments_in(item)


def identifiers_in(code: object) -> set[Identifier]:
    found: set[Identifier] = set()
    for fragment in fragments_in(code):
        if isinstance(fragment, OldName | NewName):
            found.add(fragment)
        elif isinstance(fragment, ast.stmt):
            found.update(OldName(name.id) for name in names_in(fragment))
        elif isinstance(fragment, UserCode):
            for name in names_in(fragment.node):
                if not any(is_within(name, gone) for gone in fragment.replaced):
                    found.add(OldName(name.id))
    return found


def old_names_in(code: object) -> set[str]:
    return {name.id for name in identifiers_in(code) if isinstance(name, OldName)}
