"""Call `predict_on_batch`, `train_on_batch` or `test_on_batch`, which build no pipeline."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfhoist.analysis.program import Program
from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import sole_binding
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import call_taking, has_unpacking, is_load, literal, parent
from tfhoist.analysis.traces.keras_calls import KerasCall, is_model, is_model_class
from tfhoist.analysis.traces.origins import Origins, uses_of
from tfhoist.catalog.model import NUMBERS, Kind
from tfhoist.catalog.tensorflow2 import FIRST_WITH_KERAS_3
from tfhoist.planning.plans import Plan
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.traces.dtypes import Dtypes, other_float_setting
from tfhoist.planning.wording import place_of, quoted

# In TensorFlow 2.0 and 2.1 the batch methods return tensors.
_FIRST_WITH_ARRAYS = (2, 2)
_QUIET = (0, False, "auto")
_DROPPED = frozenset(
    "batch_size verbose epochs shuffle workers use_multiprocessing max_queue_size".split()
)


@dataclass(eq=False)
class CallOnBatch(Plan):
    call: ast.Call
    replacement: str
    kept: dict[str, ast.expr]
    """The arguments that stay, by their parameter."""
    history_reads: list[ast.Subscript] = field(default_factory=list)
    """Each `result.history[key][0]`."""
    needs_floats: bool = False
    """The result is read, and some releases of Keras 3 give arrays in place of its floats."""

    def summary(self) -> str:
        return f"Call `{self.replacement}`, which builds no pipeline"


def plan_on_batch(origins: Origins, found: KerasCall) -> CallOnBatch:
    program, call = origins.program, found.call
    module = scope_of(call).module
    release = program.releases.of(module)
    is_read = not isinstance(parent(call), ast.Expr)
    if is_read and release.newest and (2, 0) <= release.newest < _FIRST_WITH_ARRAYS:
        raise Refusal(
            "batch-method-too-old",
            release.explained(
                f"`{found.method.replacement}` returns tensors before TensorFlow 2.2, not arrays"
            ),
        )
    plan = CallOnBatch(call, found.method.replacement, _kept_arguments(origins, found))
    plan.needs_release = _FIRST_WITH_ARRAYS if is_read and release.major == 2 else None
    _check_data(program, found)
    _check_model(program, found)
    if found.name == "fit":
        _check_training(program, module, call)
        plan.history_reads = _history_reads(call)
    elif found.name == "evaluate" and is_read:
        plan.needs_floats = not release.newest or release.newest >= FIRST_WITH_KERAS_3
    if assumed := list(_assumptions(origins, found, plan)):
        plan.assumption = f"This assumes that {', and that '.join(assumed)}"
    return plan


def _kept_arguments(origins: Origins, found: KerasCall) -> dict[str, ast.expr]:
    call, method = found.call, found.method
    if has_unpacking(call) or len(call.args) > len(method.parameters):
        raise Refusal(
            "batch-method-option",
            f"tfhoist cannot tell which options {quoted(call)} is given",
        )
    given = dict(zip(method.parameters, call.args, strict=False))
    given.update({keyword.arg: keyword.value for keyword in call.keywords if keyword.arg})
    for name, value in given.items():
        if name in method.kept or literal(value) is None:
            continue
        if name not in _DROPPED or not origins.program.invariance.is_pure(value):
            raise Refusal(
                "batch-method-option",
                f"`{method.replacement}` has no `{name}`, so {quoted(value)} would be lost",
            )
        if name == "verbose" and not all(shown in _QUIET for shown in origins.constants(value)):
            raise Refusal(
                "progress-bar-wanted",
                f"{quoted(value)} may ask for a progress bar, which `{method.replacement}` lacks",
            )
    return {name: value for name, value in given.items() if name in method.kept}


def _check_data(program: Program, found: KerasCall) -> None:
    for data in filter(None, map(found.given, ("x", "y", "sample_weight"))):
        kinds = program.values.kinds(data)
        is_list = bool(kinds & {Kind.LIST, Kind.TUPLE}) and (
            bool(program.values.leaf_kinds(data) & (NUMBERS | {Kind.STR})) or _is_nested(data)
        )
        if is_list or kinds & {Kind.DATASET, Kind.STREAM, Kind.INSTANCE}:
            what = "a plain list" if is_list else "a Dataset or a generator"
            raise Refusal(
                "batch-not-an-array",
                f"{quoted(data)} may be {what}, and `{found.method.replacement}` takes arrays",
            )


def _is_nested(data: ast.expr) -> bool:
    parts = getattr(followed(data), "elts", ())
    return any(isinstance(followed(part), ast.List | ast.ListComp) for part in parts)


def _check_model(program: Program, found: KerasCall) -> None:
    call, module = found.call, scope_of(found.call).module
    values = program.values.of(found.model)
    if others := [v for v in values if v.kind is Kind.INSTANCE and not is_model(program, v)]:
        raise Refusal(
            "model-has-own-step",
            f"{quoted(found.model)} may be a `{others[0].ref.name}`, which is no Keras model",
        )
    for hook in _hooks(program, found):
        raise Refusal(
            "model-has-own-step",
            f"The model may have its own `{hook[0]}` ({place_of(hook[1], call)}), which "
            f"`{found.method.replacement}` would skip or give its data in another form",
        )
    if setting := other_float_setting(program, module):
        raise Refusal(
            "model-not-float32",
            f"The model may not work in float32 ({place_of(setting, call)}). `{found.name}` "
            f"rounds its input to float32 first, and `{found.method.replacement}` does not",
        )
    spread = program.usage.of(module, "distribute") + _keywords(
        program, module, "steps_per_execution"
    )
    if spread:
        raise Refusal(
            "model-is-distributed",
            f"{quoted(spread[0])} ({place_of(spread[0], call)}) changes how `{found.name}` "
            "hands out its batches",
        )


def _hooks(program: Program, found: KerasCall) -> Iterator[tuple[str, ast.AST]]:
    module = scope_of(found.call).module
    classes: list[Scope] = [
        v.ref for v in program.values.of(found.model) if v.kind is Kind.INSTANCE
    ]
    is_loaded = bool(program.usage.of(module, "load_model", "clone_model", "model_from_json"))
    for name in found.method.hooks:
        for cls in classes:
            yield from ((name, binding) for binding in program.classes.declared(cls, name))
        for store in program.classes.stores_named(module, name):
            if any(is_model(program, value) for value in program.values.of(store.value)):
                yield name, store
        if is_loaded:
            for function in program.project.functions_named(module, name):
                if function.owner_class and is_model_class(program, function.owner_class):
                    yield name, function.node


def _keywords(program: Program, module: Module, name: str) -> list[ast.expr]:
    """What any call is given under this keyword."""
    return [
        keyword.value
        for other in program.project.companions(module, name)
        for scope in other.scopes_mentioning(name)
        for node in scope.body.operations
        for keyword in getattr(node, "keywords", ())
        if keyword.arg == name and literal(keyword.value) is not False
    ]


def _check_training(program: Program, module: Module, call: ast.Call) -> None:
    for value in _keywords(program, module, "use_ema"):
        raise Refusal(
            "fit-does-more",
            f"With `use_ema` ({place_of(value, call)}), each `fit` ends by overwriting the weights",
        )
    reads: list[tuple[ast.AST, ast.expr]] = [
        (read, read.value) for read in program.calls.attribute_reads(module, "history")
    ]
    for text in program.usage.strings(module, "history"):
        look_up = call_taking(text)
        if look_up and text.value == "history" and look_up.args[1:2] == [text]:
            reads.append((look_up, look_up.args[0]))
    for read, owner in reads:
        if any(is_model(program, value) for value in program.values.of(owner)):
            raise Refusal(
                "history-is-read",
                f"{quoted(read)} ({place_of(read, call)}) is set only by `fit`",
            )


def _history_reads(call: ast.Call) -> list[ast.Subscript]:
    if isinstance(parent(call), ast.Expr):
        return []
    found = []
    for use in uses_of(call):
        read = _only_value(use)
        if read is None or (use is not call and sole_binding(use) is None):
            raise Refusal(
                "history-is-read",
                f"The History that `fit` returns is used at {place_of(use, call)}, and "
                "`train_on_batch` returns only the loss and the metrics",
            )
        found.append(read)
    return found


def _only_value(result: ast.AST) -> ast.Subscript | None:
    """The `result.history[key][0]` around a result."""
    history = parent(result)
    if not isinstance(history, ast.Attribute) or history.attr != "history":
        return None
    column = parent(history)
    value = parent(column)
    if isinstance(column, ast.Subscript) and isinstance(value, ast.Subscript) and is_load(value):
        return value if literal(value.slice) in (0, -1) else None
    return None


def _own_metric(program: Program, found: KerasCall) -> ast.AST | None:
    methods = program.project.functions_named(scope_of(found.call).module, "update_state")
    own = (
        m for m in methods if m.owner_class and program.classes.extends_tensorflow(m.owner_class)
    )
    return next((method.node for method in own), None)


def _assumptions(origins: Origins, found: KerasCall, plan: CallOnBatch) -> Iterator[str]:
    program, data = origins.program, quoted(found.data)
    values = program.values.of(found.model)
    if not all(value.kind is Kind.NONE or is_model(program, value) for value in values):
        yield f"{quoted(found.model)} is always a Keras model"
    sizes = [rows.most for rows in found.rows if rows.most is not None]
    is_shown = len(sizes) == len(found.rows) and all(rows.is_proven for rows in found.rows)
    is_one_row = is_shown and max(sizes) == 1
    if not is_one_row and not found.is_batch_size_its_length:
        limit = found.batch_size or "`batch_size`"
        if found.batch_size and max(sizes, default=0) > found.batch_size:
            yield (
                f"the model treats each row by itself, since {data} would no longer be cut into "
                f"batches of {limit}"
            )
        elif not is_shown or not found.batch_size:
            what = "holds arrays" if isinstance(found.data, ast.List | ast.Tuple) else "is an array"
            yield f"{data} {what} of at most {limit} rows"
    elif not is_shown and not program.values.is_only(found.data, {Kind.ARRAY, Kind.TENSOR}):
        yield f"{data} is an array"
    shuffle = found.given("shuffle")
    is_ordered = shuffle is not None and set(origins.constants(shuffle)) == {False}
    if found.name == "fit" and not is_one_row and not is_ordered:
        yield "the order of the rows in a batch does not matter, since `fit` shuffles them"
    if found.name != "predict" and (metric := _own_metric(program, found)):
        targets = found.given("y")
        if targets and Dtypes(origins).of(targets) in (None, "float64"):
            yield (
                f"the metric at {place_of(metric, found.call)} casts {quoted(targets)}, which "
                f"`{found.name}` would round to float32"
            )
    if plan.needs_floats and found.given("return_dict"):
        yield "the results may be NumPy scalars, as Keras 3.0 to 3.12 give them"
    # Only the type of the result depends on the release.
    is_read = not isinstance(parent(found.call), ast.Expr)
    if is_read and program.releases.mode(scope_of(found.call).module) is Mode.UNTOLD:
        yield "the program runs on TensorFlow 2.2 or later. Set `--target-tf` if it does"
