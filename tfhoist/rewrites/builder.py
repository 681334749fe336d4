"""Write the function that builds a region's ops, and the call that takes their place.

    @_once_per_graph
    def _copy_ops(target, source):
        return [t.assign(s) for t, s in zip(target, source)]

Whatever the ops depend on is evaluated once, by the call, and is a parameter inside.
"""

from __future__ import annotations

import ast
import re
import symtable
from contextlib import suppress

from tfhoist.analysis.syntax.reaching import all_bindings
from tfhoist.analysis.syntax.scopes import code_of, scope_of
from tfhoist.analysis.syntax.tree import (
    call_taking,
    last_name,
    names_in,
    parent,
    same_code,
    top_statement,
)
from tfhoist.catalog.model import SCALARS, TENSORS, Effect, Kind
from tfhoist.planning.build_plan import BuildOnce
from tfhoist.planning.legality.cache_keys import Key
from tfhoist.planning.own_graph import reads_property
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted
from tfhoist.rewrites import calls
from tfhoist.rewrites.code_text import INDENT, with_string_breaks
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.naming import argument_names, count_name
from tfhoist.rewrites.support_code import earlier_definition, once_per_graph
from tfhoist.rewrites.workspace import Workspace

# The decorator makes these keys itself, from the argument.
_OF_ARGUMENT = ("{}", "repr({})", "tuple({})", "tuple({}.items())")
_TAKING_TUPLES = ("zip", "izip", "enumerate", "Saver", "variables_initializer")
_MANGLED = re.compile(r"\b__\w+(?<!__)\b|\bsuper\(\)")


