"""Python 2 is read as the Python 3 that means the same, and keeps its own spelling."""

import ast

import pytest
from support.files import replacing, source_of

from tfhoist.errors import FileError

SAME_MEANING = {
    "print x": "print(x)",
    "print x, y,": "print(x, y)",
    "print\nprint x": "print()\nprint(x)",
    "print'a %s' % x": "print('a %s' % x)",
    "print (a), b; print c": "print(a, b); print(c)",
    "print -x if a else 1L": "print(-x if a else 1)",
    "print >>f, x": "print(x, file=f)",
    "print>>sys.stderr": "print(file=sys.stderr)",
    "print a, \\\n  b": "print(a, b)",
    "if a: print x; print y": "if a: print(x); print(y)",
    "if lambda: a: print x": "if lambda: a: print(x)",
    "exec code": "exec(code)",
    "exec code in g, l": "exec(code, g, l)",
    "raise E, 'm'": "raise (E, 'm')",
    "try: a\nexcept E, e: print e": "try: a\nexcept E as e: print(e)",
    "try: a\nexcept (E, F), e: print e": "try: a\nexcept (E, F) as e: print(e)",
    "try: a\nexcept E, (n, m): print n": "try: a\nexcept E: (n, m) = _(); print(n)",
    "y = `x` + `f(`z`)`": "y = repr(x) + repr(f(repr(z)))",
    "y = 0777, 10L, 0xFFL, 0.5, 010.5": "y = 511, 10, 255, 0.5, 10.5",
    r"y = ur'\d'": r"y = r'\d'",
    "y = a <> b": "y = a != b",
    "y = [x for x in a, b]": "y = [x for x in (a, b)]",
    "f(x for x in a,)": "f(x for x in a)",
    "async = x.cuda(async=True).await": None,
    "if a:\n\tb\n        c": "if a:\n b\n c",
    "from __future__ import print_function\nprint(1L, end='')": (
        "from __future__ import print_function\nprint(1, end='')"
    ),
}


@pytest.mark.parametrize("old", SAME_MEANING)
def test_each_construct_is_read_and_keeps_its_spelling(old):
    source = source_of(old)

    assert source.is_python2
    assert ast.unparse(source.parse()) == (
        ast.unparse(ast.parse(SAME_MEANING[old])) if SAME_MEANING[old] else old
    )
    assert source.spelling(0, len(source.text)) == old


@pytest.mark.parametrize("old", SAME_MEANING)
def test_each_name_is_placed_where_the_user_wrote_it(old):
    source = source_of(f"u'\xe9'; z\n{old}".replace("u'\xe9'; z\nfrom", "from"))

    for node in ast.walk(source.parse()):
        if isinstance(node, ast.Name) and node.id not in ("repr", "_"):
            start = source.offset(node.lineno, node.col_offset)
            assert source.spelling(start, start + len(node.id)) == node.id


def test_tuple_parameters_bind_their_names():
    function, assignment = (
        source_of("def f((a, (b, c)), d): pass\ng = lambda (k, v): k").parse().body
    )

    assert [parameter.arg for parameter in function.args.args] == [".0", "d"]
    assert [parameter.arg for parameter in function.args.kwonlyargs] == ["a", "b", "c"]
    assert [parameter.arg for parameter in assignment.value.args.kwonlyargs] == ["k", "v"]


def test_a_windows_path_is_no_unicode_escape():
    assert source_of(r"path = 'C:\Users\new'").is_python2


def test_strings_and_comments_are_not_masked():
    text = "s = 'print `x` <> 10L'  # print 0777\n"

    assert source_of(text + "print s\n").text.startswith(text)


@pytest.mark.parametrize(
    "text", ["print(x)", "print(x, end='')", "async def f(): await g()", "x = a >> print"]
)
def test_python3_is_not_taken_for_python2(text):
    assert not source_of(text).is_python2


def test_a_shebang_tells_the_dialect():
    assert source_of("#!/usr/bin/env python2.7\nprint(x)\n").is_python2


@pytest.mark.parametrize("text", ["x.cuda(async=True)", "f(x for x in a,)"])
def test_python36_is_read_and_is_not_python2(text):
    assert not source_of(f"{text}\nprint(f'{{x}}')\n").is_python2


def test_a_file_in_both_dialects_is_a_syntax_error():
    with pytest.raises(FileError, match=r"syntax error.*\(line 2\)"):
        source_of("x = f'{y}'\nprint x\n")


def test_a_syntax_error_is_placed_past_the_python2_above_it():
    with pytest.raises(FileError, match=r"syntax error.*\(line 3\)"):
        source_of("print x\nprint y\nz = = 1\n")


def test_an_edit_inside_a_print_changes_nothing_else():
    source = source_of("print >>f, `a`, 0777, old  # note\n")

    edited = source.edited([replacing(source, "old", "new")])

    assert edited.data == b"print >>f, `a`, 0777, new  # note\n"


@pytest.mark.parametrize(
    ("text", "new"), [("print x\nold\n", "f'{x}'"), ("x = old, 1L\n", None), ("old\n", "print x")]
)
def test_an_edit_may_not_change_the_dialect(text, new):
    source = source_of(text)
    edit = replacing(source, "old", new) if new else replacing(source, "old, 1L", "[*x]")

    with pytest.raises(FileError, match="the fix would break it"):
        source.edited([edit])
