"""Turn the thread that fills a queue into the generator of a dataset.

def produce(sess):                              def produce():
    for clip in clips():                  ->        for clip in clips():
        sess.run(put, {clip_input: clip})               yield clip
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import tensorflow_name
from tfhoist.analysis.pipelines.model import Form, Frame, Put, known_items
from tfhoist.analysis.syntax.reaching import all_bindings, loads_of
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import argument, literal, parent, start, statement_of
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    NONE,
    ONE,
    Code,
    Identifier,
    ListOf,
    Member,
    OldName,
    Spread,
    TensorFlowName,
    TupleOf,
    builtin_call,
    call,
    formula,
    tf_call,
    together,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.elements import declared_shapes
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.plan import ListChange, NewFunction, NewReturn, Piece
from tfhoist.planning.queues.producer_threads import may_start_again, producer_thread, shared_state
from tfhoist.planning.queues.stages import GeneratedElements, MapElements, RepeatEpochs
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal

_INT64 = TensorFlowName("int64")
_SPARSE_SHAPES = TupleOf((ListOf((NONE, NONE)), ListOf((NONE,)), ListOf((NONE,))))


class GeneratorInput:
    def __init__(self, chain: Chain, put: Put) -> None:
        self._chain, self._draft, self._put = chain, chain.draft, put
        self._conversion, self._program = chain.conversion, chain.draft.program
        self._producer = producer_thread(self._program, put)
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
            assume(f"{located(producer.values[0])} has just one value for each placeholder")
            dtypes, shapes = self._described_by(producer.listed)
        else:
            dtypes = together([self._dtype(index) for index in range(len(producer.values))])
            shapes = together(self._shapes())
        stage = GeneratedElements(self._generator(), dtypes, shapes)
        self._drop_thread()
        lines: list[Piece] = [chain.start(stage)]
        if producer.is_repeated:
            assume(
                f"each call of {name} gives an example, for a repeat ends at one that gives none"
            )
            lines.append(chain.link(RepeatEpochs(NONE)))
        if any(self._is_sparse):
            lines += self._sparse_again()
        return [*lines, chain.unbatch()] if self._put.name == "enqueue_many" else lines

    def _described_by(self, placeholders: ast.expr) -> tuple[Code, Code]:
        """The dtypes and the shapes, from a list of placeholders that now serves only for that."""
        if declared_shapes(self._put):
            raise self._refusal(f"{located(self._put.queues[0].node)} has shapes of its own")
        each, listed = self._draft.local("p", "placeholder"), self._draft.code(placeholders)
        return (
            formula("tuple(each.dtype for each in listed)", each=each, listed=listed),
            formula("tuple(each.shape for each in listed)", each=each, listed=listed),
        )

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
                chunk = "tf.TensorShape([None]).concatenate(row)"
                shapes = [formula(chunk, row=shape) for shape in shapes]
        pairs = zip(shapes, self._is_sparse, strict=True)
        return [_SPARSE_SHAPES if is_sparse else shape for shape, is_sparse in pairs]

    def _refusal(self, cause: str) -> Refusal:
        return Refusal(
            "queue-fed-from-python",
            f"{located(self._put.node)} is fed by {function_at(self._producer.function)}, which "
            f"would become a generator, but {cause}",
        )

    def _generator(self) -> Code:
        """Change the thread's function, and return what starts it."""
        producer, function = self._producer, self._producer.function
        idle = [p for p in producer.arguments if all(map(producer.accounts_for, loads_of(p)))]
        are_tuples = [True] if producer.listed else self._is_sparse
        for draft in _drafts(self._conversion, function):
            values = [
                builtin_call("tuple", draft.code(value))
                if is_tuple and not isinstance(value, ast.Tuple)
                else draft.code(value)
                for value, is_tuple in zip(producer.values, are_tuples, strict=True)
            ]
            draft.substitute(producer.run, formula("yield values", values=together(values)))
            draft.changes.parameters = ListChange(frozenset(idle)) if idle else None
        given = [self._late(value) for p, value in producer.arguments.items() if p not in idle]
        target = self._target()
        is_earlier = start(function.node) < start(self._put.node)
        if not given and (is_earlier or isinstance(target, Member)):
            return target
        return formula("lambda: started", started=call(target, *given))

    def _target(self) -> Code:
        target, scope = self._producer.target, self._draft.scope
        if isinstance(target, ast.Name):
            return self._late(target)
        cls = self._producer.function.owner_class
        is_own_method = (
            isinstance(target, ast.Attribute)
            and ast.unparse(target.value) == scope_of(target).self_name
            and cls is scope.owner_class
        )
        if not is_own_method or not scope.self_name:
            raise self._refusal("that function is not available where the dataset would be built")
        return Member(OldName(scope.self_name), self._producer.function.name)

    def _late(self, node: ast.expr) -> Code:
        """What the thread was given, read when the first batch is asked for."""
        if literal(node) is not ...:
            return self._draft.code(node)
        if isinstance(node, ast.Name):
            owner = scope_of(node).owner_of(node.id)
            is_same = self._draft.scope.owner_of(node.id) is owner
            if is_same and len(all_bindings(owner, node.id)) == 1:
                return OldName(node.id)
        raise self._refusal(f"{located(node)} is not available where the dataset would be built")

    def _drop_thread(self) -> None:
        producer = self._producer
        made = [statement_of(placeholder) for placeholder in producer.placeholders]
        for statement in (*producer.needless, *made):
            loop = parent(statement)
            is_emptied = isinstance(loop, ast.For) and set(loop.body) <= set(producer.needless)
            for draft in _drafts(self._conversion, scope_of(statement)):
                draft.drop(loop if isinstance(loop, ast.For) and is_emptied else statement)
        for statement in made:
            assert isinstance(statement, ast.Assign)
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


def _drafts(conversion: Conversion, scope: Scope) -> list[Draft]:
    """One for each run of a function. A thread's function may have none that the walk saw."""
    known = dict.fromkeys([*conversion.pipeline.walker.frames, *conversion.changes])
    frames = [frame for frame in known if frame.scope is scope] or [Frame(scope)]
    return [Draft(conversion, frame) for frame in frames]
