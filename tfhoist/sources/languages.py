"""What kind of file a name stands for."""

from __future__ import annotations

from typing import Literal

Language = Literal["python", "notebook", "java", "gradle", "maven"]

_BY_SUFFIX: dict[str, Language] = {
    "py": "python",
    "pyw": "python",
    "ipynb": "notebook",
    "java": "java",
}
_BY_NAME: dict[str, Language] = {
    "pom.xml": "maven",
    "build.gradle": "gradle",
    "build.gradle.kts": "gradle",
}


def language_of(name: str) -> Language | None:
    name = name.lower()
    _, dot, suffix = name.rpartition(".")
    return _BY_NAME.get(name) or (_BY_SUFFIX.get(suffix) if dot else None)
