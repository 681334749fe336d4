"""The same expression in several places needs only one op.

if is_training:
    sess.run([tf.argmax(logits, 1), train])    # both read one `logits_argmax`
else:
    sess.run([tf.argmax(logits, 1), loss])
"""

from __future__ import annotations

import ast
from collections.abc import Hashable

from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import comprehension_binding
from tfhoist.analysis.syntax.tree import is_within, names_in, parent
from tfhoist.catalog.model import Effect, Symbol, Topic, Trait, has_trait


def likeness(region: Region, unit: ast.AST) -> Hashable | None:
    """What twins have in common. None if the op needs to be one of its own."""
    if not isinstance(unit, ast.expr):
        return None
    alone = Region(region.program, [unit])
    is_pure = all(_is_interchangeable(*build.action) for build in alone.builds)
    is_idle = has_trait(region.program.symbols.of(unit), Trait.DOES_NOTHING)
    if not is_idle and (not is_pure or alone.functions or alone.uses.escapes):
        return None
    if not all(map(region.program.invariance.is_pure, alone.operands)):
        return None
    names = [name for name in names_in(unit) if not comprehension_binding(name)]
    sources = tuple(reaching(name).bindings for name in names)
    return ast.dump(unit), sources, tuple(contexts(region.program, unit, None))


def _is_interchangeable(effect: Effect, symbol: Symbol | None) -> bool:
    return effect is Effect.PURE or bool(symbol and symbol.topic is Topic.INITIALIZER)


def first_twins(region: Region) -> dict[ast.AST, ast.AST]:
    """For each unit, the first that is just like it. That may be the unit itself."""
    firsts: dict[Hashable, ast.AST] = {}
    return {unit: firsts.setdefault(likeness(region, unit) or unit, unit) for unit in region.units}


def is_built_either_way(region: Region, unit: ast.AST, test: ast.expr) -> bool:
    """Whether the unit has a twin in the other arm of this test."""
    choice = parent(test)
    own = likeness(region, unit) if isinstance(choice, ast.If) and region.units[1:] else None
    if own is None or not isinstance(choice, ast.If):
        return False
    twins = [other for other in region.units if likeness(region, other) == own]
    return all(
        any(is_within(twin, s) for twin in twins for s in arm if not hasattr(s, "body"))
        for arm in (choice.body, choice.orelse)
    )
