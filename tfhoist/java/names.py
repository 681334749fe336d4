"""What the names in one Java file stand for."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from tfhoist.java.library import PACKAGES, RUNNER_STEPS
from tfhoist.java.syntax import BLOCKS, CLASS_BODIES, FUNCTIONS, JavaNode, JavaTree, bare, is_class


@dataclass(eq=False)
class JavaVariable:
    name: JavaNode
    scope: JavaNode
    type: JavaNode | None
    initial: JavaNode | None
    reads: list[JavaNode] = field(default_factory=list)
    assignments: list[JavaNode] = field(default_factory=list)

    @property
    def is_field(self) -> bool:
        return self.scope.kind in CLASS_BODIES

    @property
    def is_local(self) -> bool:
        """Declared by a statement, so that every value that it takes can be seen."""
        return self.name.parent.parent.kind == "local_variable_declaration"

    @property
    def values(self) -> list[JavaNode]:
        values = [self.initial, *(node.child("right") for node in self.assignments)]
        return [value for value in values if value and value.kind != "null_literal"]


class JavaNames:
    def __init__(self, tree: JavaTree) -> None:
        self.tree = tree
        self.imports = [node for node in tree.root.children if node.kind == "import_declaration"]
        self._imported = {imported_name(node) for node in self.imports}
        self._classes: set[str] = set()
        self._methods: dict[str, list[JavaNode]] = defaultdict(list)
        self._declared: dict[str, list[JavaVariable]] = defaultdict(list)
        self._variables: dict[JavaNode, JavaVariable] = {}
        for node in tree.nodes:
            if variable := _declared_by(node):
                self._declared[node.text].append(variable)
                self._variables[node] = variable
            elif node.kind == "method_declaration":
                self._methods[node.spelled("name")].append(node)
            elif is_class(node):
                self._classes.add(node.spelled("name"))
        for node in tree.nodes:
            if node not in self._variables and (variable := self._resolve(node)):
                self._variables[node] = variable
                if node.role == "left" and node.parent.kind == "assignment_expression":
                    variable.assignments.append(node.parent)
                else:
                    variable.reads.append(node)

    def _resolve(self, node: JavaNode) -> JavaVariable | None:
        is_own_field = node.kind == "field_access" and node.spelled("object") == "this"
        if not is_own_field and (node.kind != "identifier" or node.role in ("name", "field")):
            return None
        visible = [
            variable
            for variable in self._declared.get(node.spelled("field") or node.text, ())
            if variable.scope.holds(node)
            and (variable.is_field or (not is_own_field and variable.name.start < node.start))
        ]
        return max(visible, key=lambda variable: variable.scope.start, default=None)

    def variable(self, node: JavaNode | None) -> JavaVariable | None:
        """The variable that a node declares or names."""
        return self._variables.get(node) if node else None

    def is_visible(self, name: str) -> bool:
        """Whether this simple name stands for the library's class here."""
        package = PACKAGES[name]
        return f"{package}.{name}" in self._imported or (
            f"{package}.*" in self._imported and not self.is_taken(name)
        )

    def is_taken(self, name: str) -> bool:
        return name in self._classes or any(line.endswith(f".{name}") for line in self._imported)

    def is_imported(self, qualified: str) -> bool:
        return qualified in self._imported

    def library_class(self, node: JavaNode | None) -> str:
        """The simple name of the library's class that a type or a receiver spells, if any."""
        if node is None or self.variable(node) or node.kind in ("method_invocation", "array_type"):
            return ""
        spelled = re.sub(r"<.*|\s", "", node.text, flags=re.DOTALL)
        outer, _, name = spelled.rpartition(".")
        if name not in PACKAGES:
            return ""
        if outer == "Session" and name == "Runner":
            return name if self.is_visible(outer) else ""
        return name if outer == PACKAGES[name] or (not outer and self.is_visible(name)) else ""

    def class_of(self, node: JavaNode | None) -> str:
        """The library's class of an expression, where a declaration or the expression shows it."""
        if node is None:
            return ""
        node = bare(node)
        if variable := self.variable(node):
            if variable.type and variable.type.text == "var" and variable.initial:
                return "" if variable.initial.holds(node) else self.class_of(variable.initial)
            return self.library_class(variable.type)
        if node.kind == "object_creation_expression":
            return self.library_class(node.child("type"))
        if node.method in RUNNER_STEPS:
            return "Runner" if self.class_of(chain_start(node)) == "Runner" else ""
        if node.method == "runner" and not node.arguments:
            return "Runner"
        if node.method in ("create", "load", "getDefault"):
            return self.library_class(node.receiver)
        if node.method.startswith("with") and self.class_of(node.receiver) == "Ops":
            return "Ops"
        if node.method in _BUNDLE_PARTS and self.class_of(node.receiver) == "SavedModelBundle":
            return _BUNDLE_PARTS[node.method]
        return ""

    def callee(self, call: JavaNode) -> JavaNode | None:
        """The one method of this file that a call can mean, overriding aside."""
        methods = [
            method
            for method in self._methods.get(call.method, ())
            if len(parameters_of(method)) == len(call.arguments)
        ]
        if len(methods) != 1 or methods[0].child("body") is None:
            return None
        owner, receiver = methods[0].parent.parent, call.receiver
        if receiver is None or receiver.kind == "this":
            return methods[0] if owner.holds(call) else None
        variable = self.variable(receiver)
        spelled = variable.type.text if variable and variable.type else receiver.text
        return methods[0] if spelled == owner.spelled("name") else None

    def certain_callee(self, call: JavaNode) -> JavaNode | None:
        """The method that a call runs, where no subclass can override it."""
        method = self.callee(call)
        if method is None:
            return None
        modifiers = _modifiers(method) | (_modifiers(method.parent.parent) & {"final"})
        return method if modifiers & {"private", "static", "final"} else None

    def is_captured(self, variable: JavaVariable, read: JavaNode) -> bool:
        return read.enclosing(FUNCTIONS) is not variable.name.enclosing(FUNCTIONS)


