"""What the source shows of a plain value's dtype and shape."""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    assigned_value,
    has_unpacking,
    last_name,
    literal,
    parent,
)
from tfhoist.catalog.model import NUMBERS, Kind

DTYPE = re.compile(r"(float|u?int)(8|16|32|64)|bool")


def evident_dtype(program: Program, value: ast.expr) -> str | None:
    listed = followed(value)
    is_spelled_out = isinstance(listed, ast.List | ast.Tuple) and listed.elts
    kinds = program.values.leaf_kinds(value) if is_spelled_out else program.values.kinds(value)
    if len(kinds) == 1:
        # An int beyond 32 bits would become int64, but no counter or index gets there.
        plain = {Kind.FLOAT: "float32", Kind.STR: "string", Kind.INT: "int32", Kind.BOOL: "bool"}
        if found := plain.get(next(iter(kinds))):
            return found
    made = followed(value)
    if not isinstance(made, ast.Call) or not kinds <= {Kind.ARRAY, Kind.DATA}:
        return None
    stated = argument(made, 0 if last_name(made.func) == "astype" else None, "dtype")
    name = stated and (literal(stated) if isinstance(stated, ast.Constant) else last_name(stated))
    is_known = program.symbols.behaviour(made) and isinstance(name, str) and DTYPE.fullmatch(name)
    return str(name) if is_known else None


def evident_rank(program: Program, value: ast.expr) -> int | None:
    made = followed(value)
    if program.values.is_only(made, NUMBERS | {Kind.STR}):
        return 0
    if isinstance(made, ast.List | ast.Tuple) and made.elts:
        inner = (
            None if isinstance(made.elts[0], ast.Starred) else evident_rank(program, made.elts[0])
        )
        return None if inner is None else inner + 1
    if (
        not isinstance(made, ast.Call)
        or not program.values.is_only(made, {Kind.ARRAY})
        or has_unpacking(made)
    ):
        return None
    if last_name(made.func) in ("rand", "randn"):
        return len(made.args)
    sizes = (
        argument(made, 0, "shape") if last_name(made.func) in ("zeros", "ones", "full") else None
    )
    is_plain = isinstance(sizes, ast.List | ast.Tuple) and not any(
        isinstance(s, ast.Starred) for s in sizes.elts
    )
    return len(sizes.elts) if is_plain and isinstance(sizes, ast.List | ast.Tuple) else None


def fetch_of(program: Program, value: ast.expr) -> ast.expr | None:
    """What a run was asked for, if this is its answer."""
    binding = sole_binding(value)
    made = assigned_value(binding) if binding else value
    index = None
    if binding and made is None and isinstance(targets := parent(binding), ast.Tuple | ast.List):
        made, index = assigned_value(targets), targets.elts.index(binding)  # type: ignore[arg-type]
    run = program.runs.at(made) if made and scope_of(made) is scope_of(value) else None
    source = run.fetches if run and last_name(run.call.func) in ("run", "eval") else None
    if index is not None:
        parts = source.elts if isinstance(source, ast.List | ast.Tuple) else []
        source = (
            parts[index]
            if len(parts) == len(getattr(parent(binding or value), "elts", ()))
            else None
        )
    return source


def is_dense(program: Program, fetch: ast.expr) -> bool:
    values = program.values.of(fetch)
    is_tensor = all(v.kind in (Kind.TENSOR, Kind.VARIABLE) and v.ref is None for v in values)
    words = ("SparseTensor", "VarLenFeature", "sparse_placeholder")
    return is_tensor and not program.usage.of(scope_of(fetch).module, *words)


def fetched_from(program: Program, value: ast.expr) -> ast.expr | None:
    """The tensor whose fetched value this is, if it has a name."""
    fetch = fetch_of(program, value)
    return (
        fetch if isinstance(fetch, ast.Name | ast.Attribute) and is_dense(program, fetch) else None
    )
