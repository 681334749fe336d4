"""The dataset calls that equal each stage of a pipeline, for the target release."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import (
    Either,
    Event,
    Form,
    Items,
    Queue,
    Step,
    Take,
    Val,
    What,
    marks_of,
    options,
)
from tfhoist.analysis.syntax.tree import dotted, last_name
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.draft import Draft, words
from tfhoist.planning.queues.initializers import InitializedBy
from tfhoist.planning.queues.plan import NESTED, STARTER, Definition, Piece
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_DROPS_REMAINDER = (1, 10)
_HAS_EXPERIMENTAL = (1, 12)
_HAS_AUTOTUNE = (1, 13)
_SIZED = {Kind.LIST, Kind.ARRAY, Kind.DATA}
_IN_GRAPH = {What.GRAPH, What.VARIABLE}
_COMPRESSIONS = {"GZIP": "GZIP", "ZLIB": "ZLIB", "NONE": "", 2: "GZIP", 1: "ZLIB", 0: "", None: ""}


class Batching(NamedTuple):
    size: str
    keeps_rest: str
    is_padded: bool


def negated(test: str) -> str:
    if test in ("True", "False"):
        return str(test == "False")
    match ast.parse(test, mode="eval").body:
        case ast.UnaryOp(op=ast.Not()) if test.startswith("not "):
            return test.removeprefix("not ")
        case ast.BoolOp() | ast.IfExp() | ast.Lambda():
            return f"not ({test})"
    return f"not {test}"


def branched(test: str, yes: list[Piece], no: list[Piece]) -> list[Piece]:
    """The lines of an `if`, with what both sides begin or end with outside it."""
    if test in ("True", "False") or yes == no:
        return no if test == "False" else yes
    head: list[Piece] = [piece for piece in (*yes, *no) if not isinstance(piece, str)]
    sides = [[piece for piece in side if isinstance(piece, str)] for side in (yes, no)]
    tail: list[Piece] = []
    for index, shared in ((0, head), (-1, tail)):
        while all(sides) and sides[0][index] == sides[1][index] and _is_whole(sides[0][index]):
            sides[1].pop(index)
            shared.insert(len(shared) if index == 0 else 0, sides[0].pop(index))
    if not sides[0]:
        test, sides = negated(test), sides[::-1]
    first, second = ([NESTED + line for line in side] for side in sides)
    return [*head, f"if {test}:", *first, *["else:"] * bool(second), *second, *tail]


def _is_whole(line: str) -> bool:
    return not line.startswith(NESTED) and not line.endswith(":")


class Chain:
    """Writes links that reassign one variable, with their arguments spelled for one step."""

    def __init__(self, draft: Draft, step: Step, variable: str) -> None:
        self._draft, self._step, self.variable = draft, step, variable
        self._conversion, self._target = draft.conversion, draft.conversion.target
        self.tf = draft.tf(step.statement)
        self.dataset = f"{self.tf}.data.Dataset"

    def link(self, call: str, source: str | None = None) -> str:
        return f"{self.variable} = {source or self.variable}.{call}"

    def argument(self, event: Event, name: str, default: str = "None") -> str:
        value = event.args.get(name)
        return self._draft.spell(value, self._step, event) if value else default

    def fixed(self, event: Event, name: str) -> bool:
        value = event.args[name].constant if name in event.args else False
        if value is ...:
            raise Refusal("unnamed", f"`{name}` of {quoted(event.node)} is not a constant")
        return bool(value)

    def _count(self, event: Event, name: str) -> str:
        text = self.argument(event, name)
        is_tensor = any(mark.what in _IN_GRAPH for mark in marks_of(event.args.get(name)))
        return f"{self.tf}.cast({text}, {self.tf}.int64)" if is_tensor else text

    def choice(self, value: Val, lines: dict[Event, list[Piece]]) -> list[Piece]:
        """The lines for whichever queue or reader the value is."""
        sides = [side for side in value.children() if options(side)]
        if not isinstance(value, Either):
            return lines[value.event] if value.event else []
        found = [self.choice(side, lines) for side in sides]
        if len(found) == 1 or found[0] == found[1]:
            return found[0]
        event = next(iter(lines))
        if value.test is None:
            raise Refusal("unnamed", f"what chooses {quoted(event.node)} is not in sight")
        return branched(self._draft.spell(value.test, self._step, event), *found)

    def producer(self, queue: Queue) -> list[Piece]:
        lines: list[Piece] = []
        data, size = self._producer_input(queue, lines)
        shuffle, seed = self.argument(queue, "shuffle", "True"), self.argument(queue, "seed")
        repeat = f"repeat({_unless_none(self.argument(queue, 'num_epochs'))})"
        shuffle = "False" if size == "1" else shuffle
        if self._conversion.constant(queue, "seed", None) is None or shuffle == "False":
            shuffled = self.link(f"shuffle({size}{_keyword('seed', seed)})")
            lines.append(self.link(f"from_tensor_slices({data})", self.dataset))
            return [*lines, *branched(shuffle, [shuffled], []), self.link(repeat)]
        # `Dataset.shuffle` gives another order for the same seed. This gives the queue's.
        lines.append(self.link(f"from_tensors({data}).{repeat}", self.dataset))
        if queue.name != "slice_input_producer":
            epoch = self._parameter(seed, "epoch", "rows")
            mixer: list[Piece] = [
                self.link(f"map(lambda {epoch}: {self.tf}.random_shuffle({epoch}, seed={seed}))")
            ]
            slicer = f"{self.dataset}.from_tensor_slices"
        else:
            name, tf = self._draft.function_name(queue.node, "shuffle_rows"), self.tf
            body = (
                f"order = {tf}.random_shuffle({tf}.range({tf}.shape(columns[0])[0]), seed={seed})",
                f"return tuple([{tf}.gather(column, order) for column in columns])",
            )
            mixer = [Definition(name, "*columns", body), self.link(f"map({name})")]
            slicer = f"lambda *columns: {self.dataset}.from_tensor_slices(columns)"
        return [*lines, *branched(shuffle, mixer, []), self.link(f"flat_map({slicer})")]

    def _producer_input(self, queue: Queue, lines: list[Piece]) -> tuple[str, str]:
        """What to slice, and how many rows it has."""
        tf, (name, value) = self.tf, next(iter(queue.args.items()))
        name = next((n for n in queue.args if n.endswith(("_tensor", "_list", "limit"))), name)
        value = queue.args[name]
        is_shuffled = self.argument(queue, "shuffle", "True") != "False"
        if name == "limit":
            return f"{tf}.range({self.argument(queue, name)})", self._count(queue, name)
        is_listed = isinstance(value.node, ast.List | ast.Tuple) and isinstance(value, Items)
        is_listed = is_listed and self._draft.node_for(value, self._step) is value.node
        if name == "tensor_list" and not (
            isinstance(value, Items) and is_listed and not value.is_open
        ):
            columns = self._draft.variable("columns", "input_columns")
            text = self.argument(queue, name)
            lines.append(
                f"{columns} = tuple([{tf}.convert_to_tensor(column) for column in {text}])"
            )
            return columns, f"{tf}.shape({columns}[0], out_type={tf}.int64)[0]"
        values = list(value.children()) if name == "tensor_list" else [value]
        texts, sized = zip(*(self._column(queue, column) for column in values), strict=True)
        first, rows = texts[0], _rows_in(values[0])
        if is_shuffled and not _is_simple(first) and not rows:
            first = self._draft.variable(
                *("filenames", "paths") if name == "string_tensor" else (), "rows"
            )
            lines.append(f"{first} = {texts[0]}")
        size = f"len({first})" if sized[0] else f"{tf}.shape({first}, out_type={tf}.int64)[0]"
        rest = [
            f"{text}[:{rows}]" if rows and _rows_in(column) > rows else text
            for text, column in zip(texts[1:], values[1:], strict=True)
        ]
        data = (
            first if name != "tensor_list" else f"({', '.join([first, *rest])}{',' * (not rest)})"
        )
        return data, str(rows) if rows and not _is_simple(first) else size

    def _column(self, queue: Queue, value: Val) -> tuple[str, bool]:
        """A tuple would be taken for several columns, so what may be one is made a tensor."""
        text, node = (
            self._draft.spell(value, self._step, queue),
            self._draft.node_for(value, self._step),
        )
        kinds = self._draft.program.values.kinds(node) - {Kind.NONE} if node else frozenset()
        is_tensor = any(mark.what in _IN_GRAPH for mark in marks_of(value))
        if kinds and kinds <= _SIZED and (not is_tensor or value.form is Form.LIST):
            return text, True
        if (kinds and kinds <= {Kind.TENSOR, Kind.VARIABLE}) or (
            value.form is Form.TENSOR and value.frame is self._draft.frame
        ):
            return text, False
        return f"{self.tf}.convert_to_tensor({text})", False

    def reader(self, take: Take, source: str, has_key: bool, copies: str | None) -> list[Piece]:
        assert take.reader
        readers = [side.event for side in options(take.reader) if side.event]
        lines = {reader: self._reader(reader, take, source, has_key, copies) for reader in readers}
        return self.choice(take.reader, lines)

    def _reader(
        self, reader: Event, take: Take, source: str, has_key: bool, copies: str | None
    ) -> list[Piece]:
        tf, is_chunked = self.tf, take.name == "read_up_to"
        given = [
            self.argument(reader, name) for name in reader.args if name.endswith(("bytes", "lines"))
        ]
        chunk = self._count(take, "num_records") if is_chunked else ""
        file = self._parameter(" ".join([*given, chunk]), "filename", "path")
        if reader.name in ("WholeFileReader", "IdentityReader"):
            if is_chunked and reader.name == "IdentityReader":
                raise Refusal("unnamed", "`IdentityReader.read_up_to` has no equal in tf.data")
            value = f"{tf}.read_file({file})" if reader.name == "WholeFileReader" else file
            function = f"lambda {file}: ({file}, {value})" if has_key else f"lambda {file}: {value}"
            function = function.replace(f"lambda {file}: {tf}.read_file({file})", f"{tf}.read_file")
            return [self.link(f"map({function})", source), *[self.link("batch(1)")] * is_chunked]
        records, rest = self._records(reader, file)
        rest += f".batch({chunk})" * is_chunked
        lines: list[Piece] = []
        function = f"lambda {file}: {records}{rest}"
        if has_key:
            function = self._draft.function_name(reader.node, "read_with_keys")
            lines.append(Definition(function, file, self._keyed(reader, file, records, rest)))
        elif not rest and records.endswith(f"({file})"):
            function = records.removesuffix(f"({file})")
        call = (
            f"interleave({function}, cycle_length={copies})" if copies else f"flat_map({function})"
        )
        return [*lines, self.link(call, source)]

    def _records(self, reader: Event, file: str) -> tuple[str, str]:
        data = f"{self.tf}.data"
        if reader.name == "TextLineReader":
            count = self.argument(reader, "skip_header_lines", "0")
            count = {"True": "1", "False": "0", "None": "0"}.get(count, count)
            # The reader takes None and a bool too.
            is_number = type(self._conversion.constant(reader, "skip_header_lines", 0)) is int
            if not is_number and not count.isdigit():
                count = f"int({count if _is_simple(count) else f'({count})'} or 0)"
            return f"{data}.TextLineDataset({file})", f".skip({count})" * (count != "0")
        if reader.name == "FixedLengthRecordReader":
            ends = [_keyword(n, self.argument(reader, n)) for n in ("header_bytes", "footer_bytes")]
            size = self.argument(reader, "record_bytes")
            return f"{data}.FixedLengthRecordDataset({file}, {size}{''.join(ends)})", ""
        compression = self._compression(reader, reader.args.get("options"))
        return f"{data}.TFRecordDataset({file}{_keyword('compression_type', compression)})", ""

    def _compression(self, reader: Event, value: Val | None) -> str:
        if value is None or value.constant is None:
            return "None"
        if isinstance(value, Either) and value.test:
            yes, no = (self._compression(reader, side) for side in value.sides)
            return f"{yes} if {self._draft.spell(value.test, self._step, reader)} else {no}"
        if value.event and value.event.name == "TFRecordOptions":
            return self._compression(reader, value.event.args.get("compression_type"))
        key = last_name(value.node) if isinstance(value.node, ast.Attribute) else value.constant
        name = key if isinstance(value.constant, str) else _COMPRESSIONS.get(key)
        if name is None:
            raise Refusal("unnamed", f"the compression of {quoted(reader.node)} is not in sight")
        return self.string(str(name)) if name else "None"

    def _keyed(self, reader: Event, file: str, records: str, rest: str) -> tuple[str, ...]:
        tf, colon = self.tf, self.string(":")
        key = f"{tf}.string_join([{file}, {colon}, {tf}.as_string(position)])"
        if reader.name == "TFRecordReader":
            if self._target < _HAS_AUTOTUNE or "compression_type" in records:
                raise Refusal(
                    "unnamed", "the key of this `TFRecordReader`, a byte offset, has no equal"
                )
            size = f"{tf}.cast({tf}.strings.length(record), {tf}.int64)"
            return (
                "def locate(position, record):",
                f"{NESTED}key = {key}",
                f"{NESTED}# A record takes 16 bytes more than its data.",
                f"{NESTED}return position + 16 + {size}, (key, record)",
                f"start = {tf}.constant(0, {tf}.int64)",
                f"return {records}.apply({tf}.data.experimental.scan(start, locate)){rest}",
            )
        return (
            f"keys = {self.dataset}.range({int(reader.name == 'TextLineReader')}, 2 ** 62)",
            f"keys = keys.map(lambda position: {key})",
            f"return {self.dataset}.zip((keys, {records})){rest}",
        )

    def string(self, word: str) -> str:
        text = self._draft.scope.module.source.text.replace('"""', "").replace("'''", "")
        return f"'{word}'" if text.count("'") > text.count('"') else f'"{word}"'

    @staticmethod
    def _parameter(body: str, *wishes: str) -> str:
        return next((wish for wish in wishes if wish not in words(body)), f"{wishes[0]}_")

    def any_threads(self) -> str:
        return f"{self.tf}.data.experimental.AUTOTUNE" if self._target >= _HAS_AUTOTUNE else "4"

    def mapping(self, function: str, calls: str) -> str:
        return self.link(f"map({function}{f', num_parallel_calls={calls}' * (calls != '1')})")

    def unbatch(self) -> str:
        # The method of that name gives, on 1.15, a dataset that cannot make an iterator.
        place = "data.experimental" if self._target >= _HAS_EXPERIMENTAL else "contrib.data"
        return self.link(f"apply({self.tf}.{place}.unbatch())")

    def shuffle(self, queue: Event) -> list[Piece]:
        if "shuffle" not in queue.name.lower():
            return []
        seed = _keyword("seed", self.argument(queue, "seed"))
        return [self.link(f"shuffle({self.argument(queue, 'capacity')}{seed})")]

    def batching(self, take: Take) -> Batching:
        if take.name.startswith("dequeue"):
            padded = {queue.name == "PaddingFIFOQueue" for queue in take.queues}
            return Batching(self._count(take, "n"), str(take.name == "dequeue_up_to"), any(padded))
        keeps_rest = self.argument(take, "allow_smaller_final_batch", "False")
        return Batching(
            self._count(take, "batch_size"), keeps_rest, self.fixed(take, "dynamic_pad")
        )

    def batch(self, batching: Batching, source: str | None = None) -> list[Piece]:
        size, keeps_rest, is_padded = batching
        shapes = f", {source or self.variable}.output_shapes" * is_padded
        call = f"{'padded_' * is_padded}batch({size}{shapes}"
        if self._target >= _DROPS_REMAINDER or keeps_rest == "True":
            drop = f", drop_remainder={negated(keeps_rest)}" * (keeps_rest != "True")
            return [self.link(f"{call}{drop})", source)]
        whole = f"apply({self.tf}.contrib.data.batch_and_drop_remainder({size}))"
        plain: list[Piece] = [self.link(f"{call})", source)]
        # Rows that were padded together are batched together again.
        again = (
            [*plain, self.unbatch(), self.link(whole)] if is_padded else [self.link(whole, source)]
        )
        return branched(keeps_rest, plain, list(again))

    def iterator(self, owner: ast.AST, source: str | None = None) -> tuple[list[Piece], str]:
        """The lines that prepare an iterator, and the expression for it."""
        way, tf = self._conversion.initialization.by, self.tf
        lines: list[Piece] = []
        if self._conversion.needs_summary and not source:
            lines.append("# Without any summary, merge_all() would return None.")
            empty = f"{tf}.constant({self.string('')})"
            lines.append(f"{tf}.add_to_collection({tf}.GraphKeys.SUMMARIES, {empty})")
        if way is InitializedBy.NOBODY:
            return lines, f"{source or self.variable}.make_one_shot_iterator()"
        name = self._draft.function_name(owner, "iterator", f"{self.variable}_iterator")
        lines.append(f"{name} = {source or self.variable}.make_initializable_iterator()")
        if way is InitializedBy.TABLES:
            key = f"{tf}.GraphKeys.TABLE_INITIALIZERS"
            return [*lines, f"{tf}.add_to_collection({key}, {name}.initializer)"], name
        if way is InitializedBy.SESSION:
            if self._conversion.initialization.is_in_view(self._step.statement):
                self._conversion.started.append(name)
                return lines, name
            self._conversion.started.append("")
            key = self.string("iterator_initializers")
            return [*lines, f"{tf}.add_to_collection({key}, {name}.initializer)"], name
        return [*lines, f"{tf}.train.add_queue_runner({STARTER}({name}))"], name


def _keyword(name: str, text: str) -> str:
    return "" if text == "None" else f", {name}={text}"


def _unless_none(text: str) -> str:
    return "" if text == "None" else text


def _is_simple(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.]+", text))


def _rows_in(value: Val) -> int:
    """The length of a column where the source shows it, else 0."""
    if isinstance(value, Items):
        return (
            0
            if value.is_open or value.frame is None or value.node is None
            else (
                len(value.items) if len(getattr(value.node, "elts", ())) == len(value.items) else 0
            )
        )
    match value.node:
        case ast.Call(args=[ast.Constant(value=int(rows))]) if (
            dotted(value.node.func) or ""
        ).endswith("range"):
            return rows
        case ast.Call(args=[ast.Tuple(elts=[ast.Constant(value=int(rows)), *_]), *_]) if last_name(
            value.node.func
        ) in ("zeros", "ones"):
            return rows
    return 0
