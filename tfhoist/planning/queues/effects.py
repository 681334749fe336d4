"""What the code for single examples does besides computing, and what a `map` makes of that."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from functools import partial

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Step,
    What,
    takes_of,
)
from tfhoist.analysis.syntax.scopes import code_of, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    is_within,
    last_name,
)
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.draft import Draft, inner_statements, is_transparent
from tfhoist.planning.queues.kept_tensors import lift_kept_tensor, outlives_mapping
from tfhoist.planning.queues.legality import reads_of, site_in
from tfhoist.planning.queues.plan import NESTED, Piece
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_EFFECTS = {
    What.RUN,
    What.VARIABLE,
    What.TABLE,
    What.SUMMARY,
    What.COLLECTS,
    What.UNSEEN_CALL,
    What.STORE,
    What.EFFECT,
}
_KEEPING = ("append", "extend", "insert", "add", "update", "setdefault", "setattr", "put")
_TABLES_IN_MAPS = (1, 15)


class Effects:
    def __init__(self, draft: Draft) -> None:
        self._conversion, self._frame, self._program = draft.conversion, draft.frame, draft.program
        self._summaries: list[Event] = []
        self.moved_scopes: set[ast.AST] = set()
        """Each `with` that has moved together with its block."""

    def check(self, events: Iterable[Event]) -> None:
        conversion = self._conversion
        for event in events:
            if event.what not in _EFFECTS:
                continue
            code = quoted(event.node)
            if event.what is What.RUN:
                raise Refusal("unnamed", f"{code} runs single examples, which a batch also takes")
            if event.what is What.VARIABLE and event.name == "new":
                raise Refusal(
                    "unnamed", f"{code} creates a Variable in the code for single examples"
                )
            if (
                event.what is What.TABLE
                and (conversion.newest or _TABLES_IN_MAPS) < _TABLES_IN_MAPS
            ):
                raise Refusal("unnamed", f"{code} creates a table in the code for single examples")
            if event.what is What.SUMMARY:
                self._summaries.append(event)
            elif event.what is What.EFFECT:
                self._print_once(event)
            elif event.what is What.COLLECTS:
                conversion.assumptions.append(f"nothing reads what {code} collects")
            elif event.what is What.UNSEEN_CALL:
                conversion.assumptions.append(f"{code} creates no Variable, table or summary")
            elif event.what is What.STORE and any(m.what is What.TAKE for m in event.about):
                conversion.checks.append(self._store_check(event))
            elif event.what is What.STORE:
                conversion.checks.append(partial(lift_kept_tensor, conversion, event))

    def _print_once(self, event: Event) -> None:
        """In a mapped function, `print` of a tensor would print its value for each example."""
        call, frame = event.node, event.frame
        is_kept = last_name(getattr(call, "func", call)) in _KEEPING
        if is_kept and any(mark.what in (What.GRAPH, What.TAKE) for mark in event.about):
            self._conversion.assumptions.append(f"nothing reads what {quoted(call)} keeps")
        for node in (
            call.args if isinstance(call, ast.Call) and last_name(call.func) == "print" else ()
        ):
            value = frame.values[node]
            if value.form is not Form.PYTHON and takes_of(value):
                self._conversion.assumptions.append(f"{quoted(call)} may print another name")
                Draft(self._conversion, frame).substitute(
                    node, f"str({frame.scope.module.code(node)})"
                )

    def keep_summaries(self, chain: Chain, function: str, spreads: bool, at: Step) -> list[Piece]:
        """A mapped function's summaries vanish, so it is called once more, outside the dataset."""
        summaries, self._summaries = self._summaries, []
        if not summaries:
            return []
        assumptions, first = self._conversion.assumptions, summaries[0].node
        scopes = [self._lost_scopes(event, at) for event in summaries]
        # A scope that is entered a second time gets another name.
        is_free = all(
            map(self._conversion.is_gone, inner_statements(scopes[0][0]) if scopes[0] else ())
        )
        if not is_free or any(own != scopes[0][:1] for own in scopes):
            assumptions.append(f"the tag of {quoted(first)} may change")
        if any(event.name == "print" for event in self._conversion.mapped_marks):
            assumptions.append("what is printed for an example may be printed twice")
        lines, iterator = chain.iterator(first, f"{chain.variable}.repeat()")
        call = f"{function}({'*' * spreads}{iterator}.get_next())"
        for scope in scopes[0][:1]:
            lines.append(f"with {', '.join(code_of(item.context_expr) for item in scope.items)}:")
            call = NESTED + call
        comment = "# A dataset drops its functions' summaries, so they get an input of their own."
        return [comment, *lines, call]

    def _lost_scopes(self, summary: Event, at: Step) -> list[ast.With]:
        """The name scopes around a summary that do not move with it."""
        around = [above for _, above in ancestors(site_in(self._frame, summary))]
        scopes = [node for node in around if isinstance(node, ast.With) and is_transparent(node)]
        return [s for s in scopes if s not in self.moved_scopes and not is_within(at.statement, s)]

    def _store_check(self, store: Event) -> Callable[[], None]:
        def check() -> None:
            conversion = self._conversion
            if not outlives_mapping(conversion, store):
                return
            inner = {
                frame.scope
                for frame in conversion.pipeline.walker.frames
                if frame.caller and not conversion.mapped.isdisjoint(frame.caller.enclosing())
            }
            holder = store.args.get("holder")
            is_shared = (
                holder and holder.frame is not store.frame and holder.form is not Form.OBJECT
            )
            if is_shared and not isinstance(store.node, ast.Attribute):
                conversion.assumptions.append(f"nothing reads what {quoted(store.node)} keeps")
            reads = reads_of(self._program, store.node)
            is_seen = isinstance(store.node, ast.Attribute | ast.Name)
            for read in reads if is_seen else [store.node]:
                if not conversion.is_gone(read) and scope_of(read) not in inner:
                    raise Refusal(
                        "unnamed",
                        f"{quoted(store.node)} holds a single example, and is also used in "
                        f"`{scope_of(read).qualified_name}`",
                    )

        return check
