"""An expression that gives, at one place, a value that was computed at another.

    def batches(size): return tf.train.batch(rows, 2 * size)
    batches(FLAGS.size)

In the caller, the batch size is `2 * FLAGS.size`.
"""

from __future__ import annotations

import ast
import builtins
import copy

from tfhoist.analysis.pipelines.model import (
    Either,
    Entries,
    Form,
    Frame,
    Packed,
    Step,
    Val,
    takes_of,
)
from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.tree import dotted, last_name, root
from tfhoist.analysis.values.value import UNKNOWN
from tfhoist.catalog.model import Kind

_COMPOSITE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.List, ast.Tuple, ast.Dict)
_PURE_CALLS = frozenset(
    {"int", "float", "len", "min", "max", "sum", "abs", "round", "list", "tuple"}
    | {"prod", "ceil", "floor", "cpu_count", "constant"}
)


class _Unspellable(Exception):
    pass


class Equivalents:
    """Expressions for values at one step."""

    def __init__(self, program: Program, step: Step) -> None:
        self._program = program
        self._step, self._frame = step, step.frame
        self._names = dict(step.before)
        # The private helpers are about to go, so a name that they rebind keeps its value.
        for earlier in reversed(self._frame.steps.values()):
            for name, value in self._names.items():
                if isinstance(value, Packed) and name in earlier.before:
                    self._names[name] = earlier.before[name]

    def of(self, value: Val) -> ast.expr | None:
        try:
            return self._value(value)
        except _Unspellable:
            return None

    def holder(self, value: Val) -> str | None:
        """The variable, or the attribute of one, that holds this very value."""
        for name, held in self._names.items():
            if held is value:
                return name
        # What the function itself calls it is the same for each of its callers.
        for node, held in self._frame.values.items():
            if held is value and isinstance(node, ast.Attribute) and self._now(node) is value:
                return dotted(node)
        for name, held in self._names.items():
            if isinstance(held, Entries) and held.form is Form.OBJECT:
                for key, entry in held.entries.items():
                    if entry is value:
                        return f"{name}.{key}"
        return None

    def _now(self, node: ast.expr) -> Val | None:
        """What a variable, or a chain of attributes on one, holds at the step."""
        if isinstance(node, ast.Attribute):
            owner = self._now(node.value)
            if isinstance(owner, Entries) and owner.form is Form.OBJECT:
                return owner.entries.get(node.attr)
            return None
        return self._names.get(node.id) if isinstance(node, ast.Name) else None

    def _global_holder(self, value: Val) -> str | None:
        """A variable of the step's own module that is assigned this value, and nothing else."""
        scope, home = self._frame.scope, value.frame
        if home is None or home is self._frame or home.scope is not scope.module.scope:
            return None
        for name, held in home.names.items():
            is_visible = held is value and scope.owner_of(name) is home.scope
            if is_visible and len(all_bindings(home.scope, name)) == 1 and not takes_of(value):
                return name
        return None

    def _value(self, value: Val) -> ast.expr:
        if held := self.holder(value):
            return ast.parse(held, mode="eval").body
        if constant := self._global_holder(value):
            return ast.Name(constant)
        if isinstance(value, Either):
            return self._choice(value)
        node, frame = value.node, value.frame
        if isinstance(node, ast.Constant):
            return ast.Constant(node.value)
        if frame is None or not isinstance(node, ast.expr | ast.AugAssign):
            raise _Unspellable
        try:
            return self._rebuilt(node, frame)
        except _Unspellable:
            if value.constant is ...:
                raise
            return ast.Constant(value.constant)  # type: ignore[arg-type]

    def _choice(self, value: Either) -> ast.expr:
        if value.test is None:
            raise _Unspellable
        test = self._value(value.test)
        if isinstance(test, ast.Constant):
            return self._value(value.sides[not test.value])
        return ast.IfExp(test, self._value(value.sides[0]), self._value(value.sides[1]))

    def _expression(self, node: ast.expr, frame: Frame) -> ast.expr:
        value = frame.values.get(node)
        if value is None or isinstance(node, ast.Constant):
            return self._rebuilt(node, frame)
        if isinstance(node, ast.Name):
            if self._names.get(node.id) is value or self._is_same_global(node, frame):
                return ast.Name(node.id)
            if value.node is node:
                return self._rebuilt(node, frame)
        is_global = isinstance(node, ast.Attribute) and self._is_same_global(root(node), frame)
        is_picked = isinstance(node, ast.Subscript) and takes_of(value) and not self.holder(value)
        return self._rebuilt(node, frame) if is_global or is_picked else self._value(value)

    def _is_same_global(self, node: ast.AST, frame: Frame) -> bool:
        if not isinstance(node, ast.Name):
            return False
        here, there = self._frame.scope.owner_of(node.id), frame.scope.owner_of(node.id)
        if here.outer or there.outer:
            return here is there and here is not self._frame.scope
        ours, theirs = all_bindings(here, node.id), all_bindings(there, node.id)
        if here is there:
            return here is not self._frame.scope or len(ours) <= 1
        if not ours and not theirs:
            return hasattr(builtins, node.id)
        # Both modules import the same thing, or both name the program's flags.
        meanings = [
            {v for b in side for v in self._program.values.bound(b)} for side in (ours, theirs)
        ]
        shared = (Kind.FLAGS, Kind.MODULE, Kind.EXTERNAL, Kind.TENSORFLOW)
        return meanings[0] == meanings[1] and all(value.kind in shared for value in meanings[0])

    def _rebuilt(self, node: ast.expr | ast.AugAssign, frame: Frame) -> ast.expr:
        if isinstance(node, ast.AugAssign):
            left, right = (self._expression(side, frame) for side in (node.target, node.value))
            return ast.BinOp(left, node.op, right)
        if isinstance(node, ast.Constant):
            return ast.Constant(node.value)
        if dotted(node) and self._is_same_global(root(node), frame):
            return ast.parse(dotted(node) or "", mode="eval").body
        if dotted(node) and (known := self._in_tensorflow(node)):
            return known
        is_pure = isinstance(node, ast.Call) and last_name(node.func) in _PURE_CALLS
        is_pure = is_pure and not self._program.calls.callees(node)
        is_member = isinstance(node, ast.Attribute | ast.Subscript | ast.Slice)
        if not (is_pure or is_member or isinstance(node, _COMPOSITE)):
            raise _Unspellable
        if takes_of(frame.values.get(node)) and not isinstance(
            node, ast.List | ast.Tuple | ast.Dict | ast.Subscript
        ):
            raise _Unspellable
        if isinstance(node, ast.Call) and node.keywords:
            raise _Unspellable
        found = copy.copy(node)
        for name, child in ast.iter_fields(node):
            if isinstance(child, ast.expr):
                setattr(found, name, self._expression(child, frame))
            elif isinstance(child, list):
                own = [self._expression(c, frame) if isinstance(c, ast.expr) else c for c in child]
                setattr(found, name, own)
        return found

    def _in_tensorflow(self, node: ast.expr) -> ast.expr | None:
        """A public name of TensorFlow, as the module of the step spells it."""
        package = self._program.releases.v1_spelling(self._step.statement)
        value, *others = self._program.values.of(node) or [UNKNOWN]
        if others or not package or value.kind is not Kind.TENSORFLOW or "python." in value.ref:
            return None
        return ast.parse(f"{package}.{value.ref}".rstrip("."), mode="eval").body
