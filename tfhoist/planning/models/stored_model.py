"""The code that makes a model whose weights all come from a file, and that does nothing else.

model = build(classes)            the maker
model.load_weights("best.h5")     its set-up, which reads the path
model.compile("sgd", "mse")       more set-up
print(model.predict(x))
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from itertools import takewhile

from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    block_of,
    has_unpacking,
    last_name,
    literal,
    parent,
    receiver,
)
from tfhoist.catalog import conventions, models
from tfhoist.catalog.model import Effect, Kind
from tfhoist.planning.models.model_files import is_opened_to_read
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_READING = ("read", "close", "load", "loads")


@dataclass(frozen=True)
class StoredModel:
    maker: ast.Call
    set_up: tuple[ast.Expr, ...]
    path: ast.expr | None
    """None for the published weights of `keras.applications`."""
    helpers: tuple[Scope, ...]
    """The project's functions that the maker runs."""

    @property
    def assignment(self) -> ast.Assign | None:
        return _assignment(self.maker)

    @property
    def calls(self) -> list[ast.Call]:
        return [self.maker, *(s.value for s in self.set_up if isinstance(s.value, ast.Call))]


def stored_model(
    program: Program, maker: ast.Call, seen: tuple[Scope, ...] = ()
) -> StoredModel | None:
    set_up = _set_up_after(maker)
    called = program.call_graph.called(maker)

    def made_by_helpers(path: ast.expr | None) -> StoredModel:
        helpers = program.call_graph.extent(called[0].node).functions if called else ()
        return StoredModel(maker, set_up, path, tuple(helpers))

    calls = [s.value for s in set_up if isinstance(s.value, ast.Call)]
    # A layer that is added after the weights were read starts from new random ones each time.
    last = next((c for c in reversed(calls) if last_name(c.func) in ("add", "load_weights")), None)
    if last:
        is_whole = last_name(last.func) == "load_weights" and len(last.args + last.keywords) == 1
        path = argument(last, 0, *models.PATH_KEYWORDS)
        return made_by_helpers(path) if is_whole and path else None
    if is_loader(program, maker):
        path = argument(maker, 0, *models.PATH_KEYWORDS)
        return StoredModel(maker, set_up, path, ()) if path else None
    if models.APPLICATION.fullmatch(program.symbols.name(maker)):
        weights = argument(maker, 1, "weights")
        is_published = literal(weights) == "imagenet" or (not weights and not has_unpacking(maker))
        return StoredModel(maker, set_up, None, ()) if is_published else None
    if len(called) == 1 and called[0] not in seen and len(called[0].body.results) == 1:
        result = followed(called[0].body.results[0])
        inner = isinstance(result, ast.Call) and stored_model(program, result, (*seen, called[0]))
        return made_by_helpers(inner.path) if inner else None
    return None


def is_loader(program: Program, call: ast.Call) -> bool:
    name = program.symbols.name(call)
    # In TensorFlow 1, `saved_model.load` fills a session's graph.
    is_eager = (
        name in models.EAGER_LOADERS and len(call.args) < 3 and not argument(call, None, "sess")
    )
    return name in models.KERAS_LOADERS or (
        is_eager and program.releases.mode(scope_of(call).module) is not Mode.GRAPH
    )


def check_helpers(program: Program, model: StoredModel) -> list[ast.AST]:
    """Refuses helpers that do more than make the model. Returns what they print."""
    prints: list[ast.AST] = []
    for helper in model.helpers:
        if helper.body.yields or helper.body.outer_names:
            raise _has_effect(helper.node, model)
        builder = program.builders.of(helper)
        for node in (*builder.effects, *builder.unseen, *builder.lookups):
            if isinstance(node, ast.Call) and last_name(node.func) == "summary":
                prints.append(node)
            elif not isinstance(node, ast.Call) or not _only_sets_up(program, node):
                raise _has_effect(node, model)
        prints += builder.prints
    return prints


def _only_sets_up(program: Program, call: ast.Call) -> bool:
    name, action = last_name(call.func), program.actions.of(call)
    if action:
        return action.effect is Effect.NONE or name in models.SET_UP
    if name == "open":
        return is_opened_to_read(call)
    is_reading = name in _READING and not program.values.holds_graph_objects(call)
    is_layer = program.values.is_only(call, {Kind.LAYER, Kind.TENSOR})
    return is_reading or is_layer or bool(conventions.REPORTING.fullmatch(name))


def _has_effect(node: ast.AST, model: StoredModel) -> Refusal:
    what = f"`{node.name}`" if isinstance(node, ast.FunctionDef) else quoted(node)
    return Refusal(
        "loader-has-effects",
        f"{quoted(model.maker)} does more than load the model: {what} "
        f"({place_of(node, model.maker)}) would take effect only once",
    )


def _assignment(maker: ast.Call) -> ast.Assign | None:
    above = parent(maker)
    is_plain = isinstance(above, ast.Assign) and [type(t) for t in above.targets] == [ast.Name]
    return above if isinstance(above, ast.Assign) and is_plain else None


def _set_up_after(maker: ast.Call) -> tuple[ast.Expr, ...]:
    assignment = _assignment(maker)
    if assignment is None:
        return ()

    def sets_up(statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(value=ast.Call() as call) if isinstance(receiver(call), ast.Name):
                is_own = last_name(receiver(call) or call) == last_name(assignment.targets[0])
                return is_own and last_name(call.func) in models.SET_UP
        return False

    # The file of the layers is often closed before the weights are read.
    last: ast.stmt = assignment
    while isinstance(above := parent(last), ast.With) and above.body[-1] is last:
        last = above
    block = block_of(last)
    following = takewhile(sets_up, block[block.index(last) + 1 :])
    return tuple(statement for statement in following if isinstance(statement, ast.Expr))
