"""What a rewrite works with: an editor for each module, and names that collide with nothing."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections import defaultdict
from itertools import count

from tfhoist.analysis.program import Program
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads, bound_name
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import parent, start
from tfhoist.catalog.members import GRAPH_INTERNALS
from tfhoist.rewrites.editor import Editor

_RESERVED = {*keyword.kwlist, *dir(builtins), "exec", "print"}


class Namer:
    """One serves all the fixes of a round, so any subset of them can be applied together."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._modules: dict[tuple[Module, str], str] = {}
        self._given: dict[object, set[str]] = defaultdict(set)

    def variable(self, near: ast.AST, *wishes: str) -> str:
        """The first wish that is free in the node's scope, else the last one with a number."""
        scope = scope_of(near)
        inner = [scope]
        for current in inner:
            inner += current.body.children
        outer = list(scope.enclosing())
        used = {name for s in inner for name in (*s.body.loads, *s.body.bindings)}
        used.update(name for s in outer for name in s.body.bindings)
        used.update(name for s in (*inner, *outer) for name in self._given[s])
        return self._give(scope, wishes, used | _RESERVED)

    def module(self, near: ast.AST, package: str, *wishes: str) -> str:
        """One name for a package in each module. Fixes that both import it then conflict."""
        key = scope_of(near).module, package
        if key not in self._modules:
            self._modules[key] = self.variable(near, *wishes)
        return self._modules[key]

    def claim_global(self, definition: ast.AST, name: str) -> bool:
        """Whether a nested definition can keep its name at the top of its module."""
        module = scope_of(definition).module
        top = module.scope
        is_free = not all_loads(top, name) and not all_bindings(top, name)
        is_free &= name not in self._given[top] and not top.body.star_imports
        self._given[top].add(name)
        return is_free

    def attribute(self, near: ast.AST, *wishes: str) -> str:
        """A name for an attribute that no module of the same process mentions, nor a graph has."""
        modules = self._program.project.companions(scope_of(near).module)
        stems = tuple(map(_identifier, wishes))
        used = {word for module in modules for word in module.words if word.startswith(stems)}
        return self._give(None, wishes, used | self._given[None] | GRAPH_INTERNALS)

    def _give(self, owner: object, wishes: tuple[str, ...], used: set[str]) -> str:
        names = list(map(_identifier, wishes))
        numbered = (f"{names[-1]}_{number}" for number in count(2))
        name = next((n for n in names if n not in used), None)
        name = name or next(n for n in numbered if n not in used)
        self._given[owner].add(name)
        return name


def _identifier(wish: str) -> str:
    # Python 2 and a file's encoding may allow no more than ASCII.
    return re.sub(r"^(?=\d)|[^A-Za-z0-9_]+", "_", wish).replace("__", "_") or "op"


class Workspace:
    """The changes of one fix."""

    def __init__(self, program: Program, names: Namer) -> None:
        self.program = program
        self.names = names
        self.editors: dict[Module, Editor] = {}
        self._imported: dict[tuple[Module, str], str] = {}

    def editor(self, near: ast.AST) -> Editor:
        module = scope_of(near).module
        if module not in self.editors:
            self.editors[module] = Editor(module)
        return self.editors[module]

    def string(self, near: ast.AST, word: str) -> str:
        """A string literal in the file's own quotes."""
        text = scope_of(near).module.source.text.replace('"""', "").replace("'''", "")
        quote = "'" if text.count("'") > text.count('"') else '"'
        return f"{quote}{word}{quote}"

    def tensorflow(self, near: ast.AST) -> str:
        """The module's own spelling of TensorFlow 1's API. It is imported if there is none."""
        module = scope_of(near).module
        releases = self.program.releases
        package = "tensorflow" + ".compat.v1" * releases.needs_compat(module)
        return releases.v1_spelling(near) or self._import(near, package, "tf", "tf1")

    def numpy(self, near: ast.AST) -> str:
        scope = scope_of(near)
        for alias in scope.module.scope.body.imported.get("numpy", ()):
            name, statement = bound_name(alias), parent(alias)
            is_plain = (
                isinstance(statement, ast.Import) and parent(statement) is scope.module.scope.node
            )
            if is_plain and scope.owner_of(name).outer is None and start(alias) < start(near):
                return name
        return self._import(near, "numpy", "np", "numpy")

    def _import(self, near: ast.AST, package: str, *wishes: str) -> str:
        module = scope_of(near).module
        if (module, package) not in self._imported:
            assert isinstance(module.scope.node, ast.Module)
            earlier = [s for s in module.scope.node.body if start(s) <= start(near)]
            imports = [s for s in earlier if isinstance(s, ast.Import | ast.ImportFrom)]
            name = self._imported[module, package] = self.names.module(earlier[0], package, *wishes)
            statement = f"import {package}" + f" as {name}" * (name != package)
            if imports:
                self.editor(near).insert_after(imports[-1], statement)
            else:
                self.editor(near).insert_before(earlier[-1], statement)
        return self._imported[module, package]
