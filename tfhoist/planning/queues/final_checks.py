"""What can be judged only once all the changes of a conversion are known."""

from __future__ import annotations

import ast
import re

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.model import What, marks_of, takes_of
from tfhoist.analysis.syntax.scopes import Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import last_name, statement_of
from tfhoist.catalog import queues
from tfhoist.catalog.model import Kind
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.preloaded import may_change
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import place_of

_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")
_QUEUE_IN_PROSE = re.compile(r"queue|_input_producer|train\.Coordinator|队列", re.IGNORECASE)


def check_whole(conversion: Conversion) -> None:
    _check_inputs(conversion)
    _check_preloaded(conversion)
    _check_python_draws(conversion)
    for check in conversion.checks:
        check()
    _check_parsers(conversion)
    _check_decorators(conversion)
    _check_notebook_text(conversion)
    for function, sites in conversion.adapted.items():
        _check_callers(conversion, function, sites)


def _check_inputs(conversion: Conversion) -> None:
    marks = {mark for put in conversion.pipeline.puts for mark in put.about}
    for mark in sorted(marks, key=lambda mark: source_order(mark.node)):
        if mark.what is What.VOLATILE and not conversion.is_mapped(mark):
            raise Refusal(
                "random-op-outside-example-code",
                f"{located(mark.node)} gives a new value for each example. It is built outside "
                "the code that can move into a mapped function, so a dataset would compute it "
                "only once",
            )
        if Kind.TENSOR in conversion.outside_kinds(mark):
            conversion.assumptions.append(f"{located(mark.node)} is the same for each example")
        elif mark.what is What.SKIPPED_CALL:
            conversion.assumptions.append(f"{located(mark.node)} builds no random op or state")


def _check_python_draws(conversion: Conversion) -> None:
    """A mapped function is called where the dataset is made, which may be after other draws."""
    program = conversion.program
    if not program.usage.of_library(conversion.home, "numpy.random.seed", "random.seed"):
        return
    called = {frame.scope for frame in conversion.mapped_frames()}
    ported = {
        frame.scope for event in conversion.pipeline.events for frame in event.frame.lineage()
    }
    moved: set[ast.AST] = set()
    for mark in conversion.mapped_marks:
        scope = scope_of(mark.node)
        is_whole = scope in called or mark.frame.scope not in ported
        moved.update(scope.body.operations if is_whole else ast.walk(statement_of(mark.node)))
    for node in sorted((n for n in moved if isinstance(n, ast.Call)), key=source_order):
        targets = program.results.targets(node)
        names = [str(target.ref) for target in targets if target.kind is Kind.EXTERNAL]
        if any(name.startswith(("numpy.random.", "random.")) for name in names):
            conversion.assumptions.append(
                f"{located(node)} may draw its seeded numbers later, after other draws"
            )


def _check_preloaded(conversion: Conversion) -> None:
    producers = [queue for queue in conversion.pipeline.queues if queue.name in queues.PRODUCERS]
    marks = marks_of(*(value for queue in producers for value in queue.args.values()))
    for variable in sorted({m.node for m in marks if m.what is What.VARIABLE}, key=source_order):
        if change := may_change(conversion.program, variable):
            conversion.assumptions.append(
                f"{located(change)} does not change the rows once the input has started"
            )


def _check_parsers(conversion: Conversion) -> None:
    nodes = {event.node for event in conversion.batched_parsers}
    for event in conversion.pipeline.walker.events:
        if event.node in nodes and event not in conversion.batched_parsers:
            raise Refusal(
                "helper-has-other-callers",
                f"{located(event.node)} would parse batches, but it also gets single records",
            )


def _check_decorators(conversion: Conversion) -> None:
    """A decorator may keep a result, which a second mapped function could not use."""
    for frame in conversion.mapped_frames():
        is_tensor = any(mark.what is What.GRAPH for mark in marks_of(frame.result))
        if not is_tensor or takes_of(frame.result):
            continue
        for decorator in frame.scope.decorators:
            if last_name(decorator) not in _PLAIN_DECORATORS:
                conversion.assumptions.append(
                    f"{located(decorator)} keeps no tensor that `{frame.scope.name}` returns"
                )


def _check_notebook_text(conversion: Conversion) -> None:
    """A notebook that explains its queues would go on explaining code that is gone."""
    starters = conversion.program.project.companions(conversion.home, "start_queue_runners")
    changed = [frame.scope.module for frame, changes in conversion.changes.items() if changes]
    for source in (module.source for module in dict.fromkeys([*changed, *starters])):
        if cells := [number for number, text in source.prose() if _QUEUE_IN_PROSE.search(text)]:
            conversion.assumptions.append(
                f"you rewrite the text of {source.path.name}, which explains the queues that the "
                f"fix takes away (cell {cells[0]})"
            )


def _check_callers(conversion: Conversion, function: Scope, sites: set[ast.AST]) -> None:
    program, changing = conversion.program, f"{function_at(function)} would have to change"
    try:
        callers = program.complete.callers(function)
    except Incomplete as gap:
        raise Refusal("unseen-caller", f"{changing}, but {gap} ({place_of(gap.node)})") from None
    for call in callers:
        if call.site not in sites and call.site not in conversion.pipeline.walker.copies:
            raise Refusal(
                "helper-has-other-callers",
                f"{changing}, but {located(call.site)} calls it for something else",
            )
    for site in sorted(sites, key=source_order):
        targets = program.results.targets(site) if isinstance(site, ast.Call) else ()
        if any(target.kind is Kind.UNKNOWN for target in targets):
            conversion.assumptions.append(f"{located(site)} calls only the project's own functions")
        for other in (call.function for call in program.calls.callees(site)):
            if other not in conversion.adapted and other.body.results:
                raise Refusal(
                    "helper-cannot-change",
                    f"{changing}, but {located(site)} may also call {function_at(other)}",
                )
