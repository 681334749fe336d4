"""Turn the thread that fills a queue into the generator of a dataset.

def produce(sess):                              def produce():
    for clip in clips():                  ->        for clip in clips():
        sess.run(put, {clip_input: clip})               yield clip
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import Form, Put, known_items
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import argument, is_within, literal, parent, statement_of
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    NONE,
    ONE,
    Code,
    Identifier,
    ListOf,
    Spread,
    TensorFlowName,
    TupleOf,
    builtin_call,
    formula,
    tf_call,
    together,
)
from tfhoist.planning.queues.draft import Draft, drop_everywhere
from tfhoist.planning.queues.elements import chunk_shape, declared_shapes
from tfhoist.planning.queues.feeding_runners import FeedingRunner, feeding_runner
from tfhoist.planning.queues.generator_functions import (
    GeneratorFunction,
    no_generator,
)
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.placeholder_lists import shaping
from tfhoist.planning.queues.plan import NewFor, NewFunction, NewReturn, Piece
from tfhoist.planning.queues.producer_threads import may_start_again, producer_thread, shared_state
from tfhoist.planning.queues.rider_batches import carry_rider
from tfhoist.planning.queues.stages import GeneratedElements, MapElements, RepeatEpochs
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_INT64 = TensorFlowName("int64")
_SPARSE_SHAPES = TupleOf((ListOf((NONE, NONE)), ListOf((NONE,)), ListOf((NONE,))))


def generated_stages(chain: Chain, put: Put) -> list[Piece]:
    runner = feeding_runner(chain.draft.program, put)
    return _from_runner(chain, put, runner) if runner else _GeneratorInput(chain, put).stages()


def _from_runner(chain: Chain, put: Put, runner: FeedingRunner) -> list[Piece]:
    draft, row = chain.draft, chain.draft.local("row", "one_row")
    chain.conversion.assumptions.append(
        f"each row of {located(runner.rows)} has just one value for each placeholder, in arrays "
        "that are not filled again"
    )
    for statement in runner.needless:
        draft.drop(statement)
    name = draft.name_for(put.node, "generate_examples")
    giving = formula("yield values", values=builtin_call("tuple", row))
    function = NewFunction(name, (), (NewFor(row, draft.code(runner.rows), (giving,)),))
    described = _described_by(chain, put, runner.listed, runner.accounts_for)
    return [function, chain.start(GeneratedElements(name, *described))]


def _described_by(
    chain: Chain, put: Put, listed: ast.expr, goes: Callable[[ast.AST], bool]
) -> tuple[Code, Code]:
    """The dtypes and the shapes: the queue's, or else those of its list of placeholders."""
    draft, queue = chain.draft, put.queues[0]
    assert put.tensors and put.tensors.node
    if isinstance(put.tensors.node, ast.ListComp):
        chain.conversion.assumptions.append(f"{located(listed)} has more than one placeholder")
    if not declared_shapes(put):
        if written := _written_out(chain, put, goes):
            return written
        each, code = draft.local("p", "placeholder"), draft.code(listed)
        return (
            formula("tuple(each.dtype for each in listed)", each=each, listed=code),
            formula("tuple(each.shape for each in listed)", each=each, listed=code),
        )
    match making := parent(put.tensors.node):
        case ast.Assign([holder]):
            reads = reads_of(draft.program, holder)
            if all(goes(read) or is_within(read, put.node) for read in reads):
                draft.drop(making)
    dtypes, shapes = (_as_tuple(chain.argument(queue, name)) for name in ("dtypes", "shapes"))
    return dtypes, shapes


def _written_out(
    chain: Chain, put: Put, goes: Callable[[ast.AST], bool]
) -> tuple[Code, Code] | None:
    """The placeholders' own arguments, if the list then serves nothing, and can go."""
    draft = chain.draft
    assert put.tensors and put.tensors.node
    match making := parent(put.tensors.node):
        case ast.Assign([holder], ast.List(placeholders)) if scope_of(making) is draft.scope:
            reads = reads_of(draft.program, holder)
        case _:
            return None
    shapings = [
        shaping(draft.frame, put, r) for r in reads if not goes(r) and not is_within(r, put.node)
    ]
    described: list[list[Code]] = [[], []]
    for placeholder in placeholders:
        assert isinstance(placeholder, ast.Call)
        for position, name in enumerate(("dtype", "shape")):
            given = argument(placeholder, position, name)
            code = given and draft.try_spell(draft.frame.values[given], chain.step)
            if not code:
                return None
            described[position].append(code)
    if None in shapings or any(_is_looked_up(draft, each) for each in placeholders):
        return None
    for statement in (making, *filter(None, shapings)):
        draft.drop(statement)
    return TupleOf(tuple(described[0])), TupleOf(tuple(described[1]))


def _is_looked_up(draft: Draft, placeholder: ast.expr) -> bool:
    assert isinstance(placeholder, ast.Call)
    given = argument(placeholder, 2, "name")
    name = literal(given) if given else "Placeholder"
    if not isinstance(name, str):
        return True
    strings = draft.program.usage.strings(draft.scope.module, name)
    return any(f"{name}:" in str(string.value) for string in strings)


