"""Where a value that is built again and again, such as a Dataset, can be built once."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.syntax.reaching import all_bindings, reaching
from tfhoist.analysis.syntax.scopes import is_elif, opened_by, scope_of
from tfhoist.analysis.syntax.tree import (
    Loop,
    ancestors,
    is_load,
    is_within,
    last_name,
    names_in,
    root,
    statement_of,
    top_statement,
)
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.traces.rebuilt import Rebuilt
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.plans import Home, Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_calls, between_passes
from tfhoist.planning.traces.places import (
    can_keep_on_self,
    check_place,
    first_legal,
    is_sure_to_run,
    loops_to_leave,
)
from tfhoist.planning.wording import how_it_changes, place_of, quoted


@dataclass(eq=False)
class KeepValue(Plan):
    value: ast.expr
    feeders: tuple[ast.stmt, ...]
    wish: str
    """A name for it, if it has none."""
    home: Home
    """`MODULE` stands for a function there that remembers its results."""
    anchor: ast.stmt
    keys: list[ast.expr] = field(default_factory=list)
    """The arguments of that function."""

    def summary(self) -> str:
        if self.home is Home.BEFORE_LOOP:
            return "Build it once, before the loop"
        return "Build it on first use, and keep it"


def check_operands(
    origins: Origins, operands: list[ast.expr], extent: Extent, moving: Collection[ast.AST]
) -> None:
    program = origins.program
    for operand in operands:
        if program.values.is_only(operand, {Kind.FUNCTION, Kind.METHOD}):
            # A generator runs on each pass over the Dataset, and sees what has changed.
            name = root(operand)
            assert isinstance(name, ast.Name)
            bindings = all_bindings(scope_of(name).owner_of(name.id), name.id)
            if len(bindings) == 1 and (is_self(name) or not extent.holds(bindings[0])):
                continue
        if variation := program.invariance.variation(operand, extent, moving):
            raise Refusal("captured-value-changes", f"It is built from {how_it_changes(variation)}")


def is_local(operand: ast.AST) -> bool:
    name = root(operand)
    return isinstance(name, ast.Name) and scope_of(name).owner_of(name.id).is_function


def place_value(
    origins: Origins, built: Rebuilt, wish: str, check: Callable[[Extent], None]
) -> KeepValue:
    """The outermost place that is legal."""
    check_place(built.value)

    def leaving(loop: Loop | None) -> KeepValue:
        if loop is None:
            return _outside(origins, built, wish, check)
        for extent in between_passes(origins.program, loop):
            check(extent)
        return before_loop(built, loop, wish)

    loops = loops_to_leave(origins.program, built.value)
    return first_legal([partial(leaving, loop) for loop in loops])


def before_loop(built: Rebuilt, loop: Loop, wish: str) -> KeepValue:
    anchor = statement_of(loop)
    check_place(built.value, anchor)
    _check_names(built)
    if all(is_sure_to_run(part, loop) for part in built.parts):
        return KeepValue(built.value, built.feeders, wish, Home.BEFORE_LOOP, anchor)
    _check_guard_fits(built)
    return KeepValue(built.value, built.feeders, wish, Home.VARIABLE, anchor)


def _check_names(built: Rebuilt) -> None:
    """What moves must not overwrite a variable that has other values too."""
    statement, scope = statement_of(built.value), scope_of(built.value)
    for feeder in built.feeders:
        name = getattr(feeder, "name", None) or last_name(getattr(feeder, "targets")[0])  # noqa: B009
        for binding in all_bindings(scope.owner_of(name), name):
            if not any(is_within(binding, own) for own in (*built.feeders, statement)):
                raise Refusal(
                    "name-has-other-values",
                    f"`{name}` is also set at {place_of(binding, built.site)}",
                )


def _check_guard_fits(built: Rebuilt) -> None:
    statement = statement_of(built.value)
    is_repeated = isinstance(statement, ast.While) or any(
        hasattr(above, "generators") and not is_within(built.value, above.generators[0].iter)
        for _, above in ancestors(built.value, statement)
    )
    if is_repeated or is_elif(statement) or not is_sure_to_run(built.value, statement, True):
        raise Refusal(
            "no-place-outside",
            f"{quoted(built.value)} is built in the middle of a statement, and only sometimes",
        )


def _outside(
    origins: Origins, built: Rebuilt, wish: str, check: Callable[[Extent], None]
) -> KeepValue:
    scope = scope_of(built.value)
    local = locals_read(built, [])
    if not local or not all(map(is_self, local)) or not can_keep_on_self(origins.program, scope):
        return remembered(origins, built, wish, [], check)
    for extent in between_calls(origins, [built.value], scope.module.scope):
        check(extent)
    _check_guard_fits(built)
    return KeepValue(built.value, built.feeders, wish, Home.INSTANCE, statement_of(built.value))


def remembered(
    origins: Origins,
    built: Rebuilt,
    wish: str,
    keys: list[ast.expr],
    check: Callable[[Extent], None],
) -> KeepValue:
    scope = scope_of(built.value)
    for name in locals_read(built, keys):
        raise Refusal(
            "built-from-local",
            f"It is built from `{name.id}`, which exists only inside `{scope.name}`",
        )
    for extent in between_calls(origins, [built.value], scope.module.scope):
        check(extent)
    anchor = top_statement(built.value)
    return KeepValue(built.value, built.feeders, wish, Home.MODULE, anchor, list(keys))


def locals_read(built: Rebuilt, keys: list[ast.expr]) -> list[ast.Name]:
    """The variables of the functions around it that it reads, in its own functions too."""
    own = (*built.feeders, built.value)
    for feeder in built.feeders:
        if isinstance(feeder, ast.FunctionDef):
            opened_by(feeder).with_inner_scopes()
    return [
        name
        for part in built.parts
        for name in names_in(part)
        if "scope" in name.__dict__
        and is_load(name)
        and is_local(name)
        and not any(is_within(name, key) for key in keys)
        if not all(any(is_within(b, o) for o in own) for b in reaching(name).bindings)
    ]
