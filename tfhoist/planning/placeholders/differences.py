"""A placeholder is not a constant. These are the places where a program could tell them apart.

sess.run(tf.cast(frame, tf.float32))     no op is built, so the run returns `frame` itself
tf.zeros([tf.constant(n), 2])            the static shape is lost
sess.run("probs:0")                      an op that is run by name gets no feed
"""

from __future__ import annotations

import ast

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    Display,
    argument,
    call_taking,
    names_in,
    parent,
)
from tfhoist.catalog.model import Kind, Role, Symbol, Topic, Trait
from tfhoist.planning.placeholders.caught_errors import check_no_error_is_lost
from tfhoist.planning.placeholders.evident_types import dtype_name, evident_rank
from tfhoist.planning.placeholders.feed import Feed
from tfhoist.planning.placeholders.shapes import (
    builds_on,
    is_shape_read,
    takes_unknown_sizes,
)
from tfhoist.planning.placeholders.shared_memory import later_change
from tfhoist.planning.placeholders.variable_kinds import may_be_resource
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of, quoted


def check_same_as_constant(region: Region, feed: Feed) -> None:
    check_no_error_is_lost(region, feed)
    _check_not_fetched(region, feed)
    _check_memory_not_kept(region, feed)
    _check_sets_no_size(region, feed)


def _check_not_fetched(region: Region, feed: Feed) -> None:
    """A run answers a fetch of a placeholder with what it was fed, as an array."""
    program, value = region.program, feed.value
    carriers = _carriers(program, feed, Trait.MAY_RETURN_INPUT)
    run = next(iter(program.uses.of(carriers, None).runs), None)
    if run is None:
        return
    # An op that reads sizes takes no scalar.
    symbols = filter(None, map(program.symbols.of, carriers))
    has_rows = evident_rank(program, value) or any(Trait.READS_SIZES in s.traits for s in symbols)
    is_text = feed.dtype == "string" or Kind.STR in program.values.leaf_kinds(value)
    if is_text or not has_rows:
        raise Refusal(
            "fetched-placeholder",
            f"the run at {place_of(run.call, value)} may fetch {quoted(value)} unchanged. From a "
            "placeholder it would come back as another type",
        )
    if change := later_change(program, value) or later_change(program, run.call):
        raise Refusal(
            "shared-array",
            f"the run at {place_of(run.call, value)} would return the array {quoted(value)} "
            f"itself, not a copy, and {place_of(change, value)} changes it in place",
        )


def _check_memory_not_kept(region: Region, feed: Feed) -> None:
    program, value = region.program, feed.value
    for node, (_, symbol) in builds_on(region, feed):
        if symbol is None or Trait.KEEPS_INPUT not in symbol.traits:
            continue
        # `feed_dicts` sees to a Dataset, which lets go of its array when it starts again.
        if symbol.topic is Topic.DATASET:
            continue
        is_assign = symbol.result is Kind.TENSOR
        if is_assign and not may_be_resource(program, region.scope.module):
            continue
        change = later_change(program, feed.column.item if feed.column else value)
        if change and is_assign:
            feed.is_copied = True
        elif change:
            raise Refusal(
                "shared-array",
                f"{quoted(node)} would keep the memory of {quoted(value)}, not a copy, and "
                f"{place_of(change, value)} changes that array in place",
            )


def _check_sets_no_size(region: Region, feed: Feed) -> None:
    """A size or an axis that is computed from the value would no longer be known at building."""
    program = region.program
    for node in _carriers(program, feed, Trait.FOLDS):
        call = call_taking(node)
        symbol = program.symbols.of(call) if call else None
        if not call or not symbol or program.actions.role(node) is not Role.STATIC:
            continue
        if not program.actions.of(call) or program.runs.at(call):
            continue
        is_option = bool(symbol.parameters) and not isinstance(node, Display)
        builds = builds_on(region, feed)
        needs_sizes = is_shape_read(region, feed) or not all(map(takes_unknown_sizes, builds))
        if is_option or (needs_sizes and _may_hold_ints(program, feed)):
            raise Refusal(
                "sets-a-size",
                f"{quoted(feed.value)} changes, and {quoted(call)} needs its value when the op is "
                "built",
            )


def _may_hold_ints(program: Program, feed: Feed) -> bool:
    dtype = feed.dtype or dtype_name(program, feed.stated_dtype)
    return dtype is None or "int" in dtype or feed.replaced is feed.value


def _carriers(program: Program, feed: Feed, trait: Trait) -> list[ast.AST]:
    """The expressions that may be the placeholder, or hold it, past the calls with this trait."""
    found: list[ast.AST] = [feed.column.item if feed.column else feed.replaced]
    for node in found:
        found += [after for after in _handed_to(program, feed, node, trait) if after not in found]
        if isinstance(parent(node), ast.Return) and scope_of(node) is not scope_of(feed.value):
            sites = filter(None, map(call_taking, found))
            found += [
                site
                for site in dict.fromkeys(sites)
                if site not in found and scope_of(node) in program.call_graph.called(site)
            ]
    return found


def _handed_to(program: Program, feed: Feed, node: ast.AST, trait: Trait) -> list[ast.AST]:
    above, call = parent(node), call_taking(node)
    if isinstance(above, ast.Assign):
        targets = [name for target in above.targets for name in names_in(target)]
        return [
            load for name in targets if isinstance(name.ctx, ast.Store) for load in loads_of(name)
        ]
    if isinstance(above, Display | Comprehension | ast.IfExp):
        return [above]
    if call is None:
        return []
    if symbol := program.symbols.of(call):
        is_subject = argument(call, 0) is node or program.actions.role(node) is not Role.STATIC
        return [call] if is_subject and _passes(program, feed, call, symbol, trait) else []
    parameters = filter(
        None, (callee.parameter_for(node) for callee in program.calls.callees(call))
    )
    return [load for parameter in parameters for load in loads_of(parameter)]


def _passes(program: Program, feed: Feed, call: ast.Call, symbol: Symbol, trait: Trait) -> bool:
    if trait is not Trait.MAY_RETURN_INPUT or trait not in symbol.traits:
        return trait in symbol.traits
    first = argument(call, 0)
    if isinstance(first, ast.List | ast.Tuple) and len(first.elts) > 1:
        return False
    # A cast to another dtype is an op.
    own = feed.dtype or dtype_name(program, feed.stated_dtype)
    wanted = dtype_name(program, argument(call, symbol.position("dtype"), "dtype"))
    return own is None or wanted is None or own == wanted
