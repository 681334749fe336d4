"""The changes to one function, as they are gathered."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from tfhoist.analysis.pipelines.model import Event, Frame, Step, Val, takes_of
from tfhoist.analysis.pipelines.spelling import Speller
from tfhoist.analysis.syntax.reaching import reaching_before
from tfhoist.analysis.syntax.scopes import scope_of
from tfhoist.analysis.syntax.tree import (
    Comprehension,
    ancestors,
    block_of,
    end,
    is_load,
    last_name,
    names_in,
    parent,
    start,
    statement_of,
)
from tfhoist.planning.queues.conversion import Conversion
from tfhoist.planning.queues.plan import UNIMPORTED, Changes, Chunk, Piece
from tfhoist.planning.refusals import Refusal
from tfhoist.planning.wording import quoted

_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_USER_CALL = re.compile(r"(?<![\w.])(?!len\(|tuple\(|tf\w*\.|\w*dataset\w*\.)[^\W\d][\w.]*\(")
_HARMLESS_CONTEXTS = ("name_scope", "op_scope", "device", "variable_scope", "as_default")


def words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def is_transparent(statement: ast.AST) -> bool:
    """Whether it is a `with` that changes nothing in what its ops compute."""
    contexts = [item.context_expr for item in getattr(statement, "items", ())]
    names = [last_name(c.func) if isinstance(c, ast.Call) else "" for c in contexts]
    return isinstance(statement, ast.With) and all(name in _HARMLESS_CONTEXTS for name in names)


def inner_statements(statement: ast.AST) -> list[ast.stmt]:
    return [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.stmt)]


class Draft:
    def __init__(self, conversion: Conversion, frame: Frame) -> None:
        self.conversion, self.frame, self.scope = conversion, frame, frame.scope
        self.program = conversion.program
        self.changes = conversion.changes.setdefault(frame, Changes())
        self.busy: set[str] = set()
        """The new variables that hold a dataset which is still needed."""
        self.spent: set[str] = set()
        """Those that the present statement is the last to need."""
        self.restored: dict[str, tuple[int, int]] = {}
        """Variables that hold an example again from some place on."""
        self.rebound: set[str] = set()
        """The old variables that new code assigns."""
        for node, text in conversion.substitutes.items():
            if scope_of(node) is self.scope:
                self.substitute(node, text)

    def tf(self, near: ast.AST) -> str:
        return self.program.releases.v1_spelling(near) or UNIMPORTED

    def variable(self, *wishes: str) -> str:
        name = self.conversion.names.pick(self.scope, self.conversion.pipeline, wishes, self.busy)
        self.busy.add(name)
        return name

    def local(self, *wishes: str, busy: Iterable[str] = ()) -> str:
        """A name for a parameter of a new function."""
        return self.conversion.names.pick(self.scope, "local", wishes, set(busy))

    def function_name(self, owner: ast.AST, *wishes: str) -> str:
        return self.conversion.names.pick(self.scope, owner, wishes, ())

    def substitute(self, node: ast.AST, text: str) -> None:
        self.changes.spans[self.scope.module.span(node)] = text

    def unwrap(self, call: ast.AST, given: ast.AST | None) -> None:
        """Replace a call by its argument, and drop the statement if that leaves `x = x`."""
        if given is None:
            raise Refusal("unnamed", f"the argument of {quoted(call)} is not in sight")
        if not self.conversion.is_gone(call):
            self.substitute(call, text := self.code(given))
            if self.code(statement_of(call)) == f"{text} = {text}":
                self.drop(statement_of(call))

    def drop(self, statement: ast.stmt) -> None:
        self.changes.dropped.add(statement)

    def code(self, node: ast.AST) -> str:
        """A node's code with the substitutions so far, on one line."""
        module = self.scope.module
        reached, last = module.span(node)
        pieces = []
        for (first, stop), text in sorted(self.changes.spans.items(), key=_outermost_first):
            if reached <= first and stop <= last:
                pieces += [module.source.spelling(reached, first), text]
                reached = stop
        text = "".join([*pieces, module.source.spelling(reached, last)])
        if "\n" not in text:
            return text
        if "#" in text or '"""' in text or "'''" in text:
            try:
                return ast.unparse(ast.parse(f"({text}\n)", mode="eval"))
            except SyntaxError:
                raise Refusal("unnamed", f"{quoted(node)} cannot be put on one line") from None
        text = re.sub(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[\]}])|\s*\n\s*(?=\))", "", text)
        return re.sub(r"\s*\\?\n\s*", " ", text)

    def node_for(self, value: Val, step: Step) -> ast.expr | None:
        """The expression in a statement that gave this very value."""
        for node in ast.walk(step.statement):
            is_read = isinstance(node, ast.expr) and (is_load(node) or not hasattr(node, "ctx"))
            if is_read and self.frame.values.get(node) is value:
                assert isinstance(node, ast.expr)
                return node
        return None

    def try_spell(self, value: Val, step: Step) -> str | None:
        node = self.node_for(value, step)
        text = self.code(node) if node else Speller(self.program, step).spell(value)
        return f"({text})" if isinstance(node, ast.Tuple) and text and text[0] != "(" else text

    def spell(self, value: Val, step: Step, event: Event) -> str:
        """An argument of a queue's call, for a call of the dataset's."""
        text = None if takes_of(value) else self.try_spell(value, step)
        if text is None:
            where = self.scope.qualified_name
            raise Refusal(
                "unnamed", f"an argument of {quoted(event.node)} cannot be had in `{where}`"
            )
        self.conversion.checks.append(lambda: self._check_bound(text, step))
        return text

    def _check_bound(self, text: str, step: Step) -> None:
        for name in words(re.sub(r"'[^']*'|\"[^\"]*\"|\w+=(?!=)", "", text)) - self.rebound:
            for binding in reaching_before(step.statement, name).bindings:
                if self.conversion.is_gone(binding):
                    raise Refusal(
                        "unnamed", f"`{name}` is needed both for each example and for the batch"
                    )

    def expect_gone(self, node: ast.AST) -> None:
        def check() -> None:
            if not self.conversion.is_gone(node):
                line = start(node)[0]
                raise Refusal(
                    "unnamed", f"{quoted(node)} on line {line} has no place beside a dataset"
                )

        self.conversion.checks.append(check)

    def emit(
        self, step: Step, variable: str, pieces: Iterable[Piece], is_after: bool = False
    ) -> None:
        """A chunk with no pieces marks a place that needs the variable."""
        self.changes.chunks.append(Chunk(step.statement, variable, list(pieces), is_after))

    def check_unconditional(self, node: ast.AST) -> None:
        """Refuse a call before whose statement no code can be put."""
        copied = [put.repeat.element for put in self.conversion.pipeline.puts if put.repeat]
        for child, above in ancestors(node):
            if isinstance(above, ast.stmt) and not inner_statements(above):
                return
            is_lazy = isinstance(above, ast.BoolOp | ast.IfExp | ast.comprehension | Comprehension)
            if (is_lazy and child not in copied) or isinstance(above, ast.stmt):
                raise Refusal(
                    "unnamed", f"{quoted(node)} is part of a larger expression; give it a statement"
                )

    def gather(self) -> None:
        """Move the links of each chain down to the next one, so that it reads as a whole."""
        chunks = self.changes.chunks
        chunks.sort(key=lambda c: end(c.statement) if c.is_after else start(c.statement))
        for index in reversed(range(len(chunks))):
            chunk = chunks[index]
            later = next((c for c in chunks[index + 1 :] if _needs(c, chunk.variable)), None)
            if later and self._can_sink(chunk, later):
                later.pieces[:0] = chunk.pieces
                del chunks[index]

    def _can_sink(self, chunk: Chunk, later: Chunk) -> bool:
        if (chunk.statement, chunk.is_after) == (later.statement, later.is_after):
            return False
        is_level = self._block(chunk.statement) is self._block(later.statement)
        if chunk.is_after or later.is_else or not is_level or not self.is_dropped(chunk.statement):
            return False
        text = "\n".join(piece for piece in chunk.pieces if isinstance(piece, str))
        needed = words(text) - {self.tf(chunk.statement).partition(".")[0]}
        limit = end(later.statement) if later.is_after else start(later.statement)
        for statement in self._staying(start(chunk.statement), limit):
            mentioned = {name.id for name in names_in(statement)}
            is_read_only = (
                isinstance(statement, ast.Assign)
                and all(
                    name.id not in needed
                    for target in statement.targets
                    for name in names_in(target)
                )
                and not any(isinstance(node, ast.Call) for node in ast.walk(statement))
            )
            if _USER_CALL.search(text) or (needed & mentioned and not is_read_only):
                return False
        return True

    def _block(self, statement: ast.AST) -> list[ast.stmt]:
        """The block that holds a statement, apart from name scopes and the like."""
        while isinstance(above := parent(statement), ast.With) and is_transparent(above):
            if any("as_default" in self.code(item.context_expr) for item in above.items):
                break
            statement = above
        return block_of(statement)

    def _staying(self, first: tuple[int, int], last: tuple[int, int]) -> Iterator[ast.stmt]:
        for step in self.frame.steps.values():
            statement = step.statement
            is_between = first <= start(statement) and end(statement) <= last
            if is_between and not inner_statements(statement) and not self.is_dropped(statement):
                yield statement

    def is_dropped(self, statement: ast.stmt) -> bool:
        dropped = self.changes.dropped
        return statement in dropped or any(above in dropped for _, above in ancestors(statement))

    def drop_emptied(self) -> None:
        """Drop each `if`, `for` and `with` in which nothing is left."""
        anchors = {chunk.statement for chunk in self.changes.chunks if chunk.pieces}
        for step in reversed(self.frame.steps.values()):
            statement, inner = step.statement, inner_statements(step.statement)
            is_plain = isinstance(statement, ast.If | ast.For) or is_transparent(statement)
            is_empty = self.changes.dropped.issuperset(inner) and anchors.isdisjoint(inner)
            if is_plain and is_empty and not self._binds_for_later(statement):
                self.drop(statement)
        for statement in list(self.changes.dropped):
            if self.is_elif(statement) and parent(statement) not in self.changes.dropped:
                self.changes.dropped.remove(statement)

    def is_elif(self, statement: ast.AST) -> bool:
        module = self.scope.module
        return module.source.text.startswith("elif", module.span(statement)[0])

    def _binds_for_later(self, statement: ast.stmt) -> bool:
        targets = [item.optional_vars for item in getattr(statement, "items", ())]
        return any(
            not self.conversion.is_gone(use)
            for target in targets
            if isinstance(target, ast.Name)
            for use in self.program.calls.uses(target)
        )


def _needs(chunk: Chunk, variable: str) -> bool:
    lines = [piece for piece in chunk.pieces if isinstance(piece, str)]
    return chunk.variable == variable or variable in words(" ".join(lines))


def _outermost_first(item: tuple[tuple[int, int], str]) -> tuple[int, int]:
    return item[0][0], -item[0][1]
