"""A notebook's cells are read as one program, and an edit leaves the rest of its JSON alone."""

import ast
import json
import subprocess
import sys

import pytest
from support.files import as_jupyter_saves, notebook, replacing, source_of

from tfhoist.errors import FileError
from tfhoist.sources import Edit, Location, notebook_script

MARKDOWN = {"cell_type": "markdown", "metadata": {}, "source": ["# Not code: x = ("]}


def read(*cells, **metadata):
    return source_of(as_jupyter_saves(notebook(*cells, **metadata)), "lab.ipynb")


def cells_of(source):
    return ["".join(cell["source"]) for cell in json.loads(source.data)["cells"]]


@pytest.mark.parametrize(
    ("cell", "meaning"),
    [
        ("%matplotlib inline\nx = 1", "_()\nx = 1"),
        ("!echo it's (\nx = 1", "_()\nx = 1"),
        ("!pip install a \\\n  b\nx = 1", "_()\nx = 1"),
        ("for a in b:\n    !rm {a}", "for a in b:\n    _(a)"),
        ("files = !ls", "files = _()"),
        ("a, b = %sx ls", "a, b = _()"),
        ("tf.add?", "_()"),
        ("pip install tensorflow", "_()"),
        ("%time y = f(x)", "y = f(x)"),
        ("  if a:\n    %time  y = 1\n    z = 2", "if a:\n y = 1\n z = 2"),
        ("!cp $a {b.path} c", "_(a, b)"),
        ("%timeit sess.run(y) if a else 0", "_(sess, y, a)"),
        ("%%timeit\nf(y)", "_(f, y)"),
        ("%%bash -s $a\necho $b", "_(a)"),
        ("%%time\nx = 1", "x = 1"),
        ("#@title Set up\n%%capture\nx = 1", "x = 1"),
        ("%%bash\nfor f in *; do", ""),
        ("%%writefile a.py\nx = 1", ""),
        ("  x = 1\n  if x:\n    y = 2", "x = 1\nif x:\n    y = 2"),
        ("x = (a\n% b\n!= c)", "x = a % b != c"),
        ("x = '''\n!ls\n%time'''", "x = '\\n!ls\\n%time'"),
        ("%ls\nprint x", "_()\nprint(x)"),
    ],
)
def test_magics_and_shell_lines_are_read_as_ipython_reads_them(cell, meaning):
    source = read(cell, "last")

    assert ast.dump(source.parse()) == ast.dump(ast.parse(f"{meaning}\nlast"))
    assert source.line_text(source.text.rindex("last")) == "last"


def test_a_place_names_the_cell_and_the_line_within_it():
    source = read("a = 1", MARKDOWN, "", "%%time\nb = 2\nc = wanted")

    assert source.locate(source.text.index("wanted")) == Location(line=3, column=5, cell=4)


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("b = 2\nc = 'open", 2),
        ("depth = <fill this in>", 1),
        ("for a in b:", 1),
        ("\n(\n\nf(", 4),
        (")", 1),
        ("%%time\nprint 'old'", 2),
    ],
)
def test_a_cell_that_does_not_parse_is_named_and_the_rest_is_read(cell, line):
    source = read("a = f'{1}'", MARKDOWN, cell, "last = 1")

    (notice,) = source.notices
    assert notice.startswith("a cell was skipped: syntax error: ")
    assert notice.endswith(f" (cell 3, line {line})")
    assert ast.unparse(source.parse().body[-1]) == "last = 1"
    assert source.locate(source.text.index("last")) == Location(1, 1, 4)
    assert cells_of(source.edited([replacing(source, "last", "new")]))[2:] == [cell, "new = 1"]
    compile(notebook_script(source), "lab.py", "exec")


def test_python2_with_a_broken_cell_stays_python2():
    source = read("print a", "x = = 1", "print b")

    assert (source.is_python2, list(source.skipped_cells)) == (True, [2])


def test_an_edit_neither_breaks_a_cell_nor_touches_a_broken_one():
    source = read("good = 1", "bad = = 1")

    with pytest.raises(FileError, match=r"would break it: syntax error.*cell 1"):
        source.edited([replacing(source, "good", "good =")])
    with pytest.raises(FileError, match="a cell that does not parse"):
        source.edited([replacing(source, "bad", "worse")])


@pytest.mark.parametrize(
    ("kernel", "language"), [({"language": "R"}, "R"), ({"name": "swift"}, "swift")]
)
def test_another_language_is_passed_over_with_a_note(kernel, language):
    source = read("x <- c(1", kernelspec=kernel)

    assert not source.parse().body
    assert source.notices == [f"skipped, since its language is {language} and not Python"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"kernelspec": {"name": "pysparkkernel", "language": ""}},
        {"language_info": {"name": "pyspark"}},
        {"kernelspec": {"name": "my-tf115"}},
    ],
)
def test_pyspark_and_a_kernel_with_its_own_name_are_python(metadata):
    assert read("x = 1", **metadata).parse().body


def test_the_kernel_tells_python2():
    assert read("x = 1", kernelspec={"name": "python2"}).is_python2
    assert not read("x = 1", kernelspec={"name": "python3"}).is_python2


