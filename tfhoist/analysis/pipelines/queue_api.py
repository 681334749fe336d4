"""What the calls of the queue API do during a walk."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from tfhoist.analysis.pipelines.model import (
    Either,
    Entries,
    Event,
    Form,
    Frame,
    Items,
    Packed,
    Put,
    Queue,
    Take,
    Val,
    What,
    known_items,
    marks_of,
    may_be_sparse,
    options,
    parts_of,
    takes_of,
    within,
)
from tfhoist.analysis.syntax.tree import has_unpacking, last_name
from tfhoist.catalog import queues

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.expressions import Evaluator
    from tfhoist.analysis.pipelines.walker import Walker


def bound_arguments(call: ast.Call, name: str, frame: Frame) -> dict[str, Val]:
    """The arguments by their parameters. A `**` of a dict whose keys are known is spread."""
    pairs = [*zip(queues.SIGNATURES[name], call.args, strict=False)]
    found = {parameter: frame.values[node] for parameter, node in pairs}
    for keyword in call.keywords:
        value = frame.values[keyword.value]
        if keyword.arg:
            found[keyword.arg] = value
        elif isinstance(value, Entries) and not value.is_open:
            found.update({str(key): entry for key, entry in value.entries.items()})
        else:
            found["**"] = value
    if has_unpacking(call) and any(isinstance(given, ast.Starred) for given in call.args):
        found["**"] = frame.values[call.args[-1]]
    return found


def unpacked(value: Val | None) -> Val | None:
    return value.original if isinstance(value, Packed) else value


class Parts:
    def __init__(self, walker: Walker, evaluator: Evaluator) -> None:
        self._walker, self._evaluator = walker, evaluator

    def function(self, node: ast.Call, name: str, args: dict[str, Val], inputs: list[Val]) -> Val:
        if name in queues.READERS:
            reader = Event(What.READER, node, self._walker.step, name, args)
            self._walker.record(reader)
            return self._part(reader)
        if name in queues.PLUMBING and name != "prefetch_queue":
            return self._helper(node, name, args, inputs)
        queue = Queue(What.QUEUE, node, self._walker.step, name, args)
        queue.about = frozenset(parts_of(*inputs))
        self._walker.record(queue)
        if name == "slice_input_producer":
            columns = args.get("tensor_list")
            is_known = isinstance(columns, Items) and not columns.is_open
            take = self._take(node, name, args, [queue])
            count = len(list(columns.children())) if columns and is_known else 1
            rows = [self._row(take) for _ in range(count)]
            take.result = self._evaluator.listed(node, rows, not is_known)
            return take.result
        if name in queues.BATCHERS or name == "prefetch_queue":
            self._batch_input(node, queue)
        if name in queues.BATCHERS:
            return self._dequeued(self._take(node, name, args, [queue]))
        return self._part(queue)

    def method(self, node: ast.Call, owner: Val) -> Val | None:
        """The result of a method of a queue, reader or runner. None for any other call."""
        name, frame = last_name(node.func), self._walker.step.frame
        sides = options(owner)
        if not sides or any(side.form is not Form.PART for side in sides):
            return None
        parts = parts_of(owner)
        args = bound_arguments(node, name, frame) if name in queues.METHODS else {}
        own = [part for part in parts if isinstance(part, Queue)]
        if name.startswith("read") and name in queues.METHODS and not own:
            return self._read(node, owner, args)
        if name.startswith("dequeue") and name in queues.METHODS and own:
            take = self._take(node, name, args, own)
            take.source = owner
            return self._dequeued(take)
        if name.startswith("enqueue") and name in queues.METHODS and own:
            put = self._put(node, name, args, own, args.get("vals"))
            put.target = owner
            return self._part(put)
        if name == "get" and [queue.name for queue in own] == [queues.PROVIDER] and node.args:
            return self._provided(node, own, frame.values[node.args[0]])
        if name in ("size", "close") and own:
            return self.plumbing(node, name, own)
        if name == "create_threads":
            self._start(self.plumbing(node, name, parts))
            return self._evaluator.listed(node, [])
        self._evaluator.misuse(node, owner)
        return self._evaluator.made(Form.UNKNOWN, node)

    def _provided(self, node: ast.Call, own: list[Queue], items: Val) -> Val:
        take = self._take(node, "get", {"items": items}, own)
        rows = [replace(self._row(take), rowwise=False) for _ in known_items(items) or [items]]
        take.result = self._evaluator.listed(node, rows, not known_items(items))
        return take.result

    def plumbing(self, node: ast.AST, name: str, about: Iterable[Event]) -> Val:
        return self._part(self._walker.note(What.PLUMBING, node, about, name))

    @staticmethod
    def _part(event: Event) -> Val:
        return Val(Form.PART, event.node, event.frame, event=event)

    @staticmethod
    def _row(take: Take, like: Val | None = None) -> Val:
        row = Val(Form.TENSOR, take.node, take.frame, frozenset([take]), rowwise=True)
        if like:
            is_unsure = type(like) is not Val and may_be_sparse(like)
            row.sparse = None if is_unsure else like.sparse
            row.dtype = like.dtype
        return row

    def _take(self, node: ast.Call, name: str, args: dict[str, Val], own: list[Queue]) -> Take:
        take = Take(What.TAKE, node, self._walker.step, name, args, frozenset(own), own)
        for queue in own:
            queue.takes.append(take)
        self._walker.record(take)
        return take

    def _put(
        self, node: ast.Call, name: str, args: dict[str, Val], own: list[Queue], tensors: Val | None
    ) -> Put:
        marks = marks_of(tensors, args.get("keep_input"), args.get("input_length"))
        about = frozenset([*own, *marks, *parts_of(tensors)])
        put = Put(What.PUT, node, self._walker.step, name, args, about, own, tensors=tensors)
        for queue in own:
            queue.puts.append(put)
        for mark in marks:
            if isinstance(mark, Take):
                mark.puts.append(put)
        self._walker.record(put)
        return put

    def _read(self, node: ast.Call, reader: Val, args: dict[str, Val]) -> Val:
        source = args.get("queue")
        own = [part for part in parts_of(source) if isinstance(part, Queue)]
        take = self._take(node, last_name(node.func), args, own)
        take.source, take.reader = source, reader
        take.about |= {*parts_of(reader)}
        pair = self._evaluator.listed(node, [self._row(take), self._row(take)])
        pair.is_tuple, pair.event, take.result = True, take, pair
        return pair

    def _batch_input(self, node: ast.Call, queue: Queue) -> None:
        tensors, repeat = queue.args.get("tensors"), None
        if isinstance(joined := queue.args.get("tensors_list"), Items) and len(joined.items) == 1:
            tensors, repeat = joined.items[0], joined.repeat
            tensors = joined if joined.is_open and not repeat else tensors
        put = self._put(node, queue.name, queue.args, [queue], tensors or joined)
        put.threads = repeat.times if repeat else queue.args.get("num_threads")
        put.has_runner, put.repeat = True, repeat

    def _dequeued(self, take: Take) -> Val:
        """The result of a dequeue. It has the structure of what was enqueued."""
        queue = take.queues[0]
        stored = queue.puts[0].tensors if queue.puts else None
        like, evaluator = unpacked(stored), self._evaluator
        if queue.name in queues.PRODUCERS:
            result = self._row(take)
        elif isinstance(like, Entries) and like.form is Form.DICT:
            entries = {key: self._row(take, value) for key, value in like.entries.items()}
            result = Entries(
                Form.DICT, take.node, take.frame, entries=entries, is_open=like.is_open
            )
            if isinstance(stored, Packed):
                rows = [entries[key] for key in sorted(entries, key=str)]
                result = evaluator.listed(take.node, rows, like.is_open)
        elif isinstance(like, Items):
            rows = [self._row(take, item) for item in like.items]
            is_bare = len(rows) == 1 and not like.is_open and take.name != queues.BUCKETING
            result = rows[0] if is_bare else evaluator.listed(take.node, rows, like.is_open)
        else:
            form = like.form if like else Form.UNKNOWN
            result = replace(
                self._row(take, like), form=Form.TENSOR if form is Form.PYTHON else form
            )
        if may_be_sparse(like):
            sparse = What.HANDLE if isinstance(stored, Packed) else What.RESTORED
            for row in within(result):
                what = What.BARE if row.sparse is False else sparse
                if not row.children():
                    row.marks |= {Event(what, take.node, take.step, about=frozenset([take]))}
        if take.name == queues.BUCKETING:
            result = replace(evaluator.listed(take.node, [self._row(take), result]), is_tuple=True)
        take.result, result.event = result, take
        return result

    def _helper(self, node: ast.Call, name: str, args: dict[str, Val], inputs: list[Val]) -> Val:
        first = args.get(queues.SIGNATURES[name][0])
        about = [*parts_of(*inputs), *takes_of(*inputs)]
        if first is None or (name == "add_queue_runner" and not parts_of(first)):
            return self._evaluator.made(Form.PYTHON, node)
        if name == "_validate_keep_input":
            return first
        if name == "_enqueue":
            own = [part for part in parts_of(first) if isinstance(part, Queue)]
            put = self._put(node, name, args, own, args.get("tensor_list"))
            put.target, put.threads, put.has_runner = first, args.get("threads"), True
            return self._part(put)
        if name in ("_restore_sparse_tensors", "_as_original_type"):
            return self._restored(node, name, args, about)
        value = self.plumbing(node, name, about)
        assert value.event
        value.event.args = args
        if name == "QueueRunner":
            self._check_runner(node, args.get("enqueue_ops"), about)
        elif name == "add_queue_runner":
            self._start(value)
        elif name in ("_as_tensor_list", "_validate", "_store_sparse_tensors"):
            packed = Packed(Form.PART, node, value.frame, marks_of(first), event=value.event)
            packed.original = unpacked(first)
            is_pair = name == "_store_sparse_tensors"
            return self._evaluator.listed(node, [packed, value]) if is_pair else packed
        return value

    def _check_runner(self, node: ast.Call, ops: Val | None, about: list[Event]) -> None:
        items = list(ops.children()) if isinstance(ops, Items) else []
        if not items or not all(isinstance(o.event, Put) for item in items for o in options(item)):
            self._walker.note(What.MISUSE, node, about, "runner")

    def _start(self, starter: Val) -> None:
        assert starter.event
        for runner in starter.event.about:
            ops = runner.args.get("enqueue_ops")
            for put in parts_of(ops):
                if isinstance(put, Put) and isinstance(ops, Items):
                    count = Val(Form.PYTHON, ast.Constant(len(ops.items)), None)
                    count.constant = len(ops.items)
                    put.has_runner, put.threads = True, ops.repeat.times if ops.repeat else count

    def _restored(self, node: ast.Call, name: str, args: dict[str, Val], about: list[Event]) -> Val:
        raw = args.get("stored_list") or args.get("tensor_list")
        if isinstance(raw, Either):
            key = "stored_list" if "stored_list" in args else "tensor_list"
            first, second = (self._restored(node, name, {**args, key: s}, about) for s in raw.sides)
            for event in self._walker.events[-2:]:
                event.args["raw"] = raw
            return Either(first.form, node, first.frame, test=raw.test, sides=(first, second))
        take = raw.event if raw else None
        if not raw or not isinstance(take, Take):
            self._walker.note(What.MISUSE, node, about)
            return self._evaluator.made(Form.UNKNOWN, node, raw)
        event = self._walker.note(What.RESTORE, node, about, name)
        event.args = {**args, "raw": raw}
        like = args.get("original_tensors")
        if like and like.form is not Form.DICT:
            return raw
        marks = frozenset([take, Event(What.RESTORED, node, event.step, about=frozenset([take]))])
        rows = [replace(row, marks=marks) for row in raw.children()]
        result = replace(raw, node=node, frame=event.frame, marks=marks)
        if like:
            take.keeps_dict = True
            keys = sorted(like.entries, key=str) if isinstance(like, Entries) else []
            entries = dict(zip(keys, rows, strict=False))
            return Entries(Form.DICT, node, event.frame, marks, event=take, entries=entries)
        if isinstance(result, Items):
            result.items = rows
        return result
