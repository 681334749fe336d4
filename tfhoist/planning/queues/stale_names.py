"""The names and docstrings that speak of a queue, where there now is a dataset or an iterator."""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.model import Queue, Val, is_only_parts, parts_of
from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import has_unpacking, is_load
from tfhoist.analysis.values.classes import is_self
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.legality import is_shared
from tfhoist.planning.queues.plan import QUEUE_IN_NAME, HelperRole


def roles(conversion: Conversion) -> dict[Scope, set[HelperRole]]:
    found = {scope: {HelperRole.TAKES_RECORD} for scope in conversion.record_takers}
    for frame in conversion.changes:
        is_alone = frame in conversion.returned and not conversion.returned[frame][1]
        if is_alone or _noun(conversion, [frame.result]) == "dataset":
            found.setdefault(frame.scope, set()).add(HelperRole.RETURNS_DATASET)
    return found


def misnamed(conversion: Conversion) -> dict[Scope, dict[str, str]]:
    """By their owner, the variables, attributes and private functions, with what they now give."""
    held: dict[tuple[Scope, str], list[Val | None]] = {}
    for frame in conversion.changes:
        scope = frame.scope
        if not scope.is_function or "locals" in scope.body.loads:
            continue
        for name, bindings in scope.body.bindings.items():
            if not isinstance(bindings[0], ast.arg) or _has_known_callers(conversion, scope):
                held.setdefault((scope, name), []).extend(map(frame.values.get, bindings))
        if scope.name.startswith("_") and scope.outer and not scope.outer.is_function:
            held.setdefault((scope.outer, scope.name), []).append(frame.result)
        for name, uses in scope.body.attributes.items() if scope.owner_class else ():
            for store in (use for use in uses if not is_load(use) and is_self(use.value)):
                assert scope.owner_class
                held.setdefault((scope.owner_class, name), []).append(frame.values.get(store))
    found: dict[Scope, dict[str, str]] = {}
    for (owner, name), values in held.items():
        noun = _noun(conversion, values) if re.search(QUEUE_IN_NAME, name) else None
        if noun and (not owner.is_class or _is_only_in(conversion, owner, name)):
            found.setdefault(owner, {})[name] = noun
    return found


def _noun(conversion: Conversion, values: list[Val | None]) -> str | None:
    parts = parts_of(*values)
    own = [part for part in parts if isinstance(part, Queue) and part in conversion.filled]
    if not all(map(is_only_parts, values)) or own != parts:
        return None
    nouns = {"iterator" if is_shared(queue) else "dataset" for queue in own}
    return nouns.pop() if len(nouns) == 1 else None


def _has_known_callers(conversion: Conversion, function: Scope) -> bool:
    """Whether each keyword that a call gives it is in sight."""
    if function in conversion.adapted:
        return True
    try:
        sites = [call.site for call in conversion.program.complete.callers(function)]
    except Incomplete:
        return False
    return all(isinstance(site, ast.Call) and not has_unpacking(site) for site in sites)


def _is_only_in(conversion: Conversion, cls: Scope, name: str) -> bool:
    """Whether only the class's own methods use a member, and no relative could."""
    program, classes = conversion.program, conversion.program.classes
    if classes.family(cls) != {cls} or classes.foreign_bases(cls) or cls.decorators:
        return False
    is_looked_up = any(text.value == name for text in program.usage.strings(cls.module, name))
    return not is_looked_up and all(
        is_self(use.value) for use in program.project.attributes_named(cls.module, name)
    )
