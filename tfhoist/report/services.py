"""What the formats for CI services have in common."""

from __future__ import annotations

import os
from hashlib import sha256
from pathlib import Path

from tfhoist.findings import Finding, Place


def checkout_name(path: Path) -> str:
    """A path as the services want it: from the top of the checkout, with links resolved."""
    here, real = Path.cwd().resolve(), path.resolve()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    try:
        name = Path(os.path.relpath(real, top)).as_posix()
    except ValueError:  # on another Windows drive
        name = real.as_posix()
    return os.fsencode(name).decode(errors="replace")


def position(place: Place) -> str:
    name = checkout_name(place.path)
    return (
        f"{name}:{place.line}" if place.cell is None else f"{name}:cell {place.cell}:{place.line}"
    )


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith('.') else '.'}"


def headline(finding: Finding) -> str:
    """A service counts the lines of a notebook's JSON, so the cell has to be said in words."""
    place = finding.place
    cell = "" if place.cell is None else f"Cell {place.cell}, line {place.line}: "
    return cell + sentence(finding.message)


def remedy(finding: Finding) -> str:
    reason = f": {finding.reason}" if finding.reason else ""
    if finding.fix == "unsafe":
        return sentence(f"The fix is unsafe, and needs `--unsafe-fixes`{reason}")
    if finding.fix == "safe" and not reason:
        return "`tfhoist fix` does this."
    return sentence(f"Not fixed{reason}")


def explanation(finding: Finding) -> list[str]:
    notes = [note for note in (finding.loop, *finding.chain) if note]
    return [
        headline(finding),
        *(f"{position(note.place)}: {note.text}" for note in notes),
        f"{sentence(finding.advice)} {remedy(finding)}",
    ]


def identity(finding: Finding) -> str:
    """Unique in the checkout, and the same after other lines move."""
    parts = (finding.rule, checkout_name(finding.place.path), finding.fingerprint)
    return sha256(ascii(parts).encode()).hexdigest()[:32]
