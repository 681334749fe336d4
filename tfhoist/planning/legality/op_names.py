"""An op that has a name may be looked up by it, and has to stay reachable.

sess.run(tf.nn.softmax(logits * step, name="probs"))    # probs, probs_1, probs_2, ...
sess.run("probs:0")
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import code_of, scope_of
from tfhoist.analysis.syntax.tree import argument, literal, parent
from tfhoist.catalog.model import Effect
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_BY_NAME = (
    "get_tensor_by_name",
    "get_operation_by_name",
    "as_graph_element",
    "convert_variables_to_constants",
)
_SWEEPS = ("add_check_numerics_ops",)


def check_names(region: Region, is_shared_whole: bool) -> None:
    """With `is_shared_whole`, the one op that is built is just what the first one was."""
    program, first = region.program, region.units[0]
    for sweep in () if is_shared_whole else program.usage.of(region.scope.module, *_SWEEPS):
        if program.lifetimes.may_follow(sweep, first):
            raise Refusal(
                "collected-ops",
                f"{quoted(sweep)} ({place_of(sweep, first)}) checks every op of the graph, and "
                "would find this one missing or in need of a feed",
            )
    for name, string in look_ups(region):
        is_first = re.fullmatch(rf"(.*/)?{re.escape(name)}(:\d+)?", str(literal(string)))
        if not (is_first and is_shared_whole):
            raise Refusal(
                "looked-up-by-name",
                f"the op `{name}` may be looked up by its name "
                f"({place_of(string, region.units[0])}), which would find it missing or in need "
                "of a feed",
            )


def look_ups(region: Region) -> Iterator[tuple[str, ast.expr]]:
    """The names that the region gives its ops, each with an expression that may ask for it."""
    program, module = region.program, region.scope.module
    for given in given_names(region):
        parts = [part for part in ast.walk(followed(given)) if isinstance(literal(part), str)]
        # `"layer_%d" % i` is asked for by what comes before the number.
        stem = re.split(r"[%{]", str(literal(parts[0])))[0] if parts else ""
        if not stem:
            yield from ((code_of(given), use) for use in program.usage.of(module, *_BY_NAME))
            continue
        for string in program.usage.strings(module, stem):
            if string not in parts and _may_name_an_op(program, string, stem):
                yield stem, string


def given_names(region: Region) -> list[ast.expr]:
    """Variables and summaries have names of other kinds."""
    calls = [
        build.node
        for build in region.builds
        if isinstance(build.node, ast.Call)
        and build.action.effect not in (Effect.SHARED, Effect.SUMMARY)
    ]
    return [name for call in calls if (name := argument(call, None, "name"))]


def _may_name_an_op(program: Program, string: ast.Constant, stem: str) -> bool:
    text = str(string.value)
    if not re.fullmatch(rf"(\S*/)?{re.escape(stem)}[\w%{{}}]*(:\S*)?", text):
        return False
    above = parent(string)
    if isinstance(above, ast.keyword) and above.arg == "name":
        return False
    is_asked_for = program.usage.of(scope_of(string).module, *_BY_NAME)
    return ":" in text or bool(is_asked_for) or program.uses.is_fetched(string)
