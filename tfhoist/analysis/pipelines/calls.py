"""Calls during a walk: into the project's functions, Python's own, and unseen code."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tfhoist.analysis import limits
from tfhoist.analysis.pipelines.api_calls import is_global_call
from tfhoist.analysis.pipelines.model import (
    PARTS,
    Either,
    Entries,
    Form,
    Items,
    Packed,
    Repeat,
    Val,
    What,
    known_items,
    marks_of,
    may_be_sparse,
    merged,
    options,
    parts_of,
    takes_of,
    within,
)
from tfhoist.analysis.pipelines.tensorflow_ops import Library
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    Function,
    argument,
    arguments,
    assigned_value,
    has_unpacking,
    last_name,
    literal,
    parent,
    receiver,
    start,
)
from tfhoist.analysis.values.classes import is_property
from tfhoist.analysis.values.value import Call
from tfhoist.catalog.model import PLAIN_DATA, Kind
from tfhoist.catalog.queues import PIPELINE_CALLS, READERS, short_name

if TYPE_CHECKING:
    from tfhoist.analysis.pipelines.expressions import Evaluator
    from tfhoist.analysis.pipelines.walker import Walker

_ALIASED = frozenset({"partial", *PIPELINE_CALLS})
_CALLING = frozenset({"cond", "case", "map_fn", "while_loop", "scan", "foldl", "foldr"})
_INSPECTING = frozenset({"len", "isinstance", "type", "hasattr", "str", "repr", "range", "xrange"})
_OF_OPS = frozenset({What.GRAPH, What.STATEFUL})
_PRINTING = frozenset({"print", "pprint", "format", "write", "info", "debug", "warning", "warn"})


class Caller:
    def __init__(self, walker: Walker, evaluator: Evaluator) -> None:
        self._walker, self._evaluator = walker, evaluator
        self._program = walker.program
        self._library = Library(walker, evaluator)

    def call(self, node: ast.Call) -> Val:
        evaluator, base = self._evaluator, receiver(node)
        owner = evaluator.value(base, is_owner=True) if base else None
        function = None if base else evaluator.value(node.func)
        inputs = [evaluator.value(given) for given in arguments(node)]
        if isinstance(base, ast.Call) and last_name(base.func) == "super":
            frame = self._walker.step.frame
            owner = frame.names.get(frame.scope.self_name or "")
        found = owner and (
            self._library.method(node, owner) or self._container(node, owner, inputs)
        )
        if found:
            return found
        if not self._is_worth_resolving(node, [owner, function, *inputs]):
            return self._skipped(node, What.SKIPPED_CALL, owner or function, inputs)
        targets = list(self._program.results.targets(node))
        classes = [target.ref for target in targets if target.kind is Kind.CLASS]
        if classes:
            return self._construct(node, classes, inputs)
        if callees := self._callees(node, owner):
            is_called = function and function.form is Form.OBJECT
            return self._enter(node, callees, function if is_called else owner, [*inputs, function])
        if isinstance(function, Either) and (reader := self._chosen_reader(node, function)):
            return reader
        if any(target.kind is Kind.TENSORFLOW for target in targets):
            results = self._enter_passed(node, inputs)
            count = len(self._walker.events)
            value = self._library.function(node, inputs)
            parts = [event for event in self._walker.events[count:] if event.what in PARTS]
            if parts and (len(set(targets)) > 1 or self._is_wrapped(node, owner, function)):
                self._walker.note(What.MISUSE, node, parts, "chosen")
            if value.form is Form.UNKNOWN and {v.form for v in results} == {Form.TENSOR}:
                value.form = Form.TENSOR
            return value
        if any(target.kind is Kind.SETTING and target.ref == "record" for target in targets):
            return self._record(node, inputs)
        found = None if owner else self._builtin(node, inputs)
        return found or self._foreign(node, owner or function, inputs)

    def _chosen_reader(self, node: ast.Call, function: Either) -> Val | None:
        """The result of calling whichever reader class a variable holds."""
        names = {}
        for side in options(function):
            known = self._program.values.of(side.node) if side.node else frozenset()
            refs = [value.ref for value in known if value.kind is Kind.TENSORFLOW]
            names[side] = short_name(refs[0]) if len(refs) == len(known) == 1 else ""
        if not names or not set(names.values()) <= READERS.keys():
            return None

        def made(side: Val) -> Val:
            if isinstance(side, Either):
                return merged(made(side.sides[0]), made(side.sides[1]), side.test)
            return self._library.reader(node, names[side]) if side in names else side

        return made(function)

    def _is_worth_resolving(self, node: ast.Call, given: list[Val | None]) -> bool:
        """What a local variable holds is costly to find out, so it waits until it matters."""
        walker, name = self._walker, last_name(node.func)
        if walker.is_deep or node in walker.followed or name in walker.involved_names:
            return True
        owner, function = given[:2]
        held = owner.entries.get(name) if isinstance(owner, Entries) else function
        named = [side.node for side in options(held) if side.node]
        is_alias = any(last_name(getattr(n, "func", n)) in _ALIASED for n in named)
        return is_global_call(node) or is_alias or bool(parts_of(*given))

    def _skipped(
        self, node: ast.expr, what: What, owner: Val | None, inputs: Sequence[Val | None]
    ) -> Val:
        if last_name(getattr(node, "func", node)) in ("run", "eval"):
            self._walker.note(What.RUN, node, marks_of(*inputs[:1] or [owner]))
            return self._evaluator.made(Form.PYTHON, node)
        is_object = owner is not None and owner.form is Form.OBJECT
        value = self._evaluator.made(Form.UNKNOWN, node, *inputs)
        value.marks |= owner.marks if owner and is_object else marks_of(owner)
        about = marks_of(owner) | value.marks if is_object else value.marks
        value.marks |= {self._walker.note(what, node, about)}
        value.sparse = None if takes_of(value) else False
        return value

    def _is_wrapped(self, node: ast.Call, owner: Val | None, function: Val | None) -> bool:
        """Whether a call goes through a `partial`, which may add arguments."""
        if owner and owner.form is Form.OBJECT:
            function = self._evaluator.value(node.func)
        return any(isinstance(side.node, ast.Call) for side in options(function))

    def member(self, node: ast.Attribute, owner: Entries) -> Val:
        """An attribute that no step has set: a property, a class constant, or unknown."""
        classes = self._program.classes
        cls = owner.cls or scope_of(node).owner_class
        method = classes.method(cls, node.attr) if cls else None
        if method and is_property(method) and (callees := self._callees(node, owner)):
            return self._enter(node, callees, owner, [])
        declared = classes.declared(owner.cls, node.attr) if owner.cls else []
        value = assigned_value(declared[0]) if len(declared) == 1 else None
        if isinstance(value, ast.Constant):
            return Val(Form.PYTHON, node, self._walker.step.frame, constant=value.value)
        found = self._evaluator.outside(node)
        found.marks |= marks_of(owner) if owner.form is Form.RECORD else owner.marks
        return found

    def _callees(self, node: ast.expr, owner: Val | None) -> list[Call]:
        found = self._program.calls.callees(node)
        if isinstance(owner, Entries) and owner.cls and len(found) > 1:
            name = last_name(node.func if isinstance(node, ast.Call) else node)
            method = self._program.classes.method(owner.cls, name)
            found = frozenset(call for call in found if call.function is method) or found
        return sorted(found, key=lambda c: (c.function.module.source.path, start(c.function.node)))

    def _construct(self, node: ast.Call, classes: list[Scope], inputs: list[Val]) -> Val:
        cls = classes[0] if len(set(classes)) == 1 else None
        made = Entries(Form.OBJECT, node, self._walker.step.frame, cls=cls)
        if callees := self._callees(node, None):
            made.marks = marks_of(self._enter(node, callees, made, inputs))
            return made
        return self._record(node, inputs) if inputs else made

    def _record(self, node: ast.Call, inputs: list[Val]) -> Val:
        fields = [*self._fields(node), *range(len(node.args))][: len(node.args)]
        keys = [*fields, *(keyword.arg for keyword in node.keywords)]
        entries: dict[object, Val] = dict(zip(keys, inputs, strict=True))
        return Entries(Form.RECORD, node, self._walker.step.frame, entries=entries)

    def _fields(self, node: ast.Call) -> list[str]:
        """The fields of the named tuple that a call makes."""
        made = self._evaluator.value(node.func).node
        listed = argument(made, 1, "field_names") if isinstance(made, ast.Call) else None
        names = [literal(name) for name in getattr(listed, "elts", [listed])]
        return " ".join(n for n in names if isinstance(n, str)).replace(",", " ").split()

    def _enter(
        self, node: ast.expr, callees: list[Call], owner: Val | None, inputs: Sequence[Val | None]
    ) -> Val:
        walker, result = self._walker, None
        is_deep = walker.is_deep or node in walker.followed
        for callee in callees:
            is_involved = callee.function in walker.involved
            is_wanted = is_deep or is_involved or parts_of(*inputs)
            if (
                is_wanted
                and (is_involved or len(callees) <= limits.PIPELINE_CALLEES)
                and walker.can_enter(callee.function)
            ):
                goes_deep = is_deep and not (is_involved and node not in walker.followed)
                value = walker.enter(callee, self._given(callee, owner), goes_deep)
            else:
                self._evaluator.misuse(node, *inputs)
                what = What.UNSEEN_CALL if is_deep and takes_of(*inputs) else What.SKIPPED_CALL
                value = self._skipped(node, what, owner, inputs)
            result = merged(result, value)
        assert result
        return result

    def _given(self, callee: Call, owner: Val | None) -> dict[str, Val]:
        function, frame = callee.function, self._walker.step.frame
        assert isinstance(function.node, Function)
        listed, site = function.node.args, callee.site
        defaults = dict(zip(reversed(function.positional), reversed(listed.defaults), strict=False))
        passed = [frame.values[n] for n in arguments(site)] if isinstance(site, ast.Call) else []
        is_unpacked = isinstance(site, ast.Call) and has_unpacking(site)
        spread = self._spread(site) if is_unpacked and isinstance(site, ast.Call) else []
        names = [parameter.arg for parameter in function.positional[callee.skipped :]]
        given = dict(zip(names, spread, strict=False)) if parts_of(*spread) else {}
        for parameter in (*function.positional[callee.skipped :], *listed.kwonlyargs):
            if parameter.arg in given:
                continue
            node, default = callee.argument_for(parameter), defaults.get(parameter)
            if node in frame.values:
                given[parameter.arg] = frame.values[node]
            elif is_unpacked and takes_of(*passed) and passed[-1].form is Form.LIST:
                given[parameter.arg] = self._evaluator.sample(site, passed[-1])
            elif is_unpacked and takes_of(*passed):
                given[parameter.arg] = self._evaluator.made(Form.UNKNOWN, site, *passed)
            elif not node and not is_unpacked and isinstance(default, ast.Constant):
                given[parameter.arg] = Val(Form.PYTHON, default, None, constant=default.value)
        for extra in filter(None, (listed.vararg, listed.kwarg)):
            rest = [value for value in passed if value not in given.values()]
            given[extra.arg] = self._evaluator.made(Form.UNKNOWN, site, *rest)
        if callee.skipped and function.self_name and owner and owner.form is Form.OBJECT:
            given[function.self_name] = self._instance_for(function, owner)
        return given

    def _spread(self, site: ast.Call) -> list[Val]:
        """The positional arguments, as far as the length of each `*list` is known."""
        found: list[Val] = []
        for node in site.args:
            value = self._walker.step.frame.values[node]
            items = known_items(value) if isinstance(node, ast.Starred) else [value]
            if not items:
                break
            found += items
        return found

    def _instance_for(self, method: Scope, owner: Val) -> Val:
        """Of the objects that a value may be, the one whose class has this very method."""
        fitting = [
            side
            for side in options(owner)
            if not (isinstance(side, Entries) and side.cls)
            or self._program.classes.method(side.cls, method.name) is method
        ]
        return fitting[0] if len(fitting) == 1 else owner

    def _enter_passed(self, node: ast.Call, inputs: list[Val]) -> list[Val]:
        """The results of the functions that an op such as `cond` calls while it is built."""
        walker, results = self._walker, []
        if last_name(node.func) not in _CALLING:
            return []
        if not walker.is_deep and node not in walker.followed:
            skipped = walker.note(What.SKIPPED_CALL, node, marks_of(*inputs))
            for value in inputs[-1:]:
                value.marks |= {skipped}
            return []
        for given, value in zip(arguments(node), inputs, strict=True):
            if not isinstance(given, ast.Name | ast.Attribute | ast.Lambda):
                continue
            for known in self._program.values.of(given):
                is_function = known.kind in (Kind.FUNCTION, Kind.METHOD)
                if is_function and known.ref not in walker.involved and walker.can_enter(known.ref):
                    result = walker.enter(Call(given, known.ref), {}, walker.is_deep)
                    value.marks |= marks_of(result)
                    results.append(result)
        return results

    def _container(self, node: ast.Call, owner: Val, inputs: list[Val]) -> Val | None:
        evaluator, name = self._evaluator, last_name(node.func)
        nothing = Val(Form.PYTHON, None, None, constant=None)
        if isinstance(owner, Items) and name in ("append", "extend", "insert") and inputs:
            self._add(node, owner, inputs[-1])
            return nothing
        if owner.form is not Form.DICT:
            return None
        if isinstance(owner, Entries) and name in ("update", "setdefault"):
            self._walker.note(What.STORE, node, marks_of(*inputs)).args["holder"] = owner
        if isinstance(owner, Entries) and name == "update":
            for key, value in self._pairs(node, inputs):
                evaluator.store(owner, key, value)
            return nothing
        if name in ("get", "pop") and inputs:
            entries = owner.entries if isinstance(owner, Entries) else {}
            found = entries.get(inputs[0].constant) or evaluator.sample(node, owner)
            if name == "pop":
                entries.pop(inputs[0].constant, None)
            return found
        if name in ("values", "items", "iteritems", "itervalues"):
            item = evaluator.sample(node, owner)
            pair = evaluator.listed(None, [evaluator.made(Form.PYTHON, node), item])
            return evaluator.listed(node, [pair if name.endswith("items") else item], is_open=True)
        return self._copy(node, owner) if name == "copy" else None

    def _add(self, node: ast.Call, owner: Items, value: Val) -> None:
        step, name = self._walker.step, last_name(node.func)
        extra = [around for around, _ in step.path[len(owner.path) :]]
        loop = extra[0].statement if len(extra) == 1 and extra[0].frame is step.frame else None
        owner.repeat = None
        is_first = name == "append" and not owner.items and owner.frame is step.frame
        if isinstance(loop, ast.For) and is_first:
            source = getattr(step.frame.values.get(loop.iter), "repeat", None)
            if times := source.times if source else self._evaluator.times(loop.iter):
                owner.repeat = Repeat(times, node.args[0], loop, owner.node, source)
        owner.is_open |= bool(extra) or name != "append"
        owner.items.append(self._evaluator.sample(node, value) if name == "extend" else value)
        step.touched |= marks_of(owner)
        if owner.frame is not step.frame and not parts_of(value):
            self._walker.note(What.STORE, node, marks_of(value)).args["holder"] = owner

    def _pairs(self, node: ast.Call, inputs: list[Val]) -> list[tuple[Val | None, Val]]:
        keys = [*(None for _ in node.args), *(keyword.arg for keyword in node.keywords)]
        named = [Val(Form.PYTHON, None, None, constant=key) if key else None for key in keys]
        return list(zip(named, inputs, strict=True))

    def _copy(self, node: ast.Call, value: Val) -> Val:
        if isinstance(value, Entries):
            return self._evaluator.mapping(node, [(None, value)])
        return replace(value, node=node, frame=self._walker.step.frame)

    def _builtin(self, node: ast.Call, inputs: list[Val]) -> Val | None:
        evaluator, name = self._evaluator, last_name(node.func)
        first = inputs[0] if inputs else None
        if name in ("list", "tuple") and (isinstance(first, Packed) or not first):
            return first or evaluator.listed(node, [])
        if name in ("list", "tuple") and first and (takes_of(first) or first.form is Form.LIST):
            is_known = isinstance(first, Items) and not first.is_open
            items = list(first.children()) if is_known else [evaluator.sample(node, first)]
            return replace(evaluator.listed(node, items, not is_known), is_tuple=name == "tuple")
        if name in ("dict", "OrderedDict"):
            found = evaluator.mapping(node, self._pairs(node, inputs))
            for key, value in found.entries.items():
                if isinstance(value, Items) and len(value.items) == 2 and found.is_open:
                    found.entries[key] = value.items[1]
            return found
        if name in ("zip", "enumerate") and takes_of(*inputs):
            row = [evaluator.sample(node, value) for value in inputs]
            if name == "enumerate":
                row.insert(0, evaluator.made(Form.PYTHON, node))
            return evaluator.listed(node, [evaluator.listed(None, row)], is_open=True)
        if name in _INSPECTING:
            # The length of a list of tensors is a plain number.
            value = evaluator.made(Form.PYTHON, node, *inputs)
            value.marks = frozenset(mark for mark in value.marks if mark.what not in _OF_OPS)
            return value
        return None

    def _foreign(self, node: ast.Call, owner: Val | None, inputs: list[Val]) -> Val:
        evaluator, walker, name = self._evaluator, self._walker, last_name(node.func)
        is_object = owner is not None and owner.form is Form.OBJECT
        given = inputs if is_object or not owner else [owner, *inputs]
        marks = marks_of(*given)
        if name == "run" and inputs and inputs[0].event and inputs[0].event.name == "close":
            return self._library.plumbing(node, "close", parts_of(inputs[0]))
        if name in ("run", "eval"):
            evaluator.misuse(node, *given)
            walker.note(What.RUN, node, marks_of(*given[:2]) if inputs else marks)
            return evaluator.made(Form.PYTHON, node)
        if name == "lookup" and inputs and (takes_of(*inputs) or inputs[0].form is Form.TENSOR):
            value = evaluator.op(node, [*given, evaluator.marked(Form.UNKNOWN, node, What.TABLE)])
            return replace(value, sparse=inputs[0].sparse)
        if name == "get_next":
            return evaluator.marked(Form.UNKNOWN, node, What.ITERATOR, *given)
        evaluator.misuse(node, *given)
        is_statement = isinstance(parent(node), ast.Expr)
        behaviour = self._program.symbols.behaviour(node)
        is_known = name in _PRINTING or behaviour
        tensors = [v for value in inputs for v in within(value) if v.form is not Form.PYTHON]
        if takes_of(*tensors) and not is_known and not (owner and takes_of(owner)):
            walker.note(What.UNSEEN_CALL, node, marks)
        elif is_statement and not (owner and owner.form is Form.TENSOR):
            walker.note(What.EFFECT, node, marks, "print" if name in _PRINTING else "")
        elif takes_of(*given):
            walker.note(What.OP, node, marks, "static" if name in ("get_shape", "as_list") else "")
        if is_known or (owner and owner.form is Form.TENSOR and name.endswith("_shape")):
            value = evaluator.made(Form.PYTHON, node, *given)
            if behaviour and behaviour.result in PLAIN_DATA:
                value.marks = frozenset(m for m in value.marks if m.what is not What.OUTSIDE)
            return value
        # A method of one of TensorFlow's objects, such as `sample`, may give a new value each time.
        is_built = any(mark.what is What.GRAPH for mark in marks_of(None if is_object else owner))
        what = What.VOLATILE if is_built and not takes_of(*given) else What.OUTSIDE
        value = evaluator.marked(Form.UNKNOWN, node, what, *given)
        value.sparse = None if any(map(may_be_sparse, given)) else False
        return value
