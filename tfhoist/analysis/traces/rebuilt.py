"""Datasets and sub-models that are built again from the same things, and so traced again."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.loops.repetition import Cause
from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import (
    arguments,
    block_of,
    call_taking,
    is_called,
    is_load,
    is_within,
    iterations,
    last_name,
    method_called_on,
    names_in,
    parent,
    receiver,
    statement_of,
)
from tfhoist.analysis.traces.causes import eager_cause, is_mapping, runs_each_time
from tfhoist.analysis.traces.functions import calls_in
from tfhoist.analysis.traces.keras_calls import may_be_eager
from tfhoist.analysis.traces.origins import Origins, uses_of
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import Kind

ENDPOINTS = frozenset({"input", "inputs", "output", "outputs", "layers", "get_layer"})
_NOT_READ_AT_ONCE = {
    "append",
    "make_one_shot_iterator",
    "make_initializable_iterator",
    "make_initializer",
}
_CODE = frozenset({Kind.TENSORFLOW, Kind.EXTERNAL, Kind.MODULE, Kind.FUNCTION, Kind.TRACED})


@dataclass(frozen=True)
class Rebuilt:
    site: ast.Call
    """The call to point at."""
    value: ast.expr
    """The expression that finishes it."""
    feeders: tuple[ast.stmt, ...]
    """Earlier statements of the same block, whose results only it uses."""
    cause: Cause

    @property
    def parts(self) -> list[ast.AST]:
        return [*(getattr(feeder, "value", feeder) for feeder in self.feeders), self.value]

    @property
    def calls(self) -> list[ast.Call]:
        """Those that run as it is built."""
        scope = scope_of(self.value)
        return [
            node
            for part in self.parts
            if isinstance(part, ast.expr)
            for node in ast.walk(part)
            if isinstance(node, ast.Call) and scope_of(node) is scope
        ]

    @property
    def operands(self) -> list[ast.expr]:
        """The variables and attributes that it is built from."""
        scope = scope_of(self.value)
        return [
            _path_from(name)
            for part in self.parts
            if isinstance(part, ast.expr)
            for name in names_in(part)
            if scope_of(name) is scope and is_load(name) and not self._is_own(name)
        ]

    def _is_own(self, name: ast.Name) -> bool:
        binding = sole_binding(name)
        owners = (*self.feeders, self.value)
        return binding is not None and any(is_within(binding, owner) for owner in owners)


def _path_from(name: ast.expr) -> ast.expr:
    """The `self.net` of `self.net.input` and of `self.net.get_layer(...)`."""
    above = parent(name)
    if isinstance(above, ast.Attribute) and above.attr not in ENDPOINTS and not is_called(above):
        return _path_from(above)
    return name


def _feeders(program: Program, value: ast.expr) -> tuple[ast.stmt, ...]:
    statement = statement_of(value)
    if scope_of(statement) is not scope_of(value):
        return ()
    found: list[ast.stmt] = []
    parts: list[ast.AST] = [value]
    for earlier in reversed(block_of(statement)[: block_of(statement).index(statement)]):
        binding = _binding_of_part(program, earlier)
        loads = program.calls.uses(binding) if binding else []
        if loads and all(
            sole_binding(load) is binding and any(is_within(load, part) for part in parts)
            for load in loads
        ):
            found.insert(0, earlier)
            parts.append(earlier)
    return tuple(found)


def _binding_of_part(program: Program, statement: ast.stmt) -> ast.AST | None:
    """What a statement binds, if that is a function, a Dataset or a piece of a model."""
    match statement:
        case ast.FunctionDef(decorator_list=[]):
            return statement
        case ast.Assign(targets=[ast.Name() as target], value=value):
            is_piece = any(last_name(node) in ENDPOINTS for node in ast.walk(value))
            return target if is_piece or program.values.is_only(value, {Kind.DATASET}) else None
    return None


def rebuilt_datasets(origins: Origins, module: Module) -> Iterator[Rebuilt]:
    program, seen = origins.program, set()
    for site in calls_in(module, "from_generator", *tensorflow2.MAPPING):
        is_source = program.symbols.name(site) == "data.Dataset.from_generator"
        if not (is_source or is_mapping(program, site)):
            continue
        if (mode := program.releases.mode(module)) is Mode.GRAPH:
            return
        value = _last_stage(site)
        if value in seen or not (cause := eager_cause(program, site)):
            continue
        seen.add(value)
        found = Rebuilt(site, value, _feeders(program, value), cause)
        uses = program.calls.carriers([value])
        is_eager = mode is Mode.EAGER or any(map(_is_iterated, uses))
        if not is_eager or _NOT_READ_AT_ONCE.intersection(map(_taker_name, uses)):
            continue
        if all(_is_same_each_time(origins, operand, found) for operand in found.operands):
            yield found


def _last_stage(stage: ast.Call) -> ast.Call:
    later = method_called_on(stage)
    uses = uses_of(stage)
    if later is None and len(uses) == 1 and uses[0] is not stage and sole_binding(uses[0]):
        later = method_called_on(uses[0])
        if later and block_of(statement_of(later)) is not block_of(statement_of(stage)):
            later = None
        if later and not isinstance(parent(_end_of_chain(later)), ast.Assign | ast.Return):
            later = None
    is_stage = later and last_name(later.func) in tensorflow2.FORGETFUL_STAGES | {"cache"}
    return _last_stage(later) if later and is_stage else stage


def _end_of_chain(call: ast.Call) -> ast.Call:
    later = method_called_on(call)
    return _end_of_chain(later) if later else call


def _taker_name(node: ast.AST) -> str:
    call = method_called_on(node) or call_taking(node)
    return last_name(call.func) if call else ""


def _is_iterated(use: ast.AST) -> bool:
    is_looped_over = getattr(parent(use), "iter", None) is use
    return is_looped_over or _taker_name(use) in ("iter", "enumerate", "list", "as_numpy_iterator")


def _is_same_each_time(origins: Origins, operand: ast.expr, found: Rebuilt) -> bool:
    """New data needs a new Dataset, and a new model a new view of it."""
    if is_self(operand) or origins.program.values.is_only(operand, _CODE | {Kind.METHOD}):
        return True
    made = [o for o in origins.of(operand) if getattr(o.node, "value", ...) is not None]
    return len(made) == 1 and not _is_new(made[0].node, made[0].path, found)


def _is_new(node: ast.AST, path: tuple[int | None, ...], found: Rebuilt) -> bool:
    if isinstance(node, ast.Constant):
        return False
    is_item = None in path and parent(node) is found.cause.loop
    return is_item or runs_each_time(node, found.site, found.cause)


def rebuilt_views(origins: Origins, module: Module) -> Iterator[Rebuilt]:
    """Models over existing layers that predict or are traced. One that runs eagerly is cheap."""
    program = origins.program
    for site in calls_in(module, "Model"):
        if not program.symbols.name(site).startswith("keras") or not arguments(site):
            continue
        feeders = _feeders(program, site)
        view = Rebuilt(site, site, feeders, Cause(None))
        if not may_be_eager(program, module) or not _only_picks_layers(program, view):
            continue
        cause = eager_cause(program, site, *view.operands)
        if cause is None or not any(
            _is_traced_use(program, u) for u in program.calls.carriers([site])
        ):
            continue
        view = Rebuilt(site, site, feeders, cause)
        if not any(_is_another_view(origins, operand, view) for operand in view.operands):
            yield view


def _only_picks_layers(program: Program, view: Rebuilt) -> bool:
    return all(isinstance(part, ast.expr) for part in view.parts) and all(
        call is view.site
        or (receiver(call) is not None and last_name(call.func) == "get_layer")
        or program.invariance.is_pure_call(call)
        for call in view.calls
    )


def _is_traced_use(program: Program, use: ast.AST) -> bool:
    call = call_taking(use)
    if call and (
        program.symbols.name(call) == "function" or Kind.TRACED in program.values.kinds(call.func)
    ):
        return True
    return bool(method_called_on(use)) and _taker_name(use) in ("predict", "predict_on_batch")


def _is_another_view(origins: Origins, operand: ast.expr, view: Rebuilt) -> bool:
    """Whether each time has a new model, new tensors, or the next layer of a list."""
    values, loop = origins.program.values, view.cause.loop
    if values.is_only(operand, _CODE):
        return False
    is_repeated = loop is not None and bool(eager_cause(origins.program, loop))
    lists = [followed(source) for _, source in iterations(loop)] if loop else []
    for node, _ in origins.of(operand):
        if any(is_within(node, source) for source in lists):
            return not is_repeated
        is_made = isinstance(node, ast.Call) and last_name(node.func) not in ("get_layer", "format")
        if is_made and runs_each_time(node, view.site, view.cause):
            return True
    return False
