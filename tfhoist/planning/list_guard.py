"""Ops that depend on one list, which seldom changes, need only a guard that compares it.

    weights = tf.get_collection("weights")
    if self._saver_variables != weights:
        self._saver = tf.train.Saver(weights)
        self._saver_variables = weights

The guard remembers only the last list. That is enough for a collection, which never goes back to
what it was.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.call_graph import Extent
from tfhoist.analysis.loops.lifetimes import Lifetime
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import arguments
from tfhoist.catalog.model import Effect, Kind
from tfhoist.planning.legality.cache_keys import EARLY_VARIABLE_COUNT, SUMMARY_COUNT, VARIABLE_COUNT
from tfhoist.planning.legality.invariant import Inputs, is_steady
from tfhoist.planning.own_graph import changes_graph, graph_block


def is_for_one_list(region: Region, inputs: Inputs, extent: Extent) -> bool:
    keys = {(key.template, key.node and code_of(key.node)) for key in inputs.keys}
    if len(keys) != 1 or region.functions or inputs.feeds or graph_block(region):
        return False
    key = inputs.keys[0]
    if key.node is None:
        # The empty collections of two graphs are equal.
        is_filled = key in (VARIABLE_COUNT, EARLY_VARIABLE_COUNT, SUMMARY_COUNT)
        has_graphs = isinstance(extent, Lifetime) and changes_graph(
            region.program, region.scope.module
        )
        is_one_op = len(region.units) == len(region.builds) == 1
        is_gathered = is_one_op and region.builds[0].action.effect is Effect.GATHERS
        return is_gathered and (is_filled or not has_graphs)
    is_list = key.template == "tuple({})" and region.program.values.is_only(key.node, {Kind.LIST})
    return is_list and _is_collection(region, key.node, extent)


def _is_collection(region: Region, node: ast.expr, extent: Extent) -> bool:
    """Whether it gives a new list of always the same collection."""
    program, read = region.program, followed(node)
    if not isinstance(read, ast.Call):
        return False
    if not program.collections.read_by(read) or program.collections.unseen_changer(read, extent):
        return False
    is_same = all(is_steady(region, extent, given) for given in arguments(read))
    return is_same and not program.invariance.mutator(node, extent)
