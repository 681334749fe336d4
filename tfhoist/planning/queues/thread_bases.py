"""A `Thread` subclass whose `run` has become a dataset is a plain class.

class Feeder(threading.Thread):             ->    class Feeder(object):
    def __init__(self):                               def __init__(self):
        super(Feeder, self).__init__()
"""

from __future__ import annotations

import ast
import threading

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.api_calls import calls_in
from tfhoist.analysis.syntax.reaching import all_loads
from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import arguments, dotted, is_load, last_name, literal, parent
from tfhoist.planning.queues.code import OldName
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.draft import drop_everywhere

_INHERITED = {*dir(threading.Thread), "isAlive"}


def drop_thread_base(conversion: Conversion, cls: Scope) -> None:
    """The base stays if any code may still treat an object of the class as a thread."""
    assert isinstance(cls.node, ast.ClassDef)
    constructor = conversion.program.classes.method(cls, "__init__")
    if not constructor or len(cls.node.bases) != 1 or cls.decorators:
        return
    inherited = [call for call in calls_in(constructor) if last_name(call.func) == "__init__"]
    supers = [load for method in cls.body.children for load in method.body.loads.get("super", ())]
    if len(inherited) != 1 or supers[1:] or not isinstance(parent(inherited[0]), ast.Expr):
        return
    (call,) = inherited
    is_plain = all(dotted(given) or literal(given) is not ... for given in arguments(call))
    if is_plain and not _may_be_used_as_thread(conversion, constructor, call):
        statement = parent(call)
        assert isinstance(statement, ast.Expr)
        drop_everywhere(conversion, statement)
        conversion.new_bases[cls.node.bases[0]] = OldName("object")


def _may_be_used_as_thread(conversion: Conversion, constructor: Scope, inherited: ast.Call) -> bool:
    program, cls = conversion.program, constructor.owner_class
    assert cls
    selves = [
        load
        for method in cls.body.children
        if method.self_name
        for load in all_loads(method, method.self_name)
    ]
    try:
        made = [call.site for call in program.complete.callers(constructor)]
        uses = program.complete.carriers([*made, *selves])
    except Incomplete:
        return True
    for use in uses.difference(ast.walk(inherited)):
        match above := parent(use):
            case ast.Attribute(_, name):
                is_harmless = name not in _INHERITED or not is_load(above)
            case _:
                is_harmless = isinstance(above, ast.Assign | ast.Return)
        if not is_harmless and not conversion.is_gone(use):
            return True
    return not made
