"""Rename the variables and attributes that are called a queue, and now hold a dataset.

def read(filename_queue):    ->    def read(filename_dataset):
"""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterable

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.planning.queues.plan import QUEUE_IN_NAME
from tfhoist.rewrites.editor import Editor


def free_name(function: Scope, wishes: list[str], busy: Iterable[str] = ()) -> str:
    """A name that the function neither reads nor binds, so that it can hide nothing."""
    taken = {*busy, *dir(builtins), *keyword.kwlist}
    scopes = [function]
    for scope in scopes:
        taken.update(scope.body.loads, scope.body.bindings)
        scopes += scope.body.children
    numbered = (f"{wishes[-1]}_{number}" for number in range(2, len(taken)))
    return next(name for name in (*wishes, *numbered) if name not in taken and name.isidentifier())


def rename_queues(editor: Editor, holders: dict[str, dict[str, str]], others: list[Module]) -> None:
    """`holders` has, by their owner's qualified name, the names with the word for each."""
    editor.keeps_layout = True
    for scope in all_scopes(editor.module):
        chosen: list[str] = []
        for name, noun in sorted(holders.get(scope.qualified_name, {}).items()):
            wish = re.sub(QUEUE_IN_NAME, noun, name.replace("Queue", noun.title()))
            wishes = [wish, re.sub("^_*", r"\g<0>input_", wish, count=1)]
            if scope.is_class:
                uses, new = _of_member(scope, name), _free_member(scope, wishes, chosen)
            else:
                uses, new = _of_variable(scope, name, others), free_name(scope, wishes, chosen)
            if uses and new:
                chosen.append(new)
                for node in uses:
                    first = _start_of_name(editor.module, node, name)
                    editor.substitute_span(first, first + len(name), new)


def _start_of_name(module: Module, node: ast.AST, name: str) -> int:
    first, last = module.span(node)
    if isinstance(node, ast.FunctionDef):
        return module.source.text.index(name, first + len("def"))
    return last - len(name) if isinstance(node, ast.Attribute) else first


def _of_variable(scope: Scope, name: str, others: list[Module]) -> list[ast.AST]:
    """Its bindings and reads, or none if other code may know the name."""
    module, bindings = scope.module, all_bindings(scope, name)
    is_own = all(
        isinstance(binding, ast.Name | ast.arg | ast.FunctionDef) and scope_of(binding) is scope
        for binding in bindings
    )
    if not bindings or not is_own or _is_keyword(name, [module, *others]):
        return []
    is_shared = scope.outer is None and (
        module.strings_with(name) or any(other.mentions(name) for other in others)
    )
    if is_shared or any(getattr(binding, "decorator_list", None) for binding in bindings):
        return []
    return [*bindings, *all_loads(scope, name)]


def _of_member(cls: Scope, name: str) -> list[ast.AST]:
    declared = cls.body.bindings.get(name, [])
    is_plain = all(isinstance(d, ast.FunctionDef) and not d.decorator_list for d in declared)
    if not is_plain or name in cls.body.loads:
        return []
    uses = [use for use in cls.module.attributes_named(name) if cls in scope_of(use).enclosing()]
    return [*declared, *uses]


def _free_member(cls: Scope, wishes: list[str], busy: list[str]) -> str | None:
    scopes = cls.with_inner_scopes()
    taken = {*busy, *cls.body.bindings, *(name for s in scopes for name in s.body.attributes)}
    return next((wish for wish in wishes if wish not in taken), None)


def _is_keyword(name: str, modules: list[Module]) -> bool:
    """Whether a call may pass it by its name."""
    return any(
        given.arg == name
        for module in modules
        for scope in module.scopes_mentioning(name)
        for call in calls_in(scope)
        for given in call.keywords
    )
