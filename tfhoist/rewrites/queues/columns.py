"""Give each column of a row a parameter of its own, in the mapped function and in its helper.

def read(row):                                   def read(image_path, label):
    label = row[1]                          ->       return tf.read_file(image_path), label
    return tf.read_file(row[0]), label
def prepare_example(*row):
    return read(list(row))
dataset = dataset.map(prepare_example)           dataset = dataset.map(read)
"""

from __future__ import annotations

import ast
import re
from collections.abc import Container

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.syntax.reaching import all_loads, loads_of, reaching, sole_binding
from tfhoist.analysis.syntax.scopes import Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    block_of,
    call_taking,
    dotted,
    has_unpacking,
    is_load,
    last_name,
    literal,
    names_in,
    parent,
    root,
    start,
)
from tfhoist.planning.queues.plan import RowHelper
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.layout import comments_and_code
from tfhoist.rewrites.queues.renaming import free_name

_ALL = re.compile(r"^all_|_all$")
_COLLECTION = re.compile(r"(_(list|tensor|array)s?|(?<=[a-z]{4})list|(?<=[a-z]{3})List)+(?=_|$)")
_NAMES_A_FILE = re.compile(r"(path|name|file)$", re.IGNORECASE)


def name_columns(editor: Editor, functions: dict[str, list[str]]) -> None:
    """`functions` has the qualified name of each that is mapped over rows, and their columns'."""
    for scope in all_scopes(editor.module):
        node, columns = scope.node, functions.get(scope.qualified_name)
        if not columns or not isinstance(node, ast.FunctionDef) or not node.args.vararg:
            continue
        if names := _spread_row(editor, scope, node.args.vararg, columns):
            first, last = editor.module.span(node.args.vararg)
            editor.substitute_span(first - len("*"), last, ", ".join(names))


def spread_into_helpers(
    editor: Editor, helpers: dict[str, RowHelper], functions: Container[str]
) -> None:
    """Each parameter of `helpers` is an `OldName`, for by now it stands in the text."""
    editor.keeps_layout = True
    for helper in all_scopes(editor.module):
        if not (known := helpers.get(helper.qualified_name)) or not helper.is_function:
            continue
        rows = [p for p in helper.positional if known.is_row(p) and p not in helper.defaults]
        lists = _listed_rows(helper, rows[0], known) if rows else []
        if not lists or not (names := _spread_row(editor, helper, rows[0], known.columns)):
            continue
        editor.substitute(rows[0], ", ".join(names))
        for listed in lists:
            is_new = scope_of(listed).qualified_name in functions
            given = [
                _passed_as(editor, column, name) if is_new else editor.render(column)
                for column, name in zip(listed.elts, names, strict=True)
            ]
            editor.substitute(listed, ", ".join(given))


def map_helpers_directly(editor: Editor, functions: dict[str, list[str]]) -> None:
    """A function that only hands its parameters on gives way to the one that it calls."""
    for scope in all_scopes(editor.module):
        if scope.qualified_name not in functions or not scope.outer:
            continue
        match scope.node:
            case ast.FunctionDef(body=[ast.Return(ast.Call(helper, given, []))]):
                own = [parameter.arg for parameter in scope.parameters]
            case _:
                continue
        is_same = [*map(ast.unparse, given)] == own and last_name(root(helper)) not in own
        if is_same and dotted(helper) and "#" not in Editor(editor.module).take(scope.node):
            for use in all_loads(scope.outer, scope.name):
                editor.substitute(use, ast.unparse(helper))
            editor.remove(scope.node)


def _listed_rows(helper: Scope, row: ast.arg, known: RowHelper) -> list[ast.List]:
    """The `[a, b]` that each call gives the helper. There are none unless all are written so."""
    is_nested = helper.outer is not None and helper.outer.is_function
    scopes = helper.outer.with_inner_scopes() if helper.outer and is_nested else None
    calls = [
        call
        for scope in scopes or all_scopes(helper.module)
        for call in calls_in(scope)
        if last_name(call.func) == helper.name
    ]
    position = helper.positional.index(row) - bool(helper.self_name)
    given = [call.args[position] for call in calls if call.args[position:]]
    lists = [
        listed
        for listed in given
        if isinstance(listed, ast.List) and len(listed.elts) == len(known.columns)
    ]
    is_whole = len(lists) == len(calls) == known.calls and not any(map(has_unpacking, calls))
    return lists if is_whole else []


