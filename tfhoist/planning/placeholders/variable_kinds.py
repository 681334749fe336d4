"""Kinds of Variable on which a feed, or `load`, does not do what assigning a constant did.

One use anywhere in the program counts, for a Variable is not traced to the line that made it.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Module
from tfhoist.analysis.syntax.tree import argument, call_taking, has_unpacking, literal
from tfhoist.catalog.model import Kind, Trait, has_trait

_TAKING_OPTIONS = ("Variable", "get_variable", "variable_scope", "VariableScope", "arg_scope")
_MAKING_RESOURCES = (
    *("enable_resource_variables", "ResourceVariable", "set_use_resource"),
    *("enable_v2_behavior", "keras", "eager", "v2"),
)
_AVOIDING_RESOURCES = ("disable_v2_behavior", "disable_resource_variables")
# They replace a Variable's initializer, through which `load` works, or split the Variable.
_BREAKING_LOAD = (
    *("init_from_checkpoint", "warm_start", "WarmStartSettings", "set_partitioner"),
    *("fixed_size_partitioner", "variable_axis_size_partitioner", "min_max_variable_partitioner"),
    *("distribute", "Module"),
)


def may_be_resource(program: Program, module: Module) -> bool:
    """A resource Variable adopts the memory of an array that is fed to its assign."""
    usage = program.usage
    is_opted_in = (
        usage.of(module, *_MAKING_RESOURCES)
        or usage.imports(module, "keras", "tf_keras", "sonnet", "tensorflow_hub")
        or _imports_part(program, module, "keras", "eager")
        or _is_given(program, module, "use_resource", harmless=(False, None))
    )
    is_release_1 = program.releases.of(module).major == 1
    return bool(is_opted_in) or not (is_release_1 or usage.of(module, *_AVOIDING_RESOURCES))


def may_break_load(program: Program, module: Module) -> bool:
    made = program.usage.calls_of(module, "Variable")
    return bool(
        program.usage.of(module, *_BREAKING_LOAD)
        or _is_given(program, module, "partitioner", harmless=(None,))
        or _is_given(program, module, "validate_shape", harmless=(True, None))
        or any(len(call.args) > 2 for call in program.usage.calls_of(module, "assign"))
        or any(argument(call, None, "shape") for call in made)
        or (any(map(has_unpacking, made)) and program.project.companions(module, "shape"))
        or any(_may_be_unfeedable(program, argument(call, 0, "initial_value")) for call in made)
    )


def _may_be_unfeedable(program: Program, initial: ast.expr | None) -> bool:
    """`load` feeds the initial value, which is forbidden once building has read that value."""
    binding = sole_binding(initial) if initial else None
    if initial is None or binding is None:
        return False
    is_constant = has_trait(program.symbols.of(followed(initial)), Trait.FOLDS)
    takers = [call_taking(use) for use in program.calls.uses(binding)]
    kinds = [program.values.kinds(taker) for taker in takers if taker]
    return is_constant and any(Kind.VARIABLE not in each for each in kinds)


def _is_given(program: Program, module: Module, option: str, harmless: tuple[object, ...]) -> bool:
    if not program.project.companions(module, option):
        return False
    calls = program.usage.calls_of(module, "assign", *_TAKING_OPTIONS)
    given = filter(None, (argument(call, None, option) for call in calls))
    return any(map(has_unpacking, calls)) or any(literal(value) not in harmless for value in given)


def _imports_part(program: Program, module: Module, *parts: str) -> bool:
    """`from tensorflow.keras import layers` uses Keras without spelling it again."""
    for part in parts:
        for other in program.project.companions(module, part):
            for node in ast.walk(other.scope.node):
                if not isinstance(node, ast.Import | ast.ImportFrom):
                    continue
                paths = [getattr(node, "module", None) or "", *(a.name for a in node.names)]
                if any(part in path.split(".") for path in paths):
                    return True
    return False
