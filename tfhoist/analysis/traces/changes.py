"""Evidence that a number, or the length of an array, keeps taking new values.

    rate *= 0.99                            a number that is updated again and again
    np.ones(step + 1)                       a length that follows a counter
    tf.constant(tokens)                     a list that the loop appends to

It is evidence for a report. No fix rests on it.
"""

from __future__ import annotations

import ast

from tfhoist.analysis.syntax.passes import followed, is_short
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    argument,
    arguments,
    is_within,
    iterations,
    last_name,
    literal,
    loops_around,
    method_called_on,
    parent,
    receiver,
)
from tfhoist.analysis.traces.origins import Origin, Origins
from tfhoist.analysis.traces.rows import RowCounter, slice_width
from tfhoist.catalog import tensorflow2
from tfhoist.catalog.model import NUMBERS, Kind

_FEW_DRAWS = 5
_COUNTERS = frozenset({"range", "trange", "count", "enumerate"})
_KEEPS_LENGTH = tensorflow2.KEEPS_ROWS - {"pad_sequences"} | {"stack", "vstack", "expand_dims"}
_JOINING = frozenset({"concat", "concatenate", "append", "hstack", "vstack"})


def python_kinds(origins: Origins, node: ast.AST, depth: int = 4) -> frozenset[Kind]:
    """Like `leaf_kinds`, and it knows that a NumPy draw with no size is a Python number."""
    values = origins.program.values
    kinds = values.leaf_kinds(node)
    if Kind.DATA not in kinds or not depth:
        return kinds
    found: set[Kind] = set()
    for made, path in origins.of(node):
        if isinstance(made, ast.BinOp) and not path:
            sides = {
                k
                for side in (made.left, made.right)
                for k in python_kinds(origins, side, depth - 1)
            }
            is_float = Kind.FLOAT in sides or isinstance(made.op, ast.Div)
            number = Kind.FLOAT if is_float else Kind.NUMBER
            found.add(number if sides <= NUMBERS else Kind.DATA)
        elif not path and _counts_for_keras(origins, made):
            found.add(Kind.INT)
        elif isinstance(made, ast.Call) and not path and _draws_float(origins, made):
            found.add(Kind.FLOAT)
        else:
            found |= values.leaf_kinds(made) if isinstance(made, ast.expr) and not path else kinds
    return frozenset(found)


def _counts_for_keras(origins: Origins, node: ast.AST) -> bool:
    """Whether it is the number of the epoch or batch that Keras gives a callback."""
    if not isinstance(node, ast.arg):
        return False
    method = scope_of(node)
    if method.name not in tensorflow2.COUNTING_CALLBACKS or method.positional[1:2] != [node]:
        return False
    cls = method.owner_class
    return cls is not None and origins.program.classes.extends_tensorflow(cls)


def _draws_float(origins: Origins, call: ast.Call) -> bool:
    name = last_name(call.func)
    is_numpy = origins.external_name(call).startswith("numpy.random.")
    if not is_numpy and not RowCounter(origins).is_generator(receiver(call)):
        return False
    if name in ("uniform", "normal", "beta"):
        are_numbers = all(origins.program.values.is_only(a, NUMBERS) for a in arguments(call))
        return are_numbers and argument(call, 2, "size") is None
    return name in ("rand", "randn", "random") and not arguments(call)


