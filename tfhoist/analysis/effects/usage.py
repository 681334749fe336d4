"""Where the code that can share a process with a module uses something of TensorFlow or Python.

    from tensorflow import control_dependencies as after    # a use, under any alias
    # We do not call set_random_seed here.                  # no use
    networkx.Graph()                                        # no use of TensorFlow's `Graph`

The text only rules modules out. Each answer is resolved, and has no cap.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from tfhoist import catalog
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of, source_order
from tfhoist.analysis.syntax.tree import is_called, is_load, last_name, parent
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.value import UNLISTED, Value, kinds
from tfhoist.catalog.model import GRAPH_OBJECTS, Kind

_OWN_KINDS = GRAPH_OBJECTS | {Kind.TENSORFLOW, Kind.SUPERVISOR}


class Usage:
    def __init__(self, project: Project, values: ValueAnalysis, calls: Calls) -> None:
        self._project = project
        self._values = values
        self._calls = calls
        self._strings: dict[tuple[int, str], list[ast.Constant]] = {}
        self._named: dict[tuple[Module, str], list[ast.expr]] = {}

    def of(self, module: Module, *names: str) -> list[ast.expr]:
        """The expressions that may be a function, class, method or constant of TensorFlow with
        one of these names, in any namespace: "Graph", "set_random_seed", "UPDATE_OPS"."""
        return [node for node in self._spelled(module, names) if self._may_be_tensorflow(node)]

    def calls_of(self, module: Module, *names: str) -> list[ast.Call]:
        """The calls of those, through other variables too."""
        carriers = self._calls.carriers(self.of(module, *names))
        calls = [parent(node) for node in carriers if is_called(node)]
        return sorted((call for call in calls if isinstance(call, ast.Call)), key=source_order)

    def of_library(self, module: Module, *names: str) -> list[ast.expr]:
        """The expressions that are one of these outside TensorFlow: "vars", "numpy.random.seed"."""
        spelled = self._spelled(module, [name.rpartition(".")[2] for name in names])
        wanted = {Value(Kind.EXTERNAL, name) for name in names}
        return [node for node in spelled if wanted & self._values.of(node)]

    def reads_unnamed(self, scope: Scope) -> bool:
        """`template.format(**locals())` and `eval(text)` read variables that no code spells."""
        if not scope.is_function and self.of_library(scope.module, "globals"):
            return True
        for call in map(parent, self.of_library(scope.module, "locals", "vars", "eval")):
            if isinstance(call, ast.Call) and scope in scope_of(call).enclosing():
                is_eval = last_name(call.func) == "eval"
                if is_eval or (not call.args and scope_of(call) is scope):
                    return True
        return False

    def imports(self, module: Module, *packages: str) -> bool:
        """Whether one of these top-level packages is imported, in a function too."""
        for package in packages:
            for other in self._project.companions(module, package):
                for scope in other.scopes_mentioning(package):
                    aliases = (a for found in scope.body.imported.values() for a in found)
                    if any(_package_of(alias) == package for alias in aliases):
                        return True
        return False

    def strings(self, module: Module, text: str) -> list[ast.Constant]:
        """The string literals that hold a text."""
        key = self._project.circle(module), text
        if key not in self._strings:
            near = self._project.companions(module)
            self._strings[key] = [string for other in near for string in other.strings_with(text)]
        return list(self._strings[key])

    def _spelled(self, module: Module, names: Iterable[str]) -> list[ast.expr]:
        found = []
        for name in names:
            for other in self._project.companions(module, name):
                if (other, name) not in self._named:
                    self._named[other, name] = list(dict.fromkeys(self._spelled_in(other, name)))
                found += self._named[other, name]
        return found

    def _spelled_in(self, module: Module, name: str) -> Iterator[ast.expr]:
        yield from filter(is_load, module.attributes_named(name))
        for scope in module.scopes_mentioning(name):
            yield from scope.body.loads.get(name, ())
            for alias in scope.body.imported.get(name, ()):
                yield from (use for use in self._calls.uses(alias) if isinstance(use, ast.expr))

    def _may_be_tensorflow(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            is_starred = not reaching(node).bindings and Kind.UNKNOWN in self._values.kinds(node)
            return is_starred or Kind.TENSORFLOW in self._values.kinds(node)
        assert isinstance(node, ast.Attribute)
        owners = self._values.of(node.value)
        if UNLISTED in owners or kinds(owners) & _OWN_KINDS:
            return True
        is_method = is_called(node) and any(catalog.method(kind, node.attr) for kind in Kind)
        return (is_method and Kind.UNKNOWN in kinds(owners)) or (
            Kind.TENSORFLOW in self._values.kinds(node)
        )


def _package_of(alias: ast.alias) -> str:
    return (getattr(parent(alias), "module", None) or alias.name).partition(".")[0]
