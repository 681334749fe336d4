"""TensorFlow for Java: tensors that stay open, ops built in a loop, and a runtime that leaks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

from tfhoist.errors import FileError
from tfhoist.findings import Finding, Fix
from tfhoist.fingerprints import Fingerprints
from tfhoist.java import reporting
from tfhoist.java.releases import nearest_pin, pins
from tfhoist.sources import Source, project_root

__all__ = ["is_installed", "skipped", "survey"]

_IMPORT = re.compile(r"\bimport\s+(?:static\s+)?org\.tensorflow\.(?!lite\b)")


def is_installed() -> bool:
    """Whether the `java` extra is there. Build files are read without it."""
    return all(find_spec(module) for module in ("tree_sitter", "tree_sitter_java"))


def skipped(sources: Sequence[Source]) -> list[Source]:
    """The files that `survey` passes over for want of the extra."""
    code = _code_in(sources)
    return [] if not code or is_installed() else code


def survey(sources: Sequence[Source]) -> tuple[list[Finding], list[Fix], list[FileError]]:
    """What is found in the Java and build files among `sources`, less what comments silence."""
    findings: list[Finding] = []
    fixes: list[Fix] = []
    errors: list[FileError] = []
    pin_of = cache(nearest_pin)
    for source in sources:
        try:
            if source.language in ("maven", "gradle"):
                findings += _leaking_runtimes(source)
            elif _code_in([source]) and is_installed():
                from tfhoist.java.code import survey_code

                found, repairs = survey_code(source, pin_of(source.path.parent))
                findings += found
                fixes += repairs
        except FileError as error:
            errors.append(error)
    findings.sort(key=lambda found: (found.place.path, found.place.line, found.place.column))
    return findings, fixes, errors


def _code_in(sources: Sequence[Source]) -> list[Source]:
    return [s for s in sources if s.language == "java" and _IMPORT.search(s.text)]


def _leaking_runtimes(source: Source) -> list[Finding]:
    rule = reporting.LEAKING_RUNTIME
    fingerprints = Fingerprints(project_root(source.path))
    return [
        Finding(
            rule,
            reporting.place(source, pin.start, pin.end),
            f"TensorFlow for Java {pin.version} itself leaks native memory on every `run()`",
            "Upgrade to 1.2.0-rc1 or later",
            fingerprints.for_java(rule, source.path),
            reason="the leak is in the runtime, so no change to the code will cure it",
            reason_code="java-runtime-leaks",
        )
        for pin in pins(source)
        if pin.leaks and not reporting.is_silenced(source, rule, *pin.declaration)
    ]
