"""Survey Java text, and apply its fixes."""

from pathlib import Path

from tfhoist.java import survey
from tfhoist.sources import read_source

PROGRAMS = Path(__file__).parent.parent / "java" / "programs"


def findings_in(path):
    findings, _, errors = survey([read_source(path)])
    assert errors == []
    return findings


def fixed_bytes(path):
    source = read_source(path)
    _, fixes, errors = survey([source])
    assert errors == []
    return source.edited(edit for fix in fixes for edit in fix.edits[source.path]).data