class ChangingValues:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._program = origins.program
        self._rows = RowCounter(origins)

    def of_number(self, node: ast.AST) -> ast.AST | None:
        """What gives the number new values."""
        return self._number(node, set())

    def of_length(self, node: ast.AST) -> ast.AST | None:
        """What gives the array new lengths."""
        change = self._length(node, set())
        # What one class stores reaches its siblings only in the analysis, through their base.
        is_stored = isinstance(change, ast.Call) and last_name(change.func) == "int"
        if change and is_stored and scope_of(change).owner_class is not scope_of(node).owner_class:
            return None
        return change

    def _number(self, node: ast.AST, seen: set[object]) -> ast.AST | None:
        for origin in self._origins.of(node):
            if origin not in seen:
                seen.add(origin)
                if found := self._number_made(origin, seen):
                    return found
        return None

    def _number_made(self, origin: Origin, seen: set[object]) -> ast.AST | None:
        node = origin.node
        if origin.path:
            return node if _is_counter(origin) else None
        if _counts_for_keras(self._origins, node):
            return node
        if isinstance(node, ast.AugAssign):
            return node if self._repeats(node) else None
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mod | ast.FloorDiv):
            is_updated = any(origin in self._origins.of(side) for side in (node.left, node.right))
            if is_updated and self._repeats(node):
                return node
            return self._number(node.left, seen) or self._number(node.right, seen)
        if not isinstance(node, ast.Call) or not node.args:
            return None
        name = last_name(node.func)
        if name in ("randint", "integers", "randrange"):
            return node if self._repeats(node) and not _draws_few(node) else None
        if name == "len":
            return self._length(node.args[0], seen)
        if name == "int" and self._is_stored_again(node):
            return node
        # The `min` of two integers is most often the length of a last batch.
        is_capped = name == "min" and any(isinstance(literal(a), float) for a in node.args)
        if is_capped or name in ("int", "float", "max", "round", "pow", "exp", "cos", "sqrt"):
            return next(filter(None, (self._number(given, seen) for given in node.args)), None)
        return None

    def _is_stored_again(self, call: ast.Call) -> bool:
        """`self.size = int(tensor)`, in a method that a loop calls."""
        above = parent(call)
        is_stored = isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Attribute)
        is_measured = self._program.values.is_tensor(call.args[0])
        return is_stored and is_measured and not self._program.set_up.includes(call)

    def _repeats(self, node: ast.AST) -> bool:
        scope = scope_of(node)
        if loops := loops_around(node):
            return not all(map(is_short, loops))
        if not scope.is_function or scope.name == "__init__":
            return False
        ways = self._program.calls.leading_to([node])
        return any(loops_around(site) for sites in ways.values() for site in sites)

    def _length(self, node: ast.AST, seen: set[object]) -> ast.AST | None:
        for origin in self._origins.of(node):
            if ("length", origin) not in seen and not origin.path:
                seen.add(("length", origin))
                if found := self._length_made(origin.node, seen):
                    return found
        return None

    def _length_made(self, node: ast.AST, seen: set[object]) -> ast.AST | None:
        match node:
            case ast.Call():
                return self._length_of_result(node, seen)
            case ast.Subscript():
                return self._length_of_part(node, seen)
            case ast.ListComp(generators=[clause]) if self._is_text(clause.iter):
                return node if self._is_given_anew(clause.iter) else None
            case ast.ListComp(generators=[clause]):
                return (
                    node if clause.ifs and self._repeats(node) else self._length(clause.iter, seen)
                )
            case ast.List():
                inner = node.elts[0] if len(node.elts) == 1 else None
                return self._growth(node, seen) or (inner and self._length(inner, seen))
            case ast.BinOp(left=left, right=right):
                if isinstance(node.op, ast.Add) and isinstance(right, ast.List):
                    return node if self._is_built_on_itself(node, left) else None
                if isinstance(node.op, ast.Mult) and isinstance(left, ast.List):
                    return self._number(right, seen)
                if Kind.LIST not in self._program.values.kinds(node):
                    return self._length(left, seen) or self._length(right, seen)
        return None

    def _length_of_result(self, call: ast.Call, seen: set[object]) -> ast.AST | None:
        name, owner = last_name(call.func), receiver(call)
        is_library = self._rows.is_library(call)
        if sizes := self._rows.shape(call):
            found = next(filter(None, (self._number(size, seen) for size in sizes)), None)
            subject = argument(call, 0) if is_library else owner
            takes_rest = any(literal(size) == -1 for size in sizes)
            return found or (self._length(subject, seen) if subject and takes_rest else None)
        if not call.args or not (is_library or name == "range"):
            return self._length(owner, seen) if owner and name in ("astype", "numpy") else None
        first = call.args[0]
        if name in ("range", "arange"):
            is_span = len(call.args) > 1
            return self._span(first, call.args[1], seen) if is_span else self._number(first, seen)
        if name == "linspace" and (count := argument(call, 2, "num")):
            return self._number(count, seen)
        if name == "boolean_mask" or self._program.symbols.name(call).startswith("ragged."):
            return call if self._repeats(call) else None
        parts = [*getattr(first, "elts", call.args[:1])] if name in _JOINING else []
        if any(self._is_built_on_itself(call, part) for part in parts):
            return call
        return self._length(first, seen) if name in _KEEPS_LENGTH else None

    def _length_of_part(self, node: ast.Subscript, seen: set[object]) -> ast.AST | None:
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        cuts = [i for i in indices if isinstance(i, ast.Slice) and (i.lower or i.upper)]
        for cut in cuts:
            if found := self._span(cut.lower, cut.upper, seen):
                return found
        if isinstance(followed(indices[0]), ast.Compare):
            return node if self._repeats(node) else None
        adds_axis = literal(indices[0]) is None or last_name(indices[0]) == "newaxis"
        return self._length(node.value, seen) if adds_axis and not cuts else None

    def _span(
        self, lower: ast.expr | None, upper: ast.expr | None, seen: set[object]
    ) -> ast.AST | None:
        """With both ends moving it is a window, unless its width is seen to change."""
        if lower and upper and not isinstance(lower, ast.Constant):
            width = slice_width(lower, upper)
            return self._number(width, seen) if width else None
        moving = upper or lower
        return self._number(moving, seen) if moving else None

    def _is_text(self, node: ast.expr) -> bool:
        is_split = isinstance(node, ast.Call) and last_name(node.func) == "split"
        return is_split or self._program.values.is_only(node, {Kind.STR})

    def _is_given_anew(self, text: ast.expr) -> bool:
        """Whether it is one of many texts, which will hardly be equally long."""
        made = self._origins.of(receiver(text) or text)
        is_new = any(
            path or (isinstance(n, ast.BinOp | ast.JoinedStr) and loops_around(n))
            for n, path in made
        )
        return is_new or len(made) > _FEW_DRAWS

    def _is_built_on_itself(self, whole: ast.AST, part: ast.AST) -> bool:
        return Origin(whole) in self._origins.of(part) and self._repeats(whole)

    def _growth(self, made: ast.List, seen: set[object]) -> ast.AST | None:
        """A call that adds to the list, unless the list is made anew for a fixed number of them."""
        holders = self._origins.holders(made)
        calls = [call for holder in holders if (call := method_called_on(holder))]
        if any(last_name(call.func) in ("pop", "clear", "remove") for call in calls):
            return None
        match parent(made):
            case ast.Assign(targets=[ast.Attribute(attr=name)]) if (
                scope_of(made).name == "__init__"
            ):
                is_emptied = (
                    len(self._program.classes.stores_named(scope_of(made).module, name)) > 1
                )
                is_cut = any(isinstance(parent(parent(holder)), ast.Delete) for holder in holders)
                adding = [
                    c
                    for c in calls
                    if last_name(c.func) == "append" and scope_of(c) is not scope_of(made)
                ]
                return None if is_emptied or is_cut else next(filter(self._repeats, adding), None)
        for call in calls:
            if last_name(call.func) not in ("append", "extend") or scope_of(call) is not scope_of(
                made
            ):
                continue
            loops = [loop for loop in loops_around(call) if not is_within(made, loop)]
            if not loops or is_short(loops[0]):
                continue
            if any(self._length(source, seen) for _, source in iterations(loops[0])):
                return call
            is_read_meanwhile = any(
                is_within(holder, loops[-1])
                and not method_called_on(holder)
                and not _is_peek(holder)
                for holder in holders
            )
            is_reset = any(is_within(b, loops[-1]) for b in _other_bindings(made))
            if (is_read_meanwhile and not is_reset) or (
                self._repeats(made) and _may_end_early(loops[0])
            ):
                return call
        return None


