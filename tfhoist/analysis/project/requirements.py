"""Which TensorFlow releases one requirement allows, in the spelling of pip, conda or Poetry.

tensorflow[and-cuda]>=2.13,<2.16   ->  2.13 to 2.15
tensorflow 2.4.*                   ->  2.4
keras==2.2.4                       ->  1.15 or earlier
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tfhoist.analysis.project.release_range import Release, either
from tfhoist.catalog.history import FOR_PYTHON, LAST_OF_0, LAST_OF_1, LATEST, Version

_BUILDS = "cpu|gpu|macos|intel|aarch64|rocm|cpu-aws|directml|tpu|base|mkl|eigen|avx512"
_TENSORFLOW = re.compile(
    rf"((nvidia|intel)-)?(tensorflow|tf-nightly(-(gpu-)?2-0-preview)?)(-({_BUILDS}))?"
)
_KERAS = ("keras", "keras-nightly", "tf-keras", "tf-keras-nightly")
MENTION = re.compile(r"tensorflow|tf.nightly|keras", re.IGNORECASE)
"""A text without this holds no requirement that matters."""

_ARCHIVE = re.compile(r"(?:^|[/\\ @])([A-Za-z][\w-]*?)-(\d+\.\d+[\w.]*?)[-+%].*\.(whl|conda|bz2)\b")
_CONDA = re.compile(r"(?:[\w-]+::)?([\w-]+)\s*(=?=?\s*\d[^\s=]*|[<>!~]=?[^\s]+)(?:[\s=]\w\S*)?")
_CLAUSE = re.compile(r"(\^|~=?|[<>!=]=?=?|)\s*v?(\d[\w.*+-]*)")

_MINORS = [
    (major, minor) for major, last in (LAST_OF_0, LAST_OF_1, LATEST) for minor in range(last + 1)
]
_MOST_PATCHES = 5


class Pin(NamedTuple):
    release: Release
    is_optional: bool = False
    """It holds only under a marker, or with an extra."""
    is_keras: bool = False


def pin_of(requirement: str) -> Pin | None:
    """The pin in a line of a requirements file or a conda environment, if it has one."""
    if not MENTION.search(requirement):
        return None
    # Importing this takes longer than checking a small file.
    from packaging.requirements import InvalidRequirement, Requirement

    text, _, marker = requirement.partition(";")
    text = text.strip()
    found = None
    if archive := _ARCHIVE.search(text):
        found = pin_of_package(archive[1], archive[2])
    else:
        try:
            parsed = Requirement(text)
            if parsed.specifier or marker:
                found = pin_of_package(parsed.name, str(parsed.specifier))
        except InvalidRequirement:
            if conda := _CONDA.fullmatch(text):
                found = pin_of_package(conda[1], conda[2])
    return found and found._replace(is_optional=bool(marker.strip()))


def pin_of_package(name: str, constraint: str) -> Pin | None:
    name = re.sub(r"[-_.]+", "-", name).lower()
    is_keras = name in _KERAS
    if not is_keras and not _TENSORFLOW.fullmatch(name):
        return None
    allowed = allowed_by(constraint)
    if allowed is None:
        return None
    return Pin(_beside_keras(allowed) if is_keras else allowed, is_keras=is_keras)


@cache
def allowed_by(constraint: str) -> Release | None:
    """None if it cannot be read, or allows nothing. A bare `2.4` means every 2.4."""
    choices = [_allowed(_CLAUSE.findall(choice)) for choice in re.split(r"\|+", constraint)]
    return either([choice for choice in choices if choice])


def _allowed(clauses: list[tuple[str, str]]) -> Release | None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet
    from packaging.version import InvalidVersion
    from packaging.version import Version as Exact

    try:
        specifiers = SpecifierSet(",".join(_standard(*clause) for clause in clauses), True)
    except InvalidSpecifier:
        return None
    candidates = {
        f"{major}.{minor}.{patch}": (major, minor)
        for major, minor in _MINORS
        for patch in range(_MOST_PATCHES + 1)
    }
    for _, named in clauses:
        with suppress(InvalidVersion):
            exact = Exact(text := named.rstrip(".*"))
            candidates[text] = (exact.major, exact.minor)
    allowed = [candidates[text] for text in specifiers.filter(candidates)]
    is_open = specifiers.contains("2.999") or specifiers.contains("999")
    if not allowed:
        return None
    return Release(
        None if min(allowed) == (0, 0) else min(allowed), None if is_open else max(allowed)
    )


def _standard(operator: str, version: str) -> str:
    """A clause of conda's or Poetry's, as pip would have it."""
    version = re.sub(r"\.[x*].*|\*", ".*", version)
    numbers = version.removesuffix(".*")
    parts = numbers.split(".")
    if operator in ("^", "~"):
        kept = 1 if operator == "^" and parts[0] != "0" else 2
        return f">={numbers},=={'.'.join(parts[:kept])}.*"
    if operator in ("", "="):
        return f"=={numbers}.*" if all(map(str.isdigit, parts)) else f"=={numbers}"
    return operator + (version if operator in ("==", "!=") else numbers)


def _beside_keras(keras: Release) -> Release:
    """The TensorFlow releases that these Keras releases run on."""
    oldest: Version | None = None
    newest: Version | None = None
    if keras.oldest and keras.oldest >= (3, 0):
        oldest = (2, 16)
    elif keras.oldest and keras.oldest >= (2, 4):
        # From 2.6 on, Keras 2 has TensorFlow's own numbers.
        oldest = keras.oldest if keras.oldest >= (2, 6) else (2, 2)
    if keras.newest and keras.newest < (2, 3):
        newest = LAST_OF_1
    elif keras.newest and (2, 6) <= keras.newest < (3, 0):
        newest = keras.newest
    return Release(oldest, newest)


def built_for_python(version: str, or_later: bool = False) -> Release | None:
    """The releases that exist for a Python such as "3.8.10"."""
    numbers = re.match(r"(\d)\.(\d+)", version)
    if numbers is None:
        return None
    python = min((int(numbers[1]), int(numbers[2])), max(FOR_PYTHON))
    release = Release(*FOR_PYTHON.get(python, (None, None)))
    return replace(release, newest=None) if or_later else release
