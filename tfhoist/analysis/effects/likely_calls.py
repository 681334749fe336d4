"""The calls that probably enter a function, though the values do not show it.

    learner.practise()                # of unknown type, and only one class has a `practise`
    options.set("train", train)       # ... and elsewhere: options["train"](sess)

That is evidence that the function repeats, and so enough for a report. It never enters the values
or the call graph, on which fixes rest.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache

from tfhoist.analysis import limits
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.reaching import loads_of
from tfhoist.analysis.syntax.scopes import Module, Scope
from tfhoist.analysis.syntax.tree import (
    call_taking,
    is_called,
    is_load,
    last_name,
    literal,
    parent,
    receiver,
)
from tfhoist.analysis.syntax.witness import Witness
from tfhoist.analysis.values.calls import Calls, in_source_order, leading_to
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.results import looks_like_run
from tfhoist.analysis.values.unresolved import UnresolvedCalls
from tfhoist.analysis.values.value import Call
from tfhoist.catalog import conventions, python
from tfhoist.catalog.model import Kind

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class LikelyCalls:
    def __init__(
        self,
        project: Project,
        values: ValueAnalysis,
        classes: Classes,
        calls: Calls,
        unresolved: UnresolvedCalls,
        witness: Witness,
    ) -> None:
        self._project = project
        self._values = values
        self._classes = classes
        self._calls = calls
        self._unresolved = unresolved
        self._witness = witness
        self.callers = cache(self._callers)

    def leading_to(self, nodes: Iterable[ast.AST]) -> dict[Scope, list[ast.AST]]:
        return leading_to(nodes, self.callers)

    def is_guessed(self, call: Call) -> bool:
        return call not in self._calls.callers(call.function)

    def namesakes(self, site: ast.Call) -> list[Scope]:
        """The project's methods that a call on an object of unknown type may enter."""
        return self._unresolved.callees(site)

    def _callers(self, function: Scope) -> list[Call]:
        """The sure calls, and then the guessed ones."""
        sure = self._calls.callers(function)
        guessed = {call for call in self._unresolved.callers(function) if self._is_likely(call)}
        guessed.update(self._looked_up(function))
        guessed.update(self._witnessed(function))
        known_sites = {call.site for call in sure}
        return in_source_order(sure) + in_source_order(
            call for call in guessed if call.site not in known_sites
        )

    def _witnessed(self, function: Scope) -> Iterator[Call]:
        """A run names only the line, so each call on it that may be the one counts."""
        for site in self._witness.calls_around(function):
            call = Call(site, function, int(function.self_name is not None))
            is_open = not self._calls.callees(site) and not looks_like_run(site)
            if is_open and call.fits() and Kind.UNKNOWN in self._values.kinds(site.func):
                yield call

    def _is_likely(self, call: Call) -> bool:
        site, function = call.site, call.function
        assert isinstance(site, ast.Call)
        owner, cls = receiver(site), function.owner_class
        if owner is None or cls is None or last_name(site.func) != function.name:
            # The function itself was followed to this place.
            return True
        if looks_like_run(site) or self._calls.callees(site):
            return False
        if any(map(self._values.is_tensor, function.body.results)):
            # It is a builder, and the loops around those make models.
            return False
        if self._is_named_after(owner, cls):
            return True
        if function.name in python.METHODS or function.name in conventions.LIBRARY_METHODS:
            return False
        methods = self._project.functions_named(function.module, function.name)
        rivals = {
            method.owner_class for method in (*methods, *self.namesakes(site)) if method.owner_class
        }
        is_rare = len(rivals) <= limits.NAMESAKES
        return is_rare and not any(self._is_named_after(owner, rival) for rival in rivals)

    def _is_named_after(self, owner: ast.expr, cls: Scope) -> bool:
        """`self.baseline` and `class MLPBaseline`, or `agents[i]` and `class Agent`."""
        name = last_name(owner.value if isinstance(owner, ast.Subscript) else owner)
        noun = [word.removesuffix("s") for word in _words(name)[-1:]]
        return bool(noun) and any(
            noun == [word.removesuffix("s") for word in _words(ancestor.name)[-1:]]
            for ancestor in self._classes.lineage(cls)
        )

    def _looked_up(self, function: Scope) -> Iterator[Call]:
        """The calls of what is fetched from a registry, or by a name under which it was stored."""
        if function.name.startswith("__"):
            return
        references = self._calls.references(function)
        keys = {key for node in references if (key := _key_of(node))}
        reads: list[ast.AST] = list(self._registered(function))
        for key in keys:
            reads += self._calls.attribute_reads(function.module, key)
        if not self._calls.callers(function) and not isinstance(function.node, ast.Lambda):
            keys.add(function.name)
        for key in keys:
            reads += self._lookups(function.module, key)
        for node in filter(is_called, self._calls.carriers(reads)):
            site = parent(node)
            assert isinstance(site, ast.Call)
            call = Call(site, function, int(function.self_name is not None))
            if call.fits() and not looks_like_run(site) and self._may_be(node, function):
                yield call

    def _lookups(self, home: Module, key: str) -> Iterator[ast.AST]:
        word = next(iter(re.findall(r"\w+", key)), None)
        for module in self._project.companions(home, word):
            if f'"{key}"' in module.source.text or f"'{key}'" in module.source.text:
                strings = (string for string in module.strings_with(key) if string.value == key)
                yield from filter(None, map(_lookup_by, strings))

    def _may_be(self, callee: ast.AST, function: Scope) -> bool:
        values = self._values.of(callee)
        if isinstance(callee, ast.Attribute) and callee.attr in conventions.LIBRARY_METHODS:
            # `trainer.run` may be the `run` of adam_trainer.py, but `pool.run` is not.
            nouns = _words(function.module.source.path.stem)
            if not set(_words(last_name(callee.value))) & set(nouns):
                return False
        vague = (Kind.UNKNOWN, Kind.DATA, Kind.SETTING)
        return any(value.ref is function or value.kind in vague for value in values)

    def _registered(self, function: Scope) -> Iterator[ast.AST]:
        """The places where a registering decorator has the function in hand."""
        for decorator, name in zip(function.decorators, function.decorator_names, strict=True):
            if conventions.REGISTERING.search(name):
                for value in self._values.of(decorator):
                    if value.kind in (Kind.FUNCTION, Kind.METHOD):
                        for parameter in value.ref.positional[value.kind is Kind.METHOD :][:1]:
                            loads = loads_of(parameter)
                            yield from (n for n in loads if not isinstance(parent(n), ast.Return))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _key_of(reference: ast.AST) -> str | None:
    """The name under which a function is stored: `set("k", f)`, `{"k": f}`, `a["k"] = f`."""
    above, call = parent(reference), call_taking(reference)
    key: object = None
    if isinstance(above, ast.keyword) and call:
        is_record = conventions.RECORD.search(last_name(call.func))
        key = above.arg if is_record else None
    elif call and reference in call.args[1:]:
        key = literal(call.args[call.args.index(reference) - 1])
    elif isinstance(above, ast.Dict) and reference in above.values:
        key = literal(above.keys[above.values.index(reference)])
    elif isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Subscript):
        key = literal(above.targets[0].slice)
    return key if isinstance(key, str) and key else None


def _lookup_by(key: ast.Constant) -> ast.AST | None:
    """`a["k"]`, `a.get("k")` or `getattr(a, "k")`."""
    above = parent(key)
    if isinstance(above, ast.Subscript):
        return above if above.slice is key and is_load(above) else None
    is_getter = isinstance(above, ast.Call) and last_name(above.func) in ("get", "getattr")
    return above if is_getter else None
