"""Move the code for single examples into a function."""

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
    takes_of,
)
from tfhoist.analysis.syntax.reaching import bound_name, reaching, reaching_before
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    end,
    is_within,
    last_name,
    loops_around,
    names_in,
    parent,
    receiver,
    start,
    statement_of,
)
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.draft import Draft, inner_statements, is_transparent, words
from tfhoist.planning.queues.effects import Effects
from tfhoist.planning.queues.flows import SPARSE_ELEMENTS, Flow
from tfhoist.planning.queues.legality import site_in
from tfhoist.planning.queues.plan import CommentsOf, Definition, Piece
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted


class Mover:
    """Picks the statements that work on single examples, and makes a function of them."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._conversion = draft, draft.conversion
        self._frame, self._program = draft.frame, draft.program
        self.loose: list[Step] = []
        """The steps so far that hold no part of the pipeline and have not moved."""
        self.lifted: list[ast.AST] = []
        """Calls that have become a part of a chain."""
        self._claimed: list[ast.AST] = []
        self._functions: list[tuple[list[ast.AST], list[ast.AST], set[str]]] = []
        """The code of each new function, what it binds, and what it is given."""
        self._effects = Effects(draft)

    def claim(self, nodes: list[ast.AST], step: Step) -> None:
        """Note that these parts of a statement now run for each example."""
        inside = {inner for node in nodes for inner in ast.walk(node)}
        inside.difference_update(*map(ast.walk, self.lifted))
        near = [e for e in (*step.touched, *step.events) if self._frame in e.frame.lineage()]
        own = {event for event in near if site_in(self._frame, event) in inside}
        self._conversion.mapped_marks |= own
        self._claimed += nodes
        self._effects.check([event for event in step.events if event in own])

    def select(
        self,
        flows: list[Flow],
        at: Step,
        result: str,
        forced: Iterable[Step] = (),
        is_after: bool = False,
    ) -> list[Step]:
        """The steps that the result needs, in order."""
        takes = frozenset().union(*(flow.takes for flow in flows))
        chosen = {step for step in self.loose if takes & step.touched} | set(forced)
        count = -1
        while count != len(chosen):
            count = len(chosen)
            wanted = [b for name in words(result) for b in self._sources(name, at, is_after)]
            for load in (load for step in chosen for load in self._loads(step.statement)):
                value = self._frame.values.get(load)
                wanted += reaching(load).bindings if value and self._is_per_example(value) else ()
            followers = [
                use
                for step in chosen
                if takes & step.touched or self._holds_examples(step)
                for binding in self._bindings(step.statement)
                for use in self._program.calls.uses(binding)
            ]
            nodes = [*wanted, *followers, *self._shaping(chosen)]
            chosen |= {s for s in self.loose if any(is_within(n, s.statement) for n in nodes)}
        return self._with_later_prints(sorted(chosen, key=lambda step: start(step.statement)))

    def _shaping(self, steps: Iterable[Step]) -> list[ast.AST]:
        """The calls of `set_shape` on what these steps assign."""
        uses = [
            u
            for s in steps
            for b in self._bindings(s.statement)
            for u in self._program.calls.uses(b)
        ]
        return [use for use in uses if last_name(parent(use)) == "set_shape"]

    def discard(self, statement: ast.stmt) -> None:
        """Drop a statement whose work the conversion makes needless."""
        self._draft.drop(statement)
        self.loose = [step for step in self.loose if step.statement is not statement]
        self._conversion.checks.append(lambda: self._check_unused(self._bindings(statement)))

    def _sources(self, name: str, at: Step, is_after: bool) -> frozenset[ast.AST]:
        value = (at.after if is_after else at.before).get(name)
        is_needed = value is not None and self._is_per_example(value)
        return reaching_before(at.statement, name).bindings if is_needed else frozenset()

    @staticmethod
    def _is_per_example(value: Val) -> bool:
        marks = marks_of(value) if value.form is not Form.OBJECT else ()
        return any(mark.what in (What.TAKE, What.VOLATILE) for mark in marks)

    def _holds_examples(self, step: Step) -> bool:
        values = map(self._frame.values.get, self._bindings(step.statement))
        return bool(takes_of(*values))

    def _with_later_prints(self, chosen: list[Step]) -> list[Step]:
        """Lines are printed in the same order, though some are now printed inside the function."""

        def prints(step: Step) -> bool:
            return any(event.name == "print" for event in step.events)

        first = next((start(step.statement) for step in chosen if prints(step)), None)
        later = [s for s in self.loose if first and start(s.statement) > first and prints(s)]
        return sorted({*chosen, *later}, key=lambda step: start(step.statement))

    def _loads(self, statement: ast.stmt) -> list[ast.Name]:
        scope = self._draft.scope
        for child in scope.body.children:
            _ = child.body  # Index the lambdas, so that their names know their scope.
        found = [
            name
            for name in names_in(statement)
            if isinstance(name.ctx, ast.Load)
            or isinstance(name.__dict__.get("parent"), ast.AugAssign)
        ]
        return [n for n in found if "scope" in n.__dict__ and scope_of(n).owner_of(n.id) is scope]

    def _bindings(self, statement: ast.stmt) -> list[ast.AST]:
        first, last = start(statement), end(statement)
        every = self._draft.scope.body.bindings.values()
        return [b for group in every for b in group if first <= start(b) and end(b) <= last]

    def function(
        self,
        flows: list[Flow],
        steps: list[Step],
        at: Step,
        result: str,
        epilogue: Sequence[str] = (),
        is_after: bool = False,
    ) -> tuple[str, list[Piece]]:
        """What to map, with its definition. The name is empty if the elements stay as they are."""
        parameters, prologue = self._signature(flows)
        self._move(flows, steps, at, is_after)
        body: list[str | ast.stmt] = [*self._regrouped(steps), *epilogue]
        plain = ", ".join(parameters)
        spread = (plain[1:], f"tuple({plain[1:]})") if plain.startswith("*") else ()
        if not body and result in (plain, *spread) and (len(flows) == 1 or not prologue):
            return "", []
        comments: list[Piece] = []
        if shortcut := self._shortcut(body, result):
            last, result = body.pop(), shortcut
            assert isinstance(last, ast.stmt)
            comments.append(CommentsOf(last))
        callee, _, given = result.partition("(")
        is_named = callee.replace(".", "").isidentifier() and callee != "tuple"
        is_named &= callee.partition(".")[0] not in parameters
        if is_named and given == f"{plain})" and not body and not prologue:
            return callee, comments
        defaults = self._shadowed(flows, steps, parameters)
        reads = {take.name for flow in flows for take in flow.takes if take.reader}
        wishes = ["parse_record" + "s" * ("read_up_to" in reads)] * bool(reads and flows[0].is_read)
        name = self._draft.function_name(
            at.statement, *wishes, "prepare_example", f"prepare_{flows[0].variable}"
        )
        pieces = (*prologue, *body, *comments, f"return {result}")
        listed = [parameter.rstrip(",") for parameter in parameters]
        return name, [Definition(name, ", ".join([*listed, *defaults]), pieces)]

    def _signature(self, flows: list[Flow]) -> tuple[list[str], list[str]]:
        if len(flows) == 1:
            return flows[0].parameters, flows[0].prologue
        parameters, prologue = [], []
        for flow in flows:
            if len(flow.parameters) == 1 and not flow.parameters[0].endswith(","):
                parameters.append(flow.parameters[0].lstrip("*"))
            else:
                parameters.append(self._draft.local("parts", "other_parts", busy=parameters))
                prologue.append(f"{', '.join(flow.parameters)} = {parameters[-1]}")
            prologue += flow.prologue
        if len(set(parameters)) < len(parameters):
            raise Refusal("unnamed", f"`{parameters[0]}` names the records of two readers")
        return parameters, prologue

    def _shortcut(self, body: list[str | ast.stmt], result: str) -> str | None:
        """The value of the last statement, if it only assigns what is returned."""
        last = body[-1] if body else None
        if (
            not isinstance(last, ast.Assign)
            or len(last.targets) > 1
            or last.lineno != last.end_lineno
        ):
            return None
        source = self._draft.scope.module.source
        first = self._draft.scope.module.span(last)[0]
        if "#" in source.line_text(first):
            return None
        value = self._frame.values[last.value]
        is_same = self._draft.code(last.targets[0]).strip("()[]") == result
        is_plain = value.form in (Form.TENSOR, Form.DICT) or (
            value.form is Form.LIST and "," in result
        )
        is_split = isinstance(last.targets[0], ast.Tuple | ast.List)
        is_whole = is_split == (value.form is Form.LIST)
        return self._draft.code(last.value) if is_same and is_plain and is_whole else None

    def _regrouped(self, steps: list[Step]) -> list[ast.stmt]:
        """The statements, with each `with` whose whole block is among them in its place."""
        statements = [step.statement for step in steps]
        for statement in list(statements):
            while statement in statements and is_transparent(above := parent(statement)):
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
            self._check_movable(step, statements, at, is_after)
            self.claim([step.statement], step)
            self._conversion.mapped.add(step)
            own = self._bindings(step.statement)
            call = getattr(step.statement, "value", step.statement)
            shaped = (
                receiver(call) if last_name(getattr(call, "func", call)) == "set_shape" else None
            )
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
        known = words(
            " ".join(line for flow in flows for line in (*flow.parameters, *flow.prologue))
        )
        copied = [binding for statement in statements for binding in self._bindings(statement)]
        self._functions.append(([*homes, *statements], [*bindings, *copied], known))
        self._conversion.checks.append(lambda: self._check_unused(bindings))

    def _check_movable(self, step: Step, moved: list[ast.stmt], at: Step, is_after: bool) -> None:
        statement, body = step.statement, self._draft.scope.body
        for jump in (*body.exits, *body.yields):
            is_local = isinstance(jump, ast.Break | ast.Continue) and is_within(
                loops_around(jump)[0], statement
            )
            if (
                is_within(jump, statement)
                and not is_local
                and not isinstance(jump, ast.Raise | ast.Assert)
            ):
                raise Refusal(
                    "unnamed", f"{quoted(jump)} stands among the code for single examples"
                )
        for _, above in ancestors(statement):
            if (
                isinstance(above, ast.With | ast.Try)
                and not is_transparent(above)
                and not is_within(at.statement, above)
            ):
                raise Refusal(
                    "unnamed", f"{quoted(statement)} cannot leave the block that it stands in"
                )
        limit = end(at.statement) if is_after else start(at.statement)
        for load in self._loads(statement):
            for binding in body.bindings.get(load.id, ()):
                is_between = end(statement) <= start(binding) < limit
                stays = is_between and not any(is_within(binding, other) for other in moved)
                if stays and not self._conversion.is_gone(binding):
                    raise Refusal(
                        "unnamed", f"`{load.id}` changes between the reading and the batching"
                    )

    def _check_unused(self, bindings: list[ast.AST]) -> None:
        for binding in bindings:
            for use in self._program.calls.uses(binding):
                is_restored = start(use) > self._draft.restored.get(bound_name(binding), end(use))
                if not is_restored and not self._is_provided(use, binding):
                    raise Refusal(
                        "unnamed",
                        f"`{bound_name(binding)}` is made for each example, "
                        f"and is also used on line {start(use)[0]}",
                    )

    def _is_provided(self, use: ast.AST, binding: ast.AST) -> bool:
        """Whether a use of a variable that has moved is gone, or can still see it."""
        above, module = parent(use), scope_of(use).module
        if isinstance(above, ast.Attribute) and module.span(above) in self._draft.changes.spans:
            return True
        for nodes, own, known in self._functions:
            if any(is_within(use, node) for node in nodes):
                return binding in own or bound_name(binding) in known
        is_here = scope_of(use) is scope_of(binding)
        is_dropped = self._draft.is_dropped(statement_of(use))
        return self._conversion.is_gone(use) and (is_here or is_dropped)

    def _shadowed(self, flows: list[Flow], steps: list[Step], parameters: list[str]) -> list[str]:
        """Defaults for the names that the function both reads from outside and assigns."""
        own = [b for step in steps for b in self._bindings(step.statement)]
        assigned = {bound_name(binding) for binding in own}
        known = {
            name
            for flow in flows
            for line in (*flow.parameters, *flow.prologue)
            for name in words(line)
        }
        found = set()
        for load in (load for step in steps for load in self._loads(step.statement)):
            outer = [b for b in reaching(load).bindings if b not in own]
            value = self._frame.values.get(load)
            if (
                load.id in known
                and value
                and not takes_of(value)
                and outer
                and not self._conversion.is_gone(load)
            ):
                raise Refusal("unnamed", f"`{load.id}` names both an example and something else")
            if load.id in assigned - known and any(not self._conversion.is_gone(b) for b in outer):
                found.add(load.id)
        if found and parameters[0].startswith("*"):
            raise Refusal(
                "unnamed", f"`{min(found)}` is assigned both outside and for each example"
            )
        return [f"{name}={name}" for name in sorted(found)]

    def keep_summaries(
        self, chain: Chain, function: str, flows: list[Flow], at: Step
    ) -> list[Piece]:
        first, *others = (parameter for flow in flows for parameter in flow.parameters)
        spreads = bool(others) or not first.isidentifier()
        return self._effects.keep_summaries(chain, function, spreads, at)

    def check_sparse(self, value: Val) -> None:
        if self._conversion.target < SPARSE_ELEMENTS and may_be_sparse(value):
            release = "{}.{}".format(*self._conversion.target)
            raise Refusal("unnamed", f"on TensorFlow {release} no SparseTensor can leave a `map`")
