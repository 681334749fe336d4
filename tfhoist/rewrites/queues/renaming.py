"""Give the converted code names that say what they now hold.

def prepare_example(*input_queue):               def prepare_example(filename, label):
    label = input_queue[1]                  ->       contents = tf.read_file(filename)
    contents = tf.read_file(input_queue[0])

def read(filename_queue):                   ->   def read(filename_dataset):
"""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterable

from tfhoist.analysis.pipelines.api_calls import all_scopes, calls_in
from tfhoist.analysis.syntax.reaching import all_bindings, all_loads, loads_of, reaching
from tfhoist.analysis.syntax.scopes import Module, Scope, scope_of
from tfhoist.analysis.syntax.tree import (
    ancestors,
    block_of,
    call_taking,
    is_load,
    last_name,
    literal,
    names_in,
    parent,
    start,
)
from tfhoist.rewrites.editor import Editor
from tfhoist.rewrites.queues.layout import comments_and_code

_COLLECTION = re.compile(r"^all_|(_(list|tensor|array)s?)+(?=_|$)")
_NAMES_A_FILE = re.compile(r"(path|name|file)$")


def name_columns(editor: Editor, functions: dict[str, list[str]]) -> None:
    """`functions` has the qualified name of each that is mapped over rows, and their columns'."""
    for scope in all_scopes(editor.module):
        node, columns = scope.node, functions.get(scope.qualified_name)
        if columns and isinstance(node, ast.FunctionDef) and node.args.vararg:
            _spread_row(editor, scope, node.args.vararg, columns)


def _spread_row(editor: Editor, function: Scope, row: ast.arg, columns: list[str]) -> None:
    picks: list[list[ast.AST]] = [[] for _ in columns]
    copies = []
    for load in loads_of(row):
        above = parent(load)
        index = literal(above.slice) if isinstance(above, ast.Subscript) else None
        if reaching(load).bindings != {row}:
            return
        if type(index) is int and -len(columns) <= index < len(columns) and is_load(above):
            picks[index].append(above)
        elif isinstance(above, ast.Call) and ast.unparse(above) == f"list({row.arg})":
            copies.append(above)
        else:
            return
    names: list[str] = []
    for column, reads in zip(columns, picks, strict=True):
        if len(reads) == 1 and not copies and (alias := _alias(function, reads[0])):
            names.append(ast.unparse(alias.targets[0]))
            _remove_code(editor, alias)
            continue
        names.append(_free(function, _wishes(column, reads), names))
        for read in reads:
            editor.substitute(read, names[-1])
    for copy in copies:
        editor.substitute(_only_use(editor, copy), f"[{', '.join(names)}]")
    first, last = editor.module.span(row)
    editor.substitute_span(first - len("*"), last, ", ".join(names))


def _only_use(editor: Editor, copy: ast.Call) -> ast.AST:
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
    """The `label = row[1]` that a parameter `label` can stand for."""
    statement = parent(read)
    if not isinstance(statement, ast.Assign) or parent(statement) is not function.node:
        return None
    target, *others = statement.targets
    if others or not isinstance(target, ast.Name):
        return None
    same = [name for name in names_in(function.node) if name.id == target.id]
    return statement if min(same, key=start) is target else None


def _wishes(column: str, reads: list[ast.AST]) -> list[str]:
    stem = _COLLECTION.sub("", column.strip("_"))
    stem = re.sub(r"(?<=ss)es$|(?<=[^su])s$", "", stem) or "value"
    calls = [above for read in reads for _, above in ancestors(read) if isinstance(above, ast.Call)]
    is_path = any(last_name(call.func) == "read_file" for call in calls)
    if is_path and not _NAMES_A_FILE.search(stem):
        stem += "_path"
    return [stem, f"one_{stem}"]


def _free(function: Scope, wishes: list[str], busy: Iterable[str] = ()) -> str:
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
    for scope in all_scopes(editor.module):
        chosen: list[str] = []
        for name in sorted(holders.get(scope.qualified_name, ())):
            bindings = all_bindings(scope, name)
            is_own = all(
                isinstance(binding, ast.Name | ast.arg) and scope_of(binding) is scope
                for binding in bindings
            )
            if not bindings or not is_own or _is_keyword(name, [editor.module, *others]):
                continue
            wish = re.sub(r"(data_?)?queue", "dataset", name).replace("Queue", "Dataset")
            chosen.append(_free(scope, [wish, f"input_{wish}"], chosen))
            for node in (*bindings, *all_loads(scope, name)):
                first = editor.module.span(node)[0]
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
