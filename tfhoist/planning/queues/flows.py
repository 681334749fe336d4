"""Examples on their way to a queue, and the form in which a dataset holds them."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.pipelines.model import (
    Form,
    Items,
    Take,
    Val,
    takes_of,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.refusals import Refusal

SPARSE_ELEMENTS = (1, 9)
_RECORDS_PASS = (1, 13)


@dataclass
class Flow:
    """A dataset in a variable, with the names under which the code knows one element."""

    takes: frozenset[Take]
    variable: str
    parameters: list[str]
    prologue: list[str] = field(default_factory=list)
    bindings: list[ast.AST] = field(default_factory=list)
    """The assignments that the parameters stand for."""
    is_read: bool = False
    """Its elements are as a reader gave them."""
    is_raw: bool = False
    """And each is one record, with no key."""


def as_element(text: str, value: Val, conversion: Conversion, is_nested: bool = False) -> str:
    """An expression for a value in the form that a dataset holds: lists become tuples."""
    inner = list(value.children())
    is_flat = all(item.form not in (Form.LIST, Form.OBJECT, Form.RECORD) for item in inner)
    is_data = not any(item.form is Form.PYTHON and takes_of(item) for item in (value, *inner))
    is_record = conversion.target >= _RECORDS_PASS and all(map(takes_of, inner)) and not is_nested
    is_data &= value.form is not Form.RECORD or is_record
    if not is_flat or not is_data or value.form in (Form.OBJECT, Form.PART):
        raise Refusal("unnamed", f"`{text}` is a structure that cannot pass through a dataset")
    if value.form is Form.LIST and is_nested:
        raise Refusal(
            "unnamed", f"`{text}` is a list inside a tuple, which cannot pass through a dataset"
        )
    listed = [put.tensors for put in conversion.pipeline.puts if put.tensors]
    if value.form is Form.UNKNOWN and not any(value in given.children() for given in listed):
        conversion.assumptions.append(f"`{text}` is a tensor or a dict, and no list")
    is_list = value.form is Form.LIST and not (isinstance(value, Items) and value.is_tuple)
    return f"tuple({text})" if is_list else text


def parameters_for(named: list[tuple[str, Val]]) -> tuple[list[str], list[str]]:
    """The parameters and first lines of a function that is given these variables again."""
    lists = [name for name, value in named if value.form is Form.LIST]
    star = "*" * (len(named) == 1 and bool(lists))
    tuples = [name for name, value in named if isinstance(value, Items) and value.is_tuple]
    prologue = [f"{name} = list({name})" for name in lists if name not in tuples]
    return [star + name for name, _ in named], prologue
