"""Find a batching method that was copied from another class, and that can never have run.

    def dequeue(self, size):
        return tf.train.batch([self.image, self.label], size)

Nothing calls it, and nothing sets `self.label`. It is no part of its object's pipeline.
"""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import last_name, parent, start
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind

if TYPE_CHECKING:
    from tfhoist.analysis.program import Program

_SET_BY_NAME = ("setattr", "__setattr__", "__getattr__", "__getattribute__", "__dict__", "vars")


def broken_methods(program: Program, calls: list[ast.Call]) -> list[Scope]:
    """Those among the queue API's calls in a module, in a class that has other such calls."""
    found = []
    for call in calls:
        method, others = scope_of(call), [scope_of(other) for other in calls if other is not call]
        cls = method.owner_class
        if not cls or method in others or all(other.owner_class is not cls for other in others):
            continue
        is_broken = any(_is_never_set(program, cls, name) for name in _always_batched(call))
        if is_broken and not program.complete.gap(method) and not program.calls.callers(method):
            found.append(method)
    return found


def _always_batched(call: ast.Call) -> list[str]:
    """The attributes of `self` that each run of the method gives to this batch call."""
    method, statement = scope_of(call), parent(call)
    is_skippable = any(start(jump) < start(statement) for jump in method.body.exits)
    if is_skippable or parent(statement) is not method.node:
        return []
    match call.args:
        case [ast.List(items) | ast.Tuple(items), *_] if last_name(call.func) in queues.BATCHERS:
            return [i.attr for i in items if isinstance(i, ast.Attribute) and is_self(i.value)]
    return []


def _is_never_set(program: Program, cls: Scope, name: str) -> bool:
    classes = program.classes
    family = classes.family(cls)
    for relative in family:
        is_open = classes.foreign_bases(relative) or relative.decorators
        if is_open or name in relative.body.bindings:
            return False
        if any(map(relative.module.mentions, _SET_BY_NAME)):
            return False
    if program.usage.of_library(cls.module, "setattr"):
        return False
    return all(
        program.values.is_only(store.value, [Kind.INSTANCE])
        and all(family.isdisjoint(classes.family(v.ref)) for v in program.values.of(store.value))
        for store in classes.stores_named(cls.module, name)
    )
