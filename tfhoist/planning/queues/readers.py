"""The stages that equal a reader.

    tf.TextLineReader(skip_header_lines=1).read(names)

becomes `names.flat_map(lambda filename: tf.data.TextLineDataset(filename).skip(1))`.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import (
    Either,
    Event,
    Take,
    Val,
    is_only_parts,
    options,
    parts_of,
)
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.tree import block_of, last_name, start
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    FALSE,
    NONE,
    ONE,
    Code,
    LiteralValue,
    NewCall,
    NewName,
    TensorFlowName,
    TupleOf,
    UserCode,
    conditional,
    formula,
    identifiers_in,
    is_false,
    method_call,
    tf_call,
)
from tfhoist.planning.queues.conversion import NewConstant
from tfhoist.planning.queues.plan import Chunk, NewComment, NewFunction, NewReturn, Piece, assign
from tfhoist.planning.queues.stages import BatchElements, ExpandElements, MapElements
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_COMPRESSIONS = {"GZIP": "GZIP", "ZLIB": "ZLIB", "NONE": "", 2: "GZIP", 1: "ZLIB", 0: "", None: ""}

READ_FILE = TensorFlowName("read_file")
NAME_AND_CONTENTS = "lambda name: (name, tf.read_file(name))"
RECORDS_OF_FILE = "lambda name: records"


class ReaderStages:
    def __init__(
        self, chain: Chain, take: Take, names: Code, has_key: bool, copies: Code | None
    ) -> None:
        """`copies` is how many readers work side by side, if there are several."""
        self._chain, self._draft, self._take = chain, chain.draft, take
        self._names, self._has_key, self._copies = names, has_key, None if copies == ONE else copies
        self._file = chain.draft.local("filename", "path", "file_path")

    def lines(self) -> list[Piece]:
        assert self._take.reader
        if self._chain.conversion.kept_readers.intersection(parts_of(self._take.reader)):
            opener = self._draft.spell(self._take.reader, self._chain.step, self._take)
            return [self._chain.link(ExpandElements(opener, self._copies), self._names)]
        lines = {}
        for side in options(self._take.reader):
            if reader := side.event:
                is_whole = reader.name in ("WholeFileReader", "IdentityReader")
                lines[reader] = self._whole_files(reader) if is_whole else self._records(reader)
        return self._chain.choice(self._take.reader, lines)

    def _whole_files(self, reader: Event) -> list[Piece]:
        chain, is_chunked = self._chain, self._take.name == "read_up_to"
        if reader.name == "WholeFileReader":
            keyed = formula(NAME_AND_CONTENTS, name=self._file)
            function = keyed if self._has_key else READ_FILE
            lines: list[Piece] = [chain.link(MapElements(function, ONE), self._names)]
            return [*lines, chain.link(BatchElements(ONE, FALSE))] if is_chunked else lines
        if is_chunked:
            raise Refusal(
                "queue-option-unsupported",
                f"{located(self._take.node)} reads from an `IdentityReader` in chunks, which "
                "tf.data has no counterpart for",
            )
        if self._has_key:
            keyed = formula("lambda name: (name, name)", name=self._file)
            return [chain.link(MapElements(keyed, ONE), self._names)]
        return [] if self._names == chain.variable else [assign(chain.variable, self._names)]

    def _records(self, reader: Event) -> list[Piece]:
        records = self._dataset(reader)
        lines: list[Piece] = []
        function: Code
        if self._has_key:
            function = self._draft.name_for(reader.node, "read_with_keys")
            body, keyed = self._with_keys(reader, records)
            body.append(NewReturn(self._trimmed(reader, keyed)))
            lines.append(NewFunction(function, (self._file,), tuple(body)))
        else:
            function = self._opening(reader, records)
        return [*lines, self._chain.link(ExpandElements(function, self._copies), self._names)]

    def _opening(self, reader: Event, records: NewCall) -> Code:
        trimmed = self._trimmed(reader, records)
        if trimmed is records and not records.arguments[1:]:
            return records.function
        return formula(RECORDS_OF_FILE, name=self._file, records=trimmed)

    def opener(self, reader: Event) -> Code:
        """The function from a file's name to its records, to stand in the reader's place."""
        is_plain = self._take.name == "read" and not self._has_key
        is_whole = reader.name in ("WholeFileReader", "IdentityReader")
        if (
            not is_plain
            or is_whole
            or tensorflow_name(self._draft.program, reader.node) != reader.name
        ):
            raise Refusal(
                "pipeline-control-flow",
                f"tfhoist cannot tell under which condition {located(reader.node)} is chosen",
            )
        return self._opening(reader, self._dataset(reader))

    def _dataset(self, reader: Event) -> NewCall:
        argument = self._chain.argument
        if reader.name == "TextLineReader":
            return tf_call("data.TextLineDataset", self._file)
        if reader.name == "FixedLengthRecordReader":
            return tf_call(
                "data.FixedLengthRecordDataset",
                self._file,
                self._record_size(reader),
                header_bytes=argument(reader, "header_bytes"),
                footer_bytes=argument(reader, "footer_bytes"),
            )
        compression = compression_of(self._chain, reader, reader.args.get("options"))
        return tf_call("data.TFRecordDataset", self._file, compression_type=compression)

    def _record_size(self, reader: Event) -> Code:
        """A size that a helper worked out from numbers becomes a constant of the module."""
        size, helper = self._chain.argument(reader, "record_bytes"), reader.frame.scope
        module, constants = helper.module.scope, self._chain.conversion.constants
        is_sum = isinstance(size, UserCode) and not size.is_in_source and not identifiers_in(size)
        node = reader.args["record_bytes"].node if is_sum else None
        if not node or helper.outer is not module or self._draft.scope.module is not helper.module:
            return size
        # Each caller has to come to the same size.
        runs = [
            event for event in self._chain.conversion.pipeline.events if event.node is reader.node
        ]
        is_fixed = not any(loads_of(p) for p in helper.parameters if not _is_queue(p, runs))
        earlier = [s for s in block_of(helper.node) if start(s) < start(helper.node)]
        above = [statement for statement in earlier if isinstance(statement, ast.Assign)]
        if not above or not is_fixed:
            return size
        name = NewName(module, node, ("RECORD_BYTES", f"{helper.name.strip('_').upper()}_BYTES"))
        lines = [
            NewComment(f"The size of the records that {helper.name} decodes."),
            assign(name, size),
        ]
        constants.setdefault(node, NewConstant(name, Chunk(above[-1], None, [*lines], True)))
        return name

    def _trimmed(self, reader: Event, records: Code) -> Code:
        """A file's records without its header, and in chunks that stop at its end."""
        header = self._chain.argument(reader, "skip_header_lines")
        if not is_false(header):
            # The reader takes None and a bool too.
            if isinstance(header, LiteralValue):
                header = ONE if header.value is True else header
            elif type(self._chain.conversion.constant(reader, "skip_header_lines", 0)) is not int:
                header = formula("int(header or 0)", header=header)
            records = method_call(records, "skip", header)
        if self._take.name == "read_up_to":
            records = method_call(records, "batch", self._chain.count(self._take, "num_records"))
        return records

    def _with_keys(self, reader: Event, records: NewCall) -> tuple[list[Piece], Code]:
        """The lines that prepare a dataset of (key, record), and that dataset."""
        draft = self._draft
        position = draft.local("position", "record_position")
        key = formula(
            "tf.string_join([name, colon, tf.as_string(position)])",
            name=self._file,
            colon=LiteralValue(":"),
            position=position,
        )
        if reader.name != "TFRecordReader":
            keys = draft.local("keys", "record_keys")
            first = LiteralValue(int(reader.name == "TextLineReader"))
            naming = formula("lambda position: key", position=position, key=key)
            lines: list[Piece] = [
                assign(keys, formula("tf.data.Dataset.range(first, 2 ** 62)", first=first)),
                assign(keys, method_call(keys, "map", naming)),
            ]
            return lines, tf_call("data.Dataset.zip", TupleOf((keys, records)))
        if records.arguments[1:]:
            raise Refusal(
                "queue-option-unsupported",
                f"the key of {located(self._take.node)} is an offset in a compressed file, which "
                "tf.data does not give",
            )
        self._chain.conversion.release.require(
            queues.FIRST_WITH_AUTOTUNE, f"{located(self._take.node)} uses each record's offset"
        )
        locate, record = draft.local("locate", "locate_record"), draft.local("record", "data")
        own_key, offset = draft.local("key", "record_key"), draft.local("offset", "next_offset")
        after = formula(
            "position + 16 + tf.cast(tf.strings.length(data), tf.int64)",
            position=position,
            data=record,
        )
        body = (
            assign(own_key, key),
            NewComment("A record takes 16 bytes more than its data."),
            assign(offset, after),
            NewReturn(TupleOf((offset, TupleOf((own_key, record))))),
        )
        scan = formula("tf.data.experimental.scan(tf.constant(0, tf.int64), step)", step=locate)
        return [NewFunction(locate, (position, record), body)], method_call(records, "apply", scan)


def _is_queue(parameter: ast.arg, runs: list[Event]) -> bool:
    return all(is_only_parts(run.frame.values.get(parameter)) for run in runs)


def compression_of(chain: Chain, reader: Event, value: Val | None) -> Code:
    if value is None or value.constant is None:
        return NONE
    if isinstance(value, Either) and value.test:
        yes, no = (compression_of(chain, reader, side) for side in value.sides)
        return conditional(chain.draft.spell(value.test, chain.step, reader), yes, no)
    if value.event and value.event.name == "TFRecordOptions":
        return compression_of(chain, reader, value.event.args.get("compression_type"))
    key = last_name(value.node) if isinstance(value.node, ast.Attribute) else value.constant
    name = value.constant if isinstance(value.constant, str) else _COMPRESSIONS.get(key)
    if name is None:
        raise Refusal(
            "queue-argument-unknown",
            f"tfhoist cannot tell which compression {located(reader.node)} is given",
        )
    return LiteralValue(name) if name else NONE
