"""Ops that are built and dropped again and again, where no session runs at all.

    for version in range(steps):
        table.assign(update)        # builds an op, which never runs
        print(version)

A loop that runs nothing usually builds a model, so only a result that is thrown away counts.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tfhoist.analysis.loops.repetition import Cause, Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.regions.leaks import Leak, Leftover
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import is_long
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import argument, loops_around, parent
from tfhoist.analysis.values.unit_tests import is_test
from tfhoist.catalog.model import Effect, Kind, Topic

_LONG_LOOP = re.compile(r"range\((?:\d, ?)?\d{3,}\)|while (?:True|1):")
_BARE_ASSIGN = re.compile(r"[^\s,(\[\\]\s*\n[ \t]+[\w.\[\]]+\.assign(?:_add|_sub)?\(")
_ASSIGN = re.compile(r"\.assign(?:_add|_sub)?\(")
_DATASET = re.compile(r"\.from_(?:generator|tensor_slices)\(")


class DroppedRegion(Region):
    def __init__(self, program: Program, units: Iterable[ast.AST], cause: Cause) -> None:
        super().__init__(program, units)
        self._cause = cause

    @cached_property
    def cause(self) -> Cause:
        return self._cause


def scopes_that_may_drop(module: Module) -> list[Scope]:
    text = module.source.text
    if "tensorflow" not in module.imported_words:
        return []
    found = module.scopes_matching(_LONG_LOOP)
    if ".assign" in text and _BARE_ASSIGN.search(text):
        found += module.scopes_matching(_ASSIGN)
    return list(dict.fromkeys(found))


def dropped_in_loops(program: Program, scope: Scope) -> Iterator[Leak]:
    for call in scope.body.operations:
        if not isinstance(call, ast.Call) or not _is_dropped(call) or not loops_around(call):
            continue
        symbol = program.symbols.of(call)
        if symbol is None or argument(call, None, "name") or program.running.level(call):
            continue
        is_assign = symbol.topic is Topic.ASSIGN
        if not (is_assign or symbol.effect is Effect.PURE) or not _is_on_graph(program, scope):
            continue
        region = Region(program, [parent(call)])
        if not region.sites or (program.running.is_running(scope) and region.cause):
            continue
        subject = Subject(inputs=region.subject.inputs, needs_no_run=True)
        loops, _ = program.repetition.loops_on_one_graph(call, subject)
        for loop in loops:
            if (is_assign or is_long(loop)) and program.repetition.repeats(call, loop, subject):
                yield Leak(DroppedRegion(program, region.units, Cause(loop)), Leftover.OPS)
                break


def dropped_datasets(program: Program) -> Iterator[Leak]:
    """A library's method may make a Dataset just for what making it sets up."""
    makers = [
        parent(read)
        for module in program.project.modules.values()
        if "from_generator" in module.words or "from_tensor_slices" in module.words
        for scope in module.scopes_matching(_DATASET)
        for name in ("from_generator", "from_tensor_slices")
        for read in scope.body.attributes.get(name, ())
        if parent(read) in scope.body.results or isinstance(parent(parent(read)), ast.Expr)
    ]
    # Telling the mode may parse the whole project, so it waits until there is something to report.
    if any(_dropped_after(program, makers)):
        mode = program.releases.mode
        on_graphs = [node for node in makers if mode(scope_of(node).module) is not Mode.EAGER]
        yield from _dropped_after(program, on_graphs)


def _dropped_after(program: Program, makers: list[ast.AST]) -> Iterator[Leak]:
    pending = [node for node in makers if isinstance(node, ast.Call)]
    seen = set()
    for call in pending:
        scope = scope_of(call)
        if call in scope.body.results and scope not in seen:
            seen.add(scope)
            sites = (caller.site for caller in program.likely.callers(scope))
            pending += [site for site in sites if isinstance(site, ast.Call)]
        elif isinstance(parent(call), ast.Expr) and program.values.is_only(call, {Kind.DATASET}):
            cause = _public_method_above(program, scope)
            if cause and program.summaries.builds(call) and not is_test(program.classes, scope):
                yield Leak(DroppedRegion(program, [parent(call)], cause), Leftover.OPS)


def _public_method_above(program: Program, scope: Scope) -> Cause | None:
    for function in (scope, *(scope_of(call.site) for call in program.likely.callers(scope))):
        if program.graphs.makes_graph(function) or program.repetition.may_repeat(function):
            return None
        if function.owner_class and not function.name.startswith("_"):
            users = (scope_of(call.site) for call in program.likely.callers(function))
            if all(user.owner_class or is_test(program.classes, user) for user in users):
                return Cause(None, function)
    return None


def _is_dropped(call: ast.Call) -> bool:
    above = parent(call)
    match above:
        case ast.Assign(targets=[ast.Name() as target]):
            return not loads_of(target)
    return isinstance(above, ast.Expr)


def _is_on_graph(program: Program, scope: Scope) -> bool:
    """Eager ops take effect where they stand, and so do those in a `tf.function`."""
    module = scope.module
    if program.releases.mode(module) is not Mode.GRAPH or is_test(program.classes, scope):
        return False
    eager = ("function", "defun", "executing_eagerly", "eager_mode", "GradientTape")
    uses = program.usage.of(module, *eager) if scope.is_function else []
    return not any(Kind.TENSORFLOW in program.values.kinds(use) for use in uses)
