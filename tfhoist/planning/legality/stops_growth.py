"""Does it work? Ops that are looked up by something that only grows are never found again.

    for step in range(100):
        losses.append(loss)
        sess.run(tf.nn.moments(np.array(losses), [0]))    # another shape on each pass

`NewObjects` answers the same for tensors, and `few_values` for numbers and names.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.repetition import Subject
from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region, makes_state
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    assigned_value,
    last_name,
    loops_around,
    method_called_on,
    names_in,
    parent,
)
from tfhoist.planning.placeholders.feed import Feed, Shape
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted

_GROWING = ("append", "extend", "insert")
_KEEPING_LENGTH = ("array", "asarray", "stack", "list", "tuple")
_JOINING = ("append", "concatenate", "vstack", "hstack")


def check_shape_recurs(region: Region, feed: Feed) -> None:
    is_by_length = feed.has_own_shape and feed.shape is Shape.OF_VALUE
    if is_by_length and (growth := growth_of(region.program, feed.value)):
        raise Refusal(
            "growing-input",
            f"{quoted(feed.value)} gets longer each time ({place_of(growth, feed.value)}), and the "
            "ops have to be built for one size",
        )


def check_collection_settles(region: Region, reader: ast.Call, extent: Extent) -> None:
    """A collection that grows now and then costs new ops only then."""
    program, loop = region.program, region.cause and region.cause.loop
    changer = program.collections.changer(reader, extent)
    if changer and loop:
        builds = program.summaries.each_tensorflow_call(program.call_graph.extent(loop))
        changer = next((build.node for build in builds if makes_state(build)), changer)
    if changer is None or {*tests_before(changer, None)} - {*tests_before(reader, None)}:
        return
    if changer is program.collections.first_training(reader, extent):
        return
    cause = program.repetition.cause(changer, Subject(region.subject.runs))
    if cause and loop and cause.loop is loop:
        raise Refusal(
            "changing-collection",
            f"{quoted(changer)} ({place_of(changer, reader)}) adds to the collection that "
            f"{quoted(reader)} reads on each pass, so each new op differs from the last",
        )


def growth_of(program: Program, value: ast.expr) -> ast.AST | None:
    """Where a list or an array that the value is made of gets longer, and never shorter."""
    made = followed(value)
    if isinstance(made, ast.Call) and made.args and last_name(made.func) in _KEEPING_LENGTH:
        return growth_of(program, made.args[0])
    return _appended(program, value) or _joined(made)


def _appended(program: Program, value: ast.expr) -> ast.AST | None:
    # A second origin is a list that it is reset to.
    origins = [each.origin for each in program.values.of(value)]
    if len(origins) != 1 or not isinstance(made := origins[0], ast.List):
        return None
    reads = program.calls.handed_to(made)
    calls = [call for read in reads if (call := method_called_on(read))]
    is_cut = any(isinstance(getattr(parent(read), "ctx", None), ast.Del) for read in reads)
    if is_cut or any(last_name(call.func) in ("pop", "clear", "remove") for call in calls):
        return None
    # A list that is filled in a loop of its own, and then used, has one length.
    loops = set(loops_around(value)) - set(loops_around(made))
    for call in calls:
        outlasts_calls = scope_of(call) is scope_of(value) is not scope_of(made)
        is_beside = outlasts_calls or not loops.isdisjoint(loops_around(call))
        if is_beside and last_name(call.func) in _GROWING:
            return call
    return None


def _joined(value: ast.expr) -> ast.AST | None:
    """`rows = np.vstack([rows, row])`"""
    if not isinstance(value, ast.Call) or last_name(value.func) not in _JOINING:
        return None
    bindings = (binding for name in names_in(value) for binding in reaching(name).bindings)
    return value if value in map(assigned_value, bindings) else None
