"""The places that outlast a loop or a call, for what should be made only once."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from tfhoist.analysis.loops.repetition import Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.scopes import Scope, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    Loop,
    ancestors,
    is_within,
    iterations,
    literal,
    loops_around,
    names_in,
)
from tfhoist.catalog.model import Kind
from tfhoist.planning.new_attributes import takes_attributes
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of

_Plan = TypeVar("_Plan")
_COPYING = ("copy.copy", "copy.deepcopy", "pickle.dump", "pickle.dumps", "joblib.dump")


def loops_to_leave(program: Program, node: ast.AST) -> list[Loop | None]:
    """The loops around a node, outermost first. None stands for a function that is called again."""
    subject = Subject(is_eager=True)
    loops, is_open = program.repetition.loops_on_one_graph(node, subject)
    is_called_again = is_open and program.repetition.cause_of_calls(scope_of(node), subject)
    return [None, *reversed(loops)] if is_called_again or not loops else [*reversed(loops)]


def first_legal(planners: Sequence[Callable[[], _Plan]]) -> _Plan:
    """If none is, the last one's refusal stands."""
    for planner in planners[:-1]:
        with suppress(Refusal):
            return planner()
    return planners[-1]()


def check_place(node: ast.AST, anchor: ast.stmt | None = None) -> None:
    scope = scope_of(node)
    if scope.is_class:
        raise Refusal(
            "no-place-outside", "It is made in the body of a class, where no variable can keep it"
        )
    # A lambda sees the variable of a comprehension around it, though no scope holds that.
    loops = [loop for loop in loops_around(node) if isinstance(loop, Comprehension)]
    counters = {n.id for loop in loops for target, _ in iterations(loop) for n in names_in(target)}
    for name in names_in(node):
        if name.id in counters and scope_of(name) is not scope:
            raise Refusal(
                "captured-value-changes",
                f"The lambda reads `{name.id}`, which changes on each pass. One trace would keep "
                "the first value",
            )
    if anchor is not None and (is_elif(anchor) or scope_of(anchor) is not scope):
        raise Refusal(
            "no-place-outside",
            f"No statement can stand just before its loop ({place_of(anchor, node)})",
        )


def is_sure_to_run(node: ast.AST, around: ast.AST, may_look_up: bool = False) -> bool:
    """Whether each pass evaluates the node, and doing so earlier can raise nothing new."""
    tests = [
        test for test in tests_before(node, around) if test is not getattr(around, "test", None)
    ]
    if any(is_within(test, around) for test in tests):
        return False
    if any(isinstance(above, ast.Try | ast.With) for _, above in ancestors(node, around)):
        return may_look_up
    # A loop that has no pass is a guard too, for a key that is not always there.
    has_key = any(
        isinstance(inner, ast.Subscript)
        and not (isinstance(inner.slice, ast.Slice) or isinstance(literal(inner.slice), int))
        for inner in ast.walk(node)
    )
    return may_look_up or not has_key


def can_keep_on_self(program: Program, method: Scope) -> bool:
    """A copy of the object would share what it keeps, and a trace cannot be pickled."""
    cls = method.owner_class
    if not method.self_name or not cls or not takes_attributes(program, cls, True):
        return False
    return not program.usage.of_library(method.module, *_COPYING)


def can_own_traces(program: Program, cls: Scope) -> bool:
    """TensorFlow finds the traces for an object by its hash, through a weak reference."""
    classes = program.classes
    is_plain = all(base.kind is Kind.TENSORFLOW for base in classes.foreign_bases(cls))
    return is_plain and not any(
        member.decorators
        or classes.declared(member, "__eq__")
        or classes.declared(member, "__slots__")
        for member in classes.family(cls)
    )
