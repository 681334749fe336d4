"""AutoGraph runs a translation of the user's function. Find the user's line behind each of its."""

import os

from . import frames, hooks

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

origins = {}  # type: dict[str, dict[int, tuple[str | None, int]]]
"""By the file and line of the translation: the user's path and line."""


def install():
    # type: () -> None
    hooks.after_import("~autograph.impl.api", lambda m: hooks.wrap(m, "_convert_actual", _convert))


def _convert(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    translated = original(*args, **kwargs)
    for line, origin in translated.ag_source_map.items():
        path = frames.user_path(origin.loc.filename)
        origins.setdefault(os.path.abspath(line.filename), {})[line.lineno] = (
            path,
            origin.loc.lineno,
        )
    return translated
