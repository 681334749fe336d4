"""Whether a new attribute on the objects of a class would go unnoticed."""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.scopes import (
    Module,
    Scope,
    scope_of,
    source_order,
)
from tfhoist.analysis.syntax.tree import (
    arguments,
    call_taking,
    is_called,
    is_load,
    last_name,
    names_in,
    parent,
    statement_of,
)
from tfhoist.analysis.values.classes import is_self
from tfhoist.catalog.model import Kind
from tfhoist.planning.legality.all_uses import all_uses
from tfhoist.planning.placeholders.definitions import DEPTH, definitions

_OWN_ATTRIBUTE_RULES = (
    *("__slots__", "__getattr__", "__getattribute__", "__setattr__"),
    *("__getstate__", "__reduce__", "__reduce_ex__", "__copy__", "__deepcopy__"),
)
_LISTING = ("vars", "dir", "inspect.getmembers")
_PICKLERS = ("pickle", "cPickle", "six.moves.cPickle", "cloudpickle", "dill")
_COPYING = (
    *("copy.copy", "copy.deepcopy", "joblib.dump"),
    *(f"{module}.{function}" for module in _PICKLERS for function in ("dump", "dumps")),
)
_UNPICKLING = tuple(f"{module}.{name}" for module in _PICKLERS for name in ("load", "loads"))


def takes_attributes(program: Program, cls: Scope, may_be_model: bool = False) -> bool:
    """Whether a new attribute on its objects goes unnoticed."""
    return takes_more_tensors(program, cls, may_be_model) and not _may_be_copied(program, cls)


def takes_more_tensors(program: Program, cls: Scope, may_be_model: bool = False) -> bool:
    """The same for an object that holds a tensor, and so cannot be pickled anyway."""
    classes = program.classes
    # A Keras model wraps and saves the lists and dicts that are set on it.
    is_model = any(
        b.kind is Kind.TENSORFLOW and "Model" in b.ref for b in classes.foreign_bases(cls)
    )
    if (is_model and not may_be_model) or _is_read_whole(program, cls):
        return False
    return not any(
        classes.declared(member, name) or {"dataclass", "define", "s"} & {*member.decorator_names}
        for member in classes.family(cls)
        for name in _OWN_ATTRIBUTE_RULES
    )


def _is_read_whole(program: Program, cls: Scope) -> bool:
    """Whether some code may list all the attributes of one of its objects."""
    classes, values = program.classes, program.values
    related = {*classes.family(cls), *classes.lineage(cls)}
    listed = _given_to(program, cls.module, _LISTING)
    for module in program.project.companions(cls.module, "__dict__"):
        listed += [read.value for read in module.attributes_named("__dict__")]
    has_unseen = False
    for subject in listed:
        for value in values.of(subject):
            if value.kind is Kind.INSTANCE and value.ref in related:
                return True
            is_unseen = value.kind is Kind.UNKNOWN
            if is_unseen and not _is_made_elsewhere(program, subject, DEPTH):
                has_unseen = True
    return has_unseen and _is_let_out(program, cls)


def _may_be_copied(program: Program, cls: Scope) -> bool:
    """Pickling and copying go on into whatever an object holds."""
    copied = _given_to(program, cls.module, _COPYING)
    return any(Kind.INSTANCE in program.values.leaf_kinds(subject) for subject in copied)


def _given_to(program: Program, module: Module, functions: tuple[str, ...]) -> list[ast.expr]:
    """What these functions are called on. One that is only handed on stands for anything."""
    found: list[ast.expr] = []
    for function in program.usage.of_library(module, *functions):
        call = parent(function)
        if isinstance(call, ast.Call) and call.func is function:
            found += arguments(call)[:1]
        elif call_taking(function):
            found += [name for name in names_in(statement_of(function)) if is_load(name)]
    return found


def _is_made_elsewhere(program: Program, node: ast.AST, depth: int) -> bool:
    """Whether it holds parsed options, or was unpickled, and so is none of the live objects."""
    if isinstance(node, ast.Call) and not program.call_graph.called(node):
        return last_name(node.func) == "parse_args" or node.func in program.usage.of_library(
            scope_of(node).module, *_UNPICKLING
        )
    found = definitions(program, node) if depth else []
    return bool(found) and all(_is_made_elsewhere(program, each, depth - 1) for each in found)


def copies_objects(program: Program, module: Module) -> bool:
    return bool(program.usage.of_library(module, *_COPYING))


def constructions(program: Program, cls: Scope | None) -> list[ast.AST]:
    """The calls that make an object of the class."""
    family = program.classes.family(cls) if cls else frozenset()
    uses = [use for member in family for use in program.calls.uses(member.node)]
    return sorted(map(parent, filter(is_called, all_uses(program, uses))), key=source_order)


def misses_class(program: Program, store: ast.AST, cls: Scope | None) -> bool:
    """A store on an object of unknown kind misses a class whose objects are all followed."""
    thing = store.args[0] if isinstance(store, ast.Call) else getattr(store, "value", None)
    if not cls or thing is None or is_self(thing) or _is_let_out(program, cls):
        return False
    related = {*program.classes.family(cls), *program.classes.lineage(cls)}
    own = (v for v in program.values.of(thing) if v.kind in (Kind.INSTANCE, Kind.CLASS))
    return not any(value.ref in related for value in own)


def _is_let_out(program: Program, cls: Scope) -> bool:
    """Whether one of its objects may get to where the analysis no longer knows what it is."""
    classes = program.classes
    related = {base for member in classes.family(cls) for base in classes.lineage(member)}
    methods = [method for member in related for method in member.body.children]
    selves = [load for m in methods for load in m.body.loads.get(m.self_name or "", ())]
    made = constructions(program, cls)
    constructor = classes.method(cls, "__init__")
    if not made or (constructor and program.complete.gap(constructor)):
        return True
    try:
        carriers = program.complete.carriers([*made, *selves])
    except Incomplete:
        return True
    return not all(_is_followed(program, node) for node in carriers if isinstance(node, ast.expr))


def _is_followed(program: Program, node: ast.expr) -> bool:
    above = parent(node)
    if call := call_taking(node):
        callees = program.calls.callees(call)
        is_seen = bool(callees) and all(callee.parameter_for(node) for callee in callees)
        return is_seen or last_name(call.func) in ("super", "isinstance", "__init__")
    if isinstance(above, ast.Assign) and above.value is node:
        return all(
            isinstance(t, ast.Name) or is_self(getattr(t, "value", t)) for t in above.targets
        )
    is_target = isinstance(getattr(node, "ctx", None), ast.Store)
    return is_target or isinstance(above, ast.Attribute | ast.Compare | ast.Expr)
