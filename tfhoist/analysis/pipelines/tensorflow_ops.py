"""What TensorFlow's own calls do during a walk."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from tfhoist.analysis.pipelines.model import (
    Entries,
    Event,
    Form,
    Items,
    Val,
    What,
    marks_of,
    may_be_sparse,
    parts_of,
    takes_of,
)
from tfhoist.analysis.pipelines.queue_api import Parts, bound_arguments
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import ancestors, argument, last_name
from tfhoist.catalog import queues
from tfhoist.catalog.model import BUILDING, Effect, Kind

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.expressions import Evaluator
    from tfhoist.analysis.pipelines.walker import Walker


class Library:
    def __init__(self, walker: Walker, evaluator: Evaluator) -> None:
        self._walker, self._evaluator = walker, evaluator
        self._program = walker.program
        self._parts = Parts(walker, evaluator)
        self.method, self.plumbing = self._parts.method, self._parts.plumbing

    def function(self, node: ast.Call, inputs: list[Val]) -> Val:
        dotted = self._program.symbols.name(node)
        name = queues.short_name(dotted)
        args = bound_arguments(node, name, self._walker.step.frame) if name else {}
        if name in queues.PIPELINE_CALLS:
            return self._parts.function(node, name, args, inputs)
        if self._registers_runner(node, dotted, inputs):
            return self._parts.function(node, "add_queue_runner", {"qr": inputs[1]}, inputs[1:])
        if name in queues.PARSERS:
            return self._parser(node, name, args, inputs)
        if name == "match_filenames_once":
            value = self._evaluator.op(node, inputs)
            value.marks |= {Event(What.PATTERN, node, self._walker.step)}
            return value
        value = self._other(node, dotted, inputs)
        if name == "TFRecordOptions":
            value.event = Event(What.OUTSIDE, node, self._walker.step, name, args)
        elif (
            name in ("constant", "convert_to_tensor")
            and "value" in args
            and isinstance(args["value"].constant, bool)
        ):
            value.constant = args["value"].constant
        elif name == "cast":
            value.dtype = args.get("dtype")
        return value

    def _registers_runner(self, node: ast.Call, dotted: str, inputs: list[Val]) -> bool:
        """Whether it is `add_queue_runner`, written out."""
        if not dotted.endswith("add_to_collection") or len(node.args) != 2:
            return False
        key = self._program.symbols.name(node.args[0]) or last_name(node.args[0])
        is_of_runners = key.endswith("QUEUE_RUNNERS") or inputs[0].constant == "queue_runners"
        return is_of_runners and bool(parts_of(inputs[1]))

    def reader(self, node: ast.Call, name: str) -> Val:
        args = bound_arguments(node, name, self._walker.step.frame)
        return self._parts.function(node, name, args, [])

    def _other(self, node: ast.Call, dotted: str, inputs: list[Val]) -> Val:
        walker, evaluator = self._walker, self._evaluator
        symbol, name = self._program.symbols.of(node), dotted.rpartition(".")[2]
        effect, marks = symbol.effect if symbol else None, marks_of(*inputs)
        if effect is Effect.CONTEXT or name in ("name_scope", "op_scope", "device"):
            return evaluator.made(Form.PYTHON, node)
        if name in queues.OTHER_QUEUES:
            walker.note(What.MISUSE, node, [*takes_of(*inputs), *parts_of(*inputs)], "queue")
            return evaluator.marked(Form.UNKNOWN, node, What.ITERATOR)
        if effect is Effect.SUMMARY or name.endswith("_summary") or dotted.startswith("summary."):
            return self._summary(node, inputs)
        if (symbol and symbol.result is Kind.TABLE) or queues.MAKES_TABLE.search(name):
            return Val(
                Form.UNKNOWN, node, walker.step.frame, frozenset([walker.note(What.TABLE, node)])
            )
        if symbol and symbol.result is Kind.VARIABLE and effect is not Effect.STATEFUL:
            event = walker.note(
                What.VARIABLE, node, marks, "" if effect is Effect.LOOKUP else "new"
            )
            return Val(Form.TENSOR, node, walker.step.frame, frozenset([event]), event=event)
        if name in ("placeholder", "sparse_placeholder"):
            value = evaluator.marked(Form.TENSOR, node, What.FED)
            return replace(value, sparse=name == "sparse_placeholder")
        if effect is Effect.COLLECTS or name.startswith("add_to_collection"):
            walker.note(What.COLLECTS, node, marks)
        is_op = effect in BUILDING if symbol else name[:1].islower() and "gfile" not in dotted
        if dotted.startswith("logging.") or effect is Effect.CONFIGURE:
            walker.note(What.EFFECT, node, marks, "print" if dotted.startswith("logging.") else "")
        if not is_op and name != "SparseTensor":
            evaluator.misuse(node, *inputs)
            return evaluator.made(Form.PYTHON, node, *inputs)
        value = self._op(node, dotted, inputs)
        if effect in (Effect.STATE, Effect.SHARED):
            value.marks |= {walker.note(What.VARIABLE, node, marks, "new")}
        if effect in (Effect.RANDOM, Effect.STATEFUL) or queues.VOLATILE.search(dotted):
            value.marks |= {Event(What.VOLATILE, node, walker.step)}
        elif (name not in queues.STATELESS or _waits(node)) and not takes_of(value):
            value.marks |= {Event(What.STATEFUL, node, walker.step)}
        for item in value.children():
            item.marks |= value.marks
        return value

    def _summary(self, node: ast.Call, inputs: list[Val]) -> Val:
        if parts := parts_of(*inputs):
            return self._parts.plumbing(node, "summary", parts)
        self._walker.note(What.SUMMARY, node, marks_of(*inputs))
        return self._evaluator.made(Form.TENSOR, node, *inputs)

    def _op(self, node: ast.Call, dotted: str, inputs: list[Val]) -> Val:
        name, first = dotted.rpartition(".")[2], inputs[0] if inputs else None
        if (parts := parts_of(*inputs)) and all(part.name == "size" for part in parts):
            return self._parts.plumbing(node, "size", parts)
        if first and name in queues.ROWWISE:
            value = self._evaluator.op(node, [first], is_rowwise=True)
            dtype = first.dtype if name == "identity" else None
            return replace(value, sparse=first.sparse, dtype=dtype, rank=first.rank)
        value = self._evaluator.op(node, inputs)
        if queues.MAKES_SPARSE.search(dotted):
            value.sparse = True
            if name == "string_split":
                value.dtype, value.rank = Val(Form.PYTHON, ast.Constant("string"), None), 2
        elif "sparse" in dotted and not queues.MAKES_DENSE.search(dotted):
            value.sparse = None if any(map(may_be_sparse, inputs)) else False
        elif name in queues.GIVES_LIST:
            value.form = Form.LIST
        elif queues.GIVES_STRUCTURE.match(name):
            kinds = self._walker.step.frame.values.get(argument(node, 2, "Tout") or node)
            if isinstance(kinds, Items) and name.startswith(("py_", "numpy_")):
                return self._evaluator.listed(
                    node, [replace(value) for _ in kinds.items], kinds.is_open
                )
            value.form = Form.UNKNOWN
        return value

    def _parser(self, node: ast.Call, name: str, args: dict[str, Val], inputs: list[Val]) -> Val:
        evaluator = self._evaluator
        if name.endswith("Feature"):
            feature = evaluator.made(Form.FEATURE, node, *inputs)
            feature.sparse = name in ("VarLenFeature", "SparseFeature")
            feature.rowwise = name in ("VarLenFeature", "FixedLenFeature")
            feature.dtype = args.get("dtype") if name == "VarLenFeature" else None
            return feature
        record = args.get("serialized") or args.get("records")
        row = evaluator.marked(Form.TENSOR, node, What.GRAPH, *inputs)
        row.rowwise = bool(record and record.rowwise) and "example_names" not in args
        self._walker.note(What.PARSE, node, row.marks, name)
        if name == "decode_csv":
            defaults = args.get("record_defaults")
            is_known = isinstance(defaults, Items) and not defaults.is_open
            count = len(defaults.items) if is_known and isinstance(defaults, Items) else 1
            return evaluator.listed(node, [replace(row) for _ in range(count)], not is_known)
        if name == "parse_single_sequence_example":
            row.rowwise = False
            ranks = {"context_features": 1, "sequence_features": 2}
            both = [self._parsed(replace(row, rank=n), args.get(key)) for key, n in ranks.items()]
            return replace(evaluator.listed(node, both), is_tuple=True)
        return self._parsed(
            replace(row, rank=2 if name == "parse_example" else 1), args.get("features")
        )

    def _parsed(self, row: Val, features: Val | None) -> Val:
        assert row.node
        uses_sparse = self._program.usage.of(
            scope_of(row.node).module, "VarLenFeature", "SparseFeature"
        )
        unknown = replace(row, sparse=None if uses_sparse and features else False, rowwise=False)
        if not isinstance(features, Entries) or not features.entries:
            return replace(unknown, form=Form.DICT)
        entries = {
            key: replace(row, sparse=f.sparse, dtype=f.dtype, rowwise=row.rowwise and f.rowwise)
            if f.form is Form.FEATURE and type(f) is Val
            else replace(unknown)
            for key, f in features.entries.items()
        }
        return Entries(Form.DICT, row.node, row.frame, entries=entries, is_open=features.is_open)


def _waits(op: ast.AST) -> bool:
    """Whether it stands under `control_dependencies`, and so brings other ops with it."""
    blocks = [above for _, above in ancestors(op) if isinstance(above, ast.With)]
    contexts = [item.context_expr for block in blocks for item in block.items]
    return any(last_name(getattr(c, "func", c)) == "control_dependencies" for c in contexts)
