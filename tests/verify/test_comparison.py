"""Comparison alone, on journals in the probe's format and on real files. No TensorFlow runs."""

import datetime
import gzip
import json
import struct
import zipfile

import pytest

from tfhoist.verify import contents, variation
from tfhoist.verify.changes import ChangedCode
from tfhoist.verify.comparison import Noise, compare, noise_between
from tfhoist.verify.marked_output import Output
from tfhoist.verify.options import RunOptions
from tfhoist.verify.probe.marks import PRINT_END, PRINT_START
from tfhoist.verify.process import Exit
from tfhoist.verify.record import read_record

TODAY = datetime.date.today()
START = [{"kind": "start", "is_worker": False}, {"kind": "site", "id": 0, "stack": []}]


@pytest.fixture
def recorded(tmp_path_factory):
    def read(*entries):
        folder = tmp_path_factory.mktemp("records")
        lines = (json.dumps(entry) + "\n" for entry in [*START, *entries])
        (folder / "1.jsonl").write_text("".join(lines))
        return read_record(folder, Exit("exited", 0, ""))

    return read


def text(line, **more):
    return {"kind": "text", "text": line + "\n", "thread": 0, **more}


def counted(*counts):
    return [{"kind": "op_count", "count": count} for count in counts]


def fetched(digest, dtype="int64"):
    value = {"name": "n", "dtype": dtype, "shape": [], "digest": digest}
    return {"kind": "run", "site": 0, "thread": 0, "values": [value]}


def difference(before, after, noise=None):
    unchanged = ChangedCode(), ChangedCode()
    return compare(before, after, unchanged, RunOptions(), noise or Noise()).difference


@pytest.mark.parametrize(
    ("old", "new", "agree"),
    [
        (f"{TODAY} 10:00:01.52: loss 1.5", f"{TODAY} 10:00:07.11: loss 1.5", True),
        (f"saved to runs/{TODAY:%Y%m%d}-100001", f"saved to runs/{TODAY:%Y%m%d}-100007", True),
        ('Tensor("add_7:0", shape=())', 'Tensor("add:0", shape=())', True),
        ("peak at 2014-03-01 10:00:01", "peak at 2014-03-01 10:00:07", False),
        ("cut at 0:01:30", "cut at 0:01:31", False),
        ("keeps 12 nodes", "keeps 13 nodes", False),
        ("replay memory: 40", "replay memory: 41", False),
        (f"{TODAY} 10:00:01 loss 1.5", f"{TODAY} 10:00:01 loss 1.6", False),
        (f"loss 0.{TODAY:%Y%m%d}100001", f"loss 0.{TODAY:%Y%m%d}100007", False),
        ("a\nb", "a", False),
        ("a\nb", "a\rb", False),
        ("a\nb", "a\r\nb", True),
    ],
)
def test_only_what_cannot_repeat_is_left_out_of_printed_text(old, new, agree, recorded):
    assert (difference(recorded(text(old)), recorded(text(new))) is None) == agree


@pytest.mark.parametrize(
    ("old", "new", "agree"),
    [
        ("step 3, 512 MB, ops: 140", "step 3, 230 MB, ops: 98", True),
        ("step 3, 6 new ops", "step 3, 0 new ops", True),
        ("step 3, 512 MB", "step 4, 512 MB", False),
        ("keeps 12 nodes", "keeps 13 nodes", False),
    ],
)
def test_sizes_are_left_out_only_where_they_were_measured(old, new, agree, recorded):
    before = recorded(*counted(134, 140), text(old, after_memory_reading=True))
    after = recorded(*counted(98, 98), text(new, after_memory_reading=True))
    assert (difference(before, after) is None) == agree


@pytest.mark.parametrize(("handle", "agree"), [(1, True), (None, True), (2, False)])
def test_a_line_may_be_logged_but_not_change_its_stream(handle, agree, recorded):
    found = difference(recorded(text("a", handle=1)), recorded(text("a", handle=handle)))
    assert found == (None if agree else "lines moved from standard output to standard error")


def test_a_word_that_the_original_does_not_repeat_excuses_no_other(recorded):
    first, second = (recorded(text(f"pid {pid}: loss 1.5")) for pid in (10, 11))
    noise = noise_between(first, second, RunOptions())
    assert difference(first, recorded(text("pid 12: loss 1.5")), noise) is None
    assert "loss 1.6" in difference(first, recorded(text("pid 12: loss 1.6")), noise)


