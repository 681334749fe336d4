"""Derive tfhoist/catalog/registry.txt from the op registries of TensorFlow releases.

    python tests/derive_catalog.py PYTHON_WITH_1.4 PYTHON_WITH_1.13 ... PYTHON_WITH_THE_NEWEST

Give it one interpreter for each release that the file's first line names. Only what holds on all
of them is written, and nothing that the catalog describes by hand.
"""

import json
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from tfhoist.catalog import BY_HAND, registry, spelled_by_hand
from tfhoist.catalog.model import FIXED_DTYPES, Role

PROBE = Path(__file__).parent / "support" / "catalog_registry.py"
# The registry calls them stateless, though they read a file or are fed.
NOT_PURE = ("Placeholder", "ReadFile", "MatchingFiles", "DecodeProto", "EncodeProto")
FIXED_ROLES = {FIXED_DTYPES[role]: role for role in (Role.TEXT, Role.FLOAT32, Role.BOOL)}


def read_release(python):
    with TemporaryDirectory() as folder:
        done = subprocess.run([python, "-B", PROBE, "ops.json"], cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
        return json.loads(Path(folder, "ops.json").read_text())


def is_pure(op):
    has_effect = op["has_state"] or op["takes_function"] or "seed" in op["attributes"]
    return bool(op["inputs"] and op["outputs"]) and not (
        has_effect or op["op"].startswith(NOT_PURE)
    )


def role_of(given, inputs):
    """Whole numbers may be sizes, and a default dtype acts differently from release to release."""
    if "fixed" in given and not given["is_list"]:
        return FIXED_ROLES.get(given["fixed"], Role.STATIC)
    if "variable" not in given or given["has_default"] or given["is_list"]:
        return Role.STATIC
    if given["allowed"] and set(given["allowed"]) <= {"int16", "int32", "int64"}:
        return Role.STATIC
    sharing = [other for other in inputs if other.get("variable") == given["variable"]]
    return Role.PEER if len(sharing) > 1 else Role.OWN


def description(op):
    """The result, whether an input may hold text, and the roles of the inputs."""
    result = "list" if op["gives_list"] else "tuple" if op["outputs"] > 1 else "tensor"
    inputs = [(given["name"], role_of(given, op["inputs"])) for given in op["inputs"]]
    takes_text = any(
        role in (Role.OWN, Role.PEER) and "string" in (given["allowed"] or ["string"])
        for given, (_, role) in zip(op["inputs"], inputs, strict=True)
    )
    signature = " ".join(f"{name}:{role.value}".rstrip(":") for name, role in inputs)
    return result, "text" if takes_text else "numbers", signature


def derived_ops(releases):
    """Each function that builds one stateless op. Where Python wraps it, no input is fed."""
    found = {}
    for name in sorted({name for release in releases for name in release["ops"]}):
        having = [release for release in releases if name in release["same"]]
        ops = [release["ops"][name] for release in having if name in release["ops"]]
        is_listed = any(spelled_by_hand(other) for r in having for other in r["same"][name])
        if is_listed or not all(map(is_pure, ops)):
            continue
        results, texts, signatures = map(set, zip(*map(description, ops), strict=True))
        if len(results) == 1:
            is_certain = len(ops) == len(having) and len(signatures) == 1
            text = "text" if "text" in texts else "numbers"
            found[name] = results.pop(), text, signatures.pop() if is_certain else ""
    return found


def derived_aliases(releases, ops):
    """Each other name that is one listed function, in every release that has both."""
    found = {}
    for name in sorted({name for release in releases for name in release["same"]}):
        if name in ops or spelled_by_hand(name):
            continue
        # A release that does not export the function tells nothing of it.
        having = [release for release in releases if release["same"].get(name)]
        others = {other for release in having for other in release["same"][name]}
        listed = [
            other
            for other in others
            if other in ops or other in BY_HAND
            if all(other in r["same"][name] for r in having if other in r["same"])
        ]
        if listed:
            last = name.rpartition(".")[2]
            found[name] = min(listed, key=lambda o: (o.rpartition(".")[2] != last, len(o), o))
    return found


def rendered(releases):
    ops = derived_ops(releases)
    groups = defaultdict(list)
    for name, (result, text, signature) in ops.items():
        groups[f"op {result} {text} {signature}".rstrip()].append(name)
    for name, target in derived_aliases(releases, ops).items():
        module, _, last = name.rpartition(".")
        groups[f"in {module}".rstrip()].append(last if last == target else f"{last}={target}")
    versions = ", ".join(release["version"] for release in releases)
    lines = [f"# Derived by tests/derive_catalog.py from TensorFlow {versions}."]
    for heading, names in sorted(groups.items(), key=lambda group: (group[0][0] == "i", group[0])):
        body = textwrap.fill(" ".join(names), 100, initial_indent="  ", subsequent_indent="  ")
        lines += [heading, body]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    registry.PATH.write_text(rendered([read_release(python) for python in sys.argv[1:]]), "utf-8")
