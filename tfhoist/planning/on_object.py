"""When an object can keep a method's ops, and when its constructor can build them.

def __init__(self):                        def __init__(self):
    self._best = tf.argmax(self.q)             self._best = None

def act(self):                             def act(self):
    return sess.run(self._best)                if self._best is None:
                                                   self._best = tf.argmax(self.q)
"""

from __future__ import annotations

import ast
from functools import partial
from typing import NamedTuple

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import tests_before
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import (
    Scope,
    comprehension_binding,
    scope_of,
)
from tfhoist.analysis.syntax.tree import (
    call_taking,
    dotted,
    is_load,
    is_within,
    last_name,
    loops_around,
    names_in,
    parent,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.legality.cache_keys import Key, is_shown_whole, object_key, value_keys
from tfhoist.planning.legality.harmless_early import hazard
from tfhoist.planning.legality.invariant import is_steady
from tfhoist.planning.new_attributes import (
    constructions,
    copies_objects,
    takes_attributes,
    takes_more_tensors,
)
from tfhoist.planning.own_graph import changes_graph, reads_property
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

# With a graph seed an op's place in the graph sets the seeds of all later ones, and with several
# graphs the constructor's default graph need not be the method's.
_PLACE_MATTERS = (
    "set_random_seed",
    "set_seed",
    "Graph",
    "reset_default_graph",
    "device",
    "control_dependencies",
)


def method_around(function: Scope) -> Scope | None:
    """The function if it is a method, or else the method whose `self` it sees as a closure."""
    for scope in function.enclosing():
        if not isinstance(scope.node, ast.FunctionDef | ast.AsyncFunctionDef):
            return None
        if scope.self_name:
            return scope if function.owner_of(scope.self_name) is scope else None
    return None


def _class_around(function: Scope) -> Scope | None:
    method = method_around(function)
    return method.owner_class if method else None


def is_read_from_self(node: ast.expr) -> bool:
    names = names_in(node)
    behind = [followed(name) for name in names if scope_of(name).owner_of(name.id).is_function]
    return any(map(is_self, names)) or any(
        source not in names and is_read_from_self(source) for source in behind
    )


def can_keep(region: Region, own_operands: list[ast.expr]) -> bool:
    """Whether `self` is tied to one graph by what it holds, and takes new attributes."""
    program, cls = region.program, _class_around(region.scope)
    if not cls or not takes_more_tensors(program, cls):
        return False
    hidden = [read for f in region.functions for read in program.builders.of(f).reads]
    is_on_self = any(map(is_self, own_operands))
    held = [*own_operands, *(filter(is_read_from_self, hidden) if is_on_self else ())]
    is_tied = (
        any(map(region.is_graph_object, held))
        or _runs_on_only_graph(region)
        or _runs_in_own_session(region)
    )
    return is_tied and not _is_short_lived(region)


def _runs_in_own_session(region: Region) -> bool:
    """Whether the ops only run in a session that the object never replaces, and so on its graph."""
    runs = region.uses.runs
    is_only_run = bool(runs) and not region.uses.escapes
    return is_only_run and all(
        run.session and _is_own_for_good(region, run.session) for run in runs
    )


def _is_own_for_good(region: Region, node: ast.expr) -> bool:
    program, stored = region.program, followed(node)
    is_own = dotted(stored) and is_read_from_self(stored) and not reads_property(program, stored)
    return bool(is_own) and is_steady(region, program.lifetimes.of(region.scope), node)


def _runs_on_only_graph(region: Region) -> bool:
    """Whether the method uses its object's session, in a program that never changes its graph."""
    program = region.program
    runs = filter(None, map(program.runs.at, program.running.runs_in(region.scope)))
    has_session = any(run.session and is_read_from_self(run.session) for run in runs)
    return has_session and not changes_graph(program, region.scope.module)


def can_keep_any(region: Region) -> bool:
    """Whether `self` can keep ops that are known to be for the right graph."""
    program, cls = region.program, _class_around(region.scope)
    if not cls or not takes_attributes(program, cls):
        return False
    sessions = [run.session for run in region.uses.runs if run.session]
    # An object that holds a session could not be pickled or copied before, either.
    holds_session = any(map(is_read_from_self, sessions))
    return (holds_session or not copies_objects(program, cls.module)) and not _is_short_lived(
        region
    )


def _is_short_lived(region: Region) -> bool:
    """Whether the loop that repeats the method makes a new object, which would keep nothing."""
    program, cause = region.program, region.cause
    repeated = cause and (cause.loop or (cause.entry and cause.entry.node))
    if not repeated:
        return False
    extent = program.call_graph.extent(repeated)
    return any(map(extent.holds, constructions(program, _class_around(region.scope))))


def keys_for(region: Region, node: ast.expr) -> list[Key]:
    """The keys for something that stays the same for one object, where the graph keeps the ops."""
    key = object_key(region, node, region.scope.node)
    if key and not is_self(node):
        return [key]
    if not key and is_shown_whole(region.program, node):
        return value_keys(region.program, node)
    owner = next(filter(is_self, names_in(node)), None)
    if owner is None or not (key := object_key(region, owner, region.scope.node)):
        raise Refusal(
            "differs-by-object",
            f"{quoted(node)} may differ from one object to the next. The object cannot keep the "
            "ops, and nothing else tells its ops from another object's",
        )
    return [key]


def place_matters(region: Region) -> bool:
    return bool(region.program.usage.of(region.scope.module, *_PLACE_MATTERS))


def end_of_constructor(region: Region, operands: list[ast.expr]) -> ast.stmt | None:
    """The statement after which the constructor builds the very same ops, if there is one."""
    program, method = region.program, region.scope
    cls = method.owner_class
    constructor = cls and program.classes.method(cls, "__init__")
    if not cls or not constructor or constructor.outer is not cls or constructor is method:
        return None
    if place_matters(region) or constructor.body.results or not _all_can_build(region, constructor):
        return None
    leaves_early = any(isinstance(node, ast.Return) for node in constructor.body.exits)
    if leaves_early or constructor.self_name != method.self_name:
        return None
    # A subclass may set the attributes later, and a constructor may call the method itself.
    if (
        len(program.classes.family(cls)) > 1
        or method in program.call_graph.extent(constructor.node).functions
    ):
        return None
    for operand in operands:
        for name in names_in(operand):
            if (
                not is_self(name)
                and not comprehension_binding(name)
                and not _is_global(region, name, constructor)
            ):
                return None
    if any(next(contexts(program, unit, None), None) for unit in region.units):
        return None
    if region.functions or hazard(region, operands, None):
        return None
    assert isinstance(constructor.node, ast.FunctionDef)
    return constructor.node.body[-1]


def _all_can_build(region: Region, constructor: Scope) -> bool:
    """Whether there is only one object, which has no options or whose method is surely called.

    Otherwise one that never calls the method may have tensors on which the ops do not build.
    """
    program = region.program
    assert constructor.outer is not None
    if program.complete.gap(constructor) or _may_skip_constructor(program, constructor.outer):
        return False
    sites = constructions(program, constructor.outer)
    if len(constructor.parameters) == 1:
        return len(sites) <= 1
    cause = region.cause
    if len(sites) != 1 or loops_around(sites[0]) or not cause or not cause.loop:
        return False
    if len(cause.calls) != 1 or scope_of(sites[0]) is not scope_of(cause.loop):
        return False
    tests = set(tests_before(cause.calls[0], None)).difference(tests_before(sites[0], None))
    return all(isinstance(parent(test), ast.While) for test in tests)


class Declaration(NamedTuple):
    statement: ast.stmt
    """A statement of the constructor, or else the class, whose own attribute serves any object."""
    is_after: bool = False


def place_for_none(region: Region) -> Declaration:
    """Where `self._op = None` surely runs before the method: last in the constructor, or first."""
    program, cls = region.program, _class_around(region.scope)
    assert cls is not None
    assert isinstance(cls.node, ast.ClassDef)
    constructor = program.classes.method(cls, "__init__")
    if not constructor or constructor.outer is not cls or not constructor.self_name:
        return Declaration(cls.node)
    if _may_skip_constructor(program, cls):
        return Declaration(cls.node)
    assert isinstance(constructor.node, ast.FunctionDef)
    body = constructor.node.body
    constructors = {program.classes.method(m, "__init__") for m in program.classes.family(cls)}
    is_last_in_time = not any(map(call_taking, _selves_outside_super(constructor))) and all(
        region.scope not in program.call_graph.extent(other.node).functions
        and _ends_by(program, other, constructor)
        for other in filter(None, constructors)
    )
    if is_last_in_time:
        return Declaration(body[-1], is_after=True)
    # A base class from a library may allow no attribute before its own constructor has run.
    if constructors == {constructor} and not program.classes.foreign_bases(cls):
        return Declaration(body[0], is_after=ast.get_docstring(constructor.node) is not None)
    return Declaration(cls.node)


def _may_skip_constructor(program: Program, cls: Scope) -> bool:
    """`cls.__new__(cls)` makes an object without it, and so does a change of `__class__`."""
    named = partial(program.project.attributes_named, cls.module)
    return not all(map(is_load, named("__class__"))) or any(
        scope_of(read).name != "__new__" and not _makes_other_class(program, parent(read), cls)
        for read in named("__new__")
    )


def _makes_other_class(program: Program, call: ast.AST, cls: Scope) -> bool:
    made = program.values.of(call.args[0]) if isinstance(call, ast.Call) and call.args else ()
    family = program.classes.family(cls)
    return bool(made) and all(each.kind is Kind.CLASS and each.ref not in family for each in made)


def _ends_by(program: Program, constructor: Scope, base: Scope) -> bool:
    """Whether a constructor always runs that of a base class to its end."""
    if any(isinstance(node, ast.Return) for node in constructor.body.exits):
        return False
    assert isinstance(constructor.node, ast.FunctionDef)
    calls = [s.value for s in constructor.node.body if isinstance(s, ast.Expr)]
    inherited = [f for call in calls for f in program.call_graph.called(call)]
    return constructor is base or any(
        other.name == "__init__" and other is not constructor and _ends_by(program, other, base)
        for other in inherited
    )


def _selves_outside_super(constructor: Scope) -> list[ast.Name]:
    return [
        load
        for load in constructor.body.loads.get(constructor.self_name or "", ())
        if last_name(getattr(parent(load), "func", load)) not in ("super", "__init__")
    ]


def _is_global(region: Region, name: ast.Name, constructor: Scope) -> bool:
    """Whether it means the same in the constructor, and is bound before the class is."""
    module = region.scope.module.scope
    if any(
        is_within(binding, unit) for binding in reaching(name).bindings for unit in region.units
    ):
        return True
    is_same = scope_of(name).owner_of(name.id) is module is constructor.owner_of(name.id)
    return is_same and all(
        getattr(binding, "lineno", 0) < getattr(constructor.node, "lineno", 0)
        for binding in reaching(name).bindings
    )
