"""Let a `tf.function` settle on one trace for all lengths.

That trace has None for the sizes that differ, so nothing in it may read a static size.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import argument, arguments, last_name, literal, parent
from tfhoist.analysis.traces.functions import TracedFunction
from tfhoist.analysis.traces.origins import Origins
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import CONTAINERS, Kind
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.between_calls import between_calls
from tfhoist.planning.traces.reuse import TracedCode, is_plainly_traced
from tfhoist.planning.wording import place_of, quoted

_FIRST_WITH_NEW_NAME = (2, 9)
_FIXED = CONTAINERS | {Kind.VARIABLE, Kind.STR}
_LISTS_OF_WEIGHTS = {"layers", "trainable_variables", "trainable_weights", "weights", "gradient"}
_WALKING = ("zip", "enumerate", "list", "tuple", "reversed", "sum", "max", "min", "map")


@dataclass(eq=False)
class RelaxShapes(Plan):
    options: ast.expr
    """The decorator, or the call of `tf.function`."""
    keyword: str

    def summary(self) -> str:
        return f"Give it `{self.keyword}=True`"


def plan_relaxing(origins: Origins, trace: TracedFunction) -> RelaxShapes:
    near = trace.options
    if not is_plainly_traced(trace) or any(k.arg is None for k in getattr(near, "keywords", ())):
        raise Refusal(
            "traced-source-unseen",
            f"tfhoist cannot see whether what {quoted(near)} traces reads a static size",
        )
    if (compiled := trace.option("jit_compile", "experimental_compile")) and literal(compiled):
        raise Refusal(
            "compiled-for-each-shape",
            "With `jit_compile`, XLA compiles each shape anew all the same",
        )
    code = TracedCode(origins, trace.functions, near)
    reads = [read for scope in code.scopes for read in _static_sizes(origins, scope)]
    if literal(trace.option("autograph")) is False:
        loops = [
            node for f in trace.functions for node in ast.walk(f.node) if isinstance(node, ast.For)
        ]
        reads += [loop.iter for loop in loops if _may_change_size(origins, loop.iter)]
    for read in reads:
        if not _is_last_size(read):
            raise Refusal(
                "static-size-is-read",
                f"{quoted(read)} ({place_of(read, near)}) may need a size while it is traced, and "
                "one trace for all lengths would have None there",
            )
    assumption = code.check_effects()
    if reads:
        last = parent(reads[0])
        assumption = (
            f"This assumes that {quoted(last)} ({place_of(last, near)}) is the same in every call"
        )
    for extent in between_calls(origins, trace.calls, scope_of(trace.node)):
        code.check_captures(extent)
    release = origins.program.releases.of(scope_of(near).module)
    # The old name works on every release. A lower end of 2.0 shows only that the code is for 2.
    ends = [release.newest, release.oldest if release.oldest != (2, 0) else None]
    if any(end and end < _FIRST_WITH_NEW_NAME for end in ends):
        return RelaxShapes(near, "experimental_relax_shapes", assumption=assumption)
    return RelaxShapes(
        near, "reduce_retracing", assumption=assumption, needs_release=_FIRST_WITH_NEW_NAME
    )


def _is_last_size(read: ast.AST) -> bool:
    """`x.shape[-1]` most often counts features, and stays known while it does not differ."""
    return literal(getattr(parent(read), "slice", None)) == -1


def _static_sizes(origins: Origins, scope: Scope) -> Iterator[ast.AST]:
    for node in ast.walk(scope.node):
        is_own = node.__dict__.get("scope") is scope
        if is_own and any(_may_change_size(origins, part) for part in _measured(origins, node)):
            yield node.iter if isinstance(node, ast.comprehension) else node


def _measured(origins: Origins, node: ast.AST) -> list[ast.expr]:
    """What has to have a static size for the node to work as it does."""
    match node:
        case ast.Attribute(attr="shape" | "get_shape"):
            is_op = origins.program.values.is_only(node.value, {Kind.TENSORFLOW})
            return [] if is_op else [node.value]
        case ast.comprehension():
            return [node.iter]
        case ast.Call(func=ast.Name(id=name)) if name in _WALKING:
            return arguments(node)
        case ast.Call():
            name = last_name(node.func)
            is_squeezed = name == "squeeze" and not argument(node, 1, "axis")
            return node.args[:1] if is_squeezed or name in tensorflow2.STATIC_SIZES else []
    return []


def _may_change_size(origins: Origins, node: ast.expr) -> bool:
    if origins.program.values.is_only(node, _FIXED):
        return False
    names = {last_name(getattr(made, "func", made)) for made, path in origins.of(node) if not path}
    return not names or not names <= _LISTS_OF_WEIGHTS
