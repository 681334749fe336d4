"""Which TensorFlow the code is for, and whether its ops go into a graph."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import assigned_value, dotted, parent, start

Version = tuple[int, int]
ASSUMED: Version = (1, 15)

_PIN_FILES = (
    "requirements*.txt requirements/*.txt setup.py setup.cfg pyproject.toml environment*.yml "
    "environment*.yaml Pipfile"
)
_PIN = re.compile(
    r"""(?<![\w-])tensorflow(?:[-_][gc]pu)?(?:\[\w+\])?["']?[ \t]*(?:=[ \t]*["'])?"""
    r"((?:[ \t,]*[<>=~^]=?[ \t]*\d+[\w.*]*)+)",
    re.IGNORECASE,
)
_BOUND = re.compile(r"([<>=~^]=?)\s*(\d+)(?:\.(\d+))?")
_ONLY_IN_1 = re.compile(
    r"\b(?:tf|tensorflow)\.(?:contrib|Session|InteractiveSession|placeholder|set_random_seed"
    r"|get_variable|get_default_graph|reset_default_graph|ConfigProto|logging|app|train\.Saver"
    r"|global_variables_initializer)\b"
)
_ONLY_IN_0 = re.compile(
    r"^[^#\n]*\btf\.(?:sub|mul|neg|pack|unpack|select|batch_matmul|(?:scalar|histogram|image)_summary"
    r"|merge_all_summaries|train\.SummaryWriter)\(",
    re.MULTILINE,
)
_REMOVED = (
    "tf.sub(",
    "tf.mul(",
    "tf.neg(",
    "pack(",
    "tf.select(",
    "batch_matmul(",
    "_summar",
    "SummaryWriter",
)
_KERAS_GRAPH = re.compile(r"\b(?:K|backend)\.(?:[gs]et_session|gradients|tensorflow_backend)\b")
_EAGER_API = re.compile(
    r"GradientTape|tf\.function\b|\.numpy\(\)|\.set_seed\(|compat\.v2|tf\.config\.|data\.AUTOTUNE"
    r"|utils\.set_random_seed|keras\.(ops|saving)\b|_dataset_from_directory|run_eagerly"
)
_SWITCHED_OFF = re.compile(r"^[^#\n]*\bdisable_(?:eager_execution|v2_behavior)\(", re.MULTILINE)
_SWITCHED_ON = re.compile(r"^[^#\n]*\benable_(?:eager_execution|v2_behavior)\(", re.MULTILINE)


@dataclass(frozen=True)
class Release:
    """The range of releases that the code may run on. An open end is None."""

    oldest: Version | None = None
    newest: Version | None = None

    @property
    def target(self) -> Version:
        """The release that new code must run on."""
        return self.oldest or min(self.newest or ASSUMED, ASSUMED)

    @property
    def major(self) -> int | None:
        if self.newest and self.newest < (2, 0):
            return 1
        return 2 if self.oldest and self.oldest >= (2, 0) else None


class Mode(Enum):
    GRAPH = auto()
    EAGER = auto()
    """Eager, except inside an explicit graph."""
    UNTOLD = auto()


def _pinned_in(folder: Path) -> Release | None:
    for pattern in _PIN_FILES.split():
        for path in sorted(folder.glob(pattern)):
            try:
                data = path.read_bytes() if path.is_file() else b""
            except OSError:
                continue
            text = re.sub(r"#.*", "", data.replace(b"\0", b"").decode("latin-1"))
            if pin := _PIN.search(text):
                return _bounded(pin[1])
    return None


def _bounded(specifier: str) -> Release:
    oldest = newest = None
    for operator, major, minor in _BOUND.findall(specifier):
        version = int(major), int(minor or 0)
        if operator == "<":
            newest = (version[0], version[1] - 1) if version[1] else (version[0] - 1, 99)
        elif operator == "<=":
            newest = version
        elif operator.startswith(">"):
            oldest = version
        else:
            oldest = version if minor or major != "1" else None
            newest = version if minor and operator.startswith("=") else (version[0], 99)
    return Release(oldest, newest)


