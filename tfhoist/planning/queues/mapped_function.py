"""Move the code for single examples into a function.

    _, record = reader.read(names)               def parse_record(record):
    image = decode(record)                ->         image = decode(record)
    image += tf.random_normal([])                    image += tf.random_normal([])
    tf.train.batch([image], 32)                      return image

What moves is each statement that touches an example, and each random op that those need.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from tfhoist.analysis.pipelines.model import (
    Form,
    Step,
    Val,
    What,
    marks_of,
    may_be_sparse,
    parts_of,
    takes_of,
)
from tfhoist.analysis.syntax.reaching import bound_name, loads_of, reaching, reaching_before
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    dotted,
    end,
    is_within,
    last_name,
    parent,
    start,
    statement_of,
)
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import (
    ONE,
    Code,
    Keyword,
    ListOf,
    NewCall,
    OldName,
    TupleOf,
    builtin_call,
    identifiers_in,
    is_dotted,
    old_names_in,
)
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.flows import Flow
from tfhoist.planning.queues.legality import site_in
from tfhoist.planning.queues.moved_statements import bindings_in, check_movable, local_loads
from tfhoist.planning.queues.own_constants import with_own_constants
from tfhoist.planning.queues.plan import CommentsOf, NewFunction, NewReturn, Piece, assign
from tfhoist.planning.queues.side_effects import SideEffects
from tfhoist.planning.queues.split_branches import under_their_tests
from tfhoist.planning.queues.stages import MapElements
from tfhoist.planning.queues.thread_copies import ThreadNumber, check_thread_number, taking_turns
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of


class Mover:
    """Picks the statements that work on single examples, and makes a function of them."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._conversion = draft, draft.conversion
        self._frame, self._program = draft.frame, draft.program
        self.loose: list[Step] = []
        """The steps so far that hold no part of the pipeline and have not moved."""
        self.lifted: list[ast.AST] = []
        """Calls that have become a part of a chain."""
        self.thread: ThreadNumber | None = None
        """What the next function is given before the example, if the threads differ."""
        self._only_arranges = False
        self._claimed: list[ast.AST] = []
        self._functions: list[tuple[list[ast.AST], list[ast.AST], set[str]]] = []
        """The code of each new function, what it binds, and what it is given."""
        self._effects = SideEffects(draft)

    def claim(self, nodes: list[ast.AST], step: Step) -> None:
        """Note that these parts of a statement now run for each example."""
        inside = {inner for node in nodes for inner in ast.walk(node)}
        inside.difference_update(*map(ast.walk, self.lifted))
        near = [e for e in (*step.touched, *step.events) if self._frame in e.frame.lineage()]
        own = {event for event in near if site_in(self._frame, event) in inside}
        self._conversion.mapped_marks |= own
        self._conversion.mapped_code.update((self._frame, node) for node in inside)
        self._claimed += nodes
        self._effects.check([event for event in step.events if event in own])

    def select(
        self,
        flows: list[Flow],
        at: Step,
        results: list[Code | None],
        forced: Iterable[Step] = (),
        is_after: bool = False,
    ) -> list[Step]:
        """The steps that the result needs, in order."""
        takes = frozenset().union(*(flow.takes for flow in flows))
        chosen = {step for step in self.loose if takes & step.touched} | set(forced)
        count = -1
        while count != len(chosen):
            count = len(chosen)
            wanted = [
                b for name in old_names_in(results) for b in self._sources(name, at, is_after)
            ]
            for load in (
                load for step in chosen for load in local_loads(self._draft, step.statement)
            ):
                value = self._frame.values.get(load)
                if value and self._is_per_example(value):
                    wanted += reaching(load).bindings
            followers = [
                use
                for step in chosen
                if takes & step.touched or self._holds_examples(step)
                for binding in bindings_in(self._draft, step.statement)
                for use in self._program.calls.uses(binding)
            ]
            nodes = [*wanted, *followers, *self._shaping(chosen)]
            chosen |= {s for s in self.loose if any(is_within(n, s.statement) for n in nodes)}
        return self._with_later_prints(sorted(chosen, key=lambda step: start(step.statement)))

    def _shaping(self, steps: Iterable[Step]) -> list[ast.AST]:
        """The calls of `set_shape` on what these steps assign."""
        bindings = [
            binding for step in steps for binding in bindings_in(self._draft, step.statement)
        ]
        uses = [use for binding in bindings for use in self._program.calls.uses(binding)]
        return [use for use in uses if last_name(parent(use)) == "set_shape"]

    def discard(self, statement: ast.stmt) -> None:
        """Drop a statement whose work the conversion makes needless."""
        self._draft.drop(statement)
        self.loose = [step for step in self.loose if step.statement is not statement]
        self._conversion.checks.append(
            lambda: self._check_unused(bindings_in(self._draft, statement))
        )

    def _sources(self, name: str, at: Step, is_after: bool) -> frozenset[ast.AST]:
        value = (at.after if is_after else at.before).get(name)
        is_needed = value is not None and self._is_per_example(value)
        return reaching_before(at.statement, name).bindings if is_needed else frozenset()

    @staticmethod
    def _is_per_example(value: Val) -> bool:
        if value.form is Form.OBJECT:
            return False
        return any(mark.what in (What.TAKE, What.VOLATILE) for mark in marks_of(value))

    def _holds_examples(self, step: Step) -> bool:
        values = map(self._frame.values.get, bindings_in(self._draft, step.statement))
        return bool(takes_of(*values))

    def _with_later_prints(self, chosen: list[Step]) -> list[Step]:
        """Lines are printed in the same order, though some are now printed inside the function."""

        def prints(step: Step) -> bool:
            return any(event.name == "print" for event in step.events)

        first = next((start(step.statement) for step in chosen if prints(step)), None)
        later = [s for s in self.loose if first and start(s.statement) > first and prints(s)]
        return sorted({*chosen, *later}, key=lambda step: start(step.statement))

    def function(
        self,
        flows: list[Flow],
        steps: list[Step],
        at: Step,
        result: Code,
        epilogue: Sequence[Piece] = (),
        is_after: bool = False,
    ) -> tuple[Code | None, list[Piece]]:
        """What to map, with its definition. It is None if the elements stay as they are."""
        given = flows[0] if len(flows) == 1 else self._zipped(flows, at)
        if self.thread:
            check_thread_number(self.thread, [*self._claimed, *(s.statement for s in steps)])
        self._move(flows, steps, at, is_after)
        steps = with_own_constants(self._draft, flows, steps, self.loose)
        self.loose = [step for step in self.loose if not self._draft.is_dropped(step.statement)]
        steps = [] if all(map(self._only_lists, steps)) else steps
        body: list[Piece] = [*under_their_tests(self._draft, self._regrouped(steps)), *epilogue]
        is_copy = given.is_spread and result == builtin_call("tuple", given.element)
        is_same = result == given.element or is_copy
        if not body and not self.thread and is_same and (len(flows) == 1 or not given.prologue):
            return None, []
        comments: list[Piece] = []
        if (
            body
            and isinstance(last := body[-1], ast.Assign)
            and self._only_assigns(last, result, given)
        ):
            result, comments = self._draft.code(last.value), [CommentsOf(last)]
            body.pop()
        is_bare = not body and not given.prologue and not self.thread
        if is_bare and (callee := _called_with(result, given)):
            return callee, comments
        wishes = ["prepare_example", "preprocess_example", "transform_example"]
        readers = parts_of(*(take.reader for take in flows[0].takes if flows[0].is_read))
        if any(reader.name == "WholeFileReader" for reader in readers):
            wishes.insert(0, "load_example")
        elif flows[0].is_read:
            is_chunked = any(take.name == "read_up_to" for take in flows[0].takes)
            wishes.insert(0, "parse_records" if is_chunked else "parse_record")
        elif not body and isinstance(result, TupleOf) and given.known.issuperset(result.items):
            wishes.insert(0, "arrange_example")
            self._only_arranges = True
        name = self._draft.name_for(at.statement, *wishes)
        parameters = (*given.parameters, *self._shadowed(given, steps))
        if self.thread:
            parameters = (self.thread.name, *parameters)
        pieces = (*given.prologue, *body, *comments, NewReturn(result))
        if given.is_spread and given.columns and not self.thread:
            self._draft.changes.columns[name] = given.columns
        return name, [NewFunction(name, parameters, pieces)]

    def _only_lists(self, step: Step) -> bool:
        """Whether a statement only gathers examples in a local list that nothing reads."""
        match step.statement:
            case ast.Assign([ast.Name() as name], ast.List(items) | ast.Tuple(items)):
                is_local = name.id not in self._draft.scope.body.outer_names
                return is_local and all(dotted(item) for item in items) and not loads_of(name)
        return False

    def unchanged(self, flow: Flow, steps: list[Step], at: Step) -> tuple[Code | None, list[Piece]]:
        """Like `function`, where the steps only pass a row on. A lone column loses its tuple."""
        self._move([flow], steps, at, is_after=False)
        if flow.row[1:]:
            return None, []
        name, column = self._draft.name_for(at.statement, "only_column"), self._draft.local("value")
        return name, [NewFunction(name, (column,), (NewReturn(column),))]

    def _zipped(self, flows: list[Flow], at: Step) -> Flow:
        """The element of several datasets that go in step."""
        whole = Flow(frozenset(), flows[0].variable, [])
        for flow in flows:
            if len(flow.names) == 1 and not flow.is_tuple:
                whole.names.append(flow.names[0])
            else:
                own = [f"{flow.noun}_parts"] if flow.noun.isalpha() and not flow.is_read else []
                wishes = [*own, "parts", "other_parts"]
                whole.names.append(self._draft.local(*wishes, busy=whole.names))
                whole.prologue.append(assign(flow.element, whole.names[-1]))
            whole.prologue += flow.prologue
        if len(set(whole.names)) < len(whole.names):
            raise Refusal(
                "example-code-cannot-move",
                f"two readers that share a variable meet at {place_of(at.statement)}",
            )
        return whole

    def _only_assigns(self, last: ast.Assign, result: Code, given: Flow) -> bool:
        """Whether the last statement is a short one that only assigns what is returned."""
        module = self._draft.scope.module
        first, stop = module.span(last)
        has_comment = "#" in module.source.text[first:stop] + module.source.line_text(stop)
        is_short = last.lineno == last.end_lineno or _called_with(
            self._draft.code(last.value), given
        )
        if len(last.targets) > 1 or not is_short or has_comment:
            return False
        target, form = self._draft.code(last.targets[0]), self._frame.values[last.value].form
        if isinstance(target, TupleOf | ListOf):
            return form is Form.LIST and result == TupleOf(target.items)
        return form in (Form.TENSOR, Form.DICT) and result == target

    def _regrouped(self, steps: list[Step]) -> list[ast.stmt]:
        """The statements, with each `with` whose whole block is among them in its place."""
        statements = [step.statement for step in steps]
        for statement in list(statements):
            while statement in statements and self._draft.is_transparent(
                above := parent(statement)
            ):
                inner = inner_statements(above)
                if not set(inner) <= set(statements):
                    break
                assert isinstance(above, ast.stmt)
                index = statements.index(inner[0])
                statements[index : index + len(inner)] = [statement := above]
                self._effects.moved_scopes.add(above)
        return statements

    def _move(self, flows: list[Flow], steps: list[Step], at: Step, is_after: bool) -> None:
        draft, statements = self._draft, [step.statement for step in steps]
        takes = frozenset().union(*(flow.takes for flow in flows))
        bindings = [binding for flow in flows for binding in flow.bindings]
        homes, self._claimed = self._claimed, []
        for step in reversed(steps):
            check_movable(draft, step, statements, at, is_after)
            self.claim([step.statement], step)
            self._conversion.mapped.add(step)
            own = bindings_in(self._draft, step.statement)
            shaped = _reshaped_by(step.statement)
            sources = reaching(shaped).bindings if isinstance(shaped, ast.Name) else own
            uses = [use for binding in sources for use in self._program.calls.uses(binding)]
            is_shared = any(
                not any(is_within(use, home) for home in (*homes, step.statement))
                and not self._conversion.is_gone(use)
                for use in uses
            )
            # A random op that the rest of the program uses too is built in both places.
            if is_shared and not takes & step.touched and not self._holds_examples(step):
                continue
            draft.drop(step.statement)
            self.loose = [other for other in self.loose if other is not step]
            bindings += own
        self._claimed = []
        known = {name for flow in flows for name in old_names_in([*flow.known])}
        copied = [
            binding for statement in statements for binding in bindings_in(self._draft, statement)
        ]
        self._functions.append(([*homes, *statements], [*bindings, *copied], known))
        self._conversion.checks.append(lambda: self._check_unused(bindings))

    def _check_unused(self, bindings: list[ast.AST]) -> None:
        for binding in bindings:
            for use in self._program.calls.uses(binding):
                is_restored = start(use) > self._draft.restored.get(bound_name(binding), end(use))
                is_restored |= any(
                    bound_name(binding) in names and any(is_within(use, line) for line in block)
                    for names, block in self._draft.restored_in
                )
                if not is_restored and not self._is_provided(use, binding):
                    raise Refusal(
                        "examples-used-beside-batch",
                        f"{located(binding)} would move into a mapped function, but "
                        f"{place_of(use)} uses it outside",
                    )

    def _is_provided(self, use: ast.AST, binding: ast.AST) -> bool:
        """Whether a use of a variable that has moved is gone, or can still see it."""
        above = parent(use)
        if isinstance(above, ast.Attribute) and above in self._draft.changes.substitutes:
            return True
        for nodes, own, known in self._functions:
            if any(is_within(use, node) for node in nodes):
                return binding in own or bound_name(binding) in known
        is_here = scope_of(use) is scope_of(binding)
        is_dropped = self._draft.is_dropped(statement_of(use))
        return self._conversion.is_gone(use) and (is_here or is_dropped)

    def _shadowed(self, given: Flow, steps: list[Step]) -> list[Keyword]:
        """Defaults for the names that the function both reads from outside and assigns."""
        own = [binding for step in steps for binding in bindings_in(self._draft, step.statement)]
        assigned, known = set(map(bound_name, own)), old_names_in([*given.known])
        is_gone, found = self._conversion.is_gone, set()
        for load in (load for step in steps for load in local_loads(self._draft, step.statement)):
            # A lambda is called inside the function, and cannot see what was assigned over before.
            is_late = isinstance(scope_of(load).node, ast.Lambda)
            reach = reaching_before(statement_of(load), load.id) if is_late else reaching(load)
            outer = [binding for binding in reach.bindings if binding not in own]
            value = self._frame.values.get(load)
            is_other = value and not takes_of(value) and outer and not is_gone(load)
            is_shadowed = load.id in assigned - known and not all(map(is_gone, outer))
            if (load.id in known and is_other) or (is_shadowed and given.is_spread):
                raise Refusal(
                    "example-code-cannot-move",
                    f"{located(load)} is a variable both of the code for single examples and of "
                    "the code around it. Rename one of them, and run tfhoist again",
                )
            if is_shadowed:
                found.add(load.id)
        return [Keyword(name, OldName(name)) for name in sorted(found)]

    def mapping(
        self, chain: Chain, function: Code, flows: list[Flow], threads: Code
    ) -> list[Piece]:
        """The lines that map the function which was made last."""
        first, thread, self.thread = flows[0], self.thread, None
        threads, self._only_arranges = ONE if self._only_arranges else threads, False
        spreads = bool(flows[1:] or first.names[1:]) or first.is_tuple or first.is_spread
        lines = self._effects.keep_summaries(chain, function, spreads, thread)
        if thread:
            numbering, function = taking_turns(chain, thread, function, spreads)
            lines += numbering
        return [*lines, chain.link(MapElements(function, threads))]

    def check_sparse(self, value: Val, near: ast.AST) -> None:
        if may_be_sparse(value):
            self._conversion.release.require(
                queues.FIRST_WITH_SPARSE_ELEMENTS,
                f"at {place_of(near)} a mapped function would return a SparseTensor",
            )


def _reshaped_by(statement: ast.stmt) -> ast.expr | None:
    """The `x` of `x.set_shape(...)`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(tensor, "set_shape"))):
            return tensor
    return None


def _called_with(result: Code, given: Flow) -> Code | None:
    """The `f` of `f(element)`, which can be mapped as it is."""
    if not isinstance(result, NewCall) or result.arguments != given.parameters:
        return None
    is_fixed = is_dotted(result.function) and not identifiers_in(result.function) & given.known
    return result.function if is_fixed and result.function != OldName("tuple") else None
