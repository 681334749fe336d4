"""The stages that equal an input producer.

    tf.train.string_input_producer(files, num_epochs=2)

becomes `from_tensor_slices(files)`, `shuffle(len(files))` and `repeat(2)`.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.pipelines.api_calls import tensorflow_calls, tensorflow_name
from tfhoist.analysis.pipelines.model import Form, Items, Queue, Val
from tfhoist.analysis.syntax.tree import (
    argument,
    dotted,
    end,
    has_unpacking,
    last_name,
    loops_around,
    start,
)
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.chain import Chain, branched, is_in_graph
from tfhoist.planning.queues.code import (
    FALSE,
    NONE,
    ONE,
    TRUE,
    Code,
    LiteralValue,
    Spread,
    TensorFlowName,
    TupleOf,
    builtin_call,
    formula,
    is_dotted,
    is_false,
    item_of,
    tf_call,
)
from tfhoist.planning.queues.patterns import listing_stages
from tfhoist.planning.queues.plan import NewFunction, NewReturn, Piece, assign
from tfhoist.planning.queues.stages import (
    ExpandElements,
    MapElements,
    OneElement,
    RepeatEpochs,
    ShuffleBuffer,
    SliceRows,
)

_SIZED = {Kind.LIST, Kind.ARRAY, Kind.DATA}
_SHUFFLES = (*queues.PRODUCERS, "random_shuffle", "shuffle")


class _Rows(NamedTuple):
    """What to slice, how many rows it has, and the lines that prepare it."""

    data: Code
    length: Code
    lines: list[Piece]


def producer_stages(chain: Chain, queue: Queue) -> list[Piece]:
    shuffle, seed = chain.argument(queue, "shuffle", TRUE), chain.argument(queue, "seed")
    repeat = chain.link(RepeatEpochs(chain.argument(queue, "num_epochs")))
    if (
        seed == NONE
        and shuffle in (TRUE, FALSE)
        and (listing := listing_stages(chain, queue, shuffle))
    ):
        return [*listing, repeat]
    rows = _rows(chain, queue, is_shuffled=not is_false(shuffle))
    shuffle = FALSE if rows.length == ONE else shuffle
    if is_false(shuffle) or not _keeps_order(chain, queue):
        shuffled = branched(shuffle, [chain.link(ShuffleBuffer(rows.length, seed))], [])
        return [*rows.lines, chain.start(SliceRows(rows.data)), *shuffled, repeat]
    mixing, slicer = _seeded_shuffle(chain, queue, seed)
    return [
        *rows.lines,
        chain.start(OneElement(rows.data)),
        repeat,
        *branched(shuffle, mixing, []),
        chain.link(ExpandElements(slicer)),
    ]


def _keeps_order(chain: Chain, queue: Queue) -> bool:
    """Whether to give the very order that the queue had under its seed.

    For the rows of several columns that takes a function of its own. It is worth that only where
    another shuffle may rely on the same seed to stay in step.
    """
    conversion, program = chain.conversion, chain.draft.program
    if conversion.constant(queue, "seed", None) is None:
        return False
    runs = [event for event in conversion.pipeline.queues if event.node is queue.node]
    if queue.name != "slice_input_producer" or runs[1:] or loops_around(queue.node):
        return True
    shuffles = tensorflow_calls(program, conversion.home, _SHUFFLES)
    return any(call is not queue.node and _may_have_seed(call) for call in shuffles)


def _may_have_seed(call: ast.Call) -> bool:
    return bool(call.args[1:] or has_unpacking(call) or argument(call, None, "seed"))


def _seeded_shuffle(chain: Chain, queue: Queue, seed: Code) -> tuple[list[Piece], Code]:
    """`Dataset.shuffle` gives another order for the same seed. This gives the queue's."""
    draft, slicer = chain.draft, TensorFlowName("data.Dataset.from_tensor_slices")
    if queue.name != "slice_input_producer":
        epoch = draft.local("epoch", "rows")
        mixer = formula("lambda rows: tf.random_shuffle(rows, seed=given)", rows=epoch, given=seed)
        return [chain.link(MapElements(mixer, ONE))], slicer
    name = draft.name_for(queue.node, "shuffle_rows")
    columns, order = draft.local("columns", "all_columns"), draft.local("order", "row_order")
    numbers = formula("tf.range(tf.shape(columns[0])[0])", columns=columns)
    gathered = formula(
        "tuple([tf.gather(column, order) for column in columns])",
        column=draft.local("column", "one_column"),
        columns=columns,
        order=order,
    )
    body = (assign(order, tf_call("random_shuffle", numbers, seed=seed)), NewReturn(gathered))
    return (
        [NewFunction(name, (Spread(columns),), body), chain.link(MapElements(name, ONE))],
        formula("lambda *columns: slicer(columns)", slicer=slicer),
    )


