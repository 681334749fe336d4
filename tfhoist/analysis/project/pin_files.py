"""What the files of one folder say about the TensorFlow release: pins, and weaker hints."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tfhoist.analysis.project.release_range import Release, either, joined
from tfhoist.analysis.project.requirements import (
    MENTION,
    Pin,
    allowed_by,
    built_for_python,
    pin_of,
    pin_of_package,
)
from tfhoist.sources import Source, pin_names

Reader = Callable[[str], Iterable[Pin | None]]

_COMMENT = re.compile(r"(^|\s)#.*", re.MULTILINE)
_STRING = re.compile(r"""#.*|"([^"\n]*)"|'([^'\n]*)'""")
_LOCKED = re.compile(r"""\bname ?[=:] "?([\w.-]+)"?\n\s*version ?[=:] ["']?([\w.+]+)""")
_INSTALL = re.compile(r"\b(?:pip[\d.]*|conda|mamba)\b[^\n]*?\binstall\b([^\n&]*)")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_IMAGE = re.compile(
    r"^\s*FROM\s.*\btensorflow:(?:\S*-tf([12])\b|([012]\.\d+))", re.MULTILINE | re.IGNORECASE
)
_COLAB = re.compile(r"^\s*%tensorflow_version\s+([12])", re.MULTILINE)
_PYTHON_FLOOR = re.compile(
    r"""^[^#\n]*?(?:requires-python|python_requires|^python)\s*=\s*["']?\s*"""
    r"(?:>=?|~=?|\^|==)\s*(\d\.\d+)",
    re.MULTILINE,
)
_PYTHON_MAJOR = re.compile(
    r"""python(?:_requires)?[ :=>~^"'*`(]*(?:3[.\dx+]*(?:[ ,/&]|and|or)+(?=2\.))?([23])(?!\d)""",
    re.IGNORECASE,
)
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^)\s]*\)|\[[\w -]*\])")
_VERSIONS = re.compile(
    r"([<>=~]=?|≥|at least(?: version)?|)\s*[vr]?([012]\.(?:\d+|x))(?:\.\w+)?"
    r"(\+|[ *`)(,]*(?:or|and) (?:later|higher|above|newer|greater|up)|)"
    r"(?:\s*(?:-|~|to|,\s*<=?)\s*[vr]?([012]\.\d+))?",
    re.IGNORECASE,
)
_LEADING_WORDS = "versions?|releases?|tested|developed|works|only|on|with|under|in|using"
_IN_PROSE = re.compile(
    rf"\b(?:tensorflow(?:[-_]gpu)?|tf)(?:\b|(?=[012]\.))(?:[ *`_:(|,-]|{_LEADING_WORDS})*"
    rf"{_VERSIONS.pattern}(?:(?:[ *`,/&]|and|or)+{_VERSIONS.pattern})*",
    re.IGNORECASE | re.ASCII,
)


class PinFolder:
    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def pinned(self) -> Release | None:
        """What its lock files say, or else all of its requirements together."""
        for readers in (_LOCK_FILES, _REQUIREMENT_FILES):
            if release := self._read(readers):
                return release
        return None

    @cached_property
    def in_dockerfile(self) -> Release | None:
        return self._read({pin_names.DOCKERFILE: _in_dockerfile})

    @cached_property
    def for_python(self) -> Release | None:
        for name, text in self._texts(r"pyproject\.toml|setup\.(py|cfg)"):
            floor = _PYTHON_FLOOR.search(text)
            if release := floor and built_for_python(floor[1], or_later=True):
                return replace(release, sources=(f"the Python version in {name}",))
        return None

    @property
    def can_be_installed(self) -> bool:
        return not {"setup.py", "setup.cfg", "pyproject.toml"}.isdisjoint(self._names)

    @cached_property
    def pythons(self) -> set[str]:
        """The major versions of Python that its README, its setup or its environment names."""
        texts = self._texts(".*")
        return {major for _, text in texts for major in _PYTHON_MAJOR.findall(text)}

    @cached_property
    def in_readme(self) -> Release | None:
        return self._read({pin_names.README: _in_prose})

    def _read(self, readers: dict[str, Reader]) -> Release | None:
        files = [
            (name, [pin for pin in read(text) if pin])
            for pattern, read in readers.items()
            for name, text in self._texts(pattern)
            if MENTION.search(text)
        ]
        return _together(files)

    def _texts(self, pattern: str) -> Iterator[tuple[str, str]]:
        for name in self._names:
            if re.fullmatch(pattern, name, re.IGNORECASE) and (self._path / name).is_file():
                with suppress(OSError):
                    data = (self._path / name).read_bytes()
                    # PowerShell's `pip freeze > requirements.txt` writes UTF-16.
                    text = data.decode(json.detect_encoding(data), "replace")
                    yield name, "\n".join(text.splitlines())

    @cached_property
    def _names(self) -> list[str]:
        return pin_names.pin_files_in(self._path)