class Releases:
    def __init__(self, project: Project, root: Path, setting: str | None) -> None:
        self._project = project
        self._root = root
        self._setting = setting
        self._pins: dict[Path, Release | None] = {}
        self._signs: dict[Module, frozenset[str]] = {}
        self._nearby: dict[Module, frozenset[str]] = {}

    def of(self, module: Module) -> Release:
        declared, signs = self._declared(module), self._signs_near(module)
        if declared.major:
            return declared
        oldest = declared.oldest or ((1, 13) if "compat" in signs else None)
        if "zero" in self._own_signs(module):
            return Release(None, (0, 12))
        if "one" in signs:
            return Release(oldest, ASSUMED)
        if "eager" in signs and "on" not in signs:
            return Release((2, 0), declared.newest)
        return Release(oldest, declared.newest)

    def _declared(self, module: Module) -> Release:
        """What the setting names, or else the nearest pin between the file and the root."""
        if self._setting:
            return _bounded(f"=={self._setting}")
        for folder in module.source.path.parents:
            if folder not in self._pins:
                self._pins[folder] = _pinned_in(folder)
            if self._pins[folder] or folder == self._root:
                return self._pins[folder] or Release()
        return Release()

    def mode(self, module: Module) -> Mode:
        for signs in (self._own_signs(module), self._signs_near(module)):
            if len(switches := signs & {"on", "off"}) == 1:
                return Mode.GRAPH if "off" in switches else Mode.EAGER
        major = self.of(module).major
        if switches or not major:
            is_keras = "keras" in self._own_signs(module) and not switches
            return Mode.GRAPH if is_keras else Mode.UNTOLD
        return Mode.GRAPH if major == 1 else Mode.EAGER

    def v1_spelling(self, near: ast.AST) -> str | None:
        """How the code around a node can name TensorFlow 1's API, if it imports TensorFlow."""
        module = scope_of(near).module
        plain = None
        for scope in scope_of(near).enclosing():
            for name, bindings in scope.body.bindings.items():
                first = bindings[0]
                is_bound = scope is not scope_of(near) or start(first) < start(near)
                if not is_bound or scope_of(near).owner_of(name) is not scope:
                    continue
                meanings = set(map(_imported_as, bindings))
                if any(meaning.endswith("compat.v1") for meaning in meanings):
                    return name
                if "tensorflow" in meanings:
                    plain = plain or name
        return plain and (f"{plain}.compat.v1" if self.needs_compat(module) else plain)

    def needs_compat(self, module: Module) -> bool:
        release = self.of(module)
        if release.major == 1:
            return "compat" in self._own_signs(module) and "one" not in self._own_signs(module)
        return release.target >= (1, 13)

    def _signs_near(self, module: Module) -> frozenset[str]:
        if module not in self._nearby:
            companions = self._project.companions(module)
            self._nearby[module] = frozenset().union(*map(self._own_signs, companions))
        return self._nearby[module]

    def _own_signs(self, module: Module) -> frozenset[str]:
        if module not in self._signs:
            text = module.source.text
            has_compat = "compat.v1" in text or "compat import v1" in text
            is_aliased = has_compat and re.search(r"v1 as tf\b|\btf = \w+\.compat\.v1", text)
            signs = {
                "compat": has_compat,
                "one": not is_aliased and _ONLY_IN_1.search(text),
                "zero": not has_compat
                and any(n in text for n in _REMOVED)
                and _ONLY_IN_0.search(text),
                "keras": ("gradients" in text or "backend" in text) and _KERAS_GRAPH.search(text),
                "eager": not is_aliased and _EAGER_API.search(text) and "torch" not in text,
                "off": "disable_" in text and _SWITCHED_OFF.search(text),
                "on": "enable_" in text and _SWITCHED_ON.search(text),
            }
            self._signs[module] = frozenset(name for name, seen in signs.items() if seen)
        return self._signs[module]


def _imported_as(binding: ast.AST) -> str:
    if isinstance(binding, ast.alias):
        package = getattr(parent(binding), "module", None)
        if package:
            return f"{package}.{binding.name}"
        return binding.name if binding.asname else binding.name.partition(".")[0]
    value = assigned_value(binding)
    return (dotted(value) if isinstance(value, ast.Attribute) else None) or ""
