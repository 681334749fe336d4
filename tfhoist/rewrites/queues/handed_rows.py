"""Map a helper over the rows, where it took each row from an attribute.

def read():                                     def read(*row):
    return tf.read_file(self.queue[0])    ->        return tf.read_file(row[0])
def prepare_example(*row):
    self.queue = list(row)
    return read()
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import all_scopes
from tfhoist.analysis.syntax.reaching import all_loads
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import dominates, dotted, is_load, last_name, names_in, root
from tfhoist.planning.queues.flows import is_taken_apart
from tfhoist.rewrites.editor import Editor


def map_helpers_directly(
    editor: Editor, functions: dict[str, list[str]], others: list[Module]
) -> None:
    """`functions` has each that is mapped over rows. A helper takes its place there too."""
    for scope in all_scopes(editor.module):
        if scope.qualified_name not in functions or not scope.outer:
            continue
        match scope.node:
            case ast.FunctionDef(
                args=ast.arguments(vararg=ast.arg(row), kwonlyargs=[], args=[]),
                body=[
                    ast.Assign([ast.Attribute() as store], value),
                    ast.Return(ast.Call(function, [], [])),
                ],
            ) if ast.unparse(value) == f"list({row})":
                helper = _only_reader(store, [editor.module, *others])
            case _:
                continue
        if not helper or not _serves_only(helper, function, store, [editor.module, *others]):
            continue
        if any(name.id == row for name in names_in(helper.node)) or row == helper.self_name:
            continue
        if _add_parameter(editor, helper, f"*{row}"):
            for read in helper.body.attributes[store.attr]:
                editor.substitute(read, row)
            for use in all_loads(scope.outer, scope.name):
                editor.substitute(use, ast.unparse(function))
            editor.remove(scope.node)
            functions[helper.qualified_name] = functions.pop(scope.qualified_name)


def _only_reader(store: ast.Attribute, modules: list[Module]) -> Scope | None:
    """The one function that has any use for an attribute, if it only takes it apart."""
    if any(module.strings_with(store.attr) for module in modules):
        return None
    reads = [n for module in modules for n in module.attributes_named(store.attr) if n is not store]
    is_plain = all(is_load(n) and dotted(n) == dotted(store) and is_taken_apart(n) for n in reads)
    readers = set(map(scope_of, reads))
    return readers.pop() if is_plain and len(readers) == 1 else None


def _serves_only(
    helper: Scope, function: ast.expr, store: ast.Attribute, modules: list[Module]
) -> bool:
    """Whether this is the only call of the helper, and both speak of the same object."""
    name, holder, caller = helper.name, last_name(root(store)), scope_of(store)
    if helper.decorators or not helper.outer or len(helper.outer.body.bindings.get(name, ())) != 1:
        return False
    if isinstance(function, ast.Name):
        is_nested = helper.outer is caller.outer and helper.outer.is_function
        is_same = not helper.parameters and helper.owner_of(holder) is caller.owner_of(holder)
        is_early = dominates(helper.node, caller.node)
        return is_nested and is_same and is_early and all_loads(helper.outer, name) == [function]
    uses = [use for module in modules for use in module.attributes_named(name)]
    namesakes = [other for module in modules for other in module.functions_named(name)]
    is_method = [p.arg for p in helper.parameters] == [holder] == [helper.self_name]
    is_named = any(module.strings_with(name) for module in modules)
    is_alone = uses == [function] and namesakes == [helper] and not is_named
    return is_method and is_alone and dotted(function) == f"{holder}.{name}"


def _add_parameter(editor: Editor, helper: Scope, parameter: str) -> bool:
    """Whether the header is written plainly enough for that."""
    own = [helper.self_name] if helper.parameters and helper.self_name else []
    header, first = f"def {helper.name}({''.join(own)})", editor.module.span(helper.node)[0]
    if not editor.module.source.text.startswith(header, first):
        return False
    new = f"def {helper.name}({', '.join([*own, parameter])})"
    editor.substitute_span(first, first + len(header), new)
    return True
