"""When one model over existing layers can stand for many."""

from __future__ import annotations

import ast
from functools import partial

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.syntax.tree import call_taking, last_name, parent
from tfhoist.analysis.traces.origins import Origins
from tfhoist.analysis.traces.rebuilt import ENDPOINTS, Rebuilt
from tfhoist.catalog.model import NAMES_OF_CODE, SCALARS, Kind
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.keep_value import (
    KeepValue,
    check_operands,
    is_local,
    place_value,
    remembered,
)
from tfhoist.planning.traces.places import first_legal, loops_to_leave
from tfhoist.planning.traces.reuse import TracedCode
from tfhoist.planning.wording import place_of, quoted

_KEYS = SCALARS | {Kind.MODEL, Kind.LAYER}
_READS_OF_A_VIEW = frozenset({"predict", "predict_on_batch", "summary", "output_shape"})


def plan_view(origins: Origins, built: Rebuilt) -> KeepValue:
    _check_uses_of_view(origins, built)
    code = TracedCode(origins, [], built.site, runs_model=True)
    assumption = code.check_effects()
    data = [o for o in built.operands if not origins.program.values.is_only(o, NAMES_OF_CODE)]
    moving = [target for feeder in built.feeders for target in getattr(feeder, "targets", ())]

    def check(keys: list[ast.expr], extent: Extent) -> None:
        code.check_captures(extent)
        check_operands(origins, [o for o in data if o not in keys], extent, moving)

    def remembered_by(keys: list[ast.expr]) -> KeepValue:
        return remembered(origins, built, "submodel", keys, partial(check, keys))

    all_keys = [operand for operand in data if _is_key(origins, operand)]
    ways = [
        partial(remembered_by, list(filter(is_local, all_keys))),
        partial(remembered_by, all_keys),
    ]
    unkeyed = partial(place_value, origins, built, "submodel", partial(check, []))
    is_called_again = None in loops_to_leave(origins.program, built.value)
    plan = first_legal([*ways, unkeyed] if is_called_again else [unkeyed, *ways])
    plan.assumption = assumption
    return plan


def _check_uses_of_view(origins: Origins, built: Rebuilt) -> None:
    program = origins.program
    for use in all_uses(program, [built.value]):
        above, taker = parent(use), call_taking(use)
        if isinstance(above, ast.Attribute):
            is_harmless = above.attr in _READS_OF_A_VIEW | ENDPOINTS
        elif taker:
            is_traced = Kind.TRACED in program.values.kinds(taker.func) | program.values.kinds(
                taker
            )
            is_harmless = is_traced or bool(program.call_graph.called(taker))
        else:
            is_harmless = True
        if not is_harmless:
            raise Refusal(
                "model-changes",
                f"{quoted(taker or above)} ({place_of(use, built.site)}) may change the sub-model, "
                "and the next use would see that",
            )


def _is_key(origins: Origins, operand: ast.expr) -> bool:
    """Whether it can be hashed, and cannot change in place."""
    values, above, taker = origins.program.values, parent(operand), call_taking(operand)
    is_network = isinstance(above, ast.Attribute) and above.attr in ENDPOINTS
    is_name = taker is not None and last_name(taker.func) == "get_layer"
    return is_network or is_name or values.is_only(operand, _KEYS)
