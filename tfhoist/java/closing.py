"""The edits that close one leaked tensor, or the outputs of one run."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count

from tfhoist.java import layout, library
from tfhoist.java.dialect import Dialect
from tfhoist.java.lifetime import JavaRefusal, TryBody, anchor_of, require_same_order, span_of
from tfhoist.java.names import JavaVariable, parameters_of
from tfhoist.java.ownership import Ownership, Unclosed, factory_class, whole_value
from tfhoist.java.syntax import JavaNode, bare
from tfhoist.sources import Edit


def _unknown_release() -> JavaRefusal:
    return JavaRefusal(
        "java-unknown-release",
        "the type to declare depends on the release of TensorFlow, and no `pom.xml`, "
        "`build.gradle` or declaration in this file shows which that is",
    )


@dataclass
class Closing:
    """Raises JavaRefusal. `imports` gathers the classes that the edits need."""

    ownership: Ownership
    dialect: Dialect
    leaks: Collection[Unclosed]
    origins: Collection[JavaNode]
    imports: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.names = self.ownership.names
        self._owners = {variable for leak in self.leaks for variable in leak.fate.carriers}

    def edits(self, leak: Unclosed) -> list[Edit]:
        if leak.fate.exits:
            raise JavaRefusal(
                "java-partly-closed",
                "some outputs of this run are closed or passed on already, so closing all of them "
                "could close one that is still in use",
            )
        value, is_tensor = whole_value(leak.origin), leak.kind == "tensor"
        if value.parent.kind == "expression_statement":
            return self._close_at_once(leak, value)
        if not is_tensor and self._only_output_is_taken(leak, value):
            value, is_tensor = whole_value(value.parent), True
            if value.parent.kind == "expression_statement":
                return [Edit(value.end, value.end, ".close()")]
        span = span_of(leak, value, self.names, self._owners)
        variable = self._sole_holder(value)
        declared = self.names.library_class(variable.type) if variable else ""
        is_inferred = (
            variable is not None and variable.type is not None and variable.type.text == "var"
        )
        if is_tensor:
            if variable and (declared in library.TENSORS or is_inferred):
                return self._declare_as_resource(span)
            return self._hoist(leak, value, span, self._tensor_type(leak, value))
        is_list = declared == "List" or bool(leak.fate.removals)
        gives_result = declared == "Result" or (not is_list and self._gives_result(value))
        if gives_result:
            if variable and (declared or is_inferred):
                return self._declare_as_resource(span)
            return self._hoist(leak, value, span, self._spelled("Result"))
        return self._close_list(leak, value, span, variable if declared or is_inferred else None)

    def _only_output_is_taken(self, leak: Unclosed, run: JavaNode) -> bool:
        if run.called != "get" or run.parent.arguments[0].text != "0":
            return False
        return leak.outputs == 1 or (leak.outputs is None and self.dialect.runs_give_result is None)

    def _gives_result(self, run: JavaNode) -> bool:
        if run.called == "get" and run.parent.arguments[0].kind == "string_literal":
            return True
        if self.dialect.runs_give_result is None:
            raise _unknown_release()
        return self.dialect.runs_give_result

    def _sole_holder(self, value: JavaNode) -> JavaVariable | None:
        """The variable that a statement of its own declares for this value and no other."""
        variable = self.names.variable(value.parent.child("name"))
        if variable is None or variable.initial is not value or variable.assignments:
            return None
        declarators = [node for node in value.statement.children if node.role == "declarator"]
        return variable if len(declarators) == 1 else None

    def _close_at_once(self, leak: Unclosed, value: JavaNode) -> list[Edit]:
        if leak.outputs == 1 and not self.dialect.runs_give_result:
            return [Edit(value.end, value.end, ".get(0).close()")]
        if leak.kind == "tensor" or self._gives_result(value):
            return [Edit(value.end, value.end, ".close()")]
        statement = anchor_of(value)
        indent = layout.indent_at(value.source, statement.start)
        return [
            layout.as_statements(statement, statement.end, self._each(value, value.text, indent))
        ]

    def _each(self, at: JavaNode, outputs: str, indent: str) -> str:
        name = self._free_name(at, "output")
        close = f"{indent}{layout.indent_step(at)}{name}.close();"
        return f"for ({self._any_tensor()} {name} : {outputs}) {{\n{close}\n{indent}}}"

    def _declare_as_resource(self, span: TryBody) -> list[Edit]:
        if previous := _resource_just_before(span.first):
            return [layout.moved_into_header(self.names.tree, span.first, previous)]
        opening = f"try ({layout.without_semicolon(span.first)})"
        return [layout.wrapped(span, opening, skip_first=True)]

    def _hoist(
        self, leak: Unclosed, value: JavaNode, span: TryBody, declared_type: str
    ) -> list[Edit]:
        name = self._free_name(value, self._name_for(leak, value, declared_type))
        resource = f"{declared_type} {name} = {_unparenthesized(value).text}"
        use = Edit(value.start, value.end, name)
        if span.first.kind == "try_with_resources_statement":
            user = value.enclosing(("resource",)) or span.first
            require_same_order(value, user, self.origins)
            gap = layout.resource_break(span.first)
            return [Edit(user.start, user.start, f"{resource};{gap}"), use]
        require_same_order(value, span.first, self.origins)
        if previous := _resource_just_before(span.first):
            gap = layout.resource_break(previous.statement)
            return [Edit(previous.end, previous.end, f";{gap}{resource}"), use]
        return [layout.wrapped(span, f"try ({resource})", [use])]

    def _close_list(
        self, leak: Unclosed, value: JavaNode, span: TryBody, held: JavaVariable | None
    ) -> list[Edit]:
        """A list is not AutoCloseable, so `finally` closes its tensors."""
        indent = layout.indent_at(value.source, span.first.start)
        inner = indent + layout.indent_step(span.first)
        if held:
            name, declaration, edits = held.name.text, span.first.text, []
            if leak.fate.removals:
                # The program takes tensors out of its list, so `finally` needs a list of its own.
                name = self._free_name(value, "allOutputs")
                copy = f"{self._list_type()} {name} = {self._copy_of(held.name.text)};"
                declaration += f"\n{indent}{copy}"
        else:
            list_type = self._list_type()
            if span.first.kind == "try_with_resources_statement":
                raise JavaRefusal(
                    "java-list-in-try-header",
                    "the run is in the header of a `try`, which cannot close the list that it "
                    "returns",
                )
            require_same_order(value, span.first, self.origins)
            name = self._free_name(value, "outputs")
            declaration = f"{list_type} {name} = {value.text};"
            edits = [
                Edit(value.start, value.end, self._copy_of(name) if leak.fate.removals else name)
            ]
        closing = f" finally {{\n{inner}{self._each(value, name, inner)}\n{indent}}}"
        opening = f"{declaration}\n{indent}try"
        return [layout.wrapped(span, opening, edits, closing, skip_first=held is not None)]

    def _list_type(self) -> str:
        if self.dialect.generic_tensor is None:
            raise _unknown_release()
        return f"{self._spelled('List')}<{self._any_tensor()}>"

    def _copy_of(self, name: str) -> str:
        return f"new {self._spelled('ArrayList')}<{self._any_tensor()}>({name})"

    def _tensor_type(self, leak: Unclosed, value: JavaNode) -> str:
        """A type that can be closed, and that serves the code which uses the value."""
        outer = _unparenthesized(value)
        if outer.kind == "cast_expression":
            if self.names.library_class(outer.child("type")) not in library.TENSORS:
                raise JavaRefusal(
                    "java-cast-not-closable",
                    f"the tensor is cast to `{outer.spelled('type')}`, which has no `close()`",
                )
            return outer.spelled("type")
        literals = [node for node in outer.arguments if node.kind == "class_literal"]
        element = literals[0].children[0].text if literals else ""
        owner = factory_class(self.names, outer) if outer.method else ""
        if owner in library.TYPED_TENSORS:
            element = self._spelled(owner)
        if element and (owner or outer.method == "expect"):
            is_generic = self.dialect.generic_tensor or not self.dialect.is_current
            return f"{self._spelled('Tensor')}<{element}>" if is_generic else element
        if declared := self._declared_type(outer, value):
            return declared
        is_erased = value.called == "copyTo" and value.parent.parent.kind != "expression_statement"
        is_untyped = value.called in ("", "copyTo", *library.READS) and not self._is_held(value)
        if not is_untyped or (is_erased and self.dialect.generic_tensor is None):
            raise _unknown_release()
        return self._any_tensor()

    def _is_held(self, value: JavaNode) -> bool:
        is_passed = value.parent.kind == "argument_list"
        is_assigned = value.role in ("value", "right") and value.parent.kind != "binary_expression"
        return is_assigned or (is_passed and self.names.callee(value.parent.parent) is not None)

    def _declared_type(self, call: JavaNode, value: JavaNode) -> str:
        """The type that this file gives the value, where it is made or where it goes."""
        user = value.parent
        holder = self.names.variable(user.child("left") or user.child("name"))
        candidates = [holder.type] if holder and user.kind != "binary_expression" else []
        maker = self.names.callee(call)
        if maker and not maker.child("type_parameters"):
            candidates.append(maker.child("type"))
        taker = self.names.callee(user.parent) if user.kind == "argument_list" else None
        if taker and not taker.child("type_parameters"):
            candidates.append(parameters_of(taker)[user.children.index(value)].child("type"))
        closable = (
            c.text for c in candidates if c and self.names.library_class(c) in library.TENSORS
        )
        return next(closable, "")

    def _any_tensor(self) -> str:
        return self._spelled("Tensor") + ("<?>" if self.dialect.generic_tensor else "")

    def _spelled(self, name: str) -> str:
        qualified = f"{library.PACKAGES[name]}.{name}"
        if self.names.is_visible(name):
            return name
        if self.names.is_taken(name) or self._is_used_as_type(name):
            return qualified
        self.imports.add(qualified)
        return name

    def _is_used_as_type(self, name: str) -> bool:
        return any(
            node.text == name and node.role != "name"
            for node in self.names.tree.nodes
            if node.end - node.start == len(name)
        )

    def _name_for(self, leak: Unclosed, value: JavaNode, declared_type: str) -> str:
        if declared_type.endswith("Result"):
            return "result"
        if self.ownership.is_run(leak.origin):
            fetches, _ = self.ownership.fetches(leak.origin)
            return _named_after(fetches[0], "output") if fetches else "output"
        user = value.parent.parent
        return _named_after(user, "input") if user.method in ("feed", "setAttr") else "tensor"

    def _free_name(self, at: JavaNode, wanted: str) -> str:
        taken = {node.text for node in at.member.walk() if node.kind == "identifier"}
        candidates = (f"{wanted}{number if number > 1 else ''}" for number in count(1))
        return next(name for name in candidates if name not in taken)


def _named_after(call: JavaNode, fallback: str) -> str:
    """`feed("input_image:0", ...)` gives `inputImageTensor`."""
    key = bare(call.arguments[0]) if call.arguments else call
    if key.kind not in ("string_literal", "identifier"):
        return fallback
    spelled = key.text.lower() if key.text.isupper() else key.text
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", spelled.rpartition("/")[2])
    words = [word for word in words if word.lower() not in ("name", "tensor")]
    if not words:
        return fallback
    joined = "".join(word[0].upper() + word[1:] for word in words)
    return f"{joined[0].lower()}{joined[1:]}Tensor"


def _unparenthesized(node: JavaNode) -> JavaNode:
    while node.kind == "parenthesized_expression":
        node = node.children[0]
    return node


def _resource_just_before(statement: JavaNode) -> JavaNode | None:
    """The last resource of the `try` whose body starts with this statement."""
    block = statement.parent
    resources = block.parent.child("resources")
    is_first = block.role == "body" and block.children[0] is statement
    return resources.children[-1] if resources and is_first else None
