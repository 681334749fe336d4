"""Code that a loop builds once for each thread becomes one mapped function.

    for thread_id in range(4):
        copies.append([distort(image, thread_id)])    ->    def prepare_example(thread_id, image):
    tf.train.batch_join(copies, 32)                             return distort(image, thread_id)

Where the copies differ by their number, as here, they take turns at the examples.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tfhoist.analysis.pipelines.model import Step, Val, What
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_loads, loads_of
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    arguments,
    call_taking,
    has_unpacking,
    is_within,
    last_name,
    parent,
)
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    Code,
    ListOf,
    LiteralValue,
    OldName,
    Spread,
    TupleOf,
    builtin_call,
    call,
    formula,
    method_call,
    tf_call,
)
from tfhoist.planning.queues.draft import Draft
from tfhoist.planning.queues.plan import (
    ListChange,
    NewComment,
    NewFor,
    NewFunction,
    NewReturn,
    Piece,
    assign,
)
from tfhoist.planning.queues.signatures import with_keyword
from tfhoist.planning.queues.stages import ZipDatasets
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of


class ThreadNumber(NamedTuple):
    """The variable of a loop over the threads, and how many they are."""

    target: ast.Name
    threads: Code

    @property
    def name(self) -> OldName:
        return OldName(self.target.id)

    def for_each(self, piece: Piece) -> NewFor:
        return NewFor(self.name, builtin_call("range", self.threads), (piece,))


def thread_number(draft: Draft, loop: ast.AST, at: Step) -> ThreadNumber | None:
    """None if the copies of a loop or a comprehension are all alike."""
    clauses = getattr(loop, "generators", [loop] if isinstance(loop, ast.For) else [])
    for clause in clauses:
        used = [n for n in ast.walk(clause.target) if isinstance(n, ast.Name) and loads_of(n)]
        loads = [load for name in used for load in loads_of(name)]
        if all(_is_ignored(draft.program, load, frozenset()) for load in loads):
            for load in loads:
                _leave_out(draft, load)
            continue
        count = _count(draft, clause.iter) if used == [clause.target] and not clauses[1:] else None
        threads = draft.try_spell(count, at) if count else None
        if threads is None:
            raise _differing(used[0], used[0])
        return ThreadNumber(used[0], threads)
    return None


def _receivers(program: Program, given: ast.Name) -> list[ast.arg]:
    """The parameters that an argument goes to. There are none unless all are known."""
    site = call_taking(given)
    if site is None or given not in arguments(site) or has_unpacking(site):
        return []
    if any(target.kind is Kind.UNKNOWN for target in program.results.targets(site)):
        return []
    found = []
    for callee in program.calls.callees(site):
        function = callee.function
        own = [p for p in function.parameters if callee.argument_for(p) is given]
        if not own or function.decorators or {"locals", "vars"} & function.body.loads.keys():
            return []
        found += own
    return found


def _is_ignored(program: Program, number: ast.Name, seen: frozenset[ast.arg]) -> bool:
    """Whether a number is only handed down to functions that do nothing with it."""
    parameters = _receivers(program, number)
    return bool(parameters) and all(
        _is_ignored(program, load, seen | {parameter})
        for parameter in set(parameters) - seen
        for load in all_loads(scope_of(parameter), parameter.arg)
    )


def _leave_out(draft: Draft, number: ast.Name) -> None:
    """An argument that is ignored goes if it can. Otherwise it is the first thread's."""
    site = call_taking(number)
    assert site
    is_optional = all(p in scope_of(p).defaults for p in _receivers(draft.program, number))
    is_last = number not in site.args[:-1]
    if is_optional and is_last and site not in draft.changes.arguments:
        draft.changes.arguments[site] = ListChange(frozenset([with_keyword(number)]))
    elif not draft.changes.takes_away(with_keyword(number)):
        draft.substitute(number, LiteralValue(0))


def _count(draft: Draft, numbers: ast.expr) -> Val | None:
    match numbers:
        case ast.Call(args=[count]) if last_name(numbers.func) in ("range", "xrange"):
            return draft.frame.values.get(count)
    return None


def _differing(target: ast.Name, use: ast.AST) -> Refusal:
    return Refusal(
        "threads-differ",
        f"the threads differ from each other by {located(target)}, and {place_of(use)} uses it "
        "for more than the work on a single example",
    )


def check_thread_number(number: ThreadNumber, moved: list[ast.AST]) -> None:
    """Only the mapped function knows the number."""
    for load in loads_of(number.target):
        if not any(is_within(load, code) for code in moved):
            raise _differing(number.target, load)


def taking_turns(
    chain: Chain, number: ThreadNumber, function: Code, spreads: bool
) -> tuple[list[Piece], Code]:
    """The lines that give each example a thread's number, and the function to map then."""
    draft, conversion, owner = chain.draft, chain.conversion, parent(number.target)
    conversion.release.require(
        queues.FIRST_WITH_DROP_REMAINDER, f"the threads of {place_of(owner)} would take turns"
    )
    is_random = any(mark.what is What.VOLATILE for mark in conversion.mapped_marks)
    seeds = draft.program.usage.of(conversion.home, "set_random_seed", "set_seed")
    if is_random and seeds:
        conversion.assumptions.append(
            f"the threads may draw the same random numbers under the seed at {place_of(seeds[0])}"
        )
    turn, example = draft.local("turn", "thread_turn"), draft.local("example", "one_example")
    versions, name = (
        draft.local("versions", "thread_versions"),
        draft.name_for(owner, "prepare_in_turn"),
    )
    version = formula(
        "lambda number=number: work",
        number=number.name,
        work=call(function, number.name, Spread(example) if spreads else example),
    )
    case = TupleOf((tf_call("equal", turn, number.name), version))
    body = (
        NewComment("Each thread had its own version of the code. They now take turns."),
        assign(versions, ListOf(())),
        number.for_each(method_call(versions, "append", case)),
        NewReturn(tf_call("case", versions)),
    )
    turns = method_call(tf_call("data.Dataset.range", number.threads), "repeat")
    numbering = chain.start(ZipDatasets((turns, chain.variable)))
    return [NewFunction(name, (turn, example), body), numbering], name
