"""`stacked-dataset`: each epoch puts one more stage on the Dataset of the last one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.reaching import loads_of, reaching
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import (
    call_taking,
    is_within,
    last_name,
    loops_around,
    parent,
    receiver,
    statement_of,
)
from tfhoist.analysis.traces.causes import eager_cause
from tfhoist.analysis.traces.functions import calls_in
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import Kind
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rules.rule import Fault, Rule
from tfhoist.rules.tracing import fault, in_each_module


def _faults(origins: Origins, module: Module) -> Iterator[Fault]:
    program, seen = origins.program, set()
    for call in calls_in(module, *tensorflow2.STAGES):
        statement, loops = statement_of(call), loops_around(call)
        if statement in seen or not loops or not _builds_on_itself(program, call):
            continue
        seen.add(statement)
        cause = eager_cause(program, call)
        is_eager = program.releases.mode(module) is not Mode.GRAPH
        if (
            is_eager
            and cause
            and cause.loop
            and not cause.calls
            and _is_read_in(statement, cause.loop)
        ):
            name = quoted(getattr(statement, "targets")[0])  # noqa: B009
            message = (
                f"{name} gets one more `{last_name(call.func)}` on each pass of the loop, so each "
                "pass is slower than the last"
            )
            advice = "Add the stage once, before the loop. `shuffle` gives each pass a new order"
            refusal = Refusal(
                "stages-pile-up", f"With a single stage, {name} would give its examples differently"
            )
            yield fault(RULE.name, program, call, cause, message, advice, refusal)


def _builds_on_itself(program: Program, call: ast.Call) -> bool:
    source: ast.expr = call
    while owner := receiver(source):
        source = owner
    match statement_of(call):
        case ast.Assign(targets=[ast.Name() as target]) if isinstance(source, ast.Name):
            is_dataset = Kind.DATASET in program.values.kinds(source)
            return is_dataset and target in reaching(source).bindings
    return False


def _is_read_in(statement: ast.stmt, loop: ast.AST) -> bool:
    """A loop that only adds stages is building one pipeline."""
    loads = loads_of(getattr(statement, "targets")[0])  # noqa: B009
    return any(
        is_within(load, loop) and (call_taking(load) or getattr(parent(load), "iter", None) is load)
        for load in loads
    )


RULE = Rule("stacked-dataset", in_each_module(_faults))
