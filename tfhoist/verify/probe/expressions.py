"""Look at the values that a statement is about to read, without running any of the user's code."""

import ast
import numbers
import sys
import weakref
import zlib

from . import syntax

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

UNKNOWN = object()

_PURE = {function.__name__: function for function in (abs, bool, float, int, len, max, min, round)}
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp)
_TEXT = (bytes, type(b"".decode()))
_CONTAINERS = (list, tuple, dict, set)
_SAMPLED_ELEMENTS = 1024


class PlainExpression(object):
    """A name such as `self.rate`, or arithmetic on names such as `max(i - 100, 0)`."""

    def __init__(self, node, leaves):
        # type: (Any, list[Any]) -> None
        self.line = node.lineno
        self.leaves = leaves
        """Its names, and its calls of `len`."""
        self.names = sorted({_dotted(leaf) or _dotted(leaf.args[0]) for leaf in leaves})
        self.is_leaf = leaves == [node]
        self.is_test = isinstance(node, ast.Compare)
        self._code = compile(ast.Expression(node), "<expression>", "eval")

    def fingerprint(self, frame):
        # type: (Any) -> Any
        """Equal for equal values. UNKNOWN if there is no safe way to tell."""
        values = [leaf_value(leaf, frame) for leaf in self.leaves]
        if self.is_leaf:
            return _fingerprint(values[0])
        if not all(map(is_plain, values)):
            return UNKNOWN
        roots = (name.partition(".")[0] for name in self.names)
        try:
            return repr(eval(self._code, dict(_PURE, **{r: _variable(r, frame) for r in roots})))
        except Exception:  # The program guards it, or is about to fail itself.
            return UNKNOWN


def found_in(nodes):
    # type: (list[Any]) -> list[PlainExpression]
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    # On Python 2 a parameter is a name too, with a context of its own.
    read = (n for n in nodes if isinstance(getattr(n, "ctx", ast.Load()), ast.Load))
    with_leaves = ((node, _leaves(node)) for node in read if node not in callees)
    return [PlainExpression(node, leaves) for node, leaves in with_leaves if leaves]


def _leaves(node):
    # type: (Any) -> list[Any] | None
    """None for anything that is more than arithmetic."""
    if syntax.is_literal(node):
        return []
    if _dotted(node):
        return [node]
    if isinstance(node, ast.Call) and _dotted(node.func) in _PURE and not node.keywords:
        parts = node.args
        if _dotted(node.func) == "len":
            return [node] if len(parts) == 1 and _dotted(parts[0]) else None
    elif isinstance(node, _OPERATIONS):
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    else:
        return None
    found = [_leaves(part) for part in parts]
    return None if None in found else [leaf for leaves in found for leaf in leaves or ()]


def _dotted(node):
    # type: (Any) -> str
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value)
        return owner and "%s.%s" % (owner, node.attr)
    return node.id if isinstance(node, ast.Name) else ""


def _variable(name, frame):
    # type: (str, Any) -> Any
    return frame.f_locals.get(name, frame.f_globals.get(name, UNKNOWN))


def leaf_value(node, frame):
    # type: (Any, Any) -> Any
    if isinstance(node, ast.Name):
        return _variable(node.id, frame)
    if isinstance(node, ast.Call):
        sized = leaf_value(node.args[0], frame)
        is_built_in = type(sized) in _CONTAINERS + _TEXT or type(sized).__name__ == "deque"
        return len(sized) if is_built_in or (_is_array(sized) and sized.ndim) else UNKNOWN
    try:
        return object.__getattribute__(leaf_value(node.value, frame), "__dict__")[node.attr]
    except (AttributeError, KeyError, TypeError):
        return UNKNOWN


def is_plain(value):
    # type: (Any) -> bool
    return value is None or issubclass(type(value), (numbers.Number,) + _TEXT)


def _is_array(value):
    # type: (Any) -> bool
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


class _Identity(object):
    """Equal only for one object, which it does not keep alive."""

    def __init__(self, value):
        # type: (Any) -> None
        self._reference = weakref.ref(value)

    def __eq__(self, other):
        # type: (Any) -> bool
        return isinstance(other, _Identity) and self._reference() is other._reference()


def _fingerprint(value):
    # type: (Any) -> Any
    if is_plain(value):
        return repr(value)
    if _is_array(value):
        sample = value.flat[:: value.size // _SAMPLED_ELEMENTS + 1]
        return value.shape, zlib.crc32(sample.tobytes())
    if type(value) in (list, tuple) and all(map(is_plain, value[:_SAMPLED_ELEMENTS])):
        return len(value), repr(value[:_SAMPLED_ELEMENTS])
    try:
        return _Identity(value)
    except TypeError:
        return UNKNOWN
