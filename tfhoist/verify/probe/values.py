"""Flatten what a run returned into leaves that tfhoist can compare without NumPy."""

import hashlib
import sys

from . import journal

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_TEXT = (bytes, type(b"".decode()))
_PARTS = (
    ("indices", "values", "dense_shape"),  # sparse tensors and slices
    ("values", "row_splits"),  # ragged tensors
)

decoders = []  # type: list[Any]
"""Each gives the leaves of the value of an op that it knows, and None for any other."""


def leaves(value, fetch=None, name=""):
    # type: (Any, Any, str) -> list[dict[str, Any]]
    """`fetch` is what was asked for, in the same structure. It lends the names."""
    if value is None:
        return []
    if isinstance(value, dict):
        asked = fetch if isinstance(fetch, dict) else {}
        keys = sorted(value, key=_key_name)
        return [part for k in keys for part in leaves(value[k], asked.get(k), _key_name(k))]
    if isinstance(value, (list, tuple)):
        is_alike = isinstance(fetch, (list, tuple)) and len(fetch) == len(value)
        pairs = zip(value, fetch if is_alike else [None] * len(value))
        return [part for item, asked in pairs for part in leaves(item, asked, name)]
    if hasattr(value, "has_value") and hasattr(value, "get_value"):
        return leaves(value.get_value(), None, name) if value.has_value() else []
    for parts in _PARTS + (tuple(a.name for a in getattr(value, "__attrs_attrs__", ())),):
        if parts and all(hasattr(value, part) for part in parts):
            return leaves([getattr(value, part) for part in parts], None, name)
    op = operation(fetch)
    for decode in decoders:
        decoded = None if op is None else decode(op, value)
        if decoded is not None:
            return list(decoded)
    return [leaf(value, op.name if op is not None else name or fetch_name(fetch))]


def fetch_name(fetch):
    # type: (Any) -> Any
    return fetch if isinstance(fetch, _TEXT) else ""


def operation(fetch):
    # type: (Any) -> Any
    """The op behind a tensor, a Variable or an op."""
    if hasattr(fetch, "node_def") and hasattr(fetch, "control_inputs"):
        return fetch
    try:
        return fetch.op
    except (AttributeError, ValueError, NotImplementedError):
        return None


def _key_name(key):
    # type: (Any) -> Any
    """A monitored session keys its fetches by hook, and an object's address is not stable."""
    if isinstance(key, _TEXT):
        return journal.readable(key)
    return repr(key) if isinstance(key, (int, float, tuple)) else type(key).__name__


def leaf(value, name):
    # type: (Any, Any) -> dict[str, Any]
    numpy = sys.modules["numpy"]
    if getattr(getattr(value, "dtype", None), "name", "") in ("resource", "variant"):
        return word(value.dtype.name, name)
    if hasattr(value, "numpy"):
        value = value.numpy()
    if not isinstance(value, _TEXT + (numpy.ndarray, numpy.generic, int, float, complex)):
        return word(type(value).__name__, name)
    array = numpy.asarray(value, object if isinstance(value, _TEXT) else None)
    found = {"name": journal.readable(name), "shape": array.shape, "dtype": array.dtype.name}
    if array.dtype.kind in "OSU":
        data = repr(array.tolist()).encode("utf-8")
        found.update(dtype="string", shown=journal.readable(data[:80]))
    elif array.dtype.kind in "biu":
        data = array.tobytes()
        found["at"] = journal.keep(data)
    else:
        if array.dtype.name == "bfloat16":
            array = array.astype("float32")
        if array.dtype.kind in "fc":
            # One NaN is as good as another, whatever its sign and payload.
            missing = numpy.isnan(array)
            if missing.any():
                array = numpy.where(missing, array.dtype.type("nan"), array)
        data = array.tobytes()
        found["at"] = journal.keep(data)
    found["digest"] = hashlib.sha1(data).hexdigest()[:20]
    return found


def word(text, name=""):
    # type: (str, Any) -> dict[str, Any]
    """A leaf for what is no array, such as the error that a run raised."""
    return {"name": name, "shape": (), "dtype": "outcome", "digest": text, "shown": text}
