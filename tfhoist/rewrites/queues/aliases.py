"""Take away the variables through which a new dataset only passes.

rows = load(files)                          dataset = load(files)
dataset = rows                        ->    dataset = dataset.map(parse)
dataset = dataset.map(parse)                return dataset
parsed = dataset
return parsed
"""

from __future__ import annotations

import ast

from tfhoist.analysis.pipelines.api_calls import all_scopes
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads
from tfhoist.analysis.syntax.scopes import Scope, code_of, scope_of
from tfhoist.analysis.syntax.tree import block_of, names_in, parent, statement_of
from tfhoist.rewrites.editor import Editor


def drop_aliases(editor: Editor, were: dict[str, Scope]) -> None:
    """`were` has each function as it was, by the qualified name that it has now."""
    editor.keeps_layout = True
    for scope in all_scopes(editor.module):
        old = were.get(scope.qualified_name)
        if not old or not scope.is_function or "locals" in scope.body.loads:
            continue
        written = {ast.dump(node) for node in ast.walk(old.node) if isinstance(node, ast.Assign)}
        bindings = [binding for group in scope.body.bindings.values() for binding in group]
        for statement in map(parent, bindings):
            match statement:
                case ast.Assign([ast.Name() as alias], ast.Name() as source):
                    is_new = ast.dump(statement) not in written and _is_local(scope, alias, source)
                    if is_new and _drop(editor, statement, alias, source):
                        # Another alias may lean on this one.
                        break
                case ast.Assign([ast.Name() as passing], ast.Call()):
                    if ast.dump(statement) not in written and _assign_directly(editor, passing):
                        break


def _assign_directly(editor: Editor, variable: ast.Name) -> bool:
    """`dataset = make()` need not stand before `self.dataset = dataset`."""
    scope, making = scope_of(variable), statement_of(variable)
    block = block_of(making)
    match block[block.index(making) + 1 :][:1]:
        case [ast.Assign([ast.Attribute() as holder], value) as keeping]:
            is_passing = all_loads(scope, variable.id) == [value] and _is_local(scope, variable)
            if is_passing and all_bindings(scope, variable.id) == [variable]:
                if Editor(editor.module).take(keeping) != code_of(keeping):
                    return False
                editor.substitute(variable, code_of(holder))
                editor.remove(keeping)
                return True
    return False


def _is_local(scope: Scope, *names: ast.Name) -> bool:
    return all(
        scope.owner_of(name.id) is scope
        and all(scope_of(load) is scope for load in all_loads(scope, name.id))
        for name in names
    )


def _drop(editor: Editor, statement: ast.Assign, alias: ast.Name, source: ast.Name) -> bool:
    scope, block = scope_of(statement), block_of(statement)
    index = block.index(statement)
    if Editor(editor.module).take(statement) != code_of(statement):
        return False
    match block[index + 1 : index + 2]:
        case [ast.Return(ast.Name() as result)] if all_loads(scope, alias.id) == [result]:
            editor.substitute(result, source.id)
            editor.remove(statement)
            return True
    binding, *others = all_bindings(scope, source.id)
    making = parent(binding)
    if others or all_loads(scope, source.id) != [source] or not isinstance(making, ast.Assign):
        return False
    if making not in block[:index]:
        return False
    between = block[block.index(making) + 1 : index]
    if any(name.id == alias.id for line in between for name in names_in(line)):
        return False
    editor.substitute(binding, alias.id)
    editor.remove(statement)
    return True