_BUNDLE_PARTS = {"session": "Session", "graph": "Graph", "function": "SessionFunction"}


def chain_start(node: JavaNode) -> JavaNode:
    """What `.feed(...).fetch(...)` is called on."""
    node = bare(node)
    while node.method in RUNNER_STEPS and node.receiver:
        node = bare(node.receiver)
    return node


def parameters_of(function: JavaNode) -> list[JavaNode]:
    parameters = function.child("parameters")
    if parameters is None:
        return []
    return [parameters] if parameters.kind == "identifier" else parameters.children


def imported_name(node: JavaNode) -> str:
    return ".".join("*" if part.kind == "asterisk" else part.text for part in node.children)


def _modifiers(declaration: JavaNode) -> set[str]:
    found = (child.text for child in declaration.children if child.kind == "modifiers")
    return set(next(found, "").split())


def _declared_by(name: JavaNode) -> JavaVariable | None:
    if name.kind != "identifier":
        return None
    holder = name.parent
    if name.role == "parameters":
        return JavaVariable(name, holder, None, None)
    if holder.kind == "inferred_parameters":
        return JavaVariable(name, holder.parent, None, None)
    if name.role != "name":
        return None
    declared_type, value = holder.child("type"), holder.child("value")
    match holder.kind:
        case "variable_declarator":
            scope = holder.parent.parent
            if scope.kind in ("switch_block_statement_group", "formal_parameters"):
                scope = scope.parent
            return JavaVariable(name, scope, holder.parent.child("type"), value)
        case "formal_parameter" | "catch_formal_parameter":
            scope = holder.parent if holder.parent.kind == "catch_clause" else holder.parent.parent
            return JavaVariable(name, scope, declared_type, None)
        case "resource":
            return JavaVariable(name, holder.parent.parent, declared_type, value)
        case "enhanced_for_statement":
            return JavaVariable(name, holder, declared_type, None)
        case "instanceof_expression":
            return JavaVariable(
                name, holder.enclosing(BLOCKS) or holder, holder.child("right"), None
            )
    return None
