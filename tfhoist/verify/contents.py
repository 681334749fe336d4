"""A digest of what a file holds, less what its format adds by the clock or by chance."""

from __future__ import annotations

import gzip
import hashlib
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

_CHUNK = 16 << 20
_HOLDS_A_GRAPH = re.compile(r"\.(pbtxt|meta|pb|keras|tflite)$|tfevents\.")
# A GraphDef under any name: as text, or as a first node with a name and an op.
_GRAPH_START = re.compile(rb"node \{\n  name: |\n[\x80-\xff]*[\0-\x7f]\n[\0-\x7f][\w./]+\x12.[A-Z]")
_SAVE_TIMES = re.compile(r"(?m)^(all_model_checkpoint_timestamps|last_preserved_timestamp): .*\n")
_RECORD_HEADER, _RECORD_FOOTER = struct.Struct("<QI"), 4


def digest(path: Path, steady: Callable[[str], str]) -> str | None:
    """None for a file that holds a graph, which a fix changes, or that cannot be read."""
    if _HOLDS_A_GRAPH.search(path.name):
        return None
    found = hashlib.sha256()
    try:
        with path.open("rb") as file:
            start = file.read(512)
            if _GRAPH_START.match(start):
                return None
            file.seek(0)
            for part in _parts(file, start, path.stat().st_size, steady):
                found.update(part)
    except (EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error):
        return hashlib.sha256(path.read_bytes()).hexdigest()  # The run was stopped as it wrote.
    except OSError:
        return None
    return found.hexdigest()


def _parts(
    file: IO[bytes], start: bytes, size: int, steady: Callable[[str], str]
) -> Iterator[bytes]:
    if start.startswith(b"PK\3\4"):
        for member in zipfile.ZipFile(file).infolist():
            yield f"{member.filename} {member.file_size} {member.CRC}".encode()
    elif start.startswith(b"\x1f\x8b"):
        yield b"gzip"  # The same text, not packed, is another file.
        with gzip.open(file) as unpacked:
            yield from iter(lambda: unpacked.read(_CHUNK), b"")
    elif sizes := _record_sizes(file, size):
        for length in sizes:
            file.read(_RECORD_HEADER.size)
            yield _with_sorted_features(file.read(length))
            file.read(_RECORD_FOOTER)
    else:
        for chunk in iter(lambda: file.read(_CHUNK), b""):
            if b"\0" not in chunk:
                text = _SAVE_TIMES.sub("", chunk.decode(errors="surrogateescape"))
                chunk = steady(text).encode(errors="surrogateescape")
            yield chunk


def _record_sizes(file: IO[bytes], size: int) -> list[int]:
    """Those of a TFRecord file's records, and none for any other file."""
    sizes, end = [], 0
    while end + _RECORD_HEADER.size <= size:
        file.seek(end)
        length, checksum = _RECORD_HEADER.unpack(file.read(_RECORD_HEADER.size))
        if not checksum:
            break
        sizes.append(length)
        end += _RECORD_HEADER.size + length + _RECORD_FOOTER
    file.seek(0)
    return sizes if end == size else []


def _with_sorted_features(record: bytes) -> bytes:
    """Protobuf writes the map of an Example in an order that differs from process to process."""
    try:
        return repr([sorted(_messages(features)) for features in _messages(record)]).encode()
    except (IndexError, ValueError):
        return record


def _messages(data: bytes) -> list[bytes]:
    """The contents of the fields of a message, if all are its first or second submessage."""
    found, position = [], 0
    while position < len(data):
        if data[position] not in b"\x0a\x12":
            raise ValueError("no Example")
        length = shift = 0
        while data[position := position + 1] & 0x80:
            length, shift = length | (data[position] & 0x7F) << shift, shift + 7
        start = position + 1
        position = start + (length | data[position] << shift)
        found.append(data[start:position])
    return found
