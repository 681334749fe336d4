"""Compare two recorded values, exactly or within a tolerance. tfhoist itself has no NumPy."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from tfhoist.verify.record import RecordedValue

_FORMATS = {
    "float16": "e",
    "bfloat16": "f",
    "float32": "f",
    "float64": "d",
    "bool": "?",
    "complex64": "f",
    "complex128": "d",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}
# A first difference may be a last bit that training has amplified, up to this share of a value.
_ROUNDING_PER_STEP, _MOST_ROUNDING = 1e-4, 0.01


@dataclass(frozen=True)
class Mismatch:
    text: str
    may_be_rounding: bool = False
    is_certain: bool = True


def is_float(value: RecordedValue) -> bool:
    return "float" in value.dtype or "complex" in value.dtype


def elements(value: RecordedValue) -> Sequence[float] | None:
    if value.at is None or value.dtype not in _FORMATS:
        return None
    count = math.prod(value.shape) * (2 if "complex" in value.dtype else 1)
    layout = struct.Struct(f"={count}{_FORMATS[value.dtype]}")
    with value.store.open("rb") as store:
        store.seek(value.at)
        return layout.unpack(store.read(layout.size))


def described(value: RecordedValue) -> str:
    if value.dtype == "outcome":
        return value.digest
    return f"{value.dtype}{list(value.shape)}"


def is_identical(old: RecordedValue, new: RecordedValue) -> bool:
    same_content = (old.digest, old.dtype, old.shape) == (new.digest, new.dtype, new.shape)
    return same_content and _have_one_tag(old, new)


def _have_one_tag(old: RecordedValue, new: RecordedValue) -> bool:
    if old.is_rebuilt or new.is_rebuilt:
        return old.plain_tag == new.plain_tag
    return old.tag == new.tag


def mismatch(
    old: RecordedValue, new: RecordedValue, rtol: float = 0, atol: float = 0
) -> Mismatch | None:
    if is_identical(old, new):
        return None
    if not _have_one_tag(old, new):
        return Mismatch(f"became {new.name}")
    if (old.dtype, old.shape) != (new.dtype, new.shape) or old.dtype == "outcome":
        return Mismatch(f"{described(old)} became {described(new)}")
    if old.dtype == "string":
        is_visible = old.shown != new.shown
        return Mismatch(f"{old.shown} became {new.shown}" if is_visible else "its text differs")
    before, after = elements(old), elements(new)
    if before is None or after is None:
        is_certain = not (is_float(old) and (rtol or atol))
        text = "its bytes differ" + ("" if is_certain else ", and it is too large for a tolerance")
        return Mismatch(text, is_float(old), is_certain)
    if not is_float(old):
        rtol = atol = 0
    for index, (a, b) in enumerate(zip(before, after, strict=True)):
        if a != b and not _is_close(a, b, rtol, atol):
            scale = _rounding(old) * max(map(abs, before)) + 1e-6
            is_small = all(_is_close(*pair, 0, scale) for pair in zip(before, after, strict=True))
            where = f" at {_position(index, old)}" if old.shape else ""
            text = f"{_number(a, old)} became {_number(b, old)}{where}"
            return Mismatch(text, is_float(old) and is_small)
    return None


def _rounding(value: RecordedValue) -> float:
    is_half = value.dtype.endswith("float16")
    return _MOST_ROUNDING if is_half else min(_ROUNDING_PER_STEP * value.step, _MOST_ROUNDING)


def _is_close(a: float, b: float, rtol: float, atol: float) -> bool:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a == b or (math.isnan(a) and math.isnan(b))
    return abs(a - b) <= atol + rtol * abs(a)


def _number(number: float, value: RecordedValue) -> str:
    return f"{number:.9g}" if value.dtype in ("float32", "float16") else repr(number)


def _position(index: int, value: RecordedValue) -> list[int]:
    index //= 2 if "complex" in value.dtype else 1
    position: list[int] = []
    for size in reversed(value.shape):
        index, rest = divmod(index, size)
        position.insert(0, rest)
    return position
