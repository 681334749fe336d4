"""Ops that depend on a few plain keys are kept in a dict, just where they were built.

    def add_noise(sess, rows):                      if rows.shape not in _noise_ops:
        sess.run(tf.truncated_normal(rows.shape))       _noise_ops[rows.shape] = tf.trunc...
                                                    sess.run(_noise_ops[rows.shape])

Whoever holds the dict has to stay on one graph. Other keys are left to a builder, which evaluates
each of them once and can compare what cannot be hashed.
"""

from __future__ import annotations

from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.catalog.model import Kind
from tfhoist.planning.legality.cache_keys import Key, is_shown_whole
from tfhoist.planning.legality.invariant import Inputs
from tfhoist.planning.own_graph import graph_block, reads_property

_MOST_KEYS = 4


def fits_dict(region: Region, inputs: Inputs) -> bool:
    keys = {(key.template, key.node and code_of(key.node)) for key in inputs.keys}
    measures = sum(feed.has_own_dtype + feed.has_own_shape for feed in inputs.feeds)
    if inputs.impure_keys or graph_block(region) or len(keys) + measures > _MOST_KEYS:
        return False
    return all(_is_plain(region, key) for key in inputs.keys)


def _is_plain(region: Region, key: Key) -> bool:
    """Whether it can be hashed and read twice, and equal keys mean the same ops."""
    program, node = region.program, key.node
    if node is None:
        return True
    if reads_property(program, node) or not program.invariance.is_pure(node):
        return False
    if key.template == "repr({})":
        return is_shown_whole(program, node) and not region.is_graph_object(node)
    if key.template == "{}":
        return all(
            value.kind not in (Kind.UNKNOWN, Kind.EXTERNAL)
            and not (value.kind is Kind.INSTANCE and program.classes.foreign_bases(value.ref))
            for value in program.values.of(node)
        )
    return key.template.startswith("tuple(")
