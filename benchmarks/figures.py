"""Print a benchmark's figures as Markdown, and keep docs/benchmarks.md up to date with them."""

import datetime
import os
import platform
import re
import sys
from pathlib import Path

import psutil

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
TFHOIST = [sys.executable, "-c", "from tfhoist.cli import main; main()"]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def outcome(met):
    return "met" if met else "**missed**"


def machine():
    """The date, the hardware and how busy it is. Call it before the work starts."""
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return (
        f"Measured on {datetime.date.today()}: {model[1] if model else platform.machine()}, "
        f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}, "
        f"load {psutil.getloadavg()[0]:.1f} at the start."
    )


def publish(section, paragraphs, write):
    """Print the paragraphs. With `write`, they also replace that section of the page."""
    text = "\n\n".join(paragraphs)
    print(text, end="\n\n", flush=True)
    if write:
        opening, closing = f"<!-- {section} -->", f"<!-- /{section} -->"
        before, _, rest = PAGE.read_text("utf-8").partition(opening)
        _, found, after = rest.partition(closing)
        if not found:
            sys.exit(f"error: {PAGE} has no section between {opening} and {closing}")
        PAGE.write_text(f"{before}{opening}\n{text}\n{closing}{after}", "utf-8")
