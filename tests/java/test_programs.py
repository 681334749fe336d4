"""Each program marks the lines with a finding `// fixed` or `// reported`."""

import re
import shutil

import pytest
from support.java import PROGRAMS, findings_in, fixed_bytes

every_program = pytest.mark.parametrize(
    "program", sorted(PROGRAMS.glob("*/*.java")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)


def copied(program, folder, data):
    shutil.copy(program.with_name("pom.xml"), folder)
    (folder / program.name).write_bytes(data)
    return folder / program.name


@every_program
def test_the_marked_lines_are_the_findings(program):
    lines = enumerate(program.read_text("utf-8").split("\n"), 1)
    marked = [(n, m[1]) for n, line in lines if (m := re.search(r"// (fixed|reported)$", line))]
    findings = findings_in(program)
    assert [(f.place.line, "fixed" if f.fix else "reported") for f in findings] == marked
    assert all(finding.fix or finding.reason for finding in findings)


@every_program
def test_the_fix_is_the_expected_text(program):
    assert fixed_bytes(program).decode() == program.with_suffix(".fixed").read_text("utf-8")


@every_program
def test_a_second_pass_finds_only_what_was_left(program, tmp_path):
    path = copied(program, tmp_path, program.read_bytes())
    left = [finding.fingerprint for finding in findings_in(path) if not finding.fix]
    path.write_bytes(fixed_bytes(path))
    assert [finding.fingerprint for finding in findings_in(path)] == left
    assert fixed_bytes(path) == path.read_bytes()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
    ],
    ids=["crlf", "bom", "latin-1"],
)
def test_the_way_the_file_was_saved_is_kept(saved, tmp_path):
    program = PROGRAMS / "legacy" / "Shapes.java"
    path = copied(program, tmp_path, saved(program.read_text("utf-8")))
    assert fixed_bytes(path) == saved(program.with_suffix(".fixed").read_text("utf-8"))
