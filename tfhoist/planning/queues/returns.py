"""A function that returns single examples returns their dataset, or takes them from an iterator."""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.model import (
    Event,
    Form,
    Step,
    Take,
    What,
    takes_of,
)
from tfhoist.planning.queues.attributes import ExampleAttributes
from tfhoist.planning.queues.branches import Branches
from tfhoist.planning.queues.chain import Chain
from tfhoist.planning.queues.code import TupleOf, method_call, together
from tfhoist.planning.queues.flows import as_element
from tfhoist.planning.queues.open_datasets import OpenDatasets, as_list
from tfhoist.planning.queues.wording import function_at, located
from tfhoist.planning.refusals import Refusal


def return_examples(
    datasets: OpenDatasets,
    attributes: ExampleAttributes,
    branches: Branches,
    step: Step,
    statement: ast.Return,
) -> None:
    draft, node = datasets.draft, statement.value
    assert node
    value = datasets.frame.values[node]
    flows = datasets.holding(takes_of(value))
    if value.form is Form.OBJECT and isinstance(node, ast.Name):
        attributes.export(flows, step, is_after=False, name=node.id)
        return
    items = node.elts if isinstance(node, ast.Tuple | ast.List) else [node]
    values = {item: datasets.frame.values[item] for item in items}
    rows = [item for item in items if datasets.holding(takes_of(values[item]))]
    extras = [index for index, item in enumerate(items) if item not in rows]
    kept = [draft.spell(values[items[i]], step, Event(What.OP, node, step)) for i in extras]
    is_display = rows != [node]
    parts = [as_element(draft.code(r), values[r], r, datasets.conversion, is_display) for r in rows]
    datasets.mover.claim([*rows], step)
    variable = datasets.flush(
        flows, step, TupleOf(tuple(parts)) if is_display else parts[0], [value]
    )
    if branches.goes_on(step, flows):
        datasets.emit(step, variable, [])
        draft.substitute(node, together([variable, *kept]))
        _note_return(datasets, frozenset().union(*(flow.takes for flow in flows)), extras)
        draft.spent.add(variable)
        return
    if kept:
        raise Refusal(
            "example-structure",
            f"{located(statement)} returns single examples and other values in one tuple",
        )
    lines, iterator = Chain(draft, step, variable).iterator(node)
    datasets.emit(step, variable, lines)
    draft.substitute(node, as_list(method_call(iterator, "get_next"), node, value))


def _note_return(datasets: OpenDatasets, takes: frozenset[Take], extras: list[int]) -> None:
    """Note that the function returns a dataset, which it must do at each `return`."""
    frame = datasets.frame
    earlier_takes, earlier_extras = datasets.conversion.returned.get(frame, (takes, extras))
    returns = [s for s in frame.steps if isinstance(s, ast.Return)]
    results = [frame.values.get(statement.value or statement) for statement in returns]
    if earlier_extras != extras or not all(datasets.is_open(takes_of(v)) for v in results):
        raise Refusal(
            "helper-cannot-change",
            f"{function_at(frame.scope)} would return a dataset, but it does not always "
            "return examples of one kind",
        )
    datasets.conversion.returned[frame] = (takes | earlier_takes, extras)
