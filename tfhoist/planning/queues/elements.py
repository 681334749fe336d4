"""What goes into a queue, as the result of the function that a dataset maps."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.pipelines.model import (
    Entries,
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
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.plan import NESTED, Definition
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


@dataclass
class Element:
    """One tensor, a tuple of them or a dict of them."""

    value: Val
    text: str
    form: Form
    parts: list[str] | None = None
    """The code of each tensor, where the source lists them."""
    node: ast.expr | None = None
    lines: list[str] = field(default_factory=list)
    """What the function has to do before it returns."""

    @property
    def bracketed(self) -> str:
        return f"({self.text})" if self.parts and len(self.parts) > 1 else self.text

    def named(self, draft: Draft) -> str:
        if not self.text.isidentifier():
            name = draft.local("example", "tensors")
            self.lines.append(f"{name} = {self.text}")
            self.text, self.parts = name, None
        return self.text


def element_of(draft: Draft, put: Put, step: Step) -> Element:
    value = put.tensors.original if isinstance(put.tensors, Packed) else put.tensors
    assert value
    node = put.repeat.element if put.repeat else draft.node_for(value, step)
    node = node or _packed_argument(draft, put, value, step)
    text = draft.code(node) if node else draft.try_spell(value, step)
    if text is None:
        raise Refusal(
            "unnamed", f"what {quoted(put.node)} enqueues cannot be had in `{draft.scope.name}`"
        )
    display = node or ast.parse(text, mode="eval").body
    if isinstance(display, ast.List | ast.Tuple) and isinstance(value, Items) and not value.is_open:
        parts = [draft.code(part) if node else ast.unparse(part) for part in display.elts]
        parts = [
            _tensor(draft, put, step, i, *pair)
            for i, pair in enumerate(zip(parts, value.items, strict=True))
        ]
        return Element(
            value, ", ".join(parts), Form.LIST if parts[1:] else Form.TENSOR, parts, node
        )
    is_hand_made = put.name.startswith("enqueue")
    if is_hand_made and any(item.form is Form.PYTHON for item in value.children()):
        raise Refusal("unnamed", f"{quoted(put.node)} converts Python values to the queue's dtypes")
    if isinstance(value, Items) and len(value.items) == 1 and not value.is_open:
        return Element(value, f"{text}[0]", Form.TENSOR, node=node)
    if value.form is Form.LIST:
        is_tuple = isinstance(value, Items) and value.is_tuple
        return Element(value, text if is_tuple else f"tuple({text})", Form.LIST, node=node)
    is_flattened = not any(take.keeps_dict for queue in put.queues for take in queue.takes)
    if value.form is Form.DICT and isinstance(put.tensors, Packed) and is_flattened:
        if len(list(value.children())) < 2:
            raise Refusal(
                "unnamed", f"how many tensors {quoted(put.node)} enqueues is not in sight"
            )
        return Element(
            value, f"tuple([{text}[key] for key in sorted({text})])", Form.LIST, node=node
        )
    if value.form is Form.DICT:
        return Element(value, text, Form.DICT, node=node)
    dtypes = put.queues[0].args.get("dtypes")
    is_single = dtypes and (
        len(list(dtypes.children())) == 1 or isinstance(dtypes.node, ast.Attribute)
    )
    if is_hand_made and (value.form is Form.TENSOR or is_single):
        text = _tensor(draft, put, step, 0, text, value)
        return Element(value, text, Form.TENSOR, [text], node)
    raise Refusal(
        "unnamed", f"whether {quoted(put.node)} is given a list or a dict is not in sight"
    )


def _packed_argument(draft: Draft, put: Put, value: Val, step: Step) -> ast.expr | None:
    """The expression that an earlier statement gave the private helpers, if it still holds."""
    for event in draft.conversion.pipeline.events if isinstance(put.tensors, Packed) else ():
        is_near = event.what is What.PLUMBING and event.frame is draft.frame
        node = draft.node_for(value, event.step) if is_near else None
        if node and not isinstance(node, ast.Name):
            before = [(event.step.before.get(n.id), step.before.get(n.id)) for n in names_in(node)]
            return node if all(then is now for then, now in before) else None
    return None


def _tensor(draft: Draft, put: Put, step: Step, index: int, text: str, value: Val) -> str:
    """A hand-made queue converts Python values to its own dtypes, and a tuple is one tensor."""
    tf, queue = draft.tf(step.statement), put.queues[0]
    dtypes = queue.args.get("dtypes")
    is_tensor = value.form is Form.TENSOR or takes_of(value)
    if dtypes and not is_tensor and not parts_of(dtypes):
        if isinstance(dtypes, Items) and (dtypes.is_open or index >= len(dtypes.items)):
            raise Refusal("unnamed", f"the dtypes of {quoted(queue.node)} are not in sight")
        dtype = dtypes.items[index] if isinstance(dtypes, Items) else dtypes
        return f"{tf}.convert_to_tensor({text}, {draft.spell(dtype, step, queue)})"
    is_tuple = isinstance(value, Items) and value.is_tuple
    return f"{tf}.convert_to_tensor({text})" if is_tuple else text


def declared_shapes(put: Put) -> Val | None:
    """The shapes that the queue is told, unless they are only read off the tensors."""
    shapes = put.queues[0].args.get("shapes")
    for part in parts_of(shapes):
        shapes = part.args.get("shapes")
    return None if shapes is None or shapes.constant is None or takes_of(shapes) else shapes


def set_shapes(draft: Draft, element: Element, put: Put, step: Step, is_many: bool) -> None:
    shapes, queue = declared_shapes(put), put.queues[0]
    if shapes is None:
        return
    is_plain = any(
        part.form is not Form.TENSOR and not takes_of(part) for part in element.value.children()
    )
    is_plain &= not put.name.startswith("enqueue")
    if is_plain or may_be_sparse(element.value) or shapes.form not in (Form.LIST, Form.PYTHON):
        raise Refusal(
            "unnamed", f"the shapes of {quoted(queue.node)} cannot be matched to its tensors"
        )
    listed = list(shapes.children())
    is_one_shape = isinstance(shapes, Items) and all(item.form is not Form.LIST for item in listed)
    is_one_shape &= element.form is Form.TENSOR and not any(
        isinstance(v.node, ast.Call) for v in listed
    )
    chunk = f"{draft.tf(step.statement)}.TensorShape([None]).concatenate({{}})" if is_many else "{}"
    each = [shapes] if is_one_shape else listed
    parts = element.parts or []
    is_known = isinstance(shapes, Items) and not shapes.is_open and len(each) == len(parts)
    if is_known and all(part.isidentifier() for part in parts):
        for part, shape in zip(parts, each, strict=True):
            element.lines.append(
                f"{part}.set_shape({chunk.format(draft.spell(shape, step, queue))})"
            )
        return
    name, text = element.named(draft), draft.spell(shapes, step, queue)
    keys = (
        draft.spell(queue.args["names"], step, queue)
        if "names" in queue.args
        else f"sorted({name})"
    )
    tensors = {Form.TENSOR: f"[{name}]", Form.DICT: f"[{name}[key] for key in {keys}]"}
    tensor, known = draft.local("tensor"), draft.local("shape", "known_shape")
    pairs = f"zip({tensors.get(element.form, name)}, {f'[{text}]' if is_one_shape else text})"
    element.lines += [
        f"for {tensor}, {known} in {pairs}:",
        f"{NESTED}{tensor}.set_shape({chunk.format(known)})",
    ]


def serialize_sparse(
    draft: Draft, element: Element, put: Put, step: Step, is_many: bool
) -> Definition:
    """Send each SparseTensor through the dataset as strings. Returns what undoes that."""
    tf, value = draft.tf(step.statement), element.value
    if isinstance(value, Entries) and not value.is_open:
        keys = sorted(value.entries, key=str)
        tensors = [value.entries[key] for key in keys]
    else:
        tensors = list(value.children()) or [value]
        keys = list(range(len(tensors)))
    is_open = getattr(value, "is_open", value.form is not Form.TENSOR)
    if is_open or any(
        t.sparse is None or (t.sparse and not t.dtype) or t.children() for t in tensors
    ):
        raise Refusal(
            "unnamed",
            f"which inputs of {quoted(put.node)} are sparse, and their dtypes, is not in sight",
        )

    def members(name: str) -> list[str]:
        if element.form is Form.TENSOR:
            return [name]
        return [
            f"{name}[{key if element.form is Form.DICT else i!r}]" for i, key in enumerate(keys)
        ]

    def whole(parts: list[str]) -> str:
        pairs = (f"{key!r}: {part}" for key, part in zip(keys, parts, strict=True))
        return f"{{{', '.join(pairs)}}}" if element.form is Form.DICT else ", ".join(parts)

    pack = "serialize_many_sparse({}), [-1, 3]" if is_many else "serialize_sparse({}), [3]"
    packed, restored = [], []
    given = element.parts or members(element.named(draft))
    batch = draft.local("batch", "batched")
    for before, after, tensor in zip(given, members(batch), tensors, strict=True):
        if tensor.dtype and tensor.sparse:
            dtype = draft.spell(tensor.dtype, step, put)
            rank = f", rank={tensor.rank + (not is_many)}" if tensor.rank else ""
            before = f"{tf}.reshape({tf}.{pack.format(before)})"
            after = f"{tf}.deserialize_many_sparse({after}, {dtype}{rank})"
        packed.append(before)
        restored.append(after)
    element.text, element.parts = whole(packed), packed if element.form is Form.LIST else None
    name = draft.function_name(put.node, "restore_sparse")
    return Definition(
        name, "*" * (element.form is Form.LIST) + batch, (f"return {whole(restored)}",)
    )


def is_rowwise(value: Val | None) -> bool:
    leaves = [inner for inner in within(value) if not inner.children()] if value else []
    return bool(leaves) and all(leaf.rowwise and leaf.form is not Form.PYTHON for leaf in leaves)


def parses_rows_alone(events: list[Event]) -> bool:
    """Whether code gives, for a batch of records, the batch of what it gives for each."""
    harmless = (What.READER, What.TAKE, What.PARSE, What.STORE, What.PUT, What.QUEUE, What.PLUMBING)
    parsers = [event.name for event in events if event.what is What.PARSE]
    is_plain = all(event.what in harmless for event in events)
    return is_plain and parsers in (["parse_single_example"], ["decode_csv"])
