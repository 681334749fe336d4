"""Whether a queue runner may be left after a conversion, and the loops that start them by hand."""

from __future__ import annotations

import ast
import sys

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import dotted, is_within, last_name, parent
from tfhoist.catalog import queues
from tfhoist.planning.queues.plan import STARTER
from tfhoist.rewrites.editor import Editor

_HOLD_QUEUES = {*queues.PIPELINE_CALLS, *queues.OTHER_QUEUES, "QUEUE_RUNNERS"}
_WITHOUT_QUEUES = sys.stdlib_module_names | queues.PACKAGES_WITHOUT_QUEUES


def can_hold_queues(project: Project, module: Module, spellings: dict[str, str]) -> bool:
    """Whether a module, as it is after a conversion, may add a queue runner."""
    loops = _starting_loops(module, spellings)
    for scope in all_scopes(module):
        tables = (scope.body.loads, scope.body.attributes)
        reads = [read for table in tables for found in table.values() for read in found]
        names = {
            dotted(read) or last_name(read)
            for read in reads
            if not any(is_within(read, loop.iter) for loop in loops)
        }
        if STARTER in names or any(spellings.get(name) in _HOLD_QUEUES for name in names):
            return True
        aliases = [alias for found in scope.body.imported.values() for alias in found]
        for statement in (*map(parent, aliases), *scope.body.star_imports):
            if not all(_is_known(project, module, name) for name in _packages(statement)):
                return True
    return False


def _packages(statement: ast.AST) -> list[str]:
    """What a statement imports, unless it is relative."""
    if isinstance(statement, ast.ImportFrom):
        return [] if statement.level else [statement.module or ""]
    assert isinstance(statement, ast.Import)
    return [alias.name for alias in statement.names]


def _is_known(project: Project, module: Module, package: str) -> bool:
    is_own = project.layout.resolve(module.source.path, 0, package) is not None
    is_own |= package == module.source.path.stem
    return is_own or package.partition(".")[0] in _WITHOUT_QUEUES


def drop_starting_loops(editor: Editor, spellings: dict[str, str]) -> None:
    for loop in _starting_loops(editor.module, spellings):
        editor.remove(loop)


def _starting_loops(module: Module, spellings: dict[str, str]) -> list[ast.For]:
    """Each `for runner in tf.get_collection(QUEUE_RUNNERS)` that only creates their threads."""
    found = []
    for call in (call for scope in all_scopes(module) for call in calls_in(scope)):
        match loop := parent(call):
            case ast.For(
                ast.Name() as runner, ast.Call(getter, [key], []), [ast.Expr() as only], []
            ):
                is_of_runners = spellings.get(dotted(key) or "") == "QUEUE_RUNNERS"
                uses = [parent(use) for use in loads_of(runner) if is_within(use, only)]
                is_start = [*map(last_name, uses)] == ["create_threads"] and not loads_of(runner)[
                    1:
                ]
                if is_of_runners and is_start and last_name(getter) == "get_collection":
                    found.append(loop)
    return found
