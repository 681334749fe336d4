"""When an object can keep a method's ops, and when its constructor can build them."""

from __future__ import annotations

import ast

from tfhoist.analysis.program import Program
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Scope, comprehension_binding, scope_of
from tfhoist.analysis.syntax.tree import is_within, names_in
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.legality.cache_keys import Key, is_shown_whole, object_key, value_keys
from tfhoist.planning.legality.harmless_early import hazard
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_OWN_ATTRIBUTE_RULES = ("__slots__", "__getattr__", "__setattr__", "__getstate__")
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


def is_read_from_self(node: ast.expr) -> bool:
    names = names_in(node)
    behind = [followed(name) for name in names if scope_of(name).owner_of(name.id).is_function]
    return any(map(is_self, names)) or any(
        source not in names and is_read_from_self(source) for source in behind
    )


def can_keep(region: Region, own_operands: list[ast.expr]) -> bool:
    """Whether `self` is tied to one graph by a tensor of its own, and takes new attributes."""
    program, cls = region.program, region.scope.owner_class
    if not cls or not region.scope.self_name or not takes_attributes(program, cls):
        return False
    hidden = [read for f in region.functions for read in program.builders.of(f).reads]
    is_on_self = any(map(is_self, own_operands))
    held = [*own_operands, *(filter(is_read_from_self, hidden) if is_on_self else ())]
    return any(map(region.is_graph_object, held))


def takes_attributes(program: Program, cls: Scope, may_be_model: bool = False) -> bool:
    """A Keras model wraps and saves the lists and dicts that are set on it."""
    classes = program.classes
    is_model = any(
        b.kind is Kind.TENSORFLOW and "Model" in b.ref for b in classes.foreign_bases(cls)
    )
    shows_attributes = "__dict__" in cls.module.source.text or "vars(self" in cls.module.source.text
    if shows_attributes or (is_model and not may_be_model):
        return False
    return not any(
        classes.declared(member, name) or "dataclass" in member.decorator_names
        for member in classes.family(cls)
        for name in _OWN_ATTRIBUTE_RULES
    )


def keys_for(region: Region, node: ast.expr) -> list[Key]:
    """The keys for something that stays the same for one object, where the graph keeps the ops."""
    if key := object_key(region, node, region.scope.node):
        return [key]
    if is_shown_whole(region.program, node):
        return value_keys(region.program, node)
    owner = next(filter(is_self, names_in(node)), None)
    if owner is None or not (key := object_key(region, owner, region.scope.node)):
        raise Refusal("unnamed", f"{quoted(node)} may differ from one object to the next")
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
    if place_matters(region) or constructor.body.results:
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
