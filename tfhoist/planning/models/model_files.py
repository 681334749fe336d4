"""Whether the program itself may write a model's file between two loads of it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import reaching, sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    argument,
    arguments,
    call_taking,
    last_name,
    literal,
    loops_around,
    parent,
    receiver,
    start,
)
from tfhoist.analysis.values.value import UNLISTED
from tfhoist.catalog import models
from tfhoist.catalog.model import Kind
from tfhoist.planning.legality.all_uses import all_uses

_SAVING = {Kind.TENSORFLOW, Kind.MODEL, Kind.LAYER, Kind.INSTANCE}


def later_write(program: Program, load: ast.Call, path: ast.expr) -> ast.Call | None:
    loading = program.complete.ways_by_scope([load])
    writes = [*_saves(program, path), *_other_writes(program, path), *_moves(program, path)]
    for write in dict.fromkeys(writes):
        writing = program.complete.ways_by_scope([write])
        is_callback = any(map(program.entry_points.describe, writing))
        places = (place for scope in writing.keys() & loading for place in writing[scope])
        if is_callback or any(_is_between(program, at, loading[scope_of(at)]) for at in places):
            return write
    return None


def _is_between(program: Program, write: ast.AST, loads: list[ast.AST]) -> bool:
    """Whether a load may come before the write, and another after it."""
    if any(loop in loops_around(load) for load in loads for loop in loops_around(write)):
        return True
    scope = scope_of(write)
    first, last = min(map(start, loads)), max(map(start, loads))
    if scope.is_function and not program.complete.has_caller(scope):
        return first < start(write)
    return first < last and first <= start(write) <= last


def _saves(program: Program, path: ast.expr) -> Iterator[ast.Call]:
    """Each save of a model, unless both paths are spelled out and differ."""
    for call in program.usage.calls_of(scope_of(path).module, *models.SAVERS):
        owners = program.values.of(receiver(call) or call.func)
        if UNLISTED in owners or any(owner.kind in _SAVING for owner in owners):
            texts = {text for given in arguments(call) if (text := _text_of(given))}
            if not texts or not _text_of(path) or _text_of(path) in texts or "{" in "".join(texts):
                yield call
                if last_name(call.func) == "ModelCheckpoint":
                    # A callback writes in each `fit` that it is given to.
                    yield from filter(None, map(call_taking, all_uses(program, [call])))


def _moves(program: Program, path: ast.expr) -> Iterator[ast.Call]:
    """In another folder, the same path is another file."""
    for node in program.usage.of_library(scope_of(path).module, "os.chdir"):
        if isinstance(call := parent(node), ast.Call):
            yield call


def _text_of(node: ast.expr) -> str | None:
    value = literal(followed(node))
    return value.rstrip("/").rpartition("/")[2] if isinstance(value, str) else None


def _other_writes(program: Program, path: ast.expr) -> Iterator[ast.Call]:
    for mention in _mentions(program, path):
        for _, call in ancestors(mention):
            if isinstance(call, ast.Call) and _may_write(call):
                yield call


def _mentions(program: Program, path: ast.expr) -> list[ast.AST]:
    """The expressions that spell the same path, or a part of it, here or in a caller."""
    spellings = [path]
    if isinstance(parameter := sole_binding(path), ast.arg):
        spellings += program.complete.possible_arguments(parameter)
    module = scope_of(path).module
    found: list[ast.AST] = []
    for spelling in spellings:
        if isinstance(spelling, ast.Name):
            found += [use for b in reaching(spelling).bindings for use in program.calls.uses(b)]
        elif isinstance(spelling, ast.Attribute):
            found += program.calls.attribute_reads(module, spelling.attr)
        for part in ast.walk(followed(spelling)):
            if isinstance(text := literal(part), str) and len(text) > 1:
                found += program.usage.strings(module, text)
    return all_uses(program, found)


def _may_write(call: ast.Call) -> bool:
    if last_name(call.func) in ("open", "File", "GFile"):
        return not is_opened_to_read(call)
    return bool(models.MAY_WRITE.search(last_name(call.func)))


def is_opened_to_read(call: ast.Call) -> bool:
    mode = argument(call, 1, "mode")
    return mode is None or literal(mode) in ("r", "rb", "rt")
