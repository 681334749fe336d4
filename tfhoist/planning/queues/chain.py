"""Add stages to the dataset in one variable, in the form that the target release has."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import (
    Either,
    Event,
    Step,
    Take,
    Val,
    What,
    marks_of,
    options,
)
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.code import (
    FALSE,
    NONE,
    TRUE,
    Code,
    Identifier,
    LiteralValue,
    Member,
    Negation,
    OldName,
    TensorFlowName,
    builtin_call,
    call,
    is_false,
    method_call,
    negated,
    tf_call,
)
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.initializers import INITIALIZERS, InitializedBy
from tfhoist.planning.queues.plan import (
    STARTER,
    ChainLink,
    NewComment,
    NewFunction,
    NewIf,
    Piece,
    assign,
)
from tfhoist.planning.queues.stages import (
    BatchElements,
    ContribFullBatches,
    ShuffleBuffer,
    Stage,
    UnbatchElements,
)
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_IN_GRAPH = {What.GRAPH, What.VARIABLE}


class Batching(NamedTuple):
    size: Code
    keeps_rest: Code
    is_padded: bool


def is_in_graph(value: Val | None) -> bool:
    return any(mark.what in _IN_GRAPH for mark in marks_of(value))


def branched(test: Code, yes: list[Piece], no: list[Piece]) -> list[Piece]:
    """An `if`, with its functions, and what both sides begin or end with, outside it."""
    if isinstance(test, LiteralValue):
        return yes if test.value else no
    if yes == no:
        return yes
    head: list[Piece] = [piece for piece in (*yes, *no) if isinstance(piece, NewFunction)]
    yes = [piece for piece in yes if piece not in head]
    no = [piece for piece in no if piece not in head]
    tail: list[Piece] = []
    while yes and no and yes[0] == no[0]:
        head.append(yes.pop(0))
        no.pop(0)
    while yes and no and yes[-1] == no[-1]:
        tail.insert(0, yes.pop())
        no.pop()
    if not yes:
        test, yes, no = negated(test), no, yes
    return [*head, NewIf(test, tuple(yes), tuple(no)), *tail]


class Chain:
    """Writes links that reassign one variable, with their arguments spelled for one step."""

    def __init__(self, draft: Draft, step: Step, variable: Identifier) -> None:
        self.draft, self.step, self.variable = draft, step, variable
        self.conversion = draft.conversion

    @property
    def stem(self) -> str:
        """What tells this chain from the others: the `test` of `test_dataset`."""
        name = self.variable.id if isinstance(self.variable, OldName) else self.variable.wishes[-1]
        return name.removesuffix("_dataset").removesuffix("_queue")

    def start(self, stage: Stage) -> ChainLink:
        return ChainLink(self.variable, None, stage)

    def link(self, stage: Stage, source: Code | None = None) -> ChainLink:
        return ChainLink(self.variable, source or self.variable, stage)

    def argument(self, event: Event, name: str, default: Code = NONE) -> Code:
        value = event.args.get(name)
        return self.draft.spell(value, self.step, event) if value else default

    def count(self, event: Event, name: str) -> Code:
        """A queue counts in int32, and a dataset in int64."""
        code = self.argument(event, name)
        if is_in_graph(event.args.get(name)):
            return tf_call("cast", code, TensorFlowName("int64"))
        return code

    def choice(self, value: Val, lines: dict[Event, list[Piece]]) -> list[Piece]:
        """The lines for whichever queue or reader the value is."""
        if not isinstance(value, Either):
            return lines[value.event] if value.event else []
        found = [self.choice(side, lines) for side in value.sides if options(side)]
        if len(found) == 1 or found[0] == found[1]:
            return found[0]
        event = next(iter(lines))
        if value.test is None:
            raise Refusal(
                "pipeline-control-flow",
                f"tfhoist cannot tell under which condition {located(event.node)} is chosen",
            )
        return branched(self.draft.spell(value.test, self.step, event), *found)

    def unbatch(self) -> ChainLink:
        release = self.conversion.release
        return self.link(UnbatchElements(release.prefers_contrib(queues.FIRST_WITH_EXPERIMENTAL)))

    def shuffle(self, queue: Event, may_precede_maps: bool = False) -> list[Piece]:
        if queue.name not in queues.SHUFFLING:
            return []
        size, seed = self.argument(queue, "capacity"), self.argument(queue, "seed")
        return [self.link(ShuffleBuffer(size, seed, may_precede_maps))]

    def batching(self, take: Take) -> Batching:
        if take.name.startswith("dequeue"):
            is_padded = any(queue.name == "PaddingFIFOQueue" for queue in take.queues)
            keeps_rest = LiteralValue(take.name == "dequeue_up_to")
            return Batching(self.count(take, "n"), keeps_rest, is_padded)
        size, is_padded = self.count(take, "batch_size"), constant_flag(take, "dynamic_pad")
        return Batching(size, self._keeps_rest(take), is_padded)

    def _keeps_rest(self, take: Take) -> Code:
        """`not training` is always a bool, as `drop_remainder` has to be. `training` may not be."""
        code = self.argument(take, "allow_smaller_final_batch", FALSE)
        if not isinstance(code, Negation):
            return code
        match take.args["allow_smaller_final_batch"].node:
            case ast.UnaryOp(_, operand) if self.draft.program.values.is_only(operand, [Kind.BOOL]):
                return code
        return Negation(builtin_call("bool", code.operand))

    def batch(
        self,
        batching: Batching,
        source: Code | None = None,
        padded_like: Code | None = None,
    ) -> list[Piece]:
        size, keeps_rest, is_padded = batching
        like = (padded_like or source or self.variable) if is_padded else None
        drops_rest, release = negated(keeps_rest), self.conversion.release
        plain = self.link(BatchElements(size, FALSE, like), source)
        if is_false(drops_rest):
            return [plain]
        is_as_plain = drops_rest == TRUE and not is_padded
        if not release.prefers_contrib(queues.FIRST_WITH_DROP_REMAINDER, is_as_plain):
            return [self.link(BatchElements(size, drops_rest, like), source)]
        if not is_padded:
            return branched(keeps_rest, [plain], [self.link(ContribFullBatches(size), source)])
        # Rows that were padded together are batched together again.
        again: list[Piece] = [plain, self.unbatch(), self.link(ContribFullBatches(size))]
        return branched(keeps_rest, [plain], again)

    def iterator(
        self, owner: ast.AST, source: Code | None = None, is_named: bool = False
    ) -> tuple[list[Piece], Code]:
        """The lines that prepare an iterator, and the expression for it."""
        needs_summary = not source and self.conversion.needs_summary(self.draft.scope)
        lines = self._empty_summary() if needs_summary else []
        is_one_shot = self.conversion.initialization.by is InitializedBy.NOBODY
        maker = "make_one_shot_iterator" if is_one_shot else "make_initializable_iterator"
        iterator = method_call(source or self.variable, maker)
        if is_one_shot and not is_named:
            return lines, iterator
        wishes = ("iterator", f"{self.stem}_iterator")
        name = self.draft.name_for(owner, *(("summary_iterator",) if source else wishes))
        return [*lines, assign(name, iterator), *self._initializing(name)], name

    def _initializing(self, iterator: Identifier) -> list[Piece]:
        initialization, initializer = (
            self.conversion.initialization,
            Member(iterator, "initializer"),
        )
        match initialization.by:
            case InitializedBy.TABLES:
                key = TensorFlowName("GraphKeys.TABLE_INITIALIZERS")
                return [tf_call("add_to_collection", key, initializer)]
            case InitializedBy.RUNNERS:
                return [tf_call("train.add_queue_runner", call(OldName(STARTER), iterator))]
            case InitializedBy.SESSION if initialization.is_in_view(self.step.statement):
                self.conversion.initializers_in_view.append(initializer)
            case InitializedBy.SESSION:
                self.conversion.collects_initializers = True
                return [tf_call("add_to_collection", INITIALIZERS, initializer)]
        return []

    @staticmethod
    def _empty_summary() -> list[Piece]:
        key, empty = TensorFlowName("GraphKeys.SUMMARIES"), tf_call("constant", LiteralValue(""))
        return [
            NewComment("Without any summary, merge_all() would return None."),
            tf_call("add_to_collection", key, empty),
        ]


def constant_flag(event: Event, name: str) -> bool:
    value = event.args[name].constant if name in event.args else False
    if value is ...:
        raise Refusal(
            "queue-argument-unknown",
            f"`{name}` of {located(event.node)} is not a constant, and it decides which dataset "
            "calls to write",
        )
    return bool(value)
