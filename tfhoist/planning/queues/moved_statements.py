"""What a statement reads and binds, and whether it means the same inside a mapped function."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import Step
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import ancestors, end, is_within, loops_around, names_in, start
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of


def local_loads(draft: Draft, statement: ast.stmt) -> list[ast.Name]:
    scope = draft.scope
    for child in scope.body.children:
        _ = child.body  # Index the lambdas, so that their names know their scope.
    found = [
        name
        for name in names_in(statement)
        if isinstance(name.ctx, ast.Load) or isinstance(name.__dict__.get("parent"), ast.AugAssign)
    ]
    return [n for n in found if "scope" in n.__dict__ and scope_of(n).owner_of(n.id) is scope]


def bindings_in(draft: Draft, statement: ast.stmt) -> list[ast.AST]:
    first, last = start(statement), end(statement)
    every = draft.scope.body.bindings.values()
    return [b for group in every for b in group if first <= start(b) and end(b) <= last]


def check_movable(
    draft: Draft, step: Step, moved: list[ast.stmt], at: Step, is_after: bool
) -> None:
    statement, body = step.statement, draft.scope.body
    for jump in (*body.exits, *body.yields):
        is_local = isinstance(jump, ast.Break | ast.Continue) and is_within(
            loops_around(jump)[0], statement
        )
        if (
            is_within(jump, statement)
            and not is_local
            and not isinstance(jump, ast.Raise | ast.Assert)
        ):
            raise Refusal(
                "example-code-cannot-move",
                f"{located(jump)} stands among the code for single examples, and would leave "
                "the mapped function instead",
            )
    for _, above in ancestors(statement):
        if (
            isinstance(above, ast.With | ast.Try)
            and not draft.is_transparent(above)
            and not is_within(at.statement, above)
        ):
            raise Refusal(
                "example-code-cannot-move",
                f"{located(statement)} would have to leave the block at {place_of(above)} "
                "to move into a mapped function",
            )
    limit = end(at.statement) if is_after else start(at.statement)
    for load in local_loads(draft, statement):
        for binding in body.bindings.get(load.id, ()):
            is_between = end(statement) <= start(binding) < limit
            stays = is_between and not any(is_within(binding, other) for other in moved)
            if stays and not draft.conversion.is_gone(binding):
                raise Refusal(
                    "example-code-cannot-move",
                    f"{located(binding)} is assigned after the code for single examples reads "
                    "it, so the mapped function would see the later value",
                )
