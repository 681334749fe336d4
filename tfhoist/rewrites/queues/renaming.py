"""Rename the variables that are called a queue, and now hold a dataset.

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


def rename_queues(editor: Editor, holders: dict[str, set[str]], others: list[Module]) -> None:
    """`holders` has, by its qualified name, each function's variables that now hold a dataset."""
    editor.keeps_layout = True
    for scope in all_scopes(editor.module):
        chosen: list[str] = []
        for name in sorted(holders.get(scope.qualified_name, ())):
            bindings = all_bindings(scope, name)
            is_own = all(
                isinstance(binding, ast.Name | ast.arg | ast.FunctionDef)
                and scope_of(binding) is scope
                for binding in bindings
            )
            if not bindings or not is_own or _is_keyword(name, [editor.module, *others]):
                continue
            is_shared = scope.outer is None and (
                editor.module.strings_with(name) or any(other.mentions(name) for other in others)
            )
            if is_shared or any(getattr(binding, "decorator_list", None) for binding in bindings):
                continue
            wish = re.sub(r"(data_?)?queue", "dataset", name).replace("Queue", "Dataset")
            chosen.append(free_name(scope, [wish, f"input_{wish}"], chosen))
            for node in (*bindings, *all_loads(scope, name)):
                first = editor.module.span(node)[0]
                if isinstance(node, ast.FunctionDef):
                    first = editor.module.source.text.index(name, first)
                editor.substitute_span(first, first + len(name), chosen[-1])


def _is_keyword(name: str, modules: list[Module]) -> bool:
    """Whether a call may pass it by its name."""
    return any(
        given.arg == name
        for module in modules
        for scope in module.scopes_mentioning(name)
        for call in calls_in(scope)
        for given in call.keywords
    )