def _rows(chain: Chain, queue: Queue, is_shuffled: bool) -> _Rows:
    draft, parameter = chain.draft, queues.SIGNATURES[queue.name][0]
    value = queue.args[parameter]
    if queue.name == "range_input_producer":
        numbers = tf_call("range", chain.argument(queue, parameter))
        return _Rows(numbers, chain.count(queue, parameter), [])
    if queue.name != "slice_input_producer":
        return _first_column(chain, queue, value, is_shuffled)
    is_listed = isinstance(value.node, ast.List | ast.Tuple)
    is_here = draft.node_for(value, chain.step) is value.node
    if not (isinstance(value, Items) and is_listed and is_here and not value.is_open):
        columns = draft.variable("columns", "input_columns")
        tensors = formula(
            "tuple([tf.convert_to_tensor(column) for column in given])",
            column=draft.local("column", "one_column"),
            given=chain.argument(queue, parameter),
        )
        if isinstance(value, Items) and {item.form for item in value.items} == {Form.TENSOR}:
            given = chain.argument(queue, parameter)
            if is_dotted(given):
                return _Rows(builtin_call("tuple", given), _length(item_of(given, 0)), [])
        return _Rows(columns, _length(item_of(columns, 0)), [assign(columns, tensors)])
    first, *others = value.items
    rows, length = _first_column(chain, queue, first, is_shuffled), _known_length(chain, first)
    data = [rows.data]
    for other in others:
        column, _ = _column(chain, queue, other)
        # The queue ignores the rest of a longer column, where a dataset raises.
        if length and _known_length(chain, other) > length:
            column = formula("column[:length]", column=column, length=LiteralValue(length))
        data.append(column)
    return rows._replace(data=TupleOf(tuple(data)))


def _first_column(chain: Chain, queue: Queue, value: Val, is_shuffled: bool) -> _Rows:
    column, has_len = _column(chain, queue, value)
    lines: list[Piece] = []
    if not is_dotted(column):
        if length := _known_length(chain, value):
            return _Rows(column, LiteralValue(length), [])
        if is_shuffled:
            is_names = queue.name == "string_input_producer"
            noun = "filenames" if is_names else "rows"
            name = chain.draft.variable(noun, f"{chain.stem}_{noun}", f"input_{noun}")
            lines, column = [assign(name, column)], name
    sized = column if has_len else _converted_list(chain, value)
    return _Rows(column, builtin_call("len", sized) if sized else _length(column), lines)


def _converted_list(chain: Chain, tensor: Val) -> Code | None:
    """The list that this function has made a tensor of, and has not touched since."""
    draft, made, step = chain.draft, tensor.node, chain.step
    if not isinstance(made, ast.Call) or tensor.frame is not draft.frame or not made.args:
        return None
    given, kinds = made.args[0], draft.program.values.kinds(made.args[0])
    is_converted = tensorflow_name(draft.program, made) in ("convert_to_tensor", "cast")
    if not is_converted or not dotted(given) or not kinds or not kinds <= _SIZED:
        return None
    body, name = draft.scope.body, last_name(given)
    mentions = [*body.loads.get(name, ()), *body.attributes.get(name, ())]
    if any(end(made) <= start(node) < start(step.statement) for node in mentions):
        return None
    code = draft.try_spell(draft.frame.values[given], step)
    return code if code == draft.code(given) else None


def _length(tensor: Code) -> Code:
    return item_of(tf_call("shape", tensor, out_type=TensorFlowName("int64")), 0)


def _column(chain: Chain, queue: Queue, value: Val) -> tuple[Code, bool]:
    """A column, and whether `len` takes it. What may be a tuple is made a tensor, for a dataset
    would take it for several columns."""
    draft = chain.draft
    code, node = draft.spell(value, chain.step, queue), draft.node_for(value, chain.step)
    kinds = draft.program.values.kinds(node) - {Kind.NONE} if node else frozenset()
    if kinds and kinds <= _SIZED and (not is_in_graph(value) or value.form is Form.LIST):
        return code, True
    is_own_tensor = value.form is Form.TENSOR and value.frame is draft.frame
    if is_own_tensor or (kinds and kinds <= {Kind.TENSOR, Kind.VARIABLE}):
        return code, False
    return tf_call("convert_to_tensor", code), False


def _known_length(chain: Chain, value: Val) -> int:
    """The length of a column where the source shows it, else 0."""
    node = value.node
    if isinstance(value, Items):
        is_as_written = isinstance(node, ast.List | ast.Tuple) and len(node.elts) == len(
            value.items
        )
        return len(value.items) if is_as_written and not value.is_open else 0
    if not isinstance(node, ast.Call) or chain.draft.program.calls.callees(node):
        return 0
    match last_name(node.func), node.args:
        case "range" | "xrange" | "arange", [ast.Constant(value=int(length))]:
            return length
        case "zeros" | "ones", [ast.Tuple(elts=[ast.Constant(value=int(length)), *_]), *_]:
            return length
    return 0
