"""Send SparseTensors through a dataset as strings, where it cannot hold or pad them.

    return ids, label    ->    return tf.reshape(tf.serialize_sparse(ids), [3]), label

A second function turns the batch of strings back into a SparseTensor.
"""

from __future__ import annotations

from tfhoist.analysis.pipelines.model import Entries, Form, Put, Step, Val
from tfhoist.planning.queues.code import (
    Code,
    DictOf,
    LiteralValue,
    Spread,
    formula,
    item_of,
    tf_call,
    together,
)
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.elements import Element
from tfhoist.planning.queues.plan import NewFunction, NewReturn
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_ONE_ROW = "tf.reshape(tf.serialize_sparse(rows), [3])"
_MANY_ROWS = "tf.reshape(tf.serialize_many_sparse(rows), [-1, 3])"


def serialize_sparse(
    draft: Draft, element: Element, put: Put, step: Step, is_many: bool
) -> NewFunction:
    """Change the element, and return the function that undoes that for a batch."""
    tensors = _tensors(element, put)
    keys = list(tensors) if element.form is Form.DICT else list(range(len(tensors)))

    def members(whole: Code) -> list[Code]:
        return [whole] if element.form is Form.TENSOR else [item_of(whole, key) for key in keys]

    def whole(parts: list[Code]) -> Code:
        if element.form is Form.DICT:
            return DictOf(tuple(zip(map(LiteralValue, keys), parts, strict=True)))
        return together(parts)

    packed, restored = [], []
    given = element.parts or members(element.named(draft))
    batch = draft.local("batch", "batched", "serialized_batch")
    for before, after, tensor in zip(given, members(batch), tensors.values(), strict=True):
        if tensor.dtype and tensor.sparse:
            dtype = draft.spell(tensor.dtype, step, put)
            rank = tensor.rank and LiteralValue(tensor.rank if is_many else tensor.rank + 1)
            before = formula(_MANY_ROWS if is_many else _ONE_ROW, rows=before)
            after = tf_call("deserialize_many_sparse", after, dtype, rank=rank or None)
        packed.append(before)
        restored.append(after)
    element.code, element.parts = whole(packed), packed if element.form is Form.LIST else None
    parameter = Spread(batch) if element.form is Form.LIST else batch
    name = draft.name_for(put.node, "restore_sparse")
    return NewFunction(name, (parameter,), (NewReturn(whole(restored)),))


def _tensors(element: Element, put: Put) -> dict[object, Val]:
    value = element.value
    if isinstance(value, Entries):
        tensors = {key: value.entries[key] for key in sorted(value.entries, key=str)}
    else:
        tensors = dict(enumerate(list(value.children()) or [value]))
    is_open = getattr(value, "is_open", value.form is not Form.TENSOR)
    if is_open or not all(map(_is_known, tensors.values())):
        raise Refusal(
            "queue-argument-unknown",
            f"tfhoist cannot tell which inputs of {located(put.node)} are sparse, and of which "
            "dtype, so it cannot serialize them for the dataset",
        )
    return tensors


def _is_known(tensor: Val) -> bool:
    return not tensor.children() and (
        tensor.sparse is False or bool(tensor.sparse and tensor.dtype)
    )
