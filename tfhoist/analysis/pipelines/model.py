"""What following a program leaves behind: its values, its steps and what happened in them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tfhoist.analysis.syntax.scopes import Scope
from tfhoist.analysis.syntax.tree import parent
from tfhoist.analysis.values.value import Call


class What(Enum):
    """The kind of an event."""

    # The parts of a pipeline.
    QUEUE = auto()
    READER = auto()
    PUT = auto()
    TAKE = auto()
    PLUMBING = auto()
    RESTORE = auto()
    MISUSE = auto()
    """A part is used in a way that the model has no place for."""
    # What code does besides.
    PARSE = auto()
    OP = auto()
    SUMMARY = auto()
    COLLECTS = auto()
    EFFECT = auto()
    RUN = auto()
    STORE = auto()
    UNSEEN_CALL = auto()
    SKIPPED_CALL = auto()
    # What a value may come from.
    GRAPH = auto()
    VOLATILE = auto()
    """An op whose value differs from run to run."""
    VARIABLE = auto()
    PATTERN = auto()
    STATEFUL = auto()
    """An op that a one-shot iterator may be unable to capture."""
    TABLE = auto()
    FED = auto()
    ITERATOR = auto()
    OUTSIDE = auto()
    HANDLE = auto()
    BARE = auto()
    """A dense output that can be fetched without restoring the sparse ones beside it."""
    RESTORED = auto()


PARTS = frozenset(
    {What.QUEUE, What.READER, What.PUT, What.TAKE, What.PLUMBING, What.RESTORE, What.MISUSE}
)
Path = tuple[tuple["Step", bool], ...]
"""The branches and loops around a step, callers' included."""


