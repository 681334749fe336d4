"""The places that apply `tf.function`, and the calls of what they make."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.loops.repetition import Cause, Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import argument, parent
from tfhoist.catalog.model import Kind

_APPLIED = re.compile(r"\bfunction\s*\(|@.*\bfunction\b")


@dataclass(frozen=True)
class Trace:
    node: ast.AST
    """A decorated definition, or a call of `tf.function`."""
    options: ast.expr
    """The decorator, or that call."""
    functions: tuple[Scope, ...]
    """What is traced, where its source is visible."""
    calls: tuple[ast.Call, ...]

    @property
    def has_signature(self) -> bool:
        position = None if self.options is not self.node else 1
        return isinstance(self.options, ast.Call) and bool(
            argument(self.options, position, "input_signature")
        )


def traces_in(program: Program, module: Module) -> Iterator[Trace]:
    if "function" not in module.source.text:
        return
    for scope in module.scopes_matching(_APPLIED):
        for child in scope.body.children:
            if decorator := program.results.tracing_decorator(child):
                users = (
                    program.calls.attribute_reads(module, child.name) if scope.is_class else None
                )
                uses = program.calls.carriers(users or program.calls.uses(child.node))
                yield Trace(child.node, decorator, (child,), _calls(program, uses))
        named = [*scope.body.attributes.get("function", ()), *scope.body.loads.get("function", ())]
        for call in map(parent, named):
            if (
                isinstance(call, ast.Call)
                and call.args
                and program.symbols.name(call) == "function"
            ):
                functions = tuple(program.call_graph.handed(call))
                yield Trace(call, call, functions, _calls(program, program.calls.carriers([call])))


def _calls(program: Program, uses: set[ast.AST]) -> tuple[ast.Call, ...]:
    found = [
        call
        for use in uses
        if isinstance(call := parent(use), ast.Call) and call.func is use
        if Kind.TRACED in program.values.kinds(use)
    ]
    return tuple(sorted(found, key=lambda call: (scope_of(call).module.source.path, call.lineno)))


def is_traced(program: Program, scope: Scope) -> bool:
    """Whether the code of a scope runs only while a function is being traced."""
    return any(map(program.results.tracing_decorator, scope.enclosing()))


def cause_of_remaking(program: Program, trace: Trace) -> Cause | None:
    """What applies `tf.function` again and again, if anything does."""
    scope = scope_of(trace.node)
    if not trace.calls or is_traced(program, scope) or scope.name == "__init__":
        return None
    return program.repetition.cause(trace.node, Subject(is_eager=True))
