"""Examples on their way to a queue, and the form in which a dataset holds them."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from tfhoist.analysis.pipelines.model import Form, Items, Step, Take, Val, takes_of
from tfhoist.analysis.syntax.tree import is_load, parent
from tfhoist.catalog import queues
from tfhoist.planning.queues.code import (
    Code,
    Identifier,
    NewCall,
    NewName,
    OldName,
    Spread,
    TupleOf,
    builtin_call,
    identifiers_in,
    together,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.plan import Piece, assign
from tfhoist.planning.queues.wording import located
from tfhoist.planning.refusals import Refusal


@dataclass(eq=False)
class Flow:
    """A dataset in a variable, with the names under which the code knows one element."""

    takes: frozenset[Take]
    variable: Identifier
    names: list[Identifier]
    is_tuple: bool = False
    """The element is a tuple, even if it has one name."""
    is_spread: bool = False
    """The one name stands for a whole tuple."""
    prologue: list[Piece] = field(default_factory=list)
    bindings: list[ast.AST] = field(default_factory=list)
    """The assignments that the names stand for."""
    is_read: bool = False
    """Its elements are as a reader gave them."""
    is_raw: bool = False
    """And each is one record, with no key."""
    row: list[Val] = field(default_factory=list)
    """What an element holds, where that is a row of a producer's columns."""
    columns: list[str] = field(default_factory=list)
    """And what those were called."""
    noun: str = ""
    """The last word in the name of the function that gave it."""

    @property
    def parameters(self) -> tuple[Code, ...]:
        """Those of a function that is mapped over it."""
        return (Spread(self.names[0]),) if self.is_spread else tuple(self.names)

    @property
    def element(self) -> Code:
        return TupleOf(tuple(self.names)) if self.is_tuple else together([*self.names])

    @property
    def known(self) -> set[Identifier]:
        return identifiers_in([self.names, self.prologue])


def direct_target(site: ast.AST) -> ast.expr | None:
    """The `x` of `x = site`."""
    above = parent(site)
    return above.targets[0] if isinstance(above, ast.Assign) and len(above.targets) == 1 else None


def is_taken_apart(node: ast.AST) -> bool:
    """Whether a list is only indexed or unpacked there, which a tuple allows too."""
    above = parent(node)
    is_indexed = isinstance(above, ast.Subscript) and not isinstance(above.slice, ast.Slice)
    return (is_indexed and is_load(above)) or isinstance(direct_target(node), ast.Tuple | ast.List)


def is_list(value: Val) -> bool:
    return value.form is Form.LIST and not (isinstance(value, Items) and value.is_tuple)


def only_repacks(flows: list[Flow], steps: list[Step], results: list[Val]) -> bool:
    """Whether some steps only name the columns of a row, which then go on as they came."""
    is_naming = all(
        isinstance(step.statement, ast.Assign)
        and not step.events
        and not any(isinstance(node, ast.Call) for node in ast.walk(step.statement))
        for step in steps
    )
    return is_naming and len(flows) == 1 and bool(results) and results == flows[0].row


def flow_of(
    takes: frozenset[Take], variable: Identifier, held: list[tuple[Identifier, Val]]
) -> Flow:
    """A flow whose elements give these variables their values again."""
    flow = Flow(takes, variable, [name for name, _ in held])
    flow.is_spread = len(held) == 1 and held[0][1].form is Form.LIST
    flow.prologue = [assign(n, builtin_call("list", n)) for n, value in held if is_list(value)]
    return flow


def as_element(
    code: Code, value: Val, near: ast.AST, conversion: Conversion, is_nested: bool = False
) -> Code:
    """A value in the form that a dataset holds: lists become tuples."""
    inner = list(value.children())
    is_flat = all(item.form not in (Form.LIST, Form.OBJECT, Form.RECORD) for item in inner)
    is_data = not any(item.form is Form.PYTHON and takes_of(item) for item in (value, *inner))
    if value.form is Form.RECORD:
        is_data &= all(map(takes_of, inner)) and not is_nested
        is_data = is_data and conversion.release.uses(queues.FIRST_WITH_RECORD_ELEMENTS)
    is_inner_list = value.form is Form.LIST and is_nested
    if not is_flat or not is_data or is_inner_list or value.form in (Form.OBJECT, Form.PART):
        raise Refusal(
            "example-structure",
            f"{located(near)} holds examples in an object or a nested list, and only tensors, "
            "tuples and dicts pass through a dataset unchanged",
        )
    listed = [put.tensors for put in conversion.pipeline.puts if put.tensors]
    if value.form is Form.UNKNOWN and not any(value in given.children() for given in listed):
        conversion.assumptions.append(f"{located(near)} is a tensor or a dict, and no list")
    return as_tuple(code) if is_list(value) else code


def as_tuple(code: Code) -> Code:
    """The tuple of a dataset need not be made a list, only to become a tuple again."""
    match code:
        case NewCall(OldName("list"), (NewName() as row,)):
            return row
    return builtin_call("tuple", code)
