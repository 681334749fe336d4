"""The changes to one function, as they are gathered."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from itertools import count

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.equivalents import Equivalents
from tfhoist.analysis.pipelines.model import Event, Frame, Step, Val, takes_of
from tfhoist.analysis.syntax.reaching import reaching_before
from tfhoist.analysis.syntax.scopes import Scope, is_elif, scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    ancestors,
    is_load,
    last_name,
    parent,
    receiver,
    statement_of,
)
from tfhoist.catalog.model import Kind
from tfhoist.catalog.queues import HARMLESS_CONTEXTS
from tfhoist.planning.queues.code import Code, Identifier, NewName, old_names_in
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.plan import Chunk, FunctionChanges, Piece
from tfhoist.planning.queues.user_code import expression_of
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of

_MAY_BE_GRAPH = {Kind.GRAPH, Kind.SESSION, Kind.UNKNOWN, Kind.NONE}


def inner_statements(statement: ast.AST) -> list[ast.stmt]:
    return [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.stmt)]


class Draft:
    def __init__(self, conversion: Conversion, frame: Frame) -> None:
        self.conversion, self.frame, self.scope = conversion, frame, frame.scope
        self.program = conversion.program
        self.changes = conversion.changes.setdefault(frame, FunctionChanges())
        self.busy: set[Identifier] = set()
        """The new variables that hold a dataset which is still needed."""
        self.spent: set[Identifier] = set()
        """Those that the present statement is the last to need."""
        self.restored: dict[str, tuple[int, int]] = {}
        """Variables that hold an example again from some place on."""
        self.restored_in: list[tuple[set[str], list[ast.stmt]]] = []
        """Variables that hold an example again in one branch."""
        self.split: set[ast.If] = set()
        """The branches whose work on examples moves, while the rest of them stays."""
        self.rebound: set[str] = set()
        """The old variables that new code assigns."""
        for node, code in conversion.substitutes.items():
            if scope_of(node) is self.scope:
                self.substitute(node, code)

    def variable(self, *wishes: str) -> NewName:
        """A variable that is used again once it is spent."""
        name = self.local(*wishes, busy=self.busy)
        self.busy.add(name)
        return name

    def local(self, *wishes: str, busy: Collection[Code] = ()) -> NewName:
        """A name for a parameter or a variable of a new function."""
        names = (NewName(self.scope, (wishes[0], number), wishes) for number in count())
        return next(name for name in names if name not in busy)

    def name_for(self, owner: ast.AST, *wishes: str) -> NewName:
        """A name that nothing else gets."""
        return NewName(self.scope, (owner, wishes[0]), wishes)

    def code(self, node: ast.AST) -> Code:
        return expression_of(node, self.changes)

    def substitute(self, node: ast.AST, code: Code) -> None:
        self.changes.substitutes[node] = code

    def unwrap(self, call: ast.AST, given: ast.AST | None) -> None:
        """Replace a call by its argument, and drop the statement if that leaves `x = x`."""
        if given is None:
            raise Refusal(
                "queue-argument-unknown", f"tfhoist cannot tell what {located(call)} is given"
            )
        if self.conversion.is_gone(call, self.frame):
            return
        self.substitute(call, self.code(given))
        statement = statement_of(call)
        if not isinstance(statement, ast.Assign):
            return
        if [*map(self.code, statement.targets)] == [self.code(statement.value)]:
            self.drop(statement)

    def drop(self, statement: ast.stmt) -> None:
        self.changes.dropped.add(statement)

    def node_for(self, value: Val, step: Step) -> ast.expr | None:
        """The expression in a statement that gave this very value."""
        for node in ast.walk(step.statement):
            is_read = is_load(node) or not hasattr(node, "ctx")
            if isinstance(node, ast.expr) and is_read and self.frame.values.get(node) is value:
                return node
        return None

    def try_spell(self, value: Val, step: Step) -> Code | None:
        """Code that gives a value at a step, if there is any."""
        if node := self.node_for(value, step):
            return self.code(node)
        equivalent = Equivalents(self.program, step).of(value)
        return expression_of(equivalent, None) if equivalent else None

    def spell(self, value: Val, step: Step, event: Event) -> Code:
        """An argument of a queue's call, for a call of the dataset's."""
        code = None if takes_of(value) else self.try_spell(value, step)
        if code is None:
            raise Refusal(
                "queue-argument-out-of-reach",
                f"the dataset would be built in {function_at(self.scope)}, where an argument of "
                f"{located(event.node)} is not available",
            )
        self.conversion.checks.append(lambda: self._check_bound(code, step))
        return code

    def _check_bound(self, code: Code, step: Step) -> None:
        for name in sorted(old_names_in(code) - self.rebound):
            for binding in reaching_before(step.statement, name).bindings:
                if self.conversion.is_gone(binding):
                    raise Refusal(
                        "queue-argument-out-of-reach",
                        f"{located(binding)} would move into the mapped function, but the "
                        f"dataset needs it too ({place_of(step.statement)})",
                    )

    def expect_gone(self, node: ast.AST) -> None:
        def check() -> None:
            if not self.conversion.is_gone(node):
                raise Refusal(
                    "queue-used-directly", f"{located(node)} has no counterpart with a dataset"
                )

        self.conversion.checks.append(check)

    def emit(
        self, step: Step, variable: Identifier, pieces: Iterable[Piece], is_after: bool = False
    ) -> None:
        """A chunk with no pieces marks a place that needs the variable."""
        self.changes.chunks.append(Chunk(step.statement, variable, list(pieces), is_after))

    def check_unconditional(self, node: ast.AST) -> None:
        """Refuse a call before whose statement no code can be put."""
        copied = [repeat.element for repeat in self.conversion.repeats]
        for child, above in ancestors(node):
            if isinstance(above, ast.stmt) and not inner_statements(above):
                return
            is_lazy = isinstance(above, ast.BoolOp | ast.IfExp | ast.comprehension | Comprehension)
            if (is_lazy and child not in copied) or isinstance(above, ast.stmt):
                raise Refusal(
                    "pipeline-control-flow",
                    f"{located(node)} is part of a larger expression. Give it a statement of its "
                    "own, and run tfhoist again",
                )

    def is_transparent(self, statement: ast.AST) -> bool:
        """Whether it is a `with` that changes nothing in what its ops compute."""
        return isinstance(statement, ast.With) and all(
            self._is_harmless_context(item.context_expr) for item in statement.items
        )

    def _is_harmless_context(self, context: ast.expr) -> bool:
        if tensorflow_name(self.program, context) in HARMLESS_CONTEXTS:
            return True
        owner = receiver(context)
        if not isinstance(context, ast.Call) or not owner or self.program.calls.callees(context):
            return False
        is_named = last_name(context.func) in (*HARMLESS_CONTEXTS, "as_default")
        return is_named and self.program.values.kinds(owner) <= _MAY_BE_GRAPH

    def is_dropped(self, statement: ast.stmt) -> bool:
        dropped = self.changes.dropped
        return statement in dropped or any(above in dropped for _, above in ancestors(statement))

    def drop_emptied(self) -> None:
        """Drop each `if`, `for` and `with` in which nothing is left."""
        anchors = {chunk.statement for chunk in self.changes.chunks if chunk.pieces}
        for step in reversed(self.frame.steps.values()):
            statement, inner = step.statement, inner_statements(step.statement)
            is_plain = isinstance(statement, ast.If | ast.For) or self.is_transparent(statement)
            is_empty = self.changes.dropped.issuperset(inner) and anchors.isdisjoint(inner)
            if is_plain and is_empty and not self._binds_for_later(statement):
                self.drop(statement)
        for statement in list(self.changes.dropped):
            if is_elif(statement) and parent(statement) not in self.changes.dropped:
                self.changes.dropped.remove(statement)

    def _binds_for_later(self, statement: ast.stmt) -> bool:
        targets = [item.optional_vars for item in getattr(statement, "items", ())]
        return any(
            not self.conversion.is_gone(use)
            for target in targets
            if isinstance(target, ast.Name)
            for use in self.program.calls.uses(target)
        )


def drafts_of(conversion: Conversion, scope: Scope) -> list[Draft]:
    """One for each run of a function. A thread's function may have none that the walk saw."""
    known = dict.fromkeys([*conversion.pipeline.walker.frames, *conversion.changes])
    frames = [frame for frame in known if frame.scope is scope] or [Frame(scope)]
    return [Draft(conversion, frame) for frame in frames]


def drop_everywhere(conversion: Conversion, statement: ast.stmt) -> None:
    for draft in drafts_of(conversion, scope_of(statement)):
        draft.drop(statement)
