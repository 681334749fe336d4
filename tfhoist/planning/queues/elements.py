"""What goes into a queue, as the result of the function that a dataset maps.

A queue takes `[image, label]`, and a list of one tensor stands for that tensor. A mapped function
has to return `image, label`, for a list would be stacked.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Items,
    Packed,
    Put,
    Step,
    Val,
    What,
    may_be_sparse,
    parts_of,
    takes_of,
    within,
)
from tfhoist.analysis.syntax.tree import names_in
from tfhoist.planning.queues.code import (
    NONE,
    Code,
    ListOf,
    NewName,
    OldName,
    TupleOf,
    UserCode,
    builtin_call,
    formula,
    item_of,
    method_call,
    tf_call,
    together,
)
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import as_tuple, is_list
from tfhoist.planning.queues.plan import NewFor, Piece, assign
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal


@dataclass
class Element:
    """One tensor, a tuple of them or a dict of them."""

    value: Val
    code: Code
    form: Form
    parts: list[Code] | None = None
    """The code of each tensor, where the source lists them."""
    node: ast.expr | None = None
    lines: list[Piece] = field(default_factory=list)
    """What the function has to do before it returns."""

    def named(self, draft: Draft) -> Code:
        if not isinstance(self.code, OldName | NewName):
            name = draft.local("example", "tensors", "example_tensors")
            self.lines.append(assign(name, self.code))
            self.code, self.parts = name, None
        return self.code


def element_of(draft: Draft, put: Put, step: Step) -> Element:
    value = put.tensors.original if isinstance(put.tensors, Packed) else put.tensors
    assert value
    node = put.repeat.element if put.repeat else draft.node_for(value, step)
    node = node or _packed_argument(draft, put, value, step)
    code = draft.code(node) if node else draft.try_spell(value, step)
    if code is None:
        raise Refusal(
            "queue-argument-out-of-reach",
            f"what {located(put.node)} enqueues is not available in {function_at(draft.scope)}, "
            "where the dataset would be built",
        )
    if isinstance(code, ListOf | TupleOf) and isinstance(value, Items) and not value.is_open:
        pairs = enumerate(zip(code.items, value.items, strict=True))
        parts = [_tensor(draft, put, step, index, *pair) for index, pair in pairs]
        return Element(value, together(parts), Form.LIST if parts[1:] else Form.TENSOR, parts, node)
    is_hand_made = put.name.startswith("enqueue")
    if is_hand_made and any(item.form is Form.PYTHON for item in value.children()):
        raise _unknown_input(put, "which Python values are converted to which dtype by")
    if isinstance(value, Items) and len(value.items) == 1 and not value.is_open:
        return Element(value, item_of(code, 0), Form.TENSOR, node=node)
    if value.form is Form.LIST:
        code = as_tuple(code) if is_list(value) else code
        return Element(value, code, Form.LIST, node=node)
    if value.form is Form.DICT:
        return _dict_element(draft, put, Element(value, code, Form.DICT, node=node))
    if is_hand_made and (value.form is Form.TENSOR or _has_one_dtype(put)):
        code = _tensor(draft, put, step, 0, code, value)
        return Element(value, code, Form.TENSOR, [code], node)
    raise _unknown_input(put, "whether a list or a dict is given to")


def _unknown_input(put: Event, what: str) -> Refusal:
    return Refusal("queue-argument-unknown", f"tfhoist cannot tell {what} {located(put.node)}")


def _has_one_dtype(put: Put) -> bool:
    dtypes = put.queues[0].args.get("dtypes")
    if dtypes is None:
        return False
    return len(list(dtypes.children())) == 1 or isinstance(dtypes.node, ast.Attribute)


def _dict_element(draft: Draft, put: Put, element: Element) -> Element:
    """The private helpers turn a dict into a list, in the order of its keys."""
    is_restored = any(take.keeps_dict for queue in put.queues for take in queue.takes)
    if is_restored or not isinstance(put.tensors, Packed):
        return element
    if len(list(element.value.children())) < 2:
        raise _unknown_input(put, "how many tensors are enqueued by")
    element.form = Form.LIST
    element.code = formula(
        "tuple([given[key] for key in sorted(given)])",
        given=element.code,
        key=draft.local("key", "feature_name"),
    )
    return element


def _packed_argument(draft: Draft, put: Put, value: Val, step: Step) -> ast.expr | None:
    """The expression that an earlier statement gave the private helpers, if it still holds."""
    if not isinstance(put.tensors, Packed):
        return None
    for event in draft.conversion.pipeline.events:
        is_near = event.what is What.PLUMBING and event.frame is draft.frame
        node = draft.node_for(value, event.step) if is_near else None
        if node and not isinstance(node, ast.Name):
            before = [(event.step.before.get(n.id), step.before.get(n.id)) for n in names_in(node)]
            return node if all(then is now for then, now in before) else None
    return None


def _tensor(draft: Draft, put: Put, step: Step, index: int, code: Code, value: Val) -> Code:
    """A hand-made queue converts Python values to its own dtypes, and a tuple is one tensor."""
    queue = put.queues[0]
    dtypes = queue.args.get("dtypes")
    is_tensor = value.form is Form.TENSOR or takes_of(value)
    if dtypes and not is_tensor and not parts_of(dtypes):
        if isinstance(dtypes, Items) and (dtypes.is_open or index >= len(dtypes.items)):
            raise _unknown_input(queue, "which dtypes are given to")
        dtype = dtypes.items[index] if isinstance(dtypes, Items) else dtypes
        return tf_call("convert_to_tensor", code, draft.spell(dtype, step, queue))
    is_tuple = isinstance(value, Items) and value.is_tuple
    return tf_call("convert_to_tensor", code) if is_tuple else code


def declared_shapes(put: Put) -> Val | None:
    """The shapes that the queue is told, unless they are only read off the tensors."""
    shapes = put.queues[0].args.get("shapes")
    for part in parts_of(shapes):
        shapes = part.args.get("shapes")
    return None if shapes is None or shapes.constant is None or takes_of(shapes) else shapes


def chunk_shape(row: Code) -> Code:
    """The shape of any number of such rows."""
    if isinstance(row, ListOf | TupleOf):
        return ListOf((NONE, *row.items))
    return formula("tf.TensorShape([None]).concatenate(row)", row=row)


def set_shapes(draft: Draft, element: Element, put: Put, step: Step, is_many: bool) -> None:
    shapes, queue = declared_shapes(put), put.queues[0]
    if shapes is None:
        return
    has_plain_data = not put.name.startswith("enqueue") and any(
        part.form is not Form.TENSOR and not takes_of(part) for part in element.value.children()
    )
    is_listed = shapes.form in (Form.LIST, Form.PYTHON)
    if has_plain_data or may_be_sparse(element.value) or not is_listed:
        raise _unknown_input(queue, "which shape belongs to which tensor of")

    def setting(tensor: Code, shape: Code) -> Code:
        return method_call(tensor, "set_shape", chunk_shape(shape) if is_many else shape)

    is_one_shape = element.form is Form.TENSOR and _is_one_shape(shapes)
    each, parts = [shapes] if is_one_shape else list(shapes.children()), element.parts or []
    is_known = isinstance(shapes, Items) and not shapes.is_open and len(each) == len(parts)
    if is_known and all(_is_held(draft, part) for part in parts):
        for part, shape in zip(parts, each, strict=True):
            element.lines.append(setting(part, draft.spell(shape, step, queue)))
        return
    if is_known and element.form is Form.TENSOR and len(each) == 1:
        element.lines.append(setting(element.named(draft), draft.spell(each[0], step, queue)))
        return
    tensors, listed = _in_order(draft, element, put, step), draft.spell(shapes, step, queue)
    pairs = builtin_call("zip", tensors, ListOf((listed,)) if is_one_shape else listed)
    tensor, known = draft.local("tensor", "component"), draft.local("shape", "known_shape")
    element.lines.append(NewFor(TupleOf((tensor, known)), pairs, (setting(tensor, known),)))


def _is_held(draft: Draft, tensor: Code) -> bool:
    """Whether the code gives the same tensor each time, and builds none."""
    if isinstance(tensor, UserCode) and isinstance(tensor.node, ast.Subscript):
        whole = draft.frame.values.get(tensor.node.value)
        is_listed = whole is not None and whole.form in (Form.LIST, Form.DICT)
        return is_listed and isinstance(tensor.node.value, ast.Name)
    return isinstance(tensor, OldName | NewName)


def _is_one_shape(shapes: Val) -> bool:
    """Whether it lists dimensions, and not shapes."""
    return isinstance(shapes, Items) and not any(
        item.form is Form.LIST or isinstance(item.node, ast.Call) for item in shapes.items
    )


def _in_order(draft: Draft, element: Element, put: Put, step: Step) -> Code:
    """The element's tensors in the order of the queue's shapes."""
    name, queue = element.named(draft), put.queues[0]
    if element.form is not Form.DICT:
        return ListOf((name,)) if element.form is Form.TENSOR else name
    names = queue.args.get("names")
    keys = draft.spell(names, step, queue) if names else builtin_call("sorted", name)
    key = draft.local("key", "feature_name")
    return formula("[given[key] for key in keys]", given=name, key=key, keys=keys)


def is_rowwise(value: Val | None) -> bool:
    leaves = [inner for inner in within(value) if not inner.children()] if value else []
    return bool(leaves) and all(leaf.rowwise and leaf.form is not Form.PYTHON for leaf in leaves)


def parses_rows_alone(events: list[Event]) -> bool:
    """Whether code gives, for a batch of records, the batch of what it gives for each."""
    harmless = (What.READER, What.TAKE, What.PARSE, What.STORE, What.PUT, What.QUEUE, What.PLUMBING)
    parsers = [event.name for event in events if event.what is What.PARSE]
    is_plain = all(event.what in harmless for event in events)
    return is_plain and parsers in (["parse_single_example"], ["decode_csv"])
