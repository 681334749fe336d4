"""A metric that is set to zero before each use is as good as a new one.

for epoch in range(epochs):
    accuracy, update = tf.metrics.accuracy(labels, predictions)
    sess.run(tf.local_variables_initializer())
    sess.run(update, feed)
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.runs import Run
from tfhoist.analysis.regions.leaks import is_metric, is_state
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import block_of, end, is_within, start, statement_of
from tfhoist.catalog import framework

_COLLECTIONS = [framework.LOCAL, "metric_variables"]


def is_reset_before_use(region: Region) -> bool:
    program, uses = region.program, region.uses
    state = list(filter(is_state, region.builds))
    if not all(is_metric(build) and not _is_collected(build.node) for build in state):
        return False
    if not uses.runs or uses.escapes or uses.carried or len(region.by_level()) > 1:
        return False
    # Any other reader could count the metrics, or look at an earlier one.
    readers = program.collections.readers(region.scope.module, _COLLECTIONS)
    if any(program.symbols.name(reader) != "local_variables_initializer" for reader in readers):
        return False
    last = statement_of(region.units[-1])
    block = block_of(last)
    for index in range(block.index(last) + 1, len(block)):
        statement = block[index]
        reset = program.runs.at(statement.value) if isinstance(statement, ast.Expr) else None
        if reset and _resets_all(region, reset, last):
            return all(_is_after(run, reset, block[index + 1 :]) for run in uses.runs)
    return False


def _is_collected(call: ast.AST) -> bool:
    keywords = [keyword.arg or "collections" for keyword in getattr(call, "keywords", ())]
    has_many = len(getattr(call, "args", ())) > 3
    return has_many or any(name.endswith("collections") for name in keywords)


def _resets_all(region: Region, run: Run, last: ast.stmt) -> bool:
    """Whether it runs an initializer of the local Variables that is made after the metric."""
    made = followed(run.fetches) if run.fetches else run.call
    parts = [made]
    if isinstance(made, ast.List | ast.Tuple):
        parts = list(map(followed, made.elts))
    elif isinstance(made, ast.Call) and region.program.symbols.name(made) == "group":
        parts = list(map(followed, made.args))
    return any(
        region.program.symbols.name(part) == "local_variables_initializer"
        and statement_of(part) in block_of(last)
        and start(part) > end(last)
        for part in parts
    )


def _is_after(run: Run, reset: Run, later: list[ast.stmt]) -> bool:
    sessions = {each.session and code_of(each.session) for each in (run, reset)}
    return len(sessions) == 1 and any(is_within(run.call, statement) for statement in later)
