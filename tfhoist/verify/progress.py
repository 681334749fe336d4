"""Progress for a log, where a bar cannot be redrawn and silence may get a job cancelled."""

from __future__ import annotations

import time
from typing import TextIO

from tfhoist.verify.options import Progress

SECONDS_BETWEEN_LINES = 30


def log_lines(stream: TextIO) -> Progress:
    started = last = time.monotonic()

    def show(name: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            steps = f"step {done} of {total}" if done <= total else f"step {done}"
            print(f"Running the {name}: {steps}, {last - started:.0f} s", file=stream, flush=True)

    return show
