"""Which of the library's APIs a file is written for, since a fix has to compile against it."""

from __future__ import annotations

from dataclasses import dataclass

from tfhoist.java.library import TYPED_TENSORS
from tfhoist.java.names import JavaNames, imported_name
from tfhoist.java.ownership import factory_class
from tfhoist.java.releases import JavaPin

_CURRENT_PACKAGES = ("org.tensorflow.ndarray.", "org.tensorflow.types.family.")


@dataclass(frozen=True)
class Dialect:
    """None stands for "nothing tells"."""

    is_current: bool
    generic_tensor: bool | None
    """`Tensor<T>`: legacy 1.4 to 1.15, and the current API's 0.2."""
    runs_give_result: bool | None
    """`Result` in place of a list: the current API from 0.5."""


def dialect_of(names: JavaNames, pin: JavaPin | None) -> Dialect:
    generic_types, classes, run_types, methods = set(), set(), set(), set()
    for node in names.tree.nodes:
        if node.kind == "generic_type":
            generic_types.add(node.children[0].text.rpartition(".")[2])
        elif node.kind == "type_identifier":
            classes.add(names.library_class(node))
        elif node.method and (owner := factory_class(names, node)):
            classes.add(owner)
            methods.add(f"{owner}.{node.method}")
        elif node.method == "expect":
            methods.add("expect")
        elif node.method == "run" and names.class_of(node.receiver) == "Runner":
            holder = names.variable(node.parent.child("name")) if node.role == "value" else None
            if holder and holder.type:
                is_element = node.parent.kind == "enhanced_for_statement"
                declared = names.library_class(holder.type)
                run_types.add("List" if is_element and declared == "Tensor" else declared)
    imports = [imported_name(node) for node in names.imports]
    is_legacy = bool(methods & {"Tensor.create", "Tensors.create"})
    is_current = not is_legacy and (
        bool(classes & TYPED_TENSORS) or any(name.startswith(_CURRENT_PACKAGES) for name in imports)
    )
    generic = result = None
    if pin is not None:
        is_current = not is_legacy and (is_current or not pin.is_legacy)
        generic = pin.release >= (1, 4) if pin.is_legacy else pin.release < (0, 3)
        result = not pin.is_legacy and pin.release >= (0, 5)
    # The code outweighs a build file, which may belong to other code.
    if "Result" in run_types or "org.tensorflow.Result" in imports:
        return Dialect(True, False, True)
    if "Tensor" in generic_types or methods & {"expect", "Tensors.create"}:
        return Dialect(is_current, True, False)
    if is_legacy and generic_types & {"Output", "Operand"}:
        generic = True
    elif is_current and generic is None:
        generic = False
    return Dialect(is_current, generic, False if is_legacy or "List" in run_types else result)
