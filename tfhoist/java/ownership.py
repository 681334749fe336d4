"""Follow each new tensor and each run's outputs, to see whether anything can close them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tfhoist.java import library
from tfhoist.java.names import JavaNames, JavaVariable, chain_start, parameters_of
from tfhoist.java.syntax import FUNCTIONS, LOOPS, JavaNode, bare

Kind = Literal["tensor", "outputs", "runner"]
"""A tensor or a view of one; the list or `Result` of a run; a runner that a tensor was fed to."""

_BRANCHES = ("if_statement", "switch_expression", "ternary_expression", "catch_clause")


@dataclass
class Fate:
    exits: list[tuple[JavaNode, int | None]] = field(default_factory=list)
    """Where it is closed or leaves our sight, and which output of a run, if only one."""
    carriers: dict[JavaVariable, Kind] = field(default_factory=dict)
    """The variables through which its memory is used."""
    removals: list[JavaNode] = field(default_factory=list)
    """The calls of `clear` and `remove` on a run's list, which close nothing."""


@dataclass(frozen=True)
class Unclosed:
    origin: JavaNode
    kind: Kind
    fate: Fate
    outputs: int | None
    """How many tensors a run returns, where the source shows it."""


class Ownership:
    def __init__(self, names: JavaNames, copy_returns_tensor: bool) -> None:
        self.names = names
        self._views = library.VIEWS if copy_returns_tensor else library.VIEWS - {"copyTo"}
        self._fresh: dict[JavaNode, bool] = {}
        self._borrowed: dict[tuple[JavaVariable, Kind], Fate | None] = {}

    def origins(self) -> list[JavaNode]:
        """The calls that hand over native memory, in the order of their evaluation."""
        found = [
            node
            for node in self.names.tree.nodes
            if node.method and (self._makes_tensor(node) or self.is_run(node) or self._calls(node))
        ]
        return sorted(found, key=lambda node: node.end)

    def leak(self, origin: JavaNode) -> Unclosed | None:
        kind = self._kind(origin)
        if kind is None:
            return None
        fate = self._fate(origin, kind)
        gone = {index for _, index in fate.exits}
        if not self.is_run(origin):
            return None if gone else Unclosed(origin, kind, fate, None)
        fetches, is_exact = self.fetches(origin)
        if not fetches and (is_exact or origin.parent.kind == "expression_statement"):
            return None
        # After `remove`, an index no longer tells which output is meant.
        is_exact &= not (gone and any(call.method == "remove" for call in fate.removals))
        if gone and (None in gone or not is_exact or gone >= set(range(len(fetches)))):
            return None
        return Unclosed(origin, kind, fate, len(fetches) if is_exact else None)

    def is_run(self, node: JavaNode) -> bool:
        return node.method == "run" and self.names.class_of(node.receiver) == "Runner"

    def fetches(self, run: JavaNode) -> tuple[list[JavaNode], bool]:
        """The `fetch` calls of a run, and whether they are sure to be all, each made once."""
        start = chain_start(run.receiver or run)
        variable = self.names.variable(start)
        if variable is None:
            return _fetches_after(start), start.method == "runner"
        starts = [*map(chain_start, variable.values), *variable.reads]
        fetches = [f for node in starts for f in _fetches_after(node) if f.start < run.end]
        fate = Fate()
        self._follow_variable(variable, "runner", None, fate)
        is_exact = not fate.exits and len(fate.carriers) == 1 and not variable.assignments
        for fetch in (f for node in starts for f in _fetches_after(node)):
            around = {node.kind for node in fetch.ancestors(below=variable.scope)}
            is_exact &= fetch in fetches and around.isdisjoint((*LOOPS, *_BRANCHES))
        return fetches, is_exact

    def _calls(self, node: JavaNode) -> bool:
        return node.method == "call" and self.names.class_of(node.receiver) in library.CALLABLES

    def _kind(self, origin: JavaNode) -> Kind | None:
        if not self._calls(origin):
            return "outputs" if self.is_run(origin) else "tensor"
        # What `call` returns depends on its argument and the release; the declaration tells.
        holder = self.names.variable(whole_value(origin).parent.child("name"))
        declared = self.names.library_class(holder.type) if holder else ""
        return (
            "tensor" if declared in library.TENSORS else "outputs" if declared == "Result" else None
        )

    def _makes_tensor(self, call: JavaNode) -> bool:
        if method := self.names.certain_callee(call):
            return self._returns_fresh_tensor(method)
        return bool(factory_class(self.names, call))

    def _returns_fresh_tensor(self, method: JavaNode) -> bool:
        if method not in self._fresh:
            self._fresh[method] = False
            if self.names.library_class(method.child("type")) in library.TENSORS:
                returns = [n for n in method.walk(FUNCTIONS) if n.kind == "return_statement"]
                self._fresh[method] = bool(returns) and all(
                    self._is_given_away(node.children[0]) for node in returns if node.children
                )
        return self._fresh[method]

    def _is_given_away(self, value: JavaNode) -> bool:
        variable = self.names.variable(_inner_value(value))
        if variable and not variable.is_local:
            return False
        for node in map(_inner_value, variable.values if variable else [value]):
            is_output = node.method == "get" and node.receiver and self.is_run(node.receiver)
            if not (is_output or (node.method and self._makes_tensor(node))):
                return False
            fate = self._fate(node, "tensor")
            if any(place.parent.kind != "return_statement" for place, _ in fate.exits):
                return False
        return True

    def _fate(self, origin: JavaNode, kind: Kind) -> Fate:
        fate = Fate()
        self._follow(origin, kind, None, fate)
        return fate

    def _follow(self, value: JavaNode, kind: Kind, index: int | None, fate: Fate) -> None:
        value = whole_value(value)
        while kind == "runner" and value.called in library.RUNNER_STEPS:
            value = whole_value(value.parent)
        if not self._stays_in_sight(value, kind, index, fate):
            fate.exits.append((value, index))

    def _stays_in_sight(self, value: JavaNode, kind: Kind, index: int | None, fate: Fate) -> bool:
        user = value.parent
        match user.kind:
            case "expression_statement":
                return user.parent.kind != "switch_rule"
            case "binary_expression":
                return True
            case "instanceof_expression":
                return user.children[-1].role == "right"
            case "ternary_expression":
                self._follow(user, kind, index, fate)
                return True
            case "variable_declarator" | "enhanced_for_statement":
                variable = self.names.variable(user.child("name"))
                kind = kind if user.kind == "variable_declarator" else "tensor"
            case "assignment_expression":
                variable = self.names.variable(user.child("left"))
                self._follow(user, kind, index, fate)
            case "method_invocation":
                return self._follow_method(user, kind, index, fate)
            case "argument_list":
                return self._follow_argument(value, kind, index, fate)
            case _:
                return False
        if variable is None or variable.is_field:
            return False
        self._follow_variable(variable, kind, index, fate)
        return True

    def _follow_variable(
        self, variable: JavaVariable, kind: Kind, index: int | None, fate: Fate
    ) -> None:
        if variable in fate.carriers:
            return
        fate.carriers[variable] = kind
        # A variable that is assigned again may stand for any of a run's outputs.
        index = None if variable.assignments else index
        for read in variable.reads:
            if self.names.is_captured(variable, read):
                fate.exits.append((read, index))
            else:
                self._follow(read, kind, index, fate)
        if kind == "runner":
            if not variable.is_local:
                fate.exits.append((variable.name, index))
            for value in variable.values:
                self._follow_runner_back(value, index, fate)

    def _follow_runner_back(self, runner: JavaNode, index: int | None, fate: Fate) -> None:
        """Whoever else holds this runner can run it later."""
        start = chain_start(runner)
        if variable := self.names.variable(start):
            self._follow_variable(variable, "runner", index, fate)
        elif start.method != "runner":
            fate.exits.append((start, index))

    def _follow_method(self, call: JavaNode, kind: Kind, index: int | None, fate: Fate) -> bool:
        method = call.method
        if kind == "runner":
            return method in ("run", "runAndFetchMetadata")
        if method in library.VISITS:
            visitor = call.arguments[0] if call.arguments else call
            parameters = parameters_of(visitor)
            element = parameters[-1].child("name") or parameters[-1] if parameters else None
            if variable := self.names.variable(element):
                self._follow_variable(variable, "tensor", index, fate)
            return variable is not None
        if kind == "outputs":
            if method == "get" and len(call.arguments) == 1:
                position = call.arguments[0].text
                self._follow(call, "tensor", int(position) if position.isdecimal() else None, fate)
                return True
            if method in ("clear", "remove"):
                fate.removals.append(call)
                if method == "remove":
                    self._follow(call, "tensor", None, fate)
                return True
            return method in library.OUTPUTS_READS
        if method in self._views:
            self._follow(call, kind, index, fate)
            return True
        return method in library.READS or method == "copyTo"

    def _follow_argument(self, value: JavaNode, kind: Kind, index: int | None, fate: Fate) -> bool:
        call = value.parent.parent
        if method := self.names.certain_callee(call):
            parameter = parameters_of(method)[call.arguments.index(value)]
            variable = self.names.variable(parameter.child("name"))
            return (
                variable is not None
                and kind != "runner"
                and self._only_borrows(variable, kind, fate)
            )
        receiver = call.receiver
        if receiver is None or kind == "runner":
            return False
        if call.method == "feed" and self.names.class_of(receiver) == "Runner":
            self._follow_runner_back(receiver, index, fate)
            self._follow(call, "runner", index, fate)
            return True
        if call.method == "remove" and (holder := self.names.variable(receiver)):
            return fate.carriers.get(holder) == "outputs"
        if call.method == "setAttr":
            return self._is_op_builder(receiver)
        if call.method in ("constant", "constantOf"):
            return self.names.class_of(receiver) == "Ops"
        return self._calls(call) or call.method in library.BORROWERS.get(receiver.text, ())

    def _is_op_builder(self, node: JavaNode) -> bool:
        while node.method not in ("", "opBuilder") and node.receiver:
            node = node.receiver
        variable = self.names.variable(node)
        if variable and variable.type:
            if variable.type.text == "var" and variable.initial:
                return not variable.initial.holds(node) and self._is_op_builder(variable.initial)
            return variable.type.text.endswith("OperationBuilder")
        return node.method == "opBuilder"

    def _only_borrows(self, parameter: JavaVariable, kind: Kind, callers: Fate) -> bool:
        if (parameter, kind) not in self._borrowed:
            self._borrowed[parameter, kind] = None
            own = Fate()
            self._follow_variable(parameter, kind, None, own)
            self._borrowed[parameter, kind] = own
        fate = self._borrowed[parameter, kind]
        if fate is None:  # The method calls itself.
            return False
        callers.removals += fate.removals
        return not fate.exits


