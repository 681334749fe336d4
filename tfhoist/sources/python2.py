"""Mask Python 2 with Python 3 text of the same length.

The masks only have to get past `ast`. `python2_tree` then gives the tree its true shape, so take
trees from `Source.parse()` and never from `Source.text`. Every operand keeps its own offsets.

    written              masked               in the tree
    print x, y           ...,  x, y           Expr(Call(Name("print"), [x, y]))
    print >>f, x         ...,    f, x         Expr(Call(Name("print"), [x], [keyword("file", f)]))
    print                ...,                 Expr(Call(Name("print"), []))
    print(x)             (not masked)         the call that it looks like
    exec c in g, l       ..., c ,  g, l       Expr(Call(Name("exec"), [c, g, l]))
    raise E, m           ...,  E, m           Raise(Tuple([E, m]))
    except E, e:         except E| e:         ExceptHandler(E, "e")
    except E, (a, b):    except E| (a, b):    ExceptHandler(E, None), then `(a, b) = _()`
    `x`                  [x]                  Call(Name("repr"), [x])
    0777, 10L            0000, 000            Constant(511), Constant(10)
    ur"x"                r" x"                Constant("x")
    "C:\\Users"           "C:/Users"           Constant("C:/Users")
    a <> b               a != b               Compare(a, [NotEq], [b])
    def f((a, b), c):    def f(_     , c):    positional ".0" and c; a and b as keyword-only
    [x for x in a, b]    [x for x in a| b]    comprehension(x, Tuple([a, b]))
    f(x for x in a,)     f(x for x in a )     the call without the comma
    f(async=1)           f(aSYNC=1)           keyword("async", 1); `await` and `nonlocal` too

Mixed tabs and spaces have no mask of the same length. They stay in the text, and `python2_tree`
reads them as Python 2 does.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tfhoist.sources.edits import Edit, spliced
from tfhoist.sources.lexer import Token, logical_lines

MASKED_NAMES = {"async": "aSYNC", "await": "aWAIT", "nonlocal": "nONLOCAL"}
_COMPOUND = {
    *("if", "elif", "else", "for", "while", "with"),
    *("try", "except", "finally", "def", "class"),
}
_BEFORE_AN_OPERAND = {*keyword.kwlist, "print", "exec"} - {"True", "False", "None", *MASKED_NAMES}
_NOTABLE_WORDS = _BEFORE_AN_OPERAND.union(MASKED_NAMES)
_OLD_INTEGER = re.compile(r"(0\d+)[lL]?|(\d+|0[xXoObB][\da-fA-F]+)[lL]")
_STRING_START = re.compile(r"""(\w*)("{3}|'{3}|.)""")
_ESCAPE = re.compile(r"\\(?:u[\da-fA-F]{4}|U00[\da-fA-F]{6}|N\{[A-Z -]+\}|([uUN])|.)", re.DOTALL)


@dataclass
class Masks:
    """The masked text, and what was masked where, by offset."""

    text: str = ""
    statements: dict[int, str] = field(default_factory=dict)
    redirected_prints: set[int] = field(default_factory=set)
    commas: set[int] = field(default_factory=set)
    backticks: set[int] = field(default_factory=set)
    integers: dict[int, int] = field(default_factory=dict)
    padded_strings: set[int] = field(default_factory=set)
    tuple_parameters: dict[int, list[Token]] = field(default_factory=dict)
    line_openers: list[int] = field(default_factory=list)
    """The first token of each logical line."""
    hides_names: bool = False
    only_names: bool = True
    """Nothing was masked that Python 3.6 would refuse."""


def mask(text: str) -> Masks:
    return _Masker(text).run()


