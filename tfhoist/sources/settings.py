"""`[tool.tfhoist]` in pyproject.toml, and the flags that override it."""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfhoist.errors import FileError, TfhoistError
from tfhoist.sources.edits import with_newlines
from tfhoist.sources.interpreters import (
    InstalledRelease,
    find_python,
    release_of_command,
    release_of_python,
)
from tfhoist.sources.source import unreadable

_KEYS = ("select", "ignore", "exclude", "unsafe-fixes", "target-tf", "run", "steps", "entry-points")
_MISSPELLED_HEADING = re.compile(r"(?im)^[ \t]*(\[(?:tools?\.)?tfhoist\])")
_RELEASE = re.compile(r"[12](\.\d+){0,2}")


@dataclass(frozen=True)
class Settings:
    select: tuple[str, ...] | None = None
    """None stands for every rule."""
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    unsafe_fixes: bool = False
    target_tf: str | None = None
    run: str | None = None
    steps: int | None = None
    exclude_base: Path | None = None
    """The folder that `exclude` is relative to; by default, each folder that is searched."""
    installed_tf: InstalledRelease | None = None
    """What the interpreter of `--python`, or else of `run`, has. `target_tf` wins over it."""
    python: Path | None = None
    """The interpreter of `--python`."""
    cache: bool = True
    """Whether results are kept between runs. It is the user's choice, so no table sets it."""
    entry_points: tuple[str, ...] = ()
    """Patterns for the functions that code outside the project calls again and again."""
    origin: _Origin | None = field(default=None, compare=False, repr=False)

    def wants(self, rule: str, formerly: str | None = None) -> bool:
        """A rule that is not named itself follows the one that it was split from."""
        if formerly and rule not in (*(self.select or ()), *self.ignore):
            return self.wants(formerly)
        return (self.select is None or rule in self.select) and rule not in self.ignore

    def governing(self, folder: Path) -> Settings:
        """The settings of the files in a folder: its own nearest table, under the same flags."""
        if self.origin is None:
            return self
        found = self.origin.tables.settings_at(folder)
        return self if found.origin is self.origin else found


def load_settings(start: Path, known_rules: Collection[str], **overrides: object) -> Settings:
    """The nearest settings at or above `start`, with the overrides that are not None."""
    start = Path(os.path.abspath(start))
    python = overrides.pop("python", None)
    cache = overrides.pop("cache", None)
    given = {key.replace("_", "-"): value for key, value in overrides.items() if value is not None}
    flags = _checked(given, known_rules)
    if cache is not None:
        if not isinstance(cache, bool):
            raise TfhoistError(f"cache must be True or False, not {cache!r}")
        flags["cache"] = cache
    if "exclude" in flags:
        flags["exclude_base"] = Path.cwd()
    if python is not None:
        flags["python"] = find_python(str(python))
        flags["installed_tf"] = release_of_python(flags["python"])
    elif "run" in flags:
        flags["installed_tf"] = release_of_command(flags["run"], [Path.cwd(), start])
    return _Tables(known_rules, flags).settings_at(start)


@dataclass(frozen=True, eq=False)
class _Origin:
    """Shared by the settings that come from one table, and the way to the other tables."""

    tables: _Tables


class _Tables:
    """Finds the table of each folder, and reads each table once."""

    def __init__(self, known_rules: Collection[str], flags: Mapping[str, Any]) -> None:
        self._known_rules, self._flags = known_rules, flags
        self._by_folder: dict[Path, Settings] = {}

    def settings_at(self, folder: Path) -> Settings:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder)
        return self._by_folder[folder]

    def _find(self, folder: Path) -> Settings:
        path = folder / "pyproject.toml"
        if os.path.isfile(path) and (table := _read_table(path)) is not None:
            try:
                values = _checked(table, self._known_rules)
            except TfhoistError as error:
                raise FileError(path, f"in [tool.tfhoist]: {error}") from None
            if "run" in values and "installed_tf" not in self._flags:
                values["installed_tf"] = release_of_command(values["run"], [folder])
            return self._under_flags({**values, "exclude_base": folder})
        if folder == folder.parent or os.path.exists(folder / ".git"):
            return self._under_flags({})
        return self.settings_at(folder.parent)

    def _under_flags(self, values: dict[str, Any]) -> Settings:
        # A rule that is asked for by name wins over the file that ignores it.
        asked = self._flags.get("select", ())
        values["ignore"] = tuple(rule for rule in values.get("ignore", ()) if rule not in asked)
        return Settings(**{**values, **self._flags}, origin=_Origin(self))


def _read_table(path: Path) -> Mapping[str, object] | None:
    try:
        text = _decoded(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from None
    if "tfhoist" not in text.lower():
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        # As a number, `target-tf = 2.10` would be release 2.1.
        document = tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid TOML: {error}") from None
    tools = document.get("tool")
    table = tools.get("tfhoist") if isinstance(tools, dict) else None
    if table is None and (heading := _MISSPELLED_HEADING.search(text)):
        raise FileError(path, f"unknown table {heading[1]}; did you mean [tool.tfhoist]?")
    if table is not None and not isinstance(table, dict):
        raise FileError(path, "tool.tfhoist must be a table, headed [tool.tfhoist]")
    if table and "\ufffd" in repr(table):
        raise FileError(path, "cannot be decoded as UTF-8, which TOML must be: save it as UTF-8")
    return table


def _decoded(data: bytes) -> str:
    """A stray byte in a comment or in another tool's table does no harm."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return with_newlines(data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace"))


def _checked(table: Mapping[str, object], known_rules: Collection[str]) -> dict[str, Any]:
    return {key.replace("-", "_"): _value(key, value, known_rules) for key, value in table.items()}


def _value(key: str, value: object, known_rules: Collection[str]) -> object:
    match key:
        case "select" | "ignore":
            rules = tuple(re.findall(r"[^\s,]+", " ".join(_strings(key, value))))
            for rule in rules:
                if rule not in known_rules:
                    raise _unknown("rule", rule, known_rules)
            return rules
        case "exclude":
            return _strings(key, value)
        case "entry-points":
            return _dotted_names(key, value)
        case "unsafe-fixes":
            valid, expected = isinstance(value, bool), "true or false"
        case "target-tf":
            valid = _RELEASE.fullmatch(str(value)) is not None
            value, expected = str(value), 'a TensorFlow release such as "1.15" or "2.16"'
        case "run":
            valid = isinstance(value, str) and bool(value.strip())
            expected = 'a command such as "python train.py"'
        case "steps":
            valid, expected = type(value) is int and value > 0, "a whole number above 0"
        case _:
            raise _unknown("setting", key, _KEYS)
    if not valid:
        raise TfhoistError(f"{key} must be {expected}, not {value!r}")
    return value


def _strings(key: str, value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    if not all(isinstance(item, str | Path) for item in items):
        raise TfhoistError(f"{key} must be a list of strings, not {value!r}")
    return tuple(map(str, items))


def _dotted_names(key: str, value: object) -> tuple[str, ...]:
    names = tuple(name.strip().replace(":", ".") for name in _strings(key, value))
    for name in names:
        if not re.fullmatch(r"[\w*]+(\.[\w*]+)*", name):
            raise TfhoistError(f'{key} must name functions, such as "Model.save", not {name!r}')
    return names


def _unknown(kind: str, name: str, known: Collection[str]) -> TfhoistError:
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(sorted(known))}"
    return TfhoistError(f"unknown {kind} {name!r}; {hint}")