class BuilderFunction:
    def __init__(self, plan: BuildOnce, workspace: Workspace) -> None:
        self._plan, self._workspace = plan, workspace
        self._scope, self._editor = plan.region.scope, workspace.editor(plan.anchor)
        self._loop = plan.loop if plan.builder and plan.builder.is_before_loop else None
        self._arguments: list[tuple[str, str]] = []
        """Each parameter, with the caller's code for it."""
        self._borrowed: list[str] = []
        self._tuples: set[str] = set()
        """The parameters whose lists are passed as tuples, which can be keys."""
        self._are_hashable = True

    def parameter(self, code: str, *wishes: str) -> str:
        """The name by which the builder knows a value of its caller."""
        known = next((name for name, given in self._arguments if given == code), None)
        return known or self._added(code, *wishes)

    def _added(self, code: str, *wishes: str) -> str:
        if code.isidentifier():
            name = code
        else:
            name = self._workspace.names.variable(self._plan.anchor, *wishes)
            self._borrowed.append(name)
        self._arguments.append((name, code))
        return name

    def take_keys(self) -> None:
        """Turn each key into a parameter, and read it wherever the ops read the key."""
        for key in self._plan.keys:
            is_tuple = key.template == "tuple({})" and self._serves_as_tuple(key.node)
            if key.node is not None:
                self._take_node(key.node, is_tuple)
            self._are_hashable &= key.node is None or is_tuple or self._is_hashable(key)
            if key.template not in _OF_ARGUMENT:
                self._take_measure(key)

    def _is_hashable(self, key: Key) -> bool:
        """What may be a list after all is left to the decorator."""
        region, node = self._plan.region, key.node
        if node is None or key.template != "{}":
            return False
        kinds = region.program.values.kinds(node)
        is_known = not kinds & {Kind.UNKNOWN, Kind.EXTERNAL, Kind.INSTANCE}
        return is_known or region.program.actions.must_be_tensor(node)

    def _serves_as_tuple(self, node: ast.expr | None) -> bool:
        """Whether the ops only go through the list, wherever they read it."""
        region = self._plan.region
        reads = [read for read in region.operands if node and same_code(read, node)]
        return bool(reads) and all(
            isinstance(parent(read), ast.For | ast.comprehension)
            or last_name(getattr(call_taking(read), "func", read)) in _TAKING_TUPLES
            for read in reads
        )

    def _take_node(self, node: ast.expr, is_tuple: bool) -> None:
        region, code = self._plan.region, Editor(self._editor.module).expression(node)
        if reads_property(region.program, node):
            name = self._added(code, *argument_names(node))
        else:
            name = self.parameter(code, *argument_names(node))
        if is_tuple:
            self._tuples.add(name)
        if region.unit_of(node) and name != code:
            self._editor.substitute_with_name(node, name)

    def _take_measure(self, key: Key) -> None:
        code = self._workspace.key_code(key, self._plan.anchor)
        self.parameter(code, count_name(key) or f"{argument_names(key.node)[0]}_id")

    def outside_tensor(self, node: ast.expr) -> str:
        """A tensor whose dtype or shape a placeholder copies. A local one has to be handed over."""
        is_local = any(scope_of(n).owner_of(n.id).is_function for n in names_in(node))
        if is_local and not self._loop:
            self._are_hashable = False
            return self.parameter(code_of(node), *argument_names(node))
        return code_of(node)

    def define(self, lines: list[str], wishes: list[str], graph: str | None) -> str:
        """Write the function around these statements. Returns the call."""
        plan, editor, names = self._plan, self._editor, self._workspace.names
        assert plan.builder is not None
        for function in reversed(plan.builder.functions):
            lines = [editor.take(function) + "\n", *lines]
            editor.remove(function)
        body = "\n".join(lines)
        free = _free_names(body)
        if not self._loop:
            body = "\n".join([*self._take_locals(free), body])
        body = "\n".join([*self._remark_on_unread(free), body])
        names.release(plan.anchor, self._borrowed)
        owner = self._owner(body)
        arguments = [pair for pair in self._arguments if pair != (owner, owner)]
        if self._can_use_lru_cache() and not plan.feeds:
            graph = None  # Without a placeholder, the ops follow their inputs.
        tuples = self._tuples if self._are_hashable else set()
        parameters = [name for name, _ in arguments]
        given = [f"tuple({code})" if name in tuples else code for name, code in arguments]
        options = {"graph": graph} if graph else {}
        decorator = self._decorator(has_graph=bool(graph))
        if self._loop:
            home, name = self._loop, names.variable(self._loop, *(f"build_{w}" for w in wishes))
        elif owner:
            assert isinstance(self._scope.node, ast.stmt)
            home, name = self._scope.node, names.attribute(plan.anchor, *(f"_{w}" for w in wishes))
            parameters.insert(0, owner)
        elif twin := self._twin(calls.function_code("function", parameters, decorator, body)):
            return calls.call_code(twin, given, **options)
        else:
            home = top_statement(plan.anchor)
            name = names.variable(home, *(f"_{wish}" for wish in wishes))
        editor.define_before(home, calls.function_code(name, parameters, decorator, body))
        return calls.call_code(f"{owner}.{name}" if owner else name, given, **options)

    def _twin(self, code: str) -> str | None:
        """An earlier builder of just these ops, which serves if no run can get both sets."""
        plan, region = self._plan, self._plan.region
        has_state = any(action.effect is not Effect.PURE for _, action in region.builds)
        if has_state or region.uses.escapes:
            return None
        with suppress(SyntaxError):
            twin = earlier_definition(plan.anchor, with_string_breaks(code).replace(INDENT, "\t"))
            if twin and twin.name not in self._scope.body.loads:
                return twin.name
        return None

    def _take_locals(self, free: list[str]) -> list[str]:
        """Hand over the caller's variables that stay the same. Returns its imports, to repeat."""
        imports = []
        for name in free:
            owner = self._scope.owner_of(name)
            if not owner.is_function or any(name == own for own, _ in self._arguments):
                continue
            statement = self._workspace.import_of(all_bindings(owner, name))
            if statement:
                imports.append(statement)
            else:
                self._arguments.append((name, name))
                self._are_hashable &= self._is_plain_key(name)
        return imports

    def _is_plain_key(self, name: str) -> bool:
        """Whether the variable holds a tensor, or always one kind of number or string."""
        region = self._plan.region
        reads = [read for node in region.operands for read in names_in(node) if read.id == name]
        kinds = {kind for read in reads for kind in region.program.values.kinds(read)}
        return len(kinds) == 1 and kinds <= (SCALARS - {Kind.NUMBER}) | TENSORS

    def _remark_on_unread(self, free: list[str]) -> list[str]:
        unread = [f"`{name}`" for name, _ in self._arguments if name not in free]
        if not unread:
            return []
        return [f'"""Built again only when {" or ".join(unread)} changes."""']

    def _owner(self, body: str) -> str | None:
        """The name of `self`, if the builder has to be a method."""
        if self._loop:
            return None
        own = self._scope.self_name
        is_in_class = any(scope.is_class for scope in self._scope.enclosing())
        has_private = is_in_class and _MANGLED.search(re.sub(r"#.*", "", body))
        if has_private and not own:
            raise Refusal(
                "private-name",
                f"{quoted(self._plan.region.units[0])} uses `{has_private[0]}`, which means "
                "something else outside its class, and there is no `self` to hold a new method",
            )
        reads_self = (own, own) in self._arguments
        return own if has_private or reads_self else None

    def _can_use_lru_cache(self) -> bool:
        plan = self._plan
        assert plan.builder is not None
        is_enough = plan.builder.is_on_one_graph and self._are_hashable
        return is_enough and self._workspace.is_python_3(plan.anchor)

    def _decorator(self, has_graph: bool) -> str:
        plan, workspace = self._plan, self._workspace
        if not has_graph and self._can_use_lru_cache():
            functools = workspace.standard_module(plan.anchor, "functools")
            return f"{functools}.lru_cache(maxsize=None)"
        return once_per_graph(workspace, plan.anchor, self._are_hashable, has_graph)


def _free_names(body: str) -> list[str]:
    """The names that these statements read and do not bind, in the order of their first use."""
    # Python 2's `0777`, `10L` and `ur""` hold no names.
    masked = re.sub(r"\b0+(?=\d)|(?<=\d)[lL]\b|\b[uU](?=[rR]['\"])", "", body)
    lines = with_string_breaks(masked).replace(INDENT, "\t").split("\n")
    code = "def builder():\n" + "".join(f"\t{line}\n" for line in lines)
    try:
        tables = symtable.symtable(code, "builder", "exec").get_children()
    except SyntaxError:
        raise calls.unreadable(body) from None
    found: set[str] = set()
    for table in tables:
        tables += table.get_children()
        found.update(symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    return [word for word in dict.fromkeys(re.findall(r"\w+", code)) if word in found]
