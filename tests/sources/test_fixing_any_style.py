"""However a program is saved or laid out, `fix` repairs it in the same way."""

import json
import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.corpus import load_case, load_cases, read_tree
from support.files import as_jupyter_saves, git, savings, source_of, write_tree
from support.restyling import STYLES, as_notebook, meaning

import tfhoist
from tfhoist.sources import unified_diff

# Between them, these take each kind of rewrite.
CHOSEN = (
    *("softmax_accuracy", "super_resolution", "lr_decay_assign", "embedding_rows"),
    *("saver_each_epoch", "dqn_copy_weights", "sentiment_predictor", "label_images"),
)


def program(name):
    files = read_tree(load_case(name).folder)
    texts = {path: source_of(data).text for path, data in files.items() if path.endswith(".py")}
    # Escaped, so that every encoding can hold them.
    return {path: text.encode("ascii", "backslashreplace").decode() for path, text in texts.items()}


def fixed(files):
    """The files after `fix`, which must be what git makes of the dry run's patch."""
    with TemporaryDirectory() as scratch:
        written, patched = (write_tree(Path(scratch, name), files) for name in ("a", "b"))
        assert not tfhoist.fix([written]).errors
        changes = tfhoist.fix([patched], write=False).changes
        if changes:
            git(patched, "apply", stdin=b"".join(unified_diff(c, patched) for c in changes))
        assert read_tree(patched) == read_tree(written)
        return read_tree(written)


@cache
def fixed_when_clean(name):
    result = {path: data.decode() for path, data in fixed(program(name)).items()}
    assert name not in CHOSEN or result != program(name)
    return result


def meanings(files):
    return {Path(path).with_suffix(""): meaning(source_of(files[path], path)) for path in files}


def function_above(text, lines):
    return tuple(re.findall(r"def (\w+)", text[: text.index(lines) + len(lines)])[-1:])


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(st.sampled_from([case.name for case in load_cases() if case.kind == "fix"]), savings())
def test_a_saved_program_gets_the_same_fix_and_keeps_its_other_bytes(name, saving):
    before = {path: saving.save(text) for path, text in program(name).items()}

    after = fixed(before)

    for path, text in fixed_when_clean(name).items():
        if saving.endings != "mixed":
            assert after[path] == saving.save(text)
            continue
        assert saving.read(after[path]) == saving.text(text)
        old, new = before[path].splitlines(keepends=True), after[path].splitlines(keepends=True)
        # A line that is there once, among the same neighbours in the same function, has not moved.
        for around in zip(old, old[1:], old[2:], strict=False):
            plain = saving.read(b"".join(around).removeprefix(b"\xef\xbb\xbf"))
            versions = saving.text(text), saving.read(before[path])
            is_once = all(version.count(plain) == 1 for version in versions)
            if is_once and len({function_above(version, plain) for version in versions}) == 1:
                assert around[1] in new


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("name", CHOSEN)
def test_another_style_gets_the_same_fix(name, style):
    restyled = {path: STYLES[style](text) for path, text in program(name).items()}

    assert meanings(fixed(restyled)) == meanings(fixed_when_clean(name))


@pytest.mark.parametrize("name", CHOSEN)
def test_a_notebook_gets_the_same_fix_in_its_source_lines_alone(name):
    files = program(name)
    files["main.ipynb"] = as_notebook(files.pop("main.py"))

    result = fixed(files)

    assert meanings(result) == meanings(fixed_when_clean(name))
    expected, cells = json.loads(files["main.ipynb"]), json.loads(result["main.ipynb"])["cells"]
    for old, new in zip(expected["cells"], cells, strict=True):
        assert not old["source"][0].startswith("%") or new["source"][0] == old["source"][0]
        old["source"] = new["source"]
    assert result["main.ipynb"] == as_jupyter_saves(expected)