def factory_class(names: JavaNames, call: JavaNode) -> str:
    """The class whose static method makes a new tensor in this call, if it is one."""
    if call.receiver is not None:
        owner = names.library_class(call.receiver)
        return owner if call.method in library.FACTORIES.get(owner, ()) else ""
    for owner, methods in library.FACTORIES.items():
        imported = f"{library.PACKAGES[owner]}.{owner}.{call.method}"
        if call.method in methods and names.is_imported(imported) and not names.callee(call):
            return owner
    return ""


def whole_value(node: JavaNode) -> JavaNode:
    """The widest expression that gives the very same object."""
    while node.parent.kind in ("parenthesized_expression", "cast_expression") or (
        node.called and _passes_on(node.parent)
    ):
        node = node.parent
    return node


def _inner_value(node: JavaNode) -> JavaNode:
    node = bare(node)
    while _passes_on(node) and node.receiver:
        node = bare(node.receiver)
    return node


def _passes_on(call: JavaNode) -> bool:
    # `Result.get(String)` wraps its tensor in an Optional.
    opens_optional = call.method == "get" and not call.arguments and _is_lookup(call.receiver)
    return opens_optional or call.method in library.SAME_TENSOR


def _is_lookup(node: JavaNode | None) -> bool:
    return node is not None and node.method == "get"


def _fetches_after(node: JavaNode) -> list[JavaNode]:
    fetches = []
    while (node := whole_value(node)).called in library.RUNNER_STEPS:
        node = node.parent
        if node.method == "fetch":
            fetches.append(node)
    return fetches