class _Masker:
    def __init__(self, text: str) -> None:
        self.text = text
        self.masks = Masks()
        self.edits: dict[int, Edit] = {}
        self.print_is_function = False
        self.has_coroutines = re.search(r"(?m)^[ \t]*async[ \t]+def\b", text) is not None

    def run(self) -> Masks:
        for line in logical_lines(self.text):
            self.masks.line_openers.append(line[0].start)
            self.expressions(line)
            for statement in _statements(line):
                self.statement(statement)
        edits = [self.edits[start] for start in sorted(self.edits)]
        self.masks.text = spliced(self.text, edits)
        self.masks.only_names = all(e.text in (" ", *MASKED_NAMES.values()) for e in edits)
        return self.masks

    def put(self, token: Token, text: str) -> None:
        self.edits[token.start] = Edit(token.start, token.end, text.ljust(len(token.text)))

    def statement(self, tokens: Sequence[Token]) -> None:
        first, rest = tokens[0], tokens[1:]
        if first.text not in ("from", "except", "raise", "exec", "print"):
            return
        outer = {token.text: token for token in reversed(rest) if token.depth == 0}
        if first.text == "from" and "__future__" in outer:
            self.print_is_function |= any(token.text == "print_function" for token in rest)
        elif first.text == "except" and "," in outer:
            self.comma(outer[","])
        elif first.text == "raise" and "," in outer:
            self.keyword(first)
        elif first.text == "exec" and not _is_call(rest):
            self.keyword(first)
            if "in" in outer:
                self.put(outer["in"], ",")
        elif first.text == "print" and not self.print_is_function and not _is_call(rest):
            self.keyword(first)
            if rest and rest[0].text == ">>":
                self.put(rest[0], "")
                self.masks.redirected_prints.add(first.start)

    def keyword(self, token: Token) -> None:
        """Make the statement a tuple, which keeps each operand whole whatever its precedence."""
        self.put(token, "...,")
        self.masks.statements[token.start] = token.text

    def comma(self, token: Token) -> None:
        self.put(token, "|")
        self.masks.commas.add(token.start)

    def expressions(self, line: Sequence[Token]) -> None:
        after_operand = False
        for index, token in enumerate(line):
            word = token.text
            if token.kind == "name" and word not in _NOTABLE_WORDS:
                after_operand = True
                continue
            if word == "`":
                self.put(token, "]" if after_operand else "[")
                if not after_operand:
                    self.masks.backticks.add(token.start)
                continue
            if token.kind == "number":
                self.number(token)
            elif token.kind == "string":
                around = line[max(index - 1, 0) : index + 2]
                self.string(token, joined=sum(other.kind == "string" for other in around) > 1)
            elif word == "<>":
                self.put(token, "!=")
            elif word in MASKED_NAMES and self.is_name(line, index):
                self.put(token, MASKED_NAMES[word])
                self.masks.hides_names = True
            elif word == "lambda":
                self.parameters(line, index + 1)
            elif word == "def":
                self.parameters(line, index + 3)
            elif word == "for" and token.depth:
                self.comprehension(line, index)
            after_operand = (
                word in ")]}" if token.kind == "symbol" else word not in _BEFORE_AN_OPERAND
            )

    def is_name(self, line: Sequence[Token], index: int) -> bool:
        if line[index].text != "nonlocal":
            return not self.has_coroutines
        following = line[index + 1 : index + 2]
        return not any(t.kind == "name" and not keyword.iskeyword(t.text) for t in following)

    def number(self, token: Token) -> None:
        if match := _OLD_INTEGER.fullmatch(token.text):
            try:
                value = int(match[1], 8) if match[1] else int(match[2], 0)
            except ValueError:
                return
            self.put(token, "0" * len(token.text))
            self.masks.integers[token.start] = value

    def string(self, token: Token, joined: bool) -> None:
        start = _STRING_START.match(token.text)
        assert start is not None
        prefix, quote, rest = start[1].lower(), start[2], token.text[start.end() :]
        if not {"r", "u"} & set(prefix):
            rest = _ESCAPE.sub(lambda match: f"/{match[1]}" if match[1] else match[0], rest)
        if prefix == "ur" or (prefix in ("b", "br") and (joined or not rest.isascii())):
            # The padding goes inside the quotes, so that the string still starts where it did.
            self.put(token, f"{prefix[1:]}{quote} {rest}")
            self.masks.padded_strings.add(token.start)
        elif start[0] + rest != token.text:
            self.put(token, start[0] + rest)

    def parameters(self, line: Sequence[Token], first: int) -> None:
        depth = line[first].depth if first < len(line) else 0
        for index in range(first, len(line)):
            token = line[index]
            if token.depth < depth or (token.depth == depth and token.text == ":"):
                return
            opens_one = index == first or line[index - 1].text == ","
            if token.text == "(" and token.depth == depth and opens_one:
                self.tuple_parameter(line[index:])

    def tuple_parameter(self, tokens: Sequence[Token]) -> None:
        opening = tokens[0]
        end = next((i for i, t in enumerate(tokens) if i and t.depth <= opening.depth), 0)
        inside = tokens[1:end]
        if inside and all(token.kind == "name" or token.text in "(,)" for token in inside):
            self.put(opening, "_")
            for token in tokens[1 : end + 1]:
                self.put(token, "")
            self.masks.tuple_parameters[opening.start] = [t for t in inside if t.kind == "name"]

    def comprehension(self, line: Sequence[Token], first: int) -> None:
        depth = line[first].depth
        commas: list[int] | None = None
        for index in range(first + 1, len(line)):
            token = line[index]
            if token.depth > depth:
                continue
            if token.depth < depth or token.text in ("for", "if"):
                break
            if token.text == "in" and commas is None:
                commas = []
            elif token.text == "," and commas is not None:
                commas.append(index)
        if not commas:
            return
        if next(t for t in line[first::-1] if t.depth < depth).text == "[":
            for index in commas:
                self.comma(line[index])
        elif [token.text for token in line[commas[0] :][:2]] == [",", ")"]:
            self.put(line[commas[0]], "")


def _is_call(operands: Sequence[Token]) -> bool:
    outer = [token.text for token in operands if token.depth == 0]
    return outer == ["(", ")"]


def _statements(line: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Split a logical line at the colon that ends a header, and at semicolons."""
    start = lambdas = 0
    for index, token in enumerate(line):
        if token.depth:
            continue
        if token.text == "lambda":
            lambdas += 1
        elif token.text == ":" and lambdas:
            lambdas -= 1
        elif token.text == ";" or (token.text == ":" and line[start].text in _COMPOUND):
            if index > start:
                yield line[start:index]
            start = index + 1
    if start < len(line):
        yield line[start:]
