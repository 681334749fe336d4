"""The stages that equal slim's `DatasetDataProvider`.

    provider = DatasetDataProvider(data)         files = get_data_files(data.data_sources)
    image, label = provider.get(items)     ->    examples = TFRecordDataset(files) ...
                                                 image, label = data.decoder.decode(record, items)

The provider's `Dataset` names its reader and decoder, so each one in the program has to fit.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import tensorflow_calls
from tfhoist.analysis.pipelines.model import Entries, Queue, Step, Take, known_items
from tfhoist.analysis.syntax.tree import argument, end, last_name, literal, parent, receiver, start
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.chain import Chain, branched
from tfhoist.planning.queues.code import (
    ONE,
    TRUE,
    Code,
    LiteralValue,
    Member,
    TensorFlowName,
    builtin_call,
    formula,
    method_call,
    old_names_in,
    tf_call,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.flows import Flow
from tfhoist.planning.queues.legality import site_in
from tfhoist.planning.queues.open_datasets import OpenDatasets
from tfhoist.planning.queues.plan import ListChange, Piece, assign
from tfhoist.planning.queues.readers import RECORDS_OF_FILE, compression_of
from tfhoist.planning.queues.stages import (
    ExpandElements,
    PrefetchElements,
    RepeatEpochs,
    ShuffleBuffer,
    SliceRows,
)
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal


def read_provider(datasets: OpenDatasets, take: Take, step: Step) -> None:
    draft, (provider,) = datasets.draft, take.queues
    _check_use(provider, take)
    _check_descriptions(datasets.conversion, provider, take)
    draft.check_unconditional(take.node)
    chain = Chain(draft, step, draft.variable("examples", "example_dataset"))
    described = chain.argument(provider, "dataset")
    for name in old_names_in(described):
        if any(_is_between(b, provider, take) for b in draft.scope.body.bindings.get(name, ())):
            raise _unsupported(provider, f"is given `{name}`, which is assigned again below it")
    lines = _records(chain, provider, described)
    record: Code
    if datasets.is_open([take]):
        record = name_of_record = draft.local("record", "serialized_example")
        flow = Flow(frozenset([take]), chain.variable, [name_of_record], is_read=True)
        datasets.flows.append(flow)
    else:
        more, iterator = chain.iterator(take.node, is_named=True)
        lines += [chain.link(PrefetchElements(ONE)), *more]
        record = method_call(iterator, "get_next")
        draft.spent.add(chain.variable)
    datasets.emit(step, chain.variable, lines)
    assert isinstance(take.node, ast.Call)
    draft.substitute(take.node.func, Member(Member(described, "decoder"), "decode"))
    draft.changes.arguments[take.node] = ListChange(frozenset(), 0, (record,))


def _is_between(node: ast.AST, provider: Queue, take: Take) -> bool:
    """Whether code may run after the provider is made, and before its examples are mapped."""
    frame = take.frame
    is_here = all(frame in put.frame.lineage() for put in take.puts)
    ends = [take.node, *(site_in(frame, put) for put in take.puts if is_here)]
    return start(node) > start(provider.node) and (not is_here or start(node) < max(map(end, ends)))


def _records(chain: Chain, provider: Queue, described: Code) -> list[Piece]:
    files = chain.draft.name_for(provider.node, "filenames", "data_files")
    listing = method_call(
        _parallel_reader(chain.draft, provider), "get_data_files", Member(described, "data_sources")
    )
    is_shuffled, seed = chain.argument(provider, "shuffle", TRUE), chain.argument(provider, "seed")
    capacity = chain.argument(provider, "common_queue_capacity", LiteralValue(256))
    readers = chain.argument(provider, "num_readers", ONE)
    reading = ExpandElements(_opener(chain, provider), None if readers == ONE else readers)
    return [
        assign(files, listing),
        chain.start(SliceRows(files)),
        *branched(is_shuffled, [chain.link(ShuffleBuffer(builtin_call("len", files), seed))], []),
        chain.link(RepeatEpochs(chain.argument(provider, "num_epochs"))),
        chain.link(reading),
        *branched(is_shuffled, [chain.link(ShuffleBuffer(capacity, seed))], []),
    ]


def _opener(chain: Chain, provider: Queue) -> Code:
    given = provider.option("reader_kwargs")
    if not given:
        return TensorFlowName("data.TFRecordDataset")
    if not isinstance(given, Entries) or given.is_open or set(given.entries) - {"options"}:
        raise _unsupported(provider, "has options for its reader other than a compression")
    name = chain.draft.local("filename", "path", "file_path")
    compression = compression_of(chain, provider, given.entries.get("options"))
    records = tf_call("data.TFRecordDataset", name, compression_type=compression)
    return formula(RECORDS_OF_FILE, name=name, records=records)


def _parallel_reader(draft: Draft, provider: Queue) -> Code:
    module = receiver(provider.node)
    if isinstance(module, ast.Attribute) and last_name(module.value) == "slim":
        return Member(draft.code(module.value), "parallel_reader")
    return TensorFlowName("contrib.slim.parallel_reader")


def _unsupported(provider: Queue, cause: str) -> Refusal:
    return Refusal("queue-option-unsupported", f"{located(provider.node)} {cause}")


def _check_use(provider: Queue, take: Take) -> None:
    if take.frame is not provider.frame or "dataset" not in provider.args:
        raise _unsupported(provider, "is not made in the function that asks it for its items")
    if provider.option("record_key"):
        raise _unsupported(provider, "names the key of its records")
    items = [item.constant for item in known_items(take.args["items"])]
    if not items or ... in items or "record_key" in items:
        raise _unsupported(provider, "may be asked for a record's key, which a decoder lacks")


def _may_decode(handler: ast.Call, take: Take) -> bool:
    """A handler that stands under the name of an item which is not asked for is not run."""
    table = parent(handler)
    key = table.keys[table.values.index(handler)] if isinstance(table, ast.Dict) else None
    return literal(key) in (..., *(item.constant for item in known_items(take.args["items"])))


def _check_descriptions(conversion: Conversion, provider: Queue, take: Take) -> None:
    program, home = conversion.program, conversion.home

    def of_slim(*names: str) -> list[ast.Call]:
        calls = tensorflow_calls(program, home, names)
        return [call for call in calls if "slim" in program.symbols.name(call)]

    if handlers := [h for h in of_slim(*queues.UNPLAIN_HANDLERS) if _may_decode(h, take)]:
        raise _unsupported(provider, f"may decode with {located(handlers[0])}")
    descriptions = of_slim("Dataset")
    is_plain = bool(descriptions and of_slim("TFExampleDecoder"))
    for description in descriptions:
        reader = argument(description, 1, "reader")
        classes = program.values.of(reader) if reader else ()
        names = {str(c.ref).rpartition(".")[2] for c in classes if c.kind is not Kind.NONE}
        if others := sorted((names & queues.READERS.keys()) - {"TFRecordReader"}):
            raise _unsupported(provider, f"may read with the {others[0]} of {located(description)}")
        is_plain &= names == {"TFRecordReader"}
    if not is_plain or program.usage.of(home, "ItemHandler", "DataDecoder"):
        conversion.assumptions.append(
            f"{located(provider.node)} reads TFRecord files, and decodes them to dense tensors "
            "with no table or Variable"
        )
