"""The piece of code that has to move when one op does."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.effects.uses import ADDING
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import loads_of, sole_binding
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    Display,
    ancestors,
    is_load,
    is_within,
    last_name,
    literal,
    names_in,
    parent,
    receiver,
    statement_of,
)
from tfhoist.catalog.model import Effect, Kind, Trait, has_trait

_PARTS = ("op", "indices", "values", "dense_shape")


def stored_names(node: ast.AST) -> list[ast.Name]:
    """The variables of its own scope that a piece of code binds, comprehensions apart."""
    scope = scope_of(node)
    return [
        name
        for name in names_in(node)
        if not is_load(name) and scope_of(name) is scope
        if not comprehension_binding(name)
    ]


def filled_names(node: ast.AST) -> Iterator[ast.Name]:
    """The local containers to which a piece of code adds."""
    for inner in ast.walk(node):
        holder = None
        if isinstance(inner, ast.Expr) and _called_name(inner.value) in {*ADDING, "set_shape"}:
            holder = receiver(inner.value)
        elif isinstance(inner, ast.Subscript) and not is_load(inner):
            holder = inner.value
        if isinstance(holder, ast.Name):
            yield holder


def _called_name(node: ast.AST) -> str:
    return last_name(node.func) if isinstance(node, ast.Call) else ""


class Units:
    def __init__(self, program: Program, scope: Scope, operations: list[ast.AST]) -> None:
        self._program = program
        self._scope = scope
        self.builds = dict.fromkeys(filter(program.summaries.builds_any, operations))
        self._is_construction: dict[ast.AST, bool] = {}

    def around(self, build: ast.AST) -> ast.AST:
        """The largest expression or statement around a build that does nothing but construct."""
        unit = self._expression(build)
        statement = statement_of(unit)
        if self._is_whole_of(unit, statement):
            unit = statement
        for child, above in ancestors(statement):
            if not self.is_construction(child) or not self.is_construction(above):
                break
            if not isinstance(above, ast.If) or self._joins_chain(above):
                unit = above
        is_header = isinstance(statement, ast.For | ast.With) and self.is_construction(statement)
        return statement if is_header and is_within(unit, statement) else unit

    def _expression(self, build: ast.AST) -> ast.AST:
        found = build
        for child, above in ancestors(build):
            if isinstance(child, ast.stmt) or self._program.running.runs_within(above):
                if above in self.builds and not isinstance(child, ast.stmt):
                    continue
                break
            is_direct = child is found
            if (
                above in self.builds
                or isinstance(above, Comprehension)
                or (is_direct and self._selects_part(above, child))
            ):
                found = above
        return found

    def _selects_part(self, above: ast.AST, child: ast.AST) -> bool:
        if isinstance(above, ast.Attribute):
            return above.attr in _PARTS and receiver(parent(above)) is not child
        is_item = isinstance(above, ast.Subscript) and above.value is child
        return is_item and literal(above.slice) is not ...  # type: ignore[attr-defined]

    def _is_whole_of(self, unit: ast.AST, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr):
            return statement.value is unit
        if not isinstance(statement, ast.Assign | ast.AnnAssign) or not statement.value:
            return False
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if not all(map(self._is_local, targets)):
            return False
        value = statement.value
        if has_trait(self._program.symbols.of(value), Trait.DOES_NOTHING) and _is_merged(statement):
            return False
        if isinstance(value, ast.List | ast.Tuple | ast.Dict) and not self._is_filled(statement):
            parts = value.values if isinstance(value, ast.Dict) else value.elts
            return unit in parts and all(part in self.builds for part in parts)
        if isinstance(value, ast.IfExp):
            return unit is not value.test and self._joins_chain(statement)
        return value is unit and (
            not isinstance(value, Comprehension) or not self._is_filled(statement)
        )

    def _is_filled(self, statement: ast.Assign | ast.AnnAssign) -> bool:
        """Whether later code may change the container that the statement makes."""
        mutation = self._program.mutation
        operations = self._scope.body.operations
        return any(statement.value in mutation.changed_by(node) for node in operations)

    def _is_local(self, target: ast.expr) -> bool:
        if isinstance(target, ast.Tuple | ast.List):
            return all(map(self._is_local, target.elts))
        return isinstance(target, ast.Name) and target.id not in self._scope.body.outer_names

    def _joins_chain(self, choice: ast.stmt) -> bool:
        """Whether later ops are built on whichever value the choice leaves behind."""
        return any(
            not is_within(load, choice)
            and any(above in self.builds for _, above in ancestors(load))
            for name in stored_names(choice)
            for load in loads_of(name)
        )

    def is_construction(self, statement: ast.AST) -> bool:
        """Whether the statement only binds and fills local variables."""
        if statement not in self._is_construction:
            runs = not isinstance(statement, ast.stmt) or self._program.running.runs_within(
                statement
            )
            self._is_construction[statement] = not runs and self._constructs(statement)
        return self._is_construction[statement]

    def _constructs(self, statement: ast.AST) -> bool:
        match statement:
            case ast.Assign(targets=[ast.Subscript(value=ast.Name())]) | ast.Pass():
                return True
            case ast.Assign():
                return all(map(self._is_local, statement.targets))
            case ast.AugAssign() | ast.AnnAssign():
                return self._is_local(statement.target)
            case ast.Expr(value=value):
                is_filling = any(filled_names(statement)) and not isinstance(value, Display)
                return (
                    value in self.builds or is_filling or _called_name(value) == "reuse_variables"
                )
            case ast.For() | ast.If():
                inner = [
                    s for s in (*statement.body, *statement.orelse) if not _skips(s, statement)
                ]
                return all(map(self.is_construction, inner))
            case ast.With():
                contexts = [item.context_expr for item in statement.items]
                return all(map(self._sets_context, contexts)) and all(
                    map(self.is_construction, statement.body)
                )
        return False

    def _sets_context(self, manager: ast.expr) -> bool:
        action = self._program.actions.of(manager)
        is_context = action is not None and action.effect is Effect.CONTEXT
        return is_context and Kind.SESSION not in self._program.values.kinds(manager)


def _is_merged(statement: ast.stmt) -> bool:
    """Whether its variable has another value in another branch, so that it has to stay there."""
    loads = [load for name in stored_names(statement) for load in loads_of(name)]
    return not all(map(sole_binding, loads)) and not any(map(_extends_chain, loads))


def _extends_chain(load: ast.Name) -> bool:
    """The second `ops` of `ops = tf.group(ops, op)`."""
    statement = statement_of(load)
    is_assign = isinstance(statement, ast.Assign)
    return is_assign and any(name.id == load.id for name in stored_names(statement))


def _skips(statement: ast.stmt, holder: ast.stmt) -> bool:
    """A `continue` in an `if` that stands directly in a loop, which must then move too."""
    return isinstance(statement, ast.Continue) and isinstance(parent(holder), ast.For)
