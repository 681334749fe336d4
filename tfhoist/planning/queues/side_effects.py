"""What the code for single examples does besides computing, and what a `map` makes of that."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import partial

from tfhoist.analysis.pipelines.model import Event, Form, Step, What, takes_of
from tfhoist.analysis.syntax.tree import ancestors, is_within, last_name
from tfhoist.catalog import queues
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import Code, Spread, builtin_call, call, method_call
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.kept_tensors import check_kept_example, lift_kept_tensor
from tfhoist.planning.queues.legality import site_in
from tfhoist.planning.queues.plan import NewComment, NewWith, Piece
from tfhoist.planning.queues.thread_copies import ThreadNumber
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal

_KEEPING = ("append", "extend", "insert", "add", "update", "setdefault", "setattr", "put")


class SideEffects:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._conversion = draft, draft.conversion
        self._assume = draft.conversion.assumptions.append
        self._summaries: list[Event] = []
        self.moved_scopes: set[ast.AST] = set()
        """Each `with` that has moved together with its block."""

    def check(self, events: Iterable[Event]) -> None:
        conversion = self._conversion
        for event in events:
            match event.what:
                case What.RUN:
                    raise Refusal(
                        "examples-used-beside-batch",
                        f"{located(event.node)} runs single examples, and so takes them away from "
                        "the batch. A dataset cannot share its examples like that",
                    )
                case What.VARIABLE if event.name == "new":
                    raise Refusal(
                        "variable-in-example-code",
                        f"{located(event.node)} creates a Variable in the code for single "
                        "examples, which a mapped function cannot do",
                    )
                case What.TABLE:
                    conversion.release.require(
                        queues.FIRST_WITH_TABLES_IN_MAPS,
                        f"{located(event.node)} would create a table inside a mapped function",
                    )
                case What.SUMMARY:
                    self._summaries.append(event)
                case What.EFFECT:
                    self._check_statement(event)
                case What.COLLECTS:
                    self._assume(f"nothing reads what {located(event.node)} collects")
                case What.UNSEEN_CALL:
                    self._assume(f"{located(event.node)} creates no Variable, table or summary")
                case What.STORE:
                    is_example = any(mark.what is What.TAKE for mark in event.about)
                    check = check_kept_example if is_example else lift_kept_tensor
                    conversion.checks.append(partial(check, conversion, event))

    def _check_statement(self, event: Event) -> None:
        node = event.node
        if not isinstance(node, ast.Call):
            return
        has_tensor = any(mark.what in (What.GRAPH, What.TAKE) for mark in event.about)
        if last_name(node.func) in _KEEPING and has_tensor:
            self._assume(f"nothing reads what {located(node)} keeps")
        if last_name(node.func) != "print":
            return
        # In a mapped function, `print` of a tensor would print its value for each example.
        for given in node.args:
            value = event.frame.values[given]
            if value.form is not Form.PYTHON and takes_of(value):
                self._assume(f"{located(node)} may print another name for the tensor")
                draft = Draft(self._conversion, event.frame)
                if given not in draft.changes.substitutes:
                    draft.substitute(given, builtin_call("str", draft.code(given)))

    def keep_summaries(
        self, chain: Chain, function: Code, spreads: bool, thread: ThreadNumber | None
    ) -> list[Piece]:
        """A mapped function's summaries vanish, so it is called once more, outside the dataset."""
        summaries, self._summaries = self._summaries, []
        if not summaries:
            return []
        first = summaries[0].node
        scopes = [self._lost_scopes(event, chain.step) for event in summaries]
        scope = scopes[0][:1]
        # A scope that is entered a second time gets another name.
        left = [inner for block in scope for inner in inner_statements(block)]
        if not all(map(self._conversion.is_gone, left)) or any(own != scope for own in scopes):
            self._assume(f"the tag of {located(first)} may change")
        for event in self._conversion.mapped_marks:
            if event.name == "print":
                self._assume("what is printed while an example's ops are built may appear twice")
        lines, iterator = chain.iterator(
            first, method_call(chain.variable, "repeat"), is_named=True
        )
        example = method_call(iterator, "get_next")
        given = Spread(example) if spreads else example
        again: Piece = call(function, given)
        if thread:
            again = thread.for_each(call(function, thread.name, given))
        for block in scope:
            contexts = tuple(self._draft.code(item.context_expr) for item in block.items)
            again = NewWith(contexts, (again,))
        comment = NewComment("A mapped function's summaries are lost, so it is called once more.")
        return [comment, *lines, again]

    def _lost_scopes(self, summary: Event, at: Step) -> list[ast.With]:
        """The name scopes around a summary that do not move with it."""
        return [
            above
            for _, above in ancestors(site_in(self._draft.frame, summary))
            if isinstance(above, ast.With) and self._draft.is_transparent(above)
            if above not in self.moved_scopes and not is_within(at.statement, above)
        ]
