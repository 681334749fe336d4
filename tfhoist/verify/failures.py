"""Why a run says nothing about the program, and what to try."""

from __future__ import annotations

import re
import signal

from tfhoist.verify.record import Record
from tfhoist.verify.warden import KILLED_BY_SIGNAL

_SHOWN_LINES = 15
# The probe's wrappers would crowd the program's own lines out of a traceback.
_PROBE_FRAME = re.compile(r'(?m)^  File "[^"\n]*_tfhoist_probe[^\n]*\n(?:    [^\n]*\n)*')
_HINTS = {
    r"No module named '?tensorflow": "that interpreter has no TensorFlow; name one that has, "
    'as in --run "/envs/tf/bin/python train.py"',
    r"No module named": "install that module, name another interpreter in --run, "
    'or give its folder, as in --run "PYTHONPATH=src python train.py"',
    r"Permission denied|PermissionDenied|Invalid cross-device|Read-only": "it may have tried "
    "a write that tfhoist could not redirect; point its output at a relative path",
    r"No such file|NotFoundError|can't open file": "a file is missing; paths in --run start "
    "from the folder that the command runs in",
    r"EOFError": "it reads standard input, which is empty; pipe its input in --run",
}


def output_end(record: Record) -> str:
    lines = _PROBE_FRAME.sub("", record.exit.output.replace("\r\n", "\n")).rstrip().split("\n")
    return "\n".join(line.rpartition("\r")[2][:300] for line in lines[-_SHOWN_LINES:])


def crashed(record: Record) -> bool:
    return record.exit.ending == "exited" and record.exit.status != 0


def failure(record: Record, name: str) -> str | None:
    ended = record.exit
    if record.refusal:
        return f"{name} was stopped: {record.refusal}"
    if ended.ending == "time":
        return (
            f"{name} ran out of time after {len(record.steps)} steps: "
            "raise --timeout, lower --steps, or give it less data"
        )
    if ended.ending == "memory":
        return f"{name} ran out of memory: raise --max-memory, or lower --steps"
    if crashed(record):
        last = output_end(record)
        hints = (hint for sign, hint in _HINTS.items() if re.search(sign, last))
        hint = next(hints, "see that the command runs by itself")
        return f"{name} {how_it_ended(record)}: {hint}"
    if not record.has_probe:
        return (
            "the command started no Python that loaded the probe: "
            "drop -I, -E and -S, and let a wrapper script keep PYTHONPATH"
        )
    if record.loaded_original:
        return (
            f"{name} loaded {record.loaded_original} and not its copy: "
            "run it by a relative path, and import it from the working folder"
        )
    if not record.tensorflow:
        return f"{name} never imported TensorFlow: give --run the command that trains or predicts"
    if not record.runs:
        return (
            f"{name} ran no session, traced function or Keras batch: "
            "give --run the command that trains or predicts"
        )
    return None


def how_it_ended(record: Record) -> str:
    status = record.exit.status or 0
    if 0 < status - KILLED_BY_SIGNAL < signal.NSIG:
        status = KILLED_BY_SIGNAL - status
    if status < 0:
        return f"was killed ({signal.strsignal(-status)})"
    errors = re.findall(r"(?m)^[\w.]*?(\w+(?:Error|Exception)\b.*)", record.exit.output)
    return f"failed with {errors[-1].strip()[:200]}" if errors else f"exited with status {status}"
