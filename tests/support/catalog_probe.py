"""Call TensorFlow's symbols, and say what each call did to the graph.

This script runs in the interpreter under test, which may be Python 2.7. It reads a JSON list of
catalog names on standard input, and writes the facts about each to the file that it is given.
"""

import json
import re
import sys
from functools import reduce

import numpy
import tensorflow
from catalog_samples import (
    ARGUMENTS,
    ARGUMENTS_TO_RUN,
    BY_PARAMETER,
    FALLBACKS,
    NEVER_CALLED,
    OWNERS,
    SAMPLES,
)
from tensorflow.python.util import tf_inspect

tf = getattr(getattr(tensorflow, "compat", None), "v1", tensorflow)
if hasattr(tf, "disable_v2_behavior"):
    tf.disable_v2_behavior()
# Keras 3 does not work on a graph, so calling it here would tell nothing.
HAS_GRAPH_KERAS = tensorflow.__version__.startswith("1.")
KERAS = ("keras.", "MODEL.", "LAYER.")


class Samples(dict):
    """Builds each sample in a new default graph when an expression first names it."""

    def __init__(self):
        tf.reset_default_graph()
        if HAS_GRAPH_KERAS:
            tf.keras.backend.clear_session()
        self.update(tf=tf, np=numpy, pack=lambda *given, **named: (given, named))

    def evaluate(self, expression):
        for name in re.findall(r"(?<![.\w])\w+\b(?!=)", expression):
            if name in SAMPLES and name not in self:
                self[name] = self.evaluate(SAMPLES[name])
        return eval(expression, dict(self))


def resolve(name, samples, outside_v1=False):
    """With `outside_v1`, what TensorFlow 2 has under that name, if it is another function."""
    if outside_v1:
        newer = reduce(getattr, name.split("."), tensorflow)
        if newer is resolve(name, samples):
            raise LookupError(name)
        return newer
    first, _, member = name.partition(".")
    if first in OWNERS:
        return getattr(samples.evaluate(OWNERS.get(name, OWNERS[first])), member)
    for root in (tf, tensorflow):
        try:
            for part in name.split("."):
                root = getattr(root, part)
        except (AttributeError, ImportError):
            continue
        return root
    raise LookupError(name)


def parameters_of(function):
    """The names of the parameters and of the required ones, as far as they can be told."""
    inspect = getattr(tf_inspect, "getfullargspec", None) or tf_inspect.getargspec
    try:
        spec = inspect(function.__init__ if isinstance(function, type) else function)
    except (TypeError, ValueError):
        return [], []
    required = spec.args[: len(spec.args) - len(spec.defaults or ())]
    return [
        [name for name in names if name not in ("self", "cls")] for names in (spec.args, required)
    ]


def argument_lists(name, required, is_run=False):
    if is_run and name in ARGUMENTS_TO_RUN:
        return ARGUMENTS_TO_RUN[name]
    if name in ARGUMENTS:
        return [ARGUMENTS[name]]
    lists = [", ".join(BY_PARAMETER.get(p, fallback) for p in required) for fallback in FALLBACKS]
    return sorted(set(lists), key=lists.index)


def collection_sizes(graph):
    keys = [key for key in graph.get_all_collection_keys() if isinstance(key, str)]
    return {key: len(graph.get_collection(key)) for key in keys}


def effects_of(call, graph):
    known, sizes = set(graph.get_operations()), collection_sizes(graph)
    result = call()
    added = [op for op in graph.get_operations() if op not in known]
    return result, {
        "ops": len(added),
        "stateful": sorted({op.type for op in added if op.op_def and op.op_def.is_stateful}),
        "collections": sorted(k for k, n in collection_sizes(graph).items() if n > sizes.get(k, 0)),
    }


def shape_of(result):
    if isinstance(result, (list, tuple, dict)):
        return "several"
    if isinstance(result, tf.Operation):
        return "operation"
    if result is None:
        return None
    return "tensor" if isinstance(result, (tf.Tensor, tf.Variable, tf.SparseTensor)) else "other"


def call_twice(name, arguments):
    """The second call is the one that a loop repeats."""
    samples, graph = Samples(), tf.get_default_graph()
    function = resolve(name, samples)
    given, named = samples.evaluate("pack(" + arguments + ")")
    with tf.variable_scope("", reuse=tf.AUTO_REUSE):
        result, first = effects_of(lambda: function(*given, **named), graph)
        if isinstance(result, tf.InteractiveSession):
            result.close()
        again, second = effects_of(lambda: function(*given, **named), graph)
        if isinstance(again, tf.InteractiveSession):
            again.close()
    facts = {"first": first, "second": second, "result": shape_of(result)}
    if given and isinstance(given[0], tf.Tensor) and isinstance(result, tf.Tensor):
        facts["keeps_dtype"] = given[0].dtype.base_dtype == result.dtype.base_dtype
    return facts


def probe(name, is_called):
    try:
        symbol = resolve(name, Samples())
    except Exception as error:
        return {"exists": False, "error": repr(error)}
    if not is_called or name in NEVER_CALLED or (name.startswith(KERAS) and not HAS_GRAPH_KERAS):
        return {"exists": True}
    parameters, required = parameters_of(symbol)
    facts = {"exists": True, "parameters": parameters}
    for arguments in argument_lists(name, required):
        try:
            return dict(facts, call=call_twice(name, arguments))
        except Exception as error:
            facts.setdefault("error", repr(error)[:300])
    return facts


if __name__ == "__main__":
    symbols = {name: probe(name, is_called) for name, is_called in json.load(sys.stdin)}
    with open(sys.argv[1], "w") as file:
        json.dump({"version": tensorflow.__version__, "symbols": symbols}, file)