def _is_peek(holder: ast.AST) -> bool:
    above = parent(holder)
    return isinstance(above, ast.Subscript) or last_name(getattr(above, "func", above)) == "len"


def _other_bindings(made: ast.AST) -> list[ast.AST]:
    names = [last_name(target) for target in getattr(parent(made), "targets", ())]
    return [b for name in names for b in scope_of(made).body.bindings.get(name, ())]


def _may_end_early(loop: ast.AST) -> bool:
    """An episode, which lasts until it is done."""
    if isinstance(loop, ast.While) and not isinstance(loop.test, ast.Compare):
        return True
    breaks = [jump for jump in scope_of(loop).body.exits if isinstance(jump, ast.Break)]
    return any(loops_around(jump)[0] is loop for jump in breaks)


def _is_counter(origin: Origin) -> bool:
    node, loop = origin.node, parent(origin.node)
    if not isinstance(node, ast.Call) or last_name(node.func) not in _COUNTERS:
        return False
    if last_name(node.func) == "enumerate" and origin.path[1:] != (0,):
        return False
    loop = parent(loop) if isinstance(loop, ast.comprehension) else loop
    return not (isinstance(loop, ast.For | ast.ListComp) and is_short(loop))


def _draws_few(call: ast.Call) -> bool:
    bounds = [literal(given) for given in call.args[:2]]
    numbers = [bound for bound in bounds if isinstance(bound, int)]
    lowest = numbers[0] if len(numbers) > 1 else 0
    return len(numbers) == len(bounds) and numbers[-1] - lowest <= _FEW_DRAWS
