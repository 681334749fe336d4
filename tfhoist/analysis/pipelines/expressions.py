"""What an expression is during a walk: a part of a pipeline, made from one, or neither."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from tfhoist.analysis.pipelines.assignments import Assigner
from tfhoist.analysis.pipelines.calls import Caller
from tfhoist.analysis.pipelines.model import (
    Either,
    Entries,
    Event,
    Form,
    Items,
    Packed,
    Repeat,
    Take,
    Val,
    What,
    is_only_parts,
    known_items,
    marks_of,
    may_be_sparse,
    merged,
    options,
    parts_of,
    takes_of,
)
from tfhoist.analysis.syntax.scopes import Scope, opened_by, scope_of
from tfhoist.analysis.syntax.tree import Comprehension, last_name, literal, parent, same_code
from tfhoist.catalog.model import Kind

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.walker import Walker


class Evaluator:
    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._caller = Caller(walker, self)
        assigner = Assigner(walker, self)
        self.assign, self.store = assigner.assign, assigner.store

    def value(self, node: ast.AST, is_owner: bool = False) -> Val:
        """With `is_owner`, only a member of the value is wanted."""
        step = self._walker.step
        value = step.frame.values[node] = self._new(node)
        if not is_owner or value.form is not Form.OBJECT:
            step.touched |= marks_of(value, objects=False)
        return value

    def made(self, form: Form, node: ast.AST, *inputs: Val | None) -> Val:
        return Val(form, node, self._walker.step.frame, marks_of(*inputs))

    def marked(self, form: Form, node: ast.AST, what: What, *inputs: Val | None) -> Val:
        value = self.made(form, node, *inputs)
        value.marks |= {Event(what, node, self._walker.step)}
        return value

    def outside(self, node: ast.AST) -> Val:
        return self.marked(Form.UNKNOWN, node, What.OUTSIDE)

    def listed(self, node: ast.AST | None, items: list[Val], is_open: bool = False) -> Items:
        step = self._walker.step
        is_tuple = isinstance(node, ast.Tuple)
        return Items(
            Form.LIST,
            node,
            step.frame,
            items=items,
            is_tuple=is_tuple,
            is_open=is_open,
            path=step.path,
        )

    def misuse(self, node: ast.AST, *values: Val | None) -> None:
        if parts := parts_of(*values):
            self._walker.note(What.MISUSE, node, parts)

    def op(self, node: ast.AST, inputs: list[Val], is_rowwise: bool = False) -> Val:
        """The result of building an op."""
        walker, value = self._walker, self.made(Form.TENSOR, node, *inputs)
        kinds = {mark.what for mark in value.marks}
        if What.VARIABLE in kinds and any(
            v.event and v.event.what is What.VARIABLE for v in inputs
        ):
            value.marks |= {Event(What.VOLATILE, node, walker.step)}
        if not kinds & {What.GRAPH, What.TAKE}:
            value.marks |= {Event(What.GRAPH, node, walker.step)}
        if What.TAKE in kinds:
            # Two rows may broadcast where their batches would not.
            rows = [given for given in inputs if not self._is_number(given)]
            value.rowwise = is_rowwise and len(rows) == 1 and rows[0].rowwise
            if not value.rowwise:
                walker.note(What.OP, node, value.marks)
        self.misuse(node, *inputs)
        return value

    @staticmethod
    def _is_number(value: Val) -> bool:
        is_scalar = isinstance(value.constant, int | float) or value.rowwise
        return is_scalar and value.form is Form.PYTHON

    def _new(self, node: ast.AST) -> Val:
        match node:
            case ast.Constant():
                return replace(self.made(Form.PYTHON, node), constant=node.value)
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self._attribute(node, self.value(node.value, is_owner=True))
            case ast.Subscript():
                return self._subscript(node, self.value(node.value))
            case ast.Call():
                return self._caller.call(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._display(node)
            case ast.Dict():
                keys = [self.value(key) if key else None for key in node.keys]
                return self.mapping(node, zip(keys, map(self.value, node.values), strict=True))
            case ast.BinOp():
                return self._binary(node, self.value(node.left), self.value(node.right))
            case ast.IfExp():
                test = self.value(node.test)
                return merged(self.value(node.body), self.value(node.orelse), test)
            case ast.Lambda():
                return self.definition(opened_by(node))
            case ast.NamedExpr():
                self.assign(node.target, value := self.value(node.value))
                return value
            case ast.Starred() | ast.keyword():
                return self.value(node.value)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node)
        inputs = [self.value(n) for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
        match node:
            case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                pass
            case ast.UnaryOp(op=ast.Not()) if inputs[0].constant is not ...:
                return replace(
                    self.made(Form.PYTHON, node, *inputs), constant=not inputs[0].constant
                )
            case ast.Compare() | ast.UnaryOp() if any(v.form is Form.TENSOR for v in inputs):
                return self.op(node, inputs, is_rowwise=True)
            case ast.BoolOp(ast.Or()) if known_items(inputs[0]):
                return inputs[0]
            case ast.BoolOp():
                self.misuse(node, *inputs)
                return self.made(Form.UNKNOWN, node, *inputs)
        return replace(self.made(Form.PYTHON, node, *inputs), constant=literal(node))

    def _name(self, node: ast.Name) -> Val:
        walker = self._walker
        frame = walker.step.frame
        owner = frame.scope.owner_of(node.id)
        if node.id in frame.names:
            return frame.names[node.id]
        home = next((f for f in frame.lineage() if f.scope is owner), walker.latest.get(owner))
        bindings = owner.body.bindings.get(node.id, [])
        if bindings and all(isinstance(b, ast.alias) for b in bindings):
            return self._imported(node, bindings[0])
        if all(isinstance(b, ast.FunctionDef | ast.ClassDef) for b in bindings) and not owner.outer:
            return self.made(Form.PYTHON, node)
        home = home or (walker.module(owner.module) if owner.outer is None else None)
        return (home and home.names.get(node.id)) or self.outside(node)

    def _imported(self, node: ast.Name, alias: ast.AST) -> Val:
        statement, project = parent(alias), self._walker.program.project
        if isinstance(statement, ast.ImportFrom) and isinstance(alias, ast.alias):
            path = scope_of(alias).module.source.path
            place = project.layout.resolve(path, statement.level, statement.module or "")
            if found := place and self._global(place, alias.name):
                return found
        return self.made(Form.PYTHON, node)

    def _global(self, place: tuple[str, ...], name: str) -> Val | None:
        module = self._walker.program.project.module_at(place)
        bindings = module.scope.body.bindings.get(name, []) if module else []
        if module and any(isinstance(binding, ast.Name) for binding in bindings):
            return self._walker.module(module).names.get(name)
        return None

    def _attribute(self, node: ast.Attribute, owner: Val) -> Val:
        if isinstance(owner, Either) and any(isinstance(side, Entries) for side in options(owner)):
            first, second = (self._attribute(node, side) for side in owner.sides)
            return merged(first, second, owner.test)
        if isinstance(owner, Entries) and owner.form in (Form.OBJECT, Form.RECORD):
            if node.attr not in owner.entries:
                found = self._caller.member(node, owner)
                if takes_of(found) or parts_of(found):
                    return found
                owner.entries[node.attr] = found
            return owner.entries[node.attr]
        if isinstance(owner, Items) and isinstance(read := owner.event, Take) and read.reader:
            # A read gives a named tuple, and a dataset a plain one.
            if node.value is not read.node or not node.attr.startswith("value"):
                self._walker.note(What.MISUSE, node, [read])
            return owner.items[1]
        if node.attr == "name" and is_only_parts(owner) and owner.form is not Form.OBJECT:
            # Like its size, a queue's name may go into a summary of the queue, and nowhere else.
            event = self._walker.note(What.PLUMBING, node, parts_of(owner), "size")
            return Val(Form.PART, node, event.frame, event=event)
        if owner.form is Form.PART:
            if owner.event and owner.event.what is What.PLUMBING and node.attr != "enqueue_ops":
                return owner
            self.misuse(node, owner)
        if isinstance(node.value, ast.Name) and owner.node is node.value and not owner.marks:
            for known in self._walker.program.values.of(node.value):
                if known.kind is Kind.MODULE and (shared := self._global(known.ref, node.attr)):
                    return shared
        if isinstance(owner, Either):
            self.misuse(node, *options(owner))
        is_static = node.attr in ("shape", "dtype", "name")
        if owner.form is Form.TENSOR and not is_static:
            return self.op(node, [owner])
        if takes_of(owner):
            self._walker.note(What.OP, node, marks_of(owner), "static" if is_static else "")
        is_plain = owner.form is Form.PYTHON or is_static
        return self.made(Form.PYTHON if is_plain else Form.UNKNOWN, node, owner)

    def _subscript(self, node: ast.Subscript, whole: Val) -> Val:
        index = self.value(node.slice)
        key = index.constant
        if isinstance(whole, Packed):
            return whole
        if (
            isinstance(whole, Either)
            and whole.form in (Form.LIST, Form.DICT)
            and len(options(whole)) == 2
        ):
            first, second = (self._subscript(node, side) for side in options(whole))
            return merged(first, second, whole.test)
        if isinstance(whole, Items) and isinstance(node.slice, ast.Slice):
            cut = node.slice
            ends = [literal(n) if n else None for n in (cut.lower, cut.upper, cut.step)]
            is_known = not whole.is_open and all(e is None or isinstance(e, int) for e in ends)
            bounds = [end if is_known and isinstance(end, int) else None for end in ends]
            return self.listed(node, whole.items[slice(*bounds)], not is_known)
        items = known_items(whole)
        if isinstance(key, int) and -len(items) <= key < len(items):
            return items[key]
        if isinstance(whole, Entries) and whole.form is Form.DICT and key in whole.entries:
            return whole.entries[key]
        if whole.form is Form.TENSOR:
            return self.op(node, [whole, index])
        if whole.form is Form.LIST and isinstance(node.slice, ast.Slice):
            return self.listed(node, [self.sample(node, whole)], is_open=True)
        found = self.sample(node, whole)
        return replace(found, marks=found.marks | marks_of(index)) if index.marks else found

    def sample(self, node: ast.AST, whole: Val) -> Val:
        """Any one item of a value."""
        if whole.form is Form.PART:
            return whole
        held = [item for side in options(whole) for item in side.children()]
        if len(held) == 1 and (takes_of(whole) or parts_of(whole)):
            return held[0]
        self.misuse(node, whole)
        forms = {item.form for item in held}
        if not held and whole.form in (Form.LIST, Form.DICT) and takes_of(whole):
            forms = {Form.TENSOR}
        is_plain = whole.form is Form.PYTHON or forms == {Form.PYTHON}
        form = Form.TENSOR if forms == {Form.TENSOR} else Form.PYTHON if is_plain else Form.UNKNOWN
        value = self.made(form, node, whole)
        value.sparse = None if may_be_sparse(whole) else False
        value.rowwise = all(item.rowwise for item in held) if held else whole.rowwise
        return value

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> Val:
        walker, elements = self._walker, node.elts
        count = len(walker.events)
        items = [self.value(element) for element in elements[:1]]
        takes = any(event.what is What.TAKE for event in walker.events[count:])
        if takes and elements[1:] and all(same_code(elements[0], e) for e in elements[1:]):
            walker.copies.update(*map(ast.walk, elements[1:]))
            size = ast.Constant(len(elements))
            times = Val(Form.PYTHON, size, walker.step.frame, constant=len(elements))
            return replace(self.listed(node, items, True), repeat=Repeat(times, elements[0]))
        items += map(self.value, elements[1:])
        is_open = any(isinstance(element, ast.Starred) for element in elements)
        return self.listed(node, items, is_open)

    def mapping(self, node: ast.AST, pairs: Iterable[tuple[Val | None, Val]]) -> Entries:
        found = Entries(Form.DICT, node, self._walker.step.frame)
        for key, value in pairs:
            self.store(found, key, value)
        return found

    def _comprehension(self, node: Comprehension) -> Val:
        frame = self._walker.step.frame
        names = dict(frame.names)
        for clause in node.generators:
            self.iterate(clause.target, clause.iter)
            for test in clause.ifs:
                self.value(test)
        if isinstance(node, ast.DictComp):
            found: Val = self.mapping(
                node, [(self.made(Form.PYTHON, node, self.value(node.key)), self.value(node.value))]
            )
        else:
            found = self.listed(node, [self.value(node.elt)], is_open=True)
            first, *others = node.generators
            if (times := self.times(first.iter)) and not others and not first.ifs:
                found.repeat = Repeat(times, node.elt)
        frame.names = names
        return found

    def times(self, iterable: ast.expr) -> Val | None:
        """The `n` of `range(n)`."""
        match iterable:
            case ast.Call(args=[n]) if last_name(iterable.func) in ("range", "xrange"):
                return self._walker.step.frame.values.get(n)
        return None

    def _binary(self, node: ast.BinOp | ast.AugAssign, left: Val, right: Val) -> Val:
        parts = parts_of(left, right)
        if parts and all(part.name == "size" for part in parts):
            return Val(Form.PART, parts[0].node, parts[0].frame, event=parts[0])
        lists = [side for side in (left, right) if side.form is Form.LIST]
        if Form.TENSOR in (left.form, right.form) and not isinstance(left.constant, str):
            return self.op(node, [left, right], is_rowwise=True)
        if isinstance(node.op, ast.Add) and lists:
            is_known = all(isinstance(s, Items) and not s.is_open for s in (left, right))
            items: list[Val] = []
            for side in (left, right):
                is_opaque = not isinstance(side, Items) and not side.children()
                items += [self.sample(node, side)] if is_opaque else side.children()
            found = self.listed(node, items, not is_known)
            found.is_tuple = any(isinstance(side, Items) and side.is_tuple for side in lists)
            return found
        if isinstance(node.op, ast.Mult) and len(lists) == 1 and isinstance(lists[0], Items):
            whole, times = lists[0], right if lists[0] is left else left
            found = self.listed(node, list(whole.items), is_open=True)
            found.is_tuple = whole.is_tuple
            if isinstance(whole.node, ast.List) and len(whole.node.elts) == len(whole.items) == 1:
                found.repeat = Repeat(times, whole.node.elts[0])
            return found
        if takes_of(left, right) and Form.UNKNOWN in (left.form, right.form):
            return self.op(node, [left, right])
        self.misuse(node, left, right)
        is_plain = left.form is Form.PYTHON and right.form is Form.PYTHON
        value = self.made(Form.PYTHON if is_plain else Form.UNKNOWN, node, left, right)
        value.rowwise = self._is_number(left) and self._is_number(right)
        return value

    def augmented(self, statement: ast.AugAssign) -> Val:
        return self._binary(statement, self.value(statement.target), self.value(statement.value))

    def definition(self, scope: Scope) -> Val:
        """A function or class. It depends on the variables of this frame that it reads."""
        frame, inner = self._walker.step.frame, [scope]
        if frame.scope.outer is None and not isinstance(scope.node, ast.Lambda):
            return self.made(Form.PYTHON, scope.node)
        for current in inner:
            inner += current.body.children
        read = [
            value
            for current in inner
            for name in current.body.loads
            if (value := frame.names.get(name)) and value.form is not Form.OBJECT
            if current.owner_of(name) is frame.scope
        ]
        value = self.made(Form.PYTHON, scope.node, *read)
        self._walker.step.touched |= value.marks
        return value

    def iterate(self, target: ast.expr, iterable: ast.expr) -> None:
        self.assign(target, self.sample(target, self.value(iterable)))