def _as_tuple(code: Code) -> Code:
    return (
        TupleOf(code.items) if isinstance(code, ListOf | TupleOf) else builtin_call("tuple", code)
    )


class _GeneratorInput:
    def __init__(self, chain: Chain, put: Put) -> None:
        self._chain, self._draft, self._put = chain, chain.draft, put
        self._conversion, self._program = chain.conversion, chain.draft.program
        self._producer = producer_thread(self._program, put, chain.conversion.rider)
        self._is_sparse = [
            tensorflow_name(self._program, placeholder) == "sparse_placeholder"
            for placeholder in self._producer.placeholders
        ]

    def stages(self) -> list[Piece]:
        chain, producer = self._chain, self._producer
        name, assume = f"`{producer.function.name}`", self._conversion.assumptions.append
        if may_start_again(self._put, producer):
            assume(
                f"one run of {name} is enough, though {located(producer.thread)} may start several"
            )
        if shared := shared_state(self._program, producer):
            assume(
                f"{located(shared)} gives the same when {name} runs only as the batches are taken"
            )
        if producer.listed:
            for feed in producer.feeds:
                assume(f"{located(feed.values[0])} has just one value for each placeholder")
            dtypes, shapes = _described_by(chain, self._put, producer.listed, producer.accounts_for)
        else:
            dtypes = together([self._dtype(index) for index in range(len(self._is_sparse))])
            shapes = together(self._shapes())
        if rider := self._conversion.rider:
            dtype, shape = carry_rider(chain, rider)
            dtypes, shapes = TupleOf((dtypes, dtype)), TupleOf((shapes, shape))
        generator = GeneratorFunction(self._draft, self._put, producer).written(self._is_sparse)
        self._drop_placeholders()
        lines: list[Piece] = [chain.start(GeneratedElements(generator, dtypes, shapes))]
        if producer.is_repeated:
            assume(
                f"each call of {name} gives an example, for a repeat ends at one that gives none"
            )
            lines.append(chain.link(RepeatEpochs(NONE)))
        if any(self._is_sparse):
            lines += self._sparse_again()
        return [*lines, chain.unbatch()] if self._put.name == "enqueue_many" else lines

    def _own_argument(self, index: int, position: int, name: str) -> Code:
        given = argument(self._producer.placeholders[index], position, name)
        if given is None:
            return NONE
        return self._draft.spell(self._draft.frame.values[given], self._chain.step, self._put)

    def _dtype(self, index: int) -> Code:
        dtype = self._own_argument(index, 0, "dtype")
        return TupleOf((_INT64, dtype, _INT64)) if self._is_sparse[index] else dtype

    def _shapes(self) -> list[Code]:
        put, count = self._put, len(self._is_sparse)
        shapes = [self._own_argument(index, 1, "shape") for index in range(count)]
        if declared := declared_shapes(put):
            each = known_items(declared)
            if count == 1 and all(item.constant is not ... for item in each):
                each = [declared]
            if len(each) != count or declared.form is not Form.LIST:
                raise self._refusal(f"the shapes of {located(put.queues[0].node)} are not listed")
            shapes = [self._draft.spell(shape, self._chain.step, put.queues[0]) for shape in each]
            if put.name == "enqueue_many":
                shapes = [*map(chunk_shape, shapes)]
        pairs = zip(shapes, self._is_sparse, strict=True)
        return [_SPARSE_SHAPES if is_sparse else shape for shape, is_sparse in pairs]

    def _refusal(self, cause: str) -> Refusal:
        return no_generator(self._put, self._producer, cause)

    def _drop_placeholders(self) -> None:
        for statement in map(statement_of, self._producer.placeholders):
            assert isinstance(statement, ast.Assign)
            drop_everywhere(self._conversion, statement)
            for target in statement.targets:
                for read in reads_of(self._program, target):
                    self._draft.expect_gone(read)

    def _sparse_again(self) -> list[Piece]:
        """A generator gives each SparseTensor as its three parts."""
        draft, put = self._draft, self._put
        if put.queues[0].name == "PaddingFIFOQueue":
            raise self._refusal("a dataset cannot pad its sparse examples")
        self._conversion.release.require(
            queues.FIRST_WITH_SPARSE_ELEMENTS, f"{located(put.node)} enqueues a SparseTensor"
        )
        names: list[Identifier] = []
        for is_sparse in self._is_sparse:
            names.append(draft.local("parts" if is_sparse else "tensor", "component", busy=names))
        tensors = [
            tf_call("SparseTensor", Spread(name)) if is_sparse else name
            for name, is_sparse in zip(names, self._is_sparse, strict=True)
        ]
        # A lone tuple is spread over the parameters.
        parameters = tuple(names) if names[1:] else (Spread(names[0]),)
        name = draft.name_for(put.node, "make_sparse")
        function = NewFunction(name, parameters, (NewReturn(together(tensors)),))
        return [function, self._chain.link(MapElements(name, ONE))]
