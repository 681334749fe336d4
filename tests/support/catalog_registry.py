"""Read one release's op registry, and which of its functions are the same under several names.

This script runs in the interpreter of that release, which may be Python 2.7. It writes JSON to the
file that it is given. `tests/derive_catalog.py` joins the answers of several releases.
"""

import json
import sys
import types

import tensorflow
from tensorflow.core.framework import types_pb2
from tensorflow.python.framework import op_def_registry
from tensorflow.python.util import tf_decorator

COMPAT = getattr(tensorflow, "compat", None)
V1, V2 = getattr(COMPAT, "v1", tensorflow), getattr(COMPAT, "v2", None)
OP_NAMESPACES = (
    "audio bitwise debugging dtypes image io linalg manip math nn quantization random sets signal "
    "sparse spectral strings"
).split()
OTHER_NAMESPACES = ["losses", "metrics", "summary", "train"]
INTERNAL = ("ops", "framework", "training", "summary", "client")
HANDLES = (types_pb2.DT_RESOURCE, types_pb2.DT_VARIANT)


def public_names(root, namespaces):
    for namespace in [""] + namespaces:  # noqa: RUF005
        module = getattr(root, namespace, None) if namespace else root
        for name in dir(module) if module else []:
            value = getattr(module, name, None)
            if callable(value) and not name.startswith("_"):
                yield (namespace + "." + name).lstrip("."), value


def is_at_home(value, module):
    """Whether people import it from this module. Many others hold it by the way."""
    defining = getattr(tf_decorator.unwrap(value)[1], "__module__", None) or ""
    homes = (module, "gen_" + module, module + "_impl")
    return module == "nn" or defining.rpartition(".")[2] in homes


def internal_names():
    for path, module in sorted(sys.modules.items()):
        parts = path.split(".")
        is_internal = len(parts) == 4 and parts[:2] == ["tensorflow", "python"]
        if module and is_internal and parts[2] in INTERNAL:
            for name, value in sorted(vars(module).items()):
                if callable(value) and not name.startswith("_") and is_at_home(value, parts[3]):
                    yield ".".join(parts[1:]) + "." + name, value


def definition_of(name):
    if hasattr(op_def_registry, "get"):
        return op_def_registry.get(name)
    return op_def_registry.get_registered_ops().get(name)


def op_of(function):
    """The op that a generated function builds. None for one that is written in Python."""
    function = tf_decorator.unwrap(function)[1]
    if not isinstance(function, types.FunctionType) or ".gen_" not in function.__module__:
        return None
    wanted = function.__name__.replace("_", "").lower()
    texts = [text for text in function.__code__.co_consts if isinstance(text, str)]
    found = [definition_of(text) for text in texts if text.lower() == wanted]
    return next((definition for definition in found if definition), None)


def dtype_name(number):
    return tensorflow.as_dtype(number).name


def described(op):
    attributes = {attribute.name: attribute for attribute in op.attr}
    arguments = list(op.input_arg) + list(op.output_arg)
    inputs = []
    for argument in op.input_arg:
        entry = {"name": argument.name, "is_list": bool(argument.number_attr)}
        if argument.type_attr:
            attribute = attributes[argument.type_attr]
            entry["variable"] = attribute.name
            entry["allowed"] = [dtype_name(t) for t in attribute.allowed_values.list.type]
            entry["has_default"] = attribute.HasField("default_value")
        elif argument.type:
            entry["fixed"] = dtype_name(argument.type)
        inputs.append(entry)
    outputs = op.output_arg
    return {
        "op": op.name,
        "has_state": op.is_stateful or any(a.is_ref or a.type in HANDLES for a in arguments),
        "attributes": sorted(attributes),
        "takes_function": any("func" in attribute.type for attribute in op.attr),
        "inputs": inputs,
        "outputs": len(outputs),
        "gives_list": any(output.number_attr or output.type_list_attr for output in outputs),
    }


def main():
    ops = {name: op_of(value) for name, value in public_names(V1, OP_NAMESPACES)}
    namespaces = OP_NAMESPACES + OTHER_NAMESPACES
    in_1, in_either = {}, {}
    for root in filter(None, (V1, V2)):
        for name, value in public_names(root, namespaces):
            in_either.setdefault(id(value), set()).add(name)
            if root is V1:
                in_1.setdefault(id(value), set()).add(name)
    same = {name: sorted(in_1[id(value)]) for name, value in public_names(V1, namespaces)}
    same.update((name, sorted(in_either.get(id(value), []))) for name, value in internal_names())
    answer = {
        "version": tensorflow.__version__,
        "ops": {name: described(op) for name, op in ops.items() if op},
        "same": same,
    }
    with open(sys.argv[1], "w") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main()
