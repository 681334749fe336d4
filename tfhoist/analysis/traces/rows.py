"""How many rows an array has, as far as the source shows.

frame[None]                         one
np.zeros((BATCH, 4))                as many as `BATCH` can be
data[start : start + size]          one batch of a size that is not known
scaler.transform(frame[None])       probably one
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfhoist.analysis.syntax.passes import followed
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    last_name,
    literal,
    loops_around,
    method_called_on,
    receiver,
    same_code,
)
from tfhoist.analysis.traces.origins import Origin, Origins
from tfhoist.catalog import conventions, tensorflow2
from tfhoist.catalog.model import NUMBERS, TENSORS, Kind

_REDUCTIONS = frozenset({"mean", "std", "var", "min", "max", "sum"})
_JOINING = frozenset({"concatenate", "concat", "append"})
_ARRAYS = TENSORS | {Kind.ARRAY}


@dataclass(frozen=True)
class RowCount:
    """One way in which an array may have been made."""

    node: ast.AST
    most: int | None = None
    is_proven: bool = True
    is_batch: bool = False
    """It is drawn or cut out of more data, for one step."""
    is_item: bool = False
    """It is one of the batches that the node holds."""

    @property
    def is_known(self) -> bool:
        return self.most is not None or self.is_batch or self.is_item


class RowCounter:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._program = origins.program

    def of(self, node: ast.AST) -> list[RowCount]:
        return list(self._counts(node, set())) or [RowCount(node)]

    def largest(self, number: ast.expr | None) -> int | None:
        return max(self._sizes(number, is_upper_bound=True), default=None)

    def smallest(self, number: ast.expr | None) -> int | None:
        return min(self._sizes(number, is_upper_bound=False), default=None)

    def _sizes(self, number: ast.expr | None, is_upper_bound: bool) -> list[int]:
        """The values of an integer that is always a positive constant, or else none."""
        if number is None:
            return []
        match followed(number):
            case ast.Call(ast.Name("min"), [one, other]) if is_upper_bound:
                return self._sizes(one, True) or self._sizes(other, True)
            case ast.BinOp(whole, ast.FloorDiv(), ast.Constant(int(parts))) if parts > 0:
                return [size // parts for size in self._sizes(whole, is_upper_bound)]
        found = self._origins.constants(number)
        sizes = [value for value in found if isinstance(value, int) and value > 0]
        return sizes if len(sizes) == len(found) else []

    def _counts(self, node: ast.AST, seen: set[Origin]) -> Iterator[RowCount]:
        for origin in self._origins.of(node):
            if origin not in seen:
                yield from self._made(origin, seen)

    def _made(self, origin: Origin, seen: set[Origin]) -> Iterator[RowCount]:
        seen.add(origin)
        node = origin.node
        if origin.path:
            yield self._item(origin)
        elif isinstance(node, ast.Call):
            yield from self._call(node, seen)
        elif isinstance(node, ast.Subscript):
            yield from self._subscript(node, seen)
        elif isinstance(node, ast.BinOp):
            yield from self._broadcast(node, [node.left, node.right], seen)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            for binding in reaching(node.target).bindings:
                yield from self._counts(binding, seen)
        elif isinstance(node, ast.List | ast.Tuple) and node.elts:
            # A model with several inputs takes a list of arrays.
            yield from (count for part in node.elts for count in self._counts(part, seen))
        elif isinstance(node, ast.Dict):
            yield from (count for part in node.values for count in self._counts(part, seen))
        elif literal(node) is not None:
            yield RowCount(node)

    def _item(self, origin: Origin) -> RowCount:
        """An item of an array has as many rows as the array's next axis is long."""
        node = origin.node
        if Kind.DATASET in self._program.values.kinds(node):
            return self._dataset_item(node)
        if len(origin.path) == 1 and (rows := self._transposed(node)):
            return self._passes(rows)
        while isinstance(node, ast.Call) and last_name(node.func) == "astype":
            node = receiver(node) or node.func
        sizes = self.shape(node) if isinstance(node, ast.Call) else []
        depth = len(origin.path)
        if depth < len(sizes) and not any(isinstance(s, ast.Starred) for s in sizes[:depth]):
            return RowCount(node, self.largest(sizes[depth]), is_item=True)
        return RowCount(node)

    def _transposed(self, node: ast.AST) -> ast.expr | None:
        """The `batch` of `map(np.array, zip(*batch))`, whose columns are as long as it is."""
        match node:
            case ast.Call(ast.Name("map"), [function, columns]) if last_name(function) in (
                "array",
                "asarray",
                "stack",
            ):
                return self._transposed(columns)
            case ast.Call(ast.Name("zip"), [ast.Starred(rows)]):
                return rows
        return None

    def _dataset_item(self, dataset: ast.AST) -> RowCount:
        while isinstance(dataset, ast.Call) and (owner := receiver(dataset)):
            name = last_name(dataset.func)
            if name == "batch":
                size = self.largest(argument(dataset, 0, "batch_size"))
                return RowCount(dataset, size, is_item=True)
            if name not in ("prefetch", "take", "skip", "repeat", "cache", "shuffle"):
                break
            dataset = followed(owner)
        return RowCount(dataset, is_item=True)

    def _call(self, call: ast.Call, seen: set[Origin]) -> Iterator[RowCount]:
        name, owner = last_name(call.func), receiver(call)
        first = call.args[0] if call.args else None
        is_library = self.is_library(call)
        subject = first if is_library else owner
        axis = literal(argument(call, 1 if is_library else 0, "axis"))
        if self._makes_one_row(call, subject):
            yield RowCount(call, 1)
        elif sizes := self.shape(call):
            is_drawn = name not in ("reshape", "zeros", "ones", "empty", "full", "fill")
            most = self.largest(sizes[0])
            is_named = bool(conventions.BATCH_SIZE.search(last_name(sizes[0])))
            count = RowCount(call, most, is_batch=is_named or (is_drawn and most is not None))
            yield replace(count, most=1) if _is_one_with_own_shape(subject, sizes) else count
        elif subject is None:
            yield RowCount(call)
        elif is_library and name == "expand_dims":
            if axis == 0:
                yield RowCount(call, 1)
            else:
                yield from self._probably(subject, seen, axis in (1, 2, 3, -1))
        elif is_library and (
            name in tensorflow2.KEEPS_ROWS or (name == "stack" and axis in (0, ...))
        ):
            yield from self._converted(subject, seen)
        elif is_library and name in _JOINING and literal(argument(call, None, "axis")) in (1, 2):
            yield from self._counts(getattr(subject, "elts", [subject])[0], seen)
        elif not is_library and name in ("astype", "copy", "clip", "numpy"):
            yield from self._counts(subject, seen)
        elif first and name in ("predict", "predict_on_batch", "transform", "texts_to_sequences"):
            counts = self._converted(first, seen)
            is_keras = owner is not None and self._program.values.is_only(owner, {Kind.MODEL})
            yield from (replace(c, is_proven=c.is_proven and is_keras) for c in counts)
        else:
            yield RowCount(call, is_batch=bool(conventions.BATCH_MAKER.search(name)))

    def _makes_one_row(self, call: ast.Call, subject: ast.expr | None) -> bool:
        """`atleast_2d(v)`, `vstack([v])` and `v.reshape(-1, n)` do, for a vector."""
        name, sizes = last_name(call.func), self.shape(call)
        if name == "vstack" and isinstance(subject, ast.List) and len(subject.elts) == 1:
            return self._vector_length(subject.elts[0]) is not None
        if subject and name == "reshape" and len(sizes) == 2 and literal(sizes[0]) == -1:
            length = self._vector_length(subject)
            return bool(length) and length == self.smallest(sizes[1])
        return (
            name == "atleast_2d"
            and subject is not None
            and self._vector_length(subject) is not None
        )

    def _vector_length(self, node: ast.expr) -> int | None:
        """The most items of what has one axis. None for anything else."""
        lengths = []
        for made, path in self._origins.of(node):
            while isinstance(made, ast.Call) and last_name(made.func) == "astype":
                made = receiver(made) or made.func
            if not isinstance(made, ast.Call):
                return None
            sizes, listed = self.shape(made), argument(made, 0)
            is_listed = last_name(made.func) in ("array", "asarray") and isinstance(
                listed, ast.List
            )
            parts = getattr(listed, "elts", []) if is_listed and not path else []
            if len(sizes) == len(path) + 1 and (size := self.largest(sizes[-1])):
                lengths.append(size)
            elif any(self._program.values.is_only(part, NUMBERS) for part in parts):
                lengths.append(len(parts))
            else:
                return None
        return max(lengths, default=None)

    def is_library(self, call: ast.Call) -> bool:
        is_numpy = self._origins.external_name(call).startswith("numpy.")
        return is_numpy or bool(self._program.symbols.name(call))

    def shape(self, call: ast.Call) -> list[ast.expr]:
        """The sizes that a call gives its result, as far as it spells them out."""
        name = last_name(call.func)
        if self._program.call_graph.called(call):
            return []
        given: list[ast.expr | None] = []
        is_numpy = self.is_library(call) or self.is_generator(receiver(call))
        if name == "reshape":
            given = [argument(call, 1, "shape", "newshape")] if is_numpy else [*call.args]
        elif is_numpy and name in ("rand", "randn"):
            given = [*call.args]
        elif is_numpy and name in tensorflow2.SHAPE_POSITIONS:
            position = 0 if self._program.symbols.name(call) else tensorflow2.SHAPE_POSITIONS[name]
            given = [argument(call, position, "size", "shape")]
        sizes = [size for size in given if size is not None]
        if len(sizes) != 1:
            return sizes
        shape = followed(sizes[0])
        if isinstance(shape, ast.BinOp) and isinstance(shape.left, ast.Tuple | ast.List):
            return shape.left.elts if isinstance(shape.op, ast.Add) else []
        return shape.elts if isinstance(shape, ast.Tuple | ast.List) else sizes

    def is_generator(self, node: ast.expr | None) -> bool:
        made = [origin.node for origin in self._origins.of(node)] if node else []
        names = {self._origins.external_name(call) for call in made}
        return bool(names) and names <= {"numpy.random.RandomState", "numpy.random.default_rng"}

    def _converted(self, data: ast.expr, seen: set[Origin]) -> Iterator[RowCount]:
        """The rows of what a list, or another array, is turned into."""
        for origin in self._origins.of(data):
            node = origin.node
            if origin in seen:
                continue
            if origin.path or not isinstance(node, ast.List | ast.Tuple | ast.ListComp):
                yield from self._made(origin, seen)
            else:
                yield self._items(node)

    def _items(self, node: ast.AST) -> RowCount:
        """How long a Python sequence is."""
        name = self._origins.external_name(node)
        match node:
            case ast.List(elts=[]):
                return self._filled(node)
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                is_plain = not any(isinstance(part, ast.Starred) for part in parts)
                if is_plain and not self._origins.may_grow(node):
                    return RowCount(node, len(parts))
            case ast.ListComp(generators=[clause]) if not self._origins.may_grow(node):
                return replace(self._passes(clause.iter), node=node)
            case ast.Call() if name == "random.sample":
                return RowCount(node, self.largest(argument(node, 1, "k")), is_batch=True)
            case ast.Call(args=[count]) if name == "range":
                return RowCount(node, self.largest(count))
            case ast.Call() if sizes := self.shape(node):
                return RowCount(node, self.largest(sizes[0]), is_batch=True)
        return RowCount(node)

    def _passes(self, source: ast.expr) -> RowCount:
        made = self._origins.of(source)
        is_listed = len(made) == 1 and isinstance(made[0].node, ast.Call) and not made[0].path
        return self._items(made[0].node) if is_listed else RowCount(source)

    def _filled(self, empty: ast.List) -> RowCount:
        """A list that one loop appends to is no longer than that loop."""
        calls = [
            call for holder in self._origins.holders(empty) if (call := method_called_on(holder))
        ]
        if (
            len(calls) != 1
            or last_name(calls[0].func) != "append"
            or self._origins.additions(empty) != 1
        ):
            return RowCount(empty)
        loops = loops_around(calls[0])
        is_one_loop = (
            bool(loops)
            and loops[1:] == loops_around(empty)
            and scope_of(empty) is scope_of(loops[0])
        )
        if not is_one_loop or not isinstance(loops[0], ast.For):
            return RowCount(empty)
        return replace(self._passes(loops[0].iter), node=empty)

    def _subscript(self, node: ast.Subscript, seen: set[Origin]) -> Iterator[RowCount]:
        is_tuple = isinstance(node.slice, ast.Tuple) and node.slice.elts
        index = getattr(node.slice, "elts")[0] if is_tuple else node.slice  # noqa: B009
        # A list and a DataFrame can be sliced too, and Keras treats them otherwise.
        is_array = bool(is_tuple) or self._program.values.is_only(node.value, _ARRAYS)
        if literal(index) is None or last_name(index) == "newaxis":
            yield RowCount(node, 1)
        elif isinstance(index, ast.Constant) and index.value is ...:
            yield from self._probably(node.value, seen, is_proven=True)
        elif isinstance(index, ast.Slice) and not (index.lower or index.upper):
            yield from self._counts(node.value, seen)
        elif isinstance(index, ast.Slice):
            yield self._slice(node, index, is_array and last_name(node.value) != "iloc")
        elif isinstance(index, ast.List | ast.Name | ast.Call):
            for count in self._converted(index, seen):
                is_proven = count.is_proven and is_array
                yield replace(count, is_proven=is_proven) if count.is_known else RowCount(node)
        else:
            yield RowCount(node)

    def _slice(self, node: ast.Subscript, cut: ast.Slice, is_array: bool) -> RowCount:
        lower, upper = cut.lower, cut.upper
        if lower is None or literal(lower) == 0:
            return RowCount(node, self.largest(upper), is_array)
        if upper is None:
            is_tail = isinstance(lower, ast.UnaryOp) and isinstance(lower.op, ast.USub)
            size = self.largest(getattr(lower, "operand")) if is_tail else None  # noqa: B009
            return RowCount(node, size, is_array)
        width = slice_width(lower, upper)
        return RowCount(node, self.largest(width), is_array, is_batch=width is not None)

    def _broadcast(
        self, node: ast.AST, operands: list[ast.expr], seen: set[Origin]
    ) -> Iterator[RowCount]:
        arrays = [operand for operand in operands if not self._adds_no_rows(operand)]
        counts = [count for operand in arrays for count in self._counts(operand, seen)]
        known = [count for count in counts if count.is_known]
        if len(arrays) > 1 and known and len(known) < len(counts):
            counts = [replace(count, is_proven=False) for count in known]
        yield from counts if arrays else [RowCount(node)]

    def _adds_no_rows(self, operand: ast.expr) -> bool:
        if self._program.values.is_only(operand, NUMBERS - {Kind.BOOL}):
            return True
        return all(
            not path
            and isinstance(made, ast.Call)
            and last_name(made.func) in _REDUCTIONS
            and literal(argument(made, None, "axis")) in (0, ...)
            and len(made.args) <= self.is_library(made)
            for made, path in self._origins.of(operand)
        )

    def _probably(self, data: ast.expr, seen: set[Origin], is_proven: bool) -> Iterator[RowCount]:
        for count in self._counts(data, seen):
            yield replace(count, is_proven=count.is_proven and is_proven)


def slice_width(lower: ast.expr, upper: ast.expr) -> ast.expr | None:
    """The `n` of `i : i + n`, of `i - n : i` and of `i * n : (i + 1) * n`."""
    match followed(upper), lower:
        case ast.BinOp(left, ast.Add(), width), _ if same_code(left, lower):
            return width
        case _, ast.BinOp(left, ast.Sub(), width) if same_code(left, upper):
            return width
        case (
            ast.BinOp(ast.BinOp(step, ast.Add(), ast.Constant(1)), ast.Mult(), width),
            ast.BinOp(same_step, ast.Mult(), same_width),
        ) if same_code(step, same_step) and same_code(width, same_width):
            return width
    return None


def _is_one_with_own_shape(subject: ast.expr | None, sizes: list[ast.expr]) -> bool:
    """`x.reshape(-1, *x.shape)`."""
    match sizes:
        case [first, ast.Starred(ast.Attribute(owner, "shape"))] if subject:
            return literal(first) == -1 and same_code(owner, subject)
    return False