def in_notebook(source: Source) -> Release | None:
    """What a notebook installs or selects, and the Python that it last ran on."""
    lines = source.spelling(0, len(source.text)).split("\n")
    magics = "\n".join(line for line in lines if line.lstrip().startswith(("!", "%", "pip ")))
    pins = [*_installed(magics), *(pin_of_package("tensorflow", m) for m in _COLAB.findall(magics))]
    release = _together([("the notebook's magics", [pin for pin in pins if pin])]) or Release()
    with suppress(ValueError, LookupError, TypeError):
        version = json.loads(source.data)["metadata"]["language_info"]["version"]
        if python := built_for_python(str(version)):
            return release.narrowed(replace(python, sources=("the notebook's Python version",)))
    return release


def _together(files: list[tuple[str, list[Pin]]]) -> Release | None:
    """Keras only narrows what the pins of TensorFlow itself leave open."""
    tensorflow, keras = (
        joined([each for name, pins in files for each in _of_file(name, pins, is_keras)])
        for is_keras in (False, True)
    )
    return tensorflow.narrowed(keras) if tensorflow else keras


def _of_file(name: str, pins: list[Pin], is_keras: bool) -> list[Release]:
    pins = [pin for pin in pins if pin.is_keras == is_keras]
    ranges = [pin.release for pin in pins if not pin.is_optional]
    if choice := either([pin.release for pin in pins if pin.is_optional]):
        ranges.append(choice)
    return [replace(release, sources=(name,)) for release in ranges]


def _optional(pins: Iterable[Pin | None]) -> Iterator[Pin]:
    return (pin._replace(is_optional=True) for pin in pins if pin)


def _in_lines(text: str) -> Iterator[Pin | None]:
    """A requirements file, or the list in a conda environment."""
    for line in _COMMENT.sub("", text).replace("\\\n", " ").split("\n"):
        requirement = line.partition(" --")[0].strip().removeprefix("- ").strip()
        yield pin_of(requirement[1:-1] if requirement[:1] in ("'", '"') else requirement)


def _in_setup_cfg(text: str) -> Iterator[Pin]:
    values = re.sub(r"(?m)^[\w.-]+[ \t]*=(?!=)", "", text)
    return _optional(_in_lines(values))


def _in_strings(text: str) -> Iterator[Pin]:
    """A `setup.py` may choose among its strings in any way."""
    return _optional(pin_of(double or single) for double, single in _STRING.findall(text))


def _in_toml(text: str) -> Iterator[Pin]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return _optional(_in_table("", tomllib.loads(text)))
    except tomllib.TOMLDecodeError:
        return _in_strings(text)


def _in_pipfile_lock(text: str) -> Iterator[Pin]:
    with suppress(ValueError):
        yield from _optional(_in_table("", json.loads(text)))


def _in_table(key: str, value: object) -> Iterator[Pin | None]:
    """Lists of requirements, and tables that go from a package to its constraint."""
    if isinstance(value, list):
        for item in value:
            yield from [pin_of(item)] if isinstance(item, str) else _in_table(key, item)
    elif isinstance(value, dict):
        for inner, item in value.items():
            yield from _in_table(key if inner == "version" else inner, item)
    elif isinstance(value, str) and key in ("url", "file", "path"):
        yield pin_of(value)
    elif isinstance(value, str) and re.match(r"[\s<>=!~^]*\d", value):
        yield pin_of_package(key, value)


def _in_lock(text: str) -> Iterator[Pin]:
    return _optional(pin_of_package(*locked) for locked in _LOCKED.findall(text))


def _installed(commands: str) -> Iterator[Pin]:
    for arguments in _INSTALL.findall(_COMMENT.sub("", commands).replace("\\\n", " ")):
        yield from _optional(pin_of("".join(word)) for word in _WORD.findall(arguments))


def _in_dockerfile(text: str) -> list[Pin]:
    images = (pin_of_package("tensorflow", major or tag) for major, tag in _IMAGE.findall(text))
    return list(_installed(text)) or list(_optional(images))


def _in_prose(text: str) -> Iterator[Pin]:
    mentions = [found[0] for found in _IN_PROSE.finditer(_LINK.sub(r"\1", text))]
    for operator, version, or_later, last in _VERSIONS.findall("; ".join(mentions)):
        if last:
            constraint = f">={version},<={last}"
        elif or_later or operator.lower().startswith(("≥", "at least")):
            constraint = f">={version}"
        elif version == "2.0" and not operator:
            # People say "TensorFlow 2.0" for all of TensorFlow 2.
            constraint = "2"
        else:
            constraint = operator + version
        if release := allowed_by(constraint):
            yield Pin(release, is_optional=True)


_LOCK_FILES: dict[str, Reader] = {
    pin_names.LOCK: _in_lock,
    pin_names.PIPFILE_LOCK: _in_pipfile_lock,
}
_REQUIREMENT_FILES: dict[str, Reader] = {
    pin_names.REQUIREMENTS: _in_lines,
    pin_names.CONDA_ENVIRONMENT: _in_lines,
    pin_names.SETUP_CFG: _in_setup_cfg,
    pin_names.SETUP_PY: _in_strings,
    pin_names.TOML: _in_toml,
}
