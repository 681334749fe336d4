"""What each TensorFlow symbol does. A symbol that is not listed is never moved."""

from __future__ import annotations

import re
from functools import cache

from tfhoist.catalog.framework import FRAMEWORK
from tfhoist.catalog.history import RENAMED_IN_1
from tfhoist.catalog.members import ATTRIBUTES, INHERITS, METHODS
from tfhoist.catalog.model import Effect, Kind, Symbol, Trait
from tfhoist.catalog.ops import OPS
from tfhoist.catalog.registry import read_registry

BY_HAND = {symbol.name: symbol for symbol in (*OPS, *FRAMEWORK)}
DERIVED, ALIASES = read_registry()
FUNCTIONS = {symbol.name: symbol for symbol in DERIVED} | BY_HAND
_METHODS = {symbol.name: symbol for symbol in METHODS}
_ATTRIBUTES = {symbol.name: symbol for symbol in ATTRIBUTES}

# Import names that lead into TensorFlow, and where.
PACKAGES = {
    "tensorflow": "",
    "keras": "keras",
    "tf_keras": "keras",
    "tf_slim": "contrib.slim",
    "tensorflow_hub": "hub",
}
WRAPPERS = ("tensorlayer", "tflearn")
"""Libraries whose `from ... import *` hands on the name `tf`."""
_SAME_NAMESPACE = re.compile(
    r"^(compat\.v[12]|python(?=\.keras|\.data\.[A-Z])|contrib(?=\.keras))(\.|$)"
)
_SPELLINGS = (
    ("math.", ("", "nn.")),
    ("io.", ("", "image.")),
    ("linalg.", ("",)),
    ("dtypes.", ("",)),
    ("random.", ("",)),
    ("queue.", ("",)),
    ("contrib.slim.", ("contrib.layers.", "contrib.framework.")),
    ("contrib.rnn.static_", ("nn.static_",)),
    ("contrib.distributions.", ("distributions.",)),
    ("keras.backend.tensorflow_backend.", ("keras.backend.",)),
)

_METRIC = re.compile(r"(contrib\.)?metrics\.[a-z]\w+$")
# What an unlisted name does, told by its namespace and by whether it names a class.
_BY_NAMESPACE = tuple(
    (re.compile(pattern), effect, result)
    for pattern, effect, result in (
        (r"(keras\.)?layers\.([a-z_]+\.)?[A-Z]\w+$", Effect.NONE, Kind.LAYER),
        (r"(nn\.rnn_cell|contrib\.rnn)\.[A-Z]\w+(Cell|Wrapper)$", Effect.NONE, Kind.LAYER),
        (r"keras\.applications\.(\w+\.)?[A-Z]\w+$", Effect.MODEL, Kind.MODEL),
        (r"(keras\.)?optimizers\.[A-Z]\w+$", Effect.NONE, Kind.OPTIMIZER),
        (r"(io\.)?gfile\.|logging\.|python_io\.|errors\.", Effect.CONFIGURE, Kind.DATA),
        (r"keras\.(preprocessing|datasets|utils)\.", Effect.CONFIGURE, Kind.DATA),
        (r"keras\.applications\.", Effect.CONFIGURE, Kind.DATA),
        (r"train\.(Example|Feature\w*|\w+List)$", Effect.NONE, Kind.DATA),
        (
            r"(nn|math|image|linalg|signal|spectral|sparse|strings|sets|bitwise|layers|losses"
            r"|contrib\.image)\.[a-z]\w+$",
            Effect.UNLISTED,
            Kind.TENSOR,
        ),
    )
)


@cache
def join(namespace: str, name: str) -> str:
    """The catalog's spelling of an attribute of a TensorFlow namespace."""
    return _SAME_NAMESPACE.sub("", f"{namespace}.{name}" if namespace else name)


@cache
def lookup(name: str) -> Symbol | None:
    """What calling the function or method with this name does."""
    if found := spelled_by_hand(name) or FUNCTIONS.get(ALIASES.get(name, name)):
        return found
    if _METRIC.match(name):
        return Symbol(name, Effect.STATE, traits=Trait.METRIC)
    for pattern, effect, result in _BY_NAMESPACE:
        if pattern.match(name):
            return Symbol(name, effect, result)
    return None


def spelled_by_hand(name: str) -> Symbol | None:
    """The hand-written entry with this name, or with the name that it had in an older namespace."""
    if found := BY_HAND.get(RENAMED_IN_1.get(name, name)) or _METHODS.get(name):
        return found
    for prefix, others in _SPELLINGS:
        if not name.startswith(prefix):
            continue
        for other in others:
            if found := BY_HAND.get(other + name.removeprefix(prefix)):
                return found
    return None


@cache
def method(kind: Kind, name: str) -> Symbol | None:
    return _member(_METHODS, kind, name)


@cache
def attribute(kind: Kind, name: str) -> Symbol | None:
    return _member(_ATTRIBUTES, kind, name)


def _member(table: dict[str, Symbol], kind: Kind, name: str) -> Symbol | None:
    for owner in (kind, *INHERITS.get(kind, ())):
        if found := table.get(f"{owner.name}.{name}"):
            return found
    return None
