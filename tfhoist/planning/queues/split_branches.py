"""An `if` that both chooses a queue and works on the example becomes two.

    if train:                                    def parse_record(record):
        image = flip(image)                          ...
        queue = tf.RandomShuffleQueue(...)   ->      if train:
    else:                                                image = flip(image)
        queue = tf.FIFOQueue(...)                    return image

The work goes into the one mapped function under the same test, and the rest stays where it is.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Event, Step, What, takes_of
from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import is_elif
from tfhoist.analysis.syntax.tree import ancestors, is_load, is_within, names_in, start
from tfhoist.catalog import queues
from tfhoist.planning.queues.code import negated
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.plan import NewIf, Piece


def splits(draft: Draft, step: Step, parts: list[Event]) -> bool:
    """Whether no example enters or leaves a queue in this `if`, and its tests can be made twice."""
    statement = step.statement
    only_makes_queues = all(e.what is What.READER or e.name in queues.QUEUES for e in parts)
    if not parts or not only_makes_queues or not isinstance(statement, ast.If):
        return False
    if any(isinstance(jump, ast.Return) for jump in ast.walk(statement)):
        return False
    tests = [choice.test for choice in chain_of(statement)]
    return all(_is_settled(draft, test, statement) for test in tests)


def chain_of(choice: ast.If) -> list[ast.If]:
    """An `if` with each `elif` of it."""
    match choice.orelse:
        case [ast.If() as other] if is_elif(other):
            return [choice, *chain_of(other)]
    return [choice]


def _is_settled(draft: Draft, test: ast.expr, choice: ast.If) -> bool:
    if takes_of(draft.frame.values.get(test)):
        return False
    scope, nodes = draft.scope, list(ast.walk(test))
    stores = [
        store
        for node in nodes
        if isinstance(node, ast.Attribute)
        for store in scope.body.attributes.get(node.attr, ())
        if not is_load(store)
    ]
    bindings = [b for name in names_in(test) for b in all_bindings(scope, name.id)]
    is_plain = not any(isinstance(node, ast.Call | ast.NamedExpr) for node in nodes)
    return is_plain and all(start(change) < start(choice) for change in (*stores, *bindings))


def under_their_tests(
    draft: Draft, statements: list[ast.stmt], inside: ast.AST | None = None
) -> list[Piece]:
    """The statements that move, each under the tests of the split branches that it stood in."""
    pieces: list[Piece] = []
    done: set[ast.If] = set()
    for statement in statements:
        around = [above for _, above in ancestors(statement) if above in draft.split]
        choice = next((c for c in reversed(around) if not inside or not is_within(inside, c)), None)
        if not isinstance(choice, ast.If):
            pieces.append(statement)
        elif choice not in done:
            done.add(choice)
            yes, no = (
                under_their_tests(draft, [s for s in statements if _is_in(s, block)], choice)
                for block in (choice.body, choice.orelse)
            )
            test = draft.code(choice.test)
            if not yes:
                test, yes, no = negated(test), no, yes
            pieces.append(NewIf(test, tuple(yes), tuple(no)))
    return pieces


def _is_in(statement: ast.stmt, block: list[ast.stmt]) -> bool:
    return any(is_within(statement, line) for line in block)
