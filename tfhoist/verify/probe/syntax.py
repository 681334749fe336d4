"""The statements and loops of the user's files, as the probe needs them while the program runs."""

import ast
import collections
import linecache

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_LOOPS = (ast.For, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LITERALS = ("Constant", "Num", "Str", "NameConstant")

Loop = collections.namedtuple("Loop", "is_statement lines called rebinds")
"""`rebinds` holds the names that may get another value from one pass to the next."""

_by_filename = {}  # type: dict[str, Outline]


class Statement(object):
    """Of a compound statement, only the header and what shares its line."""

    def __init__(self, node, function):
        # type: (Any, Any) -> None
        self.node, self.function = node, function
        children = ast.iter_child_nodes(node)
        blocks = (ast.stmt, ast.ExceptHandler)
        parts = [c for c in children if not isinstance(c, blocks) or c.lineno == node.lineno]
        self.parts = [inner for part in parts for inner in ast.walk(part)]
        self.lines = _lines(self.parts) | {node.lineno}
        self.line = min(self.lines)
        self.called = _called(self.parts)


class Outline(object):
    def __init__(self, tree):
        # type: (Any) -> None
        nodes = list(ast.walk(tree))
        self.loops = [_loop(node) for node in nodes if isinstance(node, _LOOPS + _COMPREHENSIONS)]
        self.by_line = {}  # type: dict[int, Statement]
        self.by_function = collections.defaultdict(list)  # type: dict[Any, list[Statement]]
        self.shared = set()  # type: set[str]
        """The attributes and globals that a function other than a constructor sets."""
        self._add(tree, None)

    def _add(self, node, function):
        # type: (Any, Any) -> None
        if isinstance(node, ast.stmt):
            statement = Statement(node, function)
            self.by_function[function].append(statement)
            for line in statement.lines:
                self.by_line.setdefault(line, statement)
            if getattr(function, "name", None) != "__init__":
                stored = (part for part in statement.parts if _is_stored(part))
                self.shared.update(p.attr for p in stored if isinstance(p, ast.Attribute))
            if type(node).__name__ in ("Global", "Nonlocal"):
                self.shared.update(vars(node)["names"])
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                self._add(child, node if isinstance(node, ast.FunctionDef) else function)


def outline(filename):
    # type: (str) -> Outline
    if filename not in _by_filename:
        try:
            tree = ast.parse("".join(linecache.getlines(filename)))
        except (SyntaxError, ValueError):
            tree = ast.parse("")
        _by_filename[filename] = Outline(tree)
    return _by_filename[filename]


def last_name(node):
    # type: (Any) -> Any
    return getattr(node, "attr", None) or getattr(node, "id", None)


def is_literal(node):
    # type: (Any) -> bool
    return type(node).__name__ in _LITERALS


def is_number(node):
    # type: (Any) -> bool
    return is_literal(node) and type(ast.literal_eval(node)) in (int, float)


def lines_of(statements):
    # type: (list[Any]) -> set[int]
    return _lines([node for statement in statements for node in ast.walk(statement)])


def _lines(nodes):
    # type: (list[Any]) -> set[int]
    return {node.lineno for node in nodes if hasattr(node, "lineno")}


def _called(nodes):
    # type: (list[Any]) -> set[str]
    return {last_name(node.func) for node in nodes if isinstance(node, ast.Call)} - {None}


def _is_stored(node):
    # type: (Any) -> bool
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _loop(node):
    # type: (Any) -> Loop
    is_statement = isinstance(node, _LOOPS)
    body = node.body if is_statement else [node]
    inside = [inner for part in body for inner in ast.walk(part)]
    # `size = 3` at the top of the body gives the same value in each pass.
    varying = [s for s in body if not (isinstance(s, ast.Assign) and is_literal(s.value))]
    varying += [node.target] if isinstance(node, ast.For) else []
    private = {n for c in inside if isinstance(c, ast.comprehension) for n in ast.walk(c.target)}
    stores = (n for part in varying for n in ast.walk(part) if _is_stored(n))
    stored = {last_name(store) for store in stores if store not in private}
    return Loop(is_statement, _lines(inside), _called(inside), stored)