def _passed_as(editor: Editor, column: ast.expr, name: str) -> str:
    """The mapped function calls a column what its helper does."""
    binding, function = sole_binding(column), scope_of(column)
    is_only_passed = binding in function.positional and binding and loads_of(binding) == [column]
    if binding and is_only_passed and free_name(function, [name]) == name:
        editor.substitute(binding, name)
        return name
    return editor.render(column)


def _spread_row(editor: Editor, function: Scope, row: ast.arg, columns: list[str]) -> list[str]:
    """The names that now stand for the columns. There are none if the row has to stay whole."""
    loads = loads_of(row)
    if any(reaching(load).bindings != {row} for load in loads):
        return []
    if len(loads) == 1 and (unpacking := _alias(function, loads[0])):
        targets = getattr(unpacking.targets[0], "elts", [])
        if len({*map(ast.unparse, targets)}) == len(targets) == len(columns):
            _remove_code(editor, unpacking)
            return [*map(ast.unparse, targets)]
    picks: list[list[ast.AST]] = [[] for _ in columns]
    copies: list[ast.AST] = []
    is_list = row in function.positional
    for load in loads:
        above = parent(load)
        index = literal(above.slice) if isinstance(above, ast.Subscript) else None
        if type(index) is int and -len(columns) <= index < len(columns) and is_load(above):
            picks[index].append(above)
        elif isinstance(above, ast.Call) and ast.unparse(above) == f"list({row.arg})":
            copies.append(above)
        elif is_list and loads == [load] and call_taking(load) and scope_of(load) is function:
            copies.append(load)
        else:
            return []
    names: list[str] = []
    for number, (column, reads) in enumerate(zip(columns, picks, strict=True), 1):
        column = column or (f"value_{number}" if columns[1:] else "value")
        alias = _alias(function, reads[0]) if len(reads) == 1 and not copies else None
        if alias and isinstance(alias.targets[0], ast.Name):
            names.append(alias.targets[0].id)
            _remove_code(editor, alias)
            continue
        names.append(free_name(function, _wishes(column, reads), names))
        for read in reads:
            editor.substitute(read, names[-1])
    for copy in copies:
        editor.substitute(_only_use(editor, copy), f"[{', '.join(names)}]")
    return names


def _only_use(editor: Editor, copy: ast.AST) -> ast.AST:
    """Where to list the columns: in the next statement, if `queue = list(row)` serves just that."""
    statement = parent(copy)
    if not isinstance(statement, ast.Assign) or not isinstance(statement.targets[0], ast.Name):
        return copy
    uses, block = loads_of(statement.targets[0]), block_of(statement)
    following = block[block.index(statement) + 1 :][:1]
    calls = [getattr(later, "value", later) for later in following]
    if statement.targets[1:] or len(uses) != 1 or call_taking(uses[0]) not in calls:
        return copy
    _remove_code(editor, statement)
    return uses[0]


def _remove_code(editor: Editor, statement: ast.stmt) -> None:
    """The comments above a statement may be about those below it too."""
    editor.replace(statement, "\n".join(comments_and_code(editor, statement)[0]))


def _alias(function: Scope, read: ast.AST) -> ast.Assign | None:
    """The `label = row[1]` or `image, label = row` that parameters can stand for."""
    statement = parent(read)
    if not isinstance(statement, ast.Assign) or parent(statement) is not function.node:
        return None
    target, *others = statement.targets
    taken = {*function.body.outer_names, *(parameter.arg for parameter in function.parameters)}
    taken.discard(last_name(root(read)))
    for part in getattr(target, "elts", [target]):
        if others or not isinstance(part, ast.Name) or part.id in taken:
            return None
        same = [name for name in names_in(function.node) if name.id == part.id]
        if min(same, key=start) is not part:
            return None
    return statement


def _wishes(column: str, reads: list[ast.AST]) -> list[str]:
    stem = _COLLECTION.sub("", _ALL.sub("", column.strip("_")))
    stem = re.sub(r"(?<=ss)es$|(?<=[^su])s$", "", stem) or "value"
    calls = [above for read in reads for _, above in ancestors(read) if isinstance(above, ast.Call)]
    is_path = any(last_name(call.func) == "read_file" for call in calls)
    if is_path and not _NAMES_A_FILE.search(stem):
        stem += "_path"
    return ["filename" if is_path and stem == "file" else stem, f"one_{stem}"]