@dataclass(eq=False)
class Frame:
    """One run of a function or module."""

    scope: Scope
    call: Call | None = None
    caller: Step | None = None
    names: dict[str, Val] = field(default_factory=dict)
    values: dict[ast.AST, Val] = field(default_factory=dict)
    steps: dict[ast.AST, Step] = field(default_factory=dict)
    result: Val | None = None

    def is_rival_of(self, other: Frame) -> bool:
        """Whether one call enters either this function or the other."""
        if not (self.call and other.call) or self is other:
            return False
        return self.caller is other.caller and self.call.site is other.call.site

    def lineage(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.caller.frame if frame.caller else None


@dataclass(eq=False)
class Step:
    """One run of a statement. It holds what happened inside it, in its callees too."""

    statement: ast.stmt
    frame: Frame
    outer: Step | None
    path: Path
    before: dict[str, Val]
    after: dict[str, Val] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    touched: set[Event] = field(default_factory=set)

    def enclosing(self) -> Iterator[Step]:
        step: Step | None = self
        while step:
            yield step
            step = step.outer


@dataclass(eq=False)
class Event:
    """Something that the code did. An event is also the mark of the values that come from it."""

    what: What
    node: ast.AST
    step: Step
    name: str = ""
    args: dict[str, Val] = field(default_factory=dict)
    about: frozenset[Event] = frozenset()
    """The parts and the marks of the values that it was given."""

    @property
    def frame(self) -> Frame:
        return self.step.frame

    def option(self, name: str) -> Val | None:
        """An argument, unless it is left out or spelled `None`."""
        given = self.args.get(name)
        is_none = given and isinstance(given.node, ast.Constant) and given.node.value is None
        is_direct = given and given.frame is self.frame
        return None if is_none and is_direct else given

    def excludes(self, other: Event) -> bool:
        if any(a.is_rival_of(b) for a in self.frame.lineage() for b in other.frame.lineage()):
            return True
        above = parent(self.node)
        if self.step is other.step and isinstance(above, ast.IfExp):
            return {self.node, other.node} == {above.body, above.orelse}
        return any((step, not side) in other.step.path for step, side in self.step.path)


@dataclass(eq=False)
class Queue(Event):
    """A producer, a hand-made queue, or the one inside a batch call."""

    puts: list[Put] = field(default_factory=list)
    takes: list[Take] = field(default_factory=list)


@dataclass(eq=False)
class Put(Event):
    queues: list[Queue] = field(default_factory=list)
    target: Val | None = None
    tensors: Val | None = None
    threads: Val | None = None
    has_runner: bool = False
    repeat: Repeat | None = None


@dataclass(eq=False)
class Take(Event):
    """A read, a dequeue, or the result of a batch call. It marks the values made from it."""

    queues: list[Queue] = field(default_factory=list)
    source: Val | None = None
    reader: Val | None = None
    result: Val | None = None
    puts: list[Put] = field(default_factory=list)
    keeps_dict: bool = False


class Form(Enum):
    UNKNOWN = auto()
    PYTHON = auto()
    TENSOR = auto()
    LIST = auto()
    DICT = auto()
    RECORD = auto()
    FEATURE = auto()
    OBJECT = auto()
    PART = auto()


class Repeat(NamedTuple):
    """A list of one thing that is built some number of times."""

    times: Val
    element: ast.expr
    loop: ast.For | None = None
    start: ast.AST | None = None
    source: Repeat | None = None
    """The list of copies that its loop goes through, if it does not count them."""


@dataclass(eq=False)
class Val:
    """What an expression gave, in one run of its function."""

    form: Form
    node: ast.AST | None
    frame: Frame | None
    marks: frozenset[Event] = frozenset()
    constant: object = ...
    sparse: bool | None = False
    """None when it may be."""
    dtype: Val | None = None
    rank: int | None = None
    rowwise: bool = False
    event: Event | None = None
    """The call of which it is the very result, where that matters."""

    def children(self) -> Iterable[Val]:
        return ()


@dataclass(eq=False)
class Items(Val):
    items: list[Val] = field(default_factory=list)
    is_tuple: bool = False
    is_open: bool = False
    """Its length is not known, and the items are only samples."""
    repeat: Repeat | None = None
    path: Path = ()

    def children(self) -> Iterable[Val]:
        return self.items


@dataclass(eq=False)
class Entries(Val):
    """A dict or an object."""

    entries: dict[object, Val] = field(default_factory=dict)
    paths: dict[object, Path] = field(default_factory=dict)
    is_open: bool = False
    cls: Scope | None = None

    def children(self) -> Iterable[Val]:
        return self.entries.values()


@dataclass(eq=False)
class Either(Val):
    test: Val | None = None
    sides: tuple[Val, ...] = ()

    def children(self) -> Iterable[Val]:
        return self.sides


@dataclass(eq=False)
class Packed(Val):
    """Tensors that the private helpers have made ready for a queue."""

    original: Val | None = None


def events_in(child: Frame) -> list[Event]:
    assert child.caller
    return [event for event in child.caller.events if child in event.frame.lineage()]


def child_toward(frame: Frame, event: Event) -> Frame | None:
    """The callee of a frame in which an event happens."""
    return next((f for f in event.frame.lineage() if f.caller and f.caller.frame is frame), None)


def within(value: Val, objects: bool = True) -> Iterator[Val]:
    """The value and all that it holds."""
    seen, pending = {value}, [value]
    while pending:
        current = pending.pop()
        yield current
        if objects or current.form is not Form.OBJECT:
            fresh = [child for child in current.children() if child not in seen]
            seen.update(fresh)
            pending += reversed(fresh)


def marks_of(*values: Val | None, objects: bool = True) -> frozenset[Event]:
    found: set[Event] = set()
    for value in filter(None, values):
        if type(value) is Val:
            found |= value.marks
        else:
            found.update(*(inner.marks for inner in within(value, objects)))
    return frozenset(found)


def takes_of(*values: Val | None) -> frozenset[Take]:
    return frozenset(mark for mark in marks_of(*values) if isinstance(mark, Take))


def parts_of(*values: Val | None) -> list[Event]:
    """The queues, readers and plumbing that some values are or list."""
    held = [value for value in values if type(value) is Val]
    held += [
        v for value in values if value and type(value) is not Val for v in within(value, False)
    ]
    return list(dict.fromkeys(v.event for v in held if v.form is Form.PART and v.event))


def is_only_parts(value: Val | None) -> bool:
    leaves = [v for v in within(value, False) if not v.children()] if value else []
    kept = [leaf for leaf in leaves if leaf.constant is not None]
    return bool(kept) and all(leaf.form is Form.PART for leaf in kept)


def options(value: Val | None) -> list[Val]:
    """The values that it may be, apart from `None`."""
    if isinstance(value, Either):
        return [option for side in value.sides for option in options(side)]
    return [value] if value and value.constant is not None else []


def known_items(value: Val) -> list[Val]:
    return value.items if isinstance(value, Items) and not value.is_open else []


def may_be_sparse(value: Val | None) -> bool:
    return value is not None and any(inner.sparse is not False for inner in within(value))


def merged(one: Val | None, other: Val | None, test: Val | None = None) -> Val:
    if one is None or other is None or one is other:
        found = one or other
        assert found
        return found
    is_dequeued = all(
        side.event and side.event.name.startswith("dequeue_") for side in (one, other)
    )
    is_handled = is_dequeued and any(mark.what is What.HANDLE for mark in marks_of(one))
    if (
        isinstance(one, Items)
        and isinstance(other, Items)
        and takes_of(one, other)
        and not is_handled
    ):
        is_even = len(one.items) == len(other.items) and not one.is_open and not other.is_open
        pairs = zip(one.items, other.items, strict=False)
        items = [merged(a, b, test) for a, b in pairs] if is_even else [*one.items, *other.items]
        is_tuple = one.is_tuple and other.is_tuple
        return Items(Form.LIST, None, None, items=items, is_tuple=is_tuple, is_open=not is_even)
    forms = {side.form for side in (one, other) if side.constant is not None} or {Form.PYTHON}
    form = forms.pop() if len(forms) == 1 else Form.UNKNOWN
    return Either(
        Form.UNKNOWN if form is Form.PART else form,
        None,
        None,
        constant=one.constant if one.constant == other.constant else ...,
        test=test,
        sides=(one, other),
    )
