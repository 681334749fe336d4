"""A Java syntax tree whose offsets count characters and whose nodes know their parent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

import tree_sitter
import tree_sitter_java

LOOPS = ("for_statement", "enhanced_for_statement", "while_statement", "do_statement")
BLOCKS = ("block", "constructor_body", "switch_block_statement_group")
CLASS_BODIES = ("class_body", "interface_body", "enum_body", "enum_body_declarations")
FUNCTIONS = ("lambda_expression", "method_declaration", "constructor_declaration", *CLASS_BODIES)
COMMENTS = ("line_comment", "block_comment")


class JavaSyntaxError(Exception):
    def __init__(self, offset: int) -> None:
        super().__init__(offset)
        self.offset = offset


@dataclass(eq=False, slots=True, repr=False)
class JavaNode:
    kind: str
    role: str | None
    """What it is to its parent, as the grammar names it."""
    start: int
    end: int
    source: str
    above: JavaNode | None
    children: list[JavaNode] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def parent(self) -> JavaNode:
        """The root is its own parent."""
        return self.above or self

    def child(self, role: str) -> JavaNode | None:
        return next((child for child in self.children if child.role == role), None)

    def spelled(self, role: str) -> str:
        child = self.child(role)
        return child.text if child else ""

    @property
    def method(self) -> str:
        """The name that a call calls; empty for any other node."""
        return self.spelled("name") if self.kind == "method_invocation" else ""

    @property
    def receiver(self) -> JavaNode | None:
        return self.child("object")

    @property
    def arguments(self) -> list[JavaNode]:
        arguments = self.child("arguments")
        return arguments.children if arguments else []

    @property
    def called(self) -> str:
        """The method that is called on this value, if one is."""
        return self.parent.method if self.role == "object" else ""

    def holds(self, other: JavaNode) -> bool:
        return self.start <= other.start and other.end <= self.end

    def walk(self, skipping: Sequence[str] = ()) -> Iterator[JavaNode]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += [child for child in reversed(node.children) if child.kind not in skipping]

    def ancestors(self, below: JavaNode | None = None) -> Iterator[JavaNode]:
        node = self.above
        while node is not None and node is not below:
            yield node
            node = node.above

    def enclosing(self, kinds: Sequence[str]) -> JavaNode | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    @property
    def statement(self) -> JavaNode:
        """The statement, or the declaration in a class, that this node is part of."""
        parts = (self, *self.ancestors())
        return next((n for n in parts if n.kind.endswith(("_statement", "_declaration"))), self)

    @property
    def member(self) -> JavaNode:
        """The outermost method, field or initializer around this node."""
        members = [
            node
            for node in (self, *self.ancestors())
            if node.parent.kind in CLASS_BODIES
            and node.kind not in CLASS_BODIES
            and not is_class(node)
        ]
        return members[-1] if members else self.statement


@dataclass(frozen=True)
class JavaTree:
    root: JavaNode
    nodes: list[JavaNode]
    comments: list[JavaNode]


def is_class(node: JavaNode) -> bool:
    body = node.child("body")
    return node.kind.endswith("_declaration") and body is not None and body.kind in CLASS_BODIES


def bare(node: JavaNode) -> JavaNode:
    """An expression without its parentheses and casts."""
    while node.kind in ("parenthesized_expression", "cast_expression"):
        node = node.children[-1]
    return node


def parse(text: str) -> JavaTree:
    data = text.encode()
    cursor = _parser().parse(data).walk()
    # A byte that starts with the bits 10 continues a character.
    at: Sequence[int] = range(len(data) + 1)
    if len(data) != len(text):
        at = list(accumulate((byte & 0xC0 != 0x80 for byte in data), initial=0))
    tree = JavaTree(JavaNode("program", None, 0, len(text), text, None), [], [])
    parents = [tree.root]
    if cursor.node is not None and cursor.node.is_error:
        raise JavaSyntaxError(0)
    more = cursor.goto_first_child()
    while more and (raw := cursor.node) is not None:
        if raw.is_error or raw.is_missing:
            raise JavaSyntaxError(at[raw.start_byte])
        role = cursor.field_name
        node = JavaNode(raw.type, role, at[raw.start_byte], at[raw.end_byte], text, parents[-1])
        if node.kind in COMMENTS:
            tree.comments.append(node)
        elif raw.is_named or role:
            parents[-1].children.append(node)
            tree.nodes.append(node)
        if cursor.goto_first_child():
            parents.append(node)
            continue
        while more and not cursor.goto_next_sibling():
            more = cursor.goto_parent() and parents.pop() is not tree.root
    return tree


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_java.language()))
