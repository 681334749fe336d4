"""Follow a program's statements without running it. Both sides of each branch are taken.

    if train:
        queue = tf.RandomShuffleQueue(...)
    else:
        queue = tf.FIFOQueue(...)

leaves two `Queue` events that exclude each other, and `queue` is `Either` of them. Unlike the fixed
point in `analysis/values`, the walk keeps each call of a function apart, and the order of things.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tfhoist.analysis import limits
from tfhoist.analysis.pipelines.expressions import Evaluator
from tfhoist.analysis.pipelines.model import (
    Entries,
    Event,
    Form,
    Frame,
    Path,
    Step,
    Val,
    What,
    merged,
)
from tfhoist.analysis.syntax.reaching import bound_name
from tfhoist.analysis.syntax.scopes import Module, Scope, opened_by
from tfhoist.analysis.syntax.tree import statement_of
from tfhoist.analysis.values.value import Call

if TYPE_CHECKING:
    from tfhoist.analysis.program import Program


class Walker:
    """One walk over all the functions that lead to a queue."""

    def __init__(self, program: Program, involved: set[Scope], followed: set[ast.AST]) -> None:
        self.program = program
        self.involved = involved
        self.involved_names = {scope.name for scope in involved}
        self.followed = followed
        """Calls that are entered, with all that they call, because a pipeline depends on them."""
        self.events: list[Event] = []
        self.frames: list[Frame] = []
        self.holders: list[tuple[ast.AST, list[Event]]] = []
        """Each target that is given parts of a pipeline."""
        self.copies: set[ast.AST] = set()
        """Code in a list that only repeats the list's first item, and is passed over."""
        self.latest: dict[Scope, Frame] = {}
        self.is_deep = False
        self.step: Step
        self._outer: Step | None = None
        self._path: Path = ()
        self._results: dict[Frame, list[tuple[Val, Path]]] = {}
        self._instances: dict[Scope, Entries] = {}
        self._budget = limits.PIPELINE_STEPS
        self.evaluator = Evaluator(self)

    def note(self, what: What, node: ast.AST, about: Iterable[Event] = (), name: str = "") -> Event:
        event = Event(what, node, self.step, name, about=frozenset(about))
        self.record(event)
        return event

    def record(self, event: Event) -> None:
        self.events.append(event)
        for step in self.step.enclosing():
            step.events.append(event)

    def start(self, scope: Scope) -> Frame:
        """Walk a module, or a function whose caller is not in sight."""
        if scope in self.latest and scope.outer is None:
            return self.latest[scope]
        given: dict[str, Val] = {}
        if scope.self_name and (cls := scope.owner_class):
            constructor = self.program.classes.method(cls, "__init__")
            is_new = cls not in self._instances
            own = self._instances.setdefault(cls, Entries(Form.OBJECT, None, None))
            if is_new and constructor in self.involved and constructor not in (None, scope):
                self._apart(Frame(constructor), {constructor.positional[0].arg: own})
            given[scope.self_name] = own
        return self._apart(Frame(scope), given)

    def _apart(self, frame: Frame, given: dict[str, Val]) -> Frame:
        saved = getattr(self, "step", None), self._outer, self._path, self.is_deep
        self._outer, self._path, self.is_deep = None, (), False
        self._run(frame, given)
        step, self._outer, self._path, self.is_deep = saved
        self.step = step or getattr(self, "step")  # noqa: B009 (an empty module leaves none)
        return frame

    def module(self, module: Module) -> Frame:
        return self.start(module.scope)

    def can_enter(self, function: Scope) -> bool:
        callers = [frame.scope for frame in self.step.frame.lineage()]
        has_room = self._budget > 0 and len(callers) < limits.PIPELINE_DEPTH
        return has_room and function not in callers and not function.body.yields

    def enter(self, call: Call, given: dict[str, Val], is_deep: bool) -> Val:
        saved = self.step, self._outer, self._path, self.is_deep
        frame = Frame(call.function, call, self.step)
        self._outer, self.is_deep = self.step, is_deep
        self._run(frame, given)
        self.step, self._outer, self._path, self.is_deep = saved
        return frame.result or Val(Form.PYTHON, None, None, constant=None)

    def _run(self, frame: Frame, given: dict[str, Val]) -> None:
        node = frame.scope.node
        self.frames.append(frame)
        self.latest[frame.scope] = frame
        self._results[frame] = []
        whole = statement_of(node) if frame.scope.outer else ast.Pass()
        self.step = opening = Step(whole, frame, self._outer, self._path, frame.names)
        for name, bindings in frame.scope.body.bindings.items():
            if isinstance(bindings[0], ast.arg):
                value = given.get(name) or self.evaluator.outside(bindings[0])
                frame.names[name] = frame.values[bindings[0]] = value
        if isinstance(node, ast.Lambda):
            frame.result = self.evaluator.value(node.body)
            self._hand_up(opening)
            return
        self._block(node.body, frame)
        for value, path in reversed(self._results[frame]):
            own = [self.test_of(step) for step, side in path if step.frame is frame and side]
            frame.result = merged(value, frame.result, own[0] if len(own) == 1 else None)

    @staticmethod
    def test_of(step: Step) -> Val | None:
        statement = step.statement
        return step.frame.values.get(statement.test) if isinstance(statement, ast.If) else None

    def _block(self, statements: list[ast.stmt], frame: Frame) -> bool:
        """Whether the end of the block can be reached."""
        outer, path = self._outer, self._path
        goes_on = True
        for statement in statements:
            self._budget -= 1
            step = self.step = Step(statement, frame, outer, self._path, dict(frame.names))
            frame.steps[statement] = self._outer = step
            goes_on = self._statement(statement, step)
            step.after = dict(frame.names)
            self._hand_up(step)
            if not goes_on:
                break
        self._outer, self._path = outer, path
        return goes_on

    @staticmethod
    def _hand_up(step: Step) -> None:
        if step.outer:
            step.outer.touched |= step.touched

    def _statement(self, statement: ast.stmt, step: Step) -> bool:
        frame, evaluator = step.frame, self.evaluator
        match statement:
            case ast.Assign():
                value = evaluator.value(statement.value)
                for target in statement.targets:
                    evaluator.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as source):
                evaluator.assign(statement.target, evaluator.value(source))
            case ast.AugAssign():
                value = evaluator.augmented(statement)
                operand = frame.values[statement.target]
                evaluator.assign(statement.target, value)
                frame.values[statement.target] = operand
            case ast.Return():
                none = Val(Form.PYTHON, None, None, constant=None)
                value = evaluator.value(statement.value) if statement.value else none
                self._results[frame].append((value, step.path))
                return False
            case ast.Raise():
                return False
            case ast.If():
                return self._if(statement, step)
            case ast.For() | ast.While():
                if isinstance(statement, ast.For):
                    evaluator.iterate(statement.target, statement.iter)
                else:
                    evaluator.value(statement.test)
                self._perhaps([*statement.body], step)
                self._block(statement.orelse, frame)
            case ast.With():
                for item in statement.items:
                    value = evaluator.value(item.context_expr)
                    if item.optional_vars:
                        evaluator.assign(item.optional_vars, value)
                return self._block(statement.body, frame)
            case ast.Try():
                goes_on = self._block([*statement.body, *statement.orelse], frame)
                for handler in statement.handlers:
                    goes_on |= self._perhaps(handler.body, step)
                return self._block(statement.finalbody, frame) and goes_on
            case ast.FunctionDef() | ast.ClassDef():
                frame.names[statement.name] = evaluator.definition(opened_by(statement))
            case ast.Import() | ast.ImportFrom():
                for alias in statement.names:
                    frame.names.pop(bound_name(alias), None)
            case ast.Expr():
                evaluator.value(statement.value)
            case _:
                for child in ast.iter_child_nodes(statement):
                    if isinstance(child, ast.expr):
                        evaluator.value(child)
        return True

    def _if(self, statement: ast.If, step: Step) -> bool:
        frame, test = step.frame, self.evaluator.value(statement.test)
        start, ends = dict(frame.names), {}
        for side, block in ((True, statement.body), (False, statement.orelse)):
            self._path, frame.names = (*step.path, (step, side)), dict(start)
            if self._block(block, frame):
                ends[side] = frame.names
        self._path = step.path
        if len(ends) == 2:
            yes, no = ends[True], ends[False]
            frame.names = {name: merged(yes.get(name), no.get(name), test) for name in yes | no}
        elif ends:
            side, frame.names = next(iter(ends.items()))
            # What follows an early return is the other branch. What follows a `raise` is all.
            if any((step, not side) in path for _, path in self._results[frame]):
                self._path = (*step.path, (step, side))
        return bool(ends)

    def _perhaps(self, block: list[ast.stmt], step: Step) -> bool:
        frame, start = step.frame, dict(step.frame.names)
        self._path = (*step.path, (step, True))
        goes_on = self._block(block, frame)
        self._path = step.path
        frame.names = {name: merged(value, start.get(name)) for name, value in frame.names.items()}
        return goes_on
