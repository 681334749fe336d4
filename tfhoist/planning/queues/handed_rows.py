"""An attribute that only hands a producer's row to the code that decodes it becomes a parameter.

def read():                                          def read(row):
    return tf.read_file(self.queue[0])        ->         return tf.read_file(row[0])
self.queue = tf.train.slice_input_producer(...)      def prepare_example(*row):
image = read()                                           return read(list(row))

The rewrite then gives each column a parameter of its own.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.effects.complete import Incomplete
from tfhoist.analysis.pipelines.model import Frame, Take, Val, events_in, known_items
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import dominates, end, last_name, parent, start, statement_of
from tfhoist.planning.queues.code import Identifier, OldName, builtin_call
from tfhoist.planning.queues.conversion import Choice, Conversion
from tfhoist.planning.queues.draft import Draft, inner_statements
from tfhoist.planning.queues.flows import Flow, is_taken_apart
from tfhoist.planning.queues.legality import reads_of
from tfhoist.planning.queues.plan import QueuePlan, RowHelper, assign
from tfhoist.planning.queues.signatures import exchange

_Read = tuple[Frame, ast.AST]


def column_names(producer: Take) -> list[str]:
    given = producer.args["tensor_list"]
    count, listed = len(known_items(given)), getattr(given.node, "elts", [])
    return [last_name(column) for column in listed] if len(listed) == count else [""] * count


def row_variable(draft: Draft) -> Identifier:
    return draft.local("row", "input_row")


def replace_attribute(draft: Draft, flow: Flow, target: ast.AST | None, row: Val) -> bool:
    """Make the row the flow's variable, if its attribute serves nothing else."""
    conversion = draft.conversion
    reads = _reads(draft, target, row) if isinstance(target, ast.Attribute) else None
    if not reads or not conversion.chooses(Choice.PASS_ROWS):
        return False
    name = row_variable(draft)
    flow.names = [name]
    if not all(frame is draft.frame and is_taken_apart(read) for frame, read in reads):
        flow.prologue = [assign(name, builtin_call("list", name))]
    for frame, read in reads:
        reader = Draft(conversion, frame)
        reader.substitute(read, row_variable(reader))
        if frame is not draft.frame:
            exchange(draft, reader, [], [row_variable(reader)], [name])
            conversion.row_parameters[frame] = row_variable(reader), row
        draft.expect_gone(parent(_site(draft.frame, frame, read)))
    conversion.passed_rows.add(row)
    return True


def _site(home: Frame, frame: Frame, read: ast.AST) -> ast.AST:
    return frame.call.site if frame is not home and frame.call else read


def _reads(draft: Draft, target: ast.Attribute, row: Val) -> list[_Read] | None:
    """The reads that see the row. None unless each is here, or in a helper that is called here."""
    conversion, home = draft.conversion, draft.frame
    modules = draft.program.project.companions(draft.scope.module, target.attr)
    if any(module.strings_with(target.attr) for module in modules):
        return None
    found = []
    for read in reads_of(draft.program, target):
        frames = [frame for frame in conversion.pipeline.walker.frames if read in frame.values]
        if not frames or not all(_follows_its_producer(conversion, f, read) for f in frames):
            return None
        found += [(frame, read) for frame in frames if frame.values[read] is row]
    for frame, read in found:
        if frame is not home and conversion.pipeline.members.intersection(events_in(frame)):
            return None
        # An `if` with a part of the pipeline in it may end the mapped function.
        if any(
            inner_statements(statement) and conversion.parts(step)
            for statement, step in home.steps.items()
            if end(target) < start(statement) < start(_site(home, frame, read))
        ):
            return None
    return found


def _follows_its_producer(conversion: Conversion, frame: Frame, read: ast.AST) -> bool:
    """Whether a read surely sees the row that its own function, or its caller, has just stored."""
    producer = _producer_of(conversion, frame.values[read])
    if producer is None:
        return False
    if producer.frame is not frame:
        is_callee = frame.caller is not None and frame.caller.frame is producer.frame
        if not is_callee or not _walked_calls(conversion, frame.scope):
            return False
    return dominates(statement_of(producer.node), _site(producer.frame, frame, read))


def _producer_of(conversion: Conversion, row: Val) -> Take | None:
    for event in conversion.pipeline.walker.events:
        if isinstance(event, Take) and event.result is row:
            return event if event.name == "slice_input_producer" else None
    return None


def _walked_calls(conversion: Conversion, function: Scope) -> set[ast.AST]:
    """All the calls of a function, if the walk has entered each. Else none."""
    frames = [frame for frame in conversion.pipeline.walker.frames if frame.scope is function]
    try:
        sites: set[ast.AST] = {call.site for call in conversion.program.complete.callers(function)}
    except Incomplete:
        return set()
    return sites if sites == {frame.call and frame.call.site for frame in frames} else set()


def note_row_helpers(conversion: Conversion, plan: QueuePlan) -> None:
    """Find the helpers that are given a whole row, and only from their own file."""
    given = dict(conversion.row_parameters)
    rows = {take.result for take in conversion.pipeline.takes if "tensor_list" in take.args}
    for frame in conversion.pipeline.walker.frames:
        for parameter in frame.scope.positional if frame.call else ():
            if (row := frame.values.get(parameter)) and row in rows:
                given[frame] = OldName(parameter.arg), row
    for frame, (name, row) in given.items():
        helper, producer = frame.scope, _producer_of(conversion, row)
        sites = _walked_calls(conversion, helper)
        is_near = bool(sites) and all(
            scope_of(site).module is helper.module
            and len(conversion.program.calls.callees(site)) == 1
            for site in sites
        )
        if producer and is_near and not helper.decorators:
            plan.row_helpers[helper] = RowHelper(name, column_names(producer), len(sites))
