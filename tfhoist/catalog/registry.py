"""The part of the catalog that is derived from TensorFlow's op registry, and kept in registry.txt.

    op tensor numbers x:peer y:peer             the result, what the inputs hold, and their roles
      math.xlogy math.xdivy
    in python.ops.nn_ops                        other names for listed functions
      relu=nn.relu top_k=nn.top_k

Each of these functions builds one stateless op.
"""

from __future__ import annotations

import re
from pathlib import Path

from tfhoist.catalog.model import Effect, Kind, Symbol, Trait, symbols

PATH = Path(__file__).with_name("registry.txt")
_GROUP = re.compile(r"^(op|in) ?(.*)\n((?:  .*\n)+)", re.MULTILINE)
_ELEMENTWISE_INPUTS = {"x:own", "x:peer", "y:peer", "a:peer", "b:peer", "q:peer"}


def read_registry() -> tuple[list[Symbol], dict[str, str]]:
    """The ops, and for each other name the name under which its function is listed."""
    ops: list[Symbol] = []
    aliases = {}
    for sort, heading, names in _GROUP.findall(PATH.read_text("utf-8")):
        if sort == "op":
            ops += _ops(heading, names)
            continue
        for entry in names.split():
            name, _, target = entry.partition("=")
            aliases[f"{heading}.{name}" if heading else name] = target or name
    return ops, aliases


def _ops(heading: str, names: str) -> list[Symbol]:
    result, contents, *signature = heading.split()
    # An op's own check of shapes may fail on unknown sizes, unless it works item by item.
    is_elementwise = bool(signature) and set(signature) <= _ELEMENTWISE_INPUTS
    traits = Trait.NONE if is_elementwise else Trait.READS_SIZES
    return symbols(
        names,
        Effect.PURE,
        Kind[result.upper()],
        " ".join(signature),
        element=None if result == "tensor" else Kind.TENSOR,
        any_shape=is_elementwise,
        traits=traits | Trait.TAKES_TEXT if contents == "text" else traits,
    )