def with_one_string_a_cell(value):
    cells = [{**cell, "source": "".join(cell["source"])} for cell in value["cells"]]
    return as_jupyter_saves({**value, "cells": cells})


def in_format_3(value):
    cells = [{"cell_type": cell["cell_type"], "input": cell["source"]} for cell in value["cells"]]
    return as_jupyter_saves({"nbformat": 3, "worksheets": [{"cells": cells}]})


WRITERS = {
    "Jupyter": as_jupyter_saves,
    "Colab": lambda value: json.dumps(value, indent=2).replace("<", "\\u003c").encode(),
    "Kaggle": lambda value: json.dumps(value, separators=(",", ":")).encode(),
    "Windows": lambda value: b"\xef\xbb\xbf" + as_jupyter_saves(value).replace(b"\n", b"\r\n"),
    "tabs": lambda value: json.dumps(value, indent="\t").encode(),
    "strings": with_one_string_a_cell,
    "format 3": in_format_3,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_an_edit_gives_what_the_notebooks_own_writer_would_save(writer):
    save = WRITERS[writer]
    source = source_of(save(notebook("a = 1", MARKDOWN, "!ls\nb = '\xe9' < old")), "lab.ipynb")

    edited = source.edited(
        [
            replacing(source, "a = 1", "a = 1\nz = 2"),
            replacing(source, "old", "new\nc = '\xe9' < d"),
        ]
    )

    expected = notebook("a = 1\nz = 2", MARKDOWN, "!ls\nb = '\xe9' < new\nc = '\xe9' < d")
    assert edited.data == save(expected)


@pytest.mark.parametrize(
    ("cell", "old", "new", "expected"),
    [
        ("%%time\nloop", "loop", "first\nloop", "%%time\nfirst\nloop"),
        ("a\r\nb\r\nc", "b", "x\ny", "a\r\nx\r\ny\r\nc"),
        ("a\nlast", "last\n", "", "a"),
        ("a\nlast\n", "last\n", "", "a\n"),
        ("%%time\nonly", "only\n", "", "%%time\n# This cell's code is no longer needed."),
    ],
)
def test_a_cell_keeps_its_header_and_its_endings(cell, old, new, expected):
    source = read(cell, "z")

    assert cells_of(source.edited([replacing(source, old, new)])) == [expected, "z"]


def test_an_insertion_between_cells_goes_to_the_one_that_it_touches():
    source = read("a", "b")
    end, start = source.text.index("a") + 2, source.text.index("b")

    edited = source.edited([Edit(end, end, "x\n"), Edit(start, start, "y\n")])

    assert cells_of(edited) == ["a\nx", "y\nb"]


def test_whole_lines_are_replaced_across_cells():
    source = read("z\na", "b", "c\ny")

    edited = source.edited([replacing(source, "a\n\nb\n\nc\n", "new\n")])

    assert cells_of(edited) == ["z\nnew", "y"]


@pytest.mark.parametrize("gone", ["a", "b", "c"])
def test_an_emptied_cell_is_removed(gone):
    source = read("a", "b", "c")

    edited = source.edited([replacing(source, f"{gone}\n", "")])

    assert cells_of(edited) == [*"abc".replace(gone, "")]


def test_indented_lines_at_the_top_of_a_cell_end_the_block_above():
    source = read("if a:\n    b", "c")
    top = source.text.index("c")

    edited = source.edited([Edit(top, top, "    x\n\ny\n")])

    assert cells_of(edited) == ["if a:\n    b\n\n    x", "y\nc"]


@pytest.mark.parametrize(("first", "second"), [("if a:", " z"), ("(a", "z)"), ("'''", "'''")])
def test_a_statement_is_not_spread_over_two_cells(first, second):
    source = read("a", "z")

    with pytest.raises(FileError, match="over two cells"):
        source.edited([replacing(source, "a", first), replacing(source, "z", second)])


def test_part_of_a_line_is_not_joined_across_cells():
    source = read("a", "b")

    with pytest.raises(FileError, match="spans two cells"):
        source.edited([replacing(source, "a\n\nb", "c")])


@pytest.mark.parametrize(
    ("cell", "new"), [("!echo {old}", "new"), ("%%timeit\nold", "new"), ("%time f(old)", "\nnew")]
)
def test_an_edit_that_would_harm_a_magic_is_refused(cell, new):
    source = read(cell)

    with pytest.raises(FileError, match=r"would (change a magic|break it)"):
        source.edited([replacing(source, "old", new)])


def test_an_empty_file_is_an_empty_notebook():
    assert source_of("", "new.ipynb").edited([]).data == b""


def test_the_script_runs_and_keeps_the_line_numbers(tmp_path):
    source = read(
        "%matplotlib inline\n!touch made\nfiles = !ls",
        "from __future__ import (division,\n  print_function)",
        "%%time\n%time x = 6\ndisplay(x)\nprint(x, files)",
    )
    script = notebook_script(source)
    (tmp_path / "lab.py").write_text(script, "utf-8")

    output = subprocess.check_output([sys.executable, "lab.py"], cwd=tmp_path, text=True)

    assert output == "6 []\n"
    assert not (tmp_path / "made").exists()
    last = "print(x, files)"
    assert script.split("\n").index(last) == source.text.split("\n").index(last)
