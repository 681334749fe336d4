"""Two ways to write an iterator that hide how simple it is.

    if pairs:                                            def drive(sess, feed):
        rows = make_one_shot_iterator(data.batch(2))         for step in range(steps):
    else:                                                        if is_graph:
        rows = make_one_shot_iterator(data)                          sess.run(feed.get_next())
    row = rows.get_next()                                        else:
                                                                     next(feed)

On the left, the two iterators exclude each other, so they count as one. On the right, `next`
changes only a `feed` that is no TensorFlow iterator, and the op is never built on such a one.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.scopes import code_of
from tfhoist.analysis.syntax.tree import dotted, last_name, parent, receiver
from tfhoist.catalog.model import Kind


def alternatives(region: Region) -> list[ast.Call]:
    """The iterators that one `if` statement chooses among, if there are several."""
    symbols = region.program.symbols
    made = [
        site
        for site in region.sites
        if isinstance(site, ast.Call) and (symbol := symbols.of(site))
        if symbol.result is Kind.ITERATOR
    ]
    statements = [above for above in map(parent, made) if isinstance(above, ast.Assign)]
    if len(made) < 2 or len(statements) < len(made):
        return []
    targets = {code_of(target) for statement in statements for target in statement.targets}
    is_alike = len(targets) == 1 and len({last_name(call.func) for call in made}) == 1
    choice = region.unit_of(made[0])
    if not is_alike or not isinstance(choice, ast.If) or not targets.pop().isidentifier():
        return []
    return made if _chooses_one(choice, statements) else []


def _chooses_one(choice: ast.If, statements: list[ast.Assign]) -> bool:
    """Whether each branch of the chain holds exactly one of the statements, and they are all."""
    branches = [choice.body]
    while len(choice.orelse) == 1 and isinstance(choice.orelse[0], ast.If):
        choice = choice.orelse[0]
        branches.append(choice.body)
    branches.append(choice.orelse)
    counts = [sum(statement in branch for statement in statements) for branch in branches]
    return counts == [1] * len(statements)


def advanced_iterator(region: Region) -> ast.expr | None:
    """The `feed` of a region that is only `feed.get_next()`."""
    if len(region.sites) != 1 or len(region.operands) != 1:
        return None
    owner, symbol = receiver(region.sites[0]), region.builds[0].action.symbol
    is_advanced = symbol is not None and symbol.name == "ITERATOR.get_next"
    return owner if is_advanced and owner and dotted(owner) else None