def test_a_library_is_compared_unless_it_differs_from_itself(recorded):
    first, second, third = (recorded(text(f"{n} s", library="tflearn")) for n in range(3))
    assert "what tflearn printed" in difference(first, third)
    assert difference(first, third, noise_between(first, second, RunOptions())) is None


@pytest.mark.parametrize(
    ("old", "new", "dtype", "sign"),
    [
        ("abcd", "xxxx", "float32", "stays the same"),
        ("abcdbadccdab", "dcabdcabdcab", "int64", "repeats every 4 values"),
        ("abcd", "wxyz", "float32", None),
        ("abab", "xyxy", "float32", None),
        ("abba", "aaaa", "int64", None),
    ],
    ids=["frozen", "one order", "another stream", "as before", "by chance"],
)
def test_what_varied_has_to_vary(old, new, dtype, sign, recorded):
    before, after = (recorded(*(fetched(d, dtype) for d in side)) for side in (old, new))
    found = variation.difference(before, after, zip(before.values, after.values, strict=True))
    assert sign in found if sign else found is None


def test_marked_messages_are_found_across_chunks():
    output = Output()
    for byte in f"log\n{PRINT_START}a\nb{PRINT_END}\n{PRINT_START}c{PRINT_END}".encode():
        output.add(bytes([byte]))
    assert (output.marked(), output.tail()) == ("a\nb\nc\n", "log\na\nb\nc")


def write_zip(path, content, chance):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.npy", (2000 + chance, 1, 1, 0, 0, 0)), content)


def write_gzip(path, content, chance):
    path.write_bytes(gzip.compress(content, mtime=chance))


def write_example(path, content, chance):
    def field(data):
        return b"\n" + bytes([len(data)]) + data

    features = [field(b"label"), field(content)]
    example = field(b"".join(reversed(features) if chance else features))
    path.write_bytes(struct.pack("<QI", len(example), 1) + example + bytes([chance] * 4))


@pytest.mark.parametrize("write", [write_zip, write_gzip, write_example])
def test_a_file_is_judged_by_what_it_holds(write, tmp_path):
    digests = []
    for content, chance in ((b"one", 0), (b"one", 1), (b"two", 0)):
        write(tmp_path / "file", content, chance)
        digests.append(contents.digest(tmp_path / "file", str))
    assert digests[0] == digests[1] != digests[2]


def test_a_packed_file_is_not_its_plain_content(tmp_path):
    write_gzip(tmp_path / "packed", b"one", 0)
    (tmp_path / "plain").write_bytes(b"one")
    assert contents.digest(tmp_path / "packed", str) != contents.digest(tmp_path / "plain", str)


@pytest.mark.parametrize(
    ("key", "agree"), [("last_preserved_timestamp", True), ("cut_timestamp", False)]
)
def test_only_a_checkpoints_times_are_left_out_of_a_file(key, agree, tmp_path):
    for name in "12":
        (tmp_path / name).write_text(f"{key}: {name}.5\n")
    first, second = (contents.digest(tmp_path / name, str) for name in "12")
    assert (first == second) == agree


@pytest.mark.parametrize("graph", [b'node {\n  name: "x"\n', b"\n\x10\n\x01x\x12\x0bPlaceholder"])
def test_a_graph_is_known_under_any_name(graph, tmp_path):
    (tmp_path / "model.txt").write_bytes(graph)
    assert contents.digest(tmp_path / "model.txt", str) is None


@pytest.mark.parametrize(("last", "agree"), [("second", True), ("other", False)])
def test_a_graph_for_each_model_renames_their_variables(last, agree, recorded):
    def session(number, **digests):
        shared = {"dtype": "string", "shape": []}
        values = [{"name": name, "digest": digest, **shared} for name, digest in digests.items()]
        return {"kind": "variables", "session": number, "values": values}

    before = recorded(session(0, dense="first", dense_1="second"))
    after = recorded(session(0, dense="first"), session(1, dense=last))
    assert (difference(before, after) is None) == agree
    before = recorded(session(0, dense="first"), session(1, dense="first", dense_1="second"))
    assert (difference(before, after) is None) == agree
