"""The released packages that the benchmarks read, in a cache outside the repository."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

RELEASES = """
    bert-tensorflow==1.0.4 cleverhans==3.1.0 dm-sonnet==1.36 facenet==1.0.5 gpflow==1.5.1
    lucid==0.3.10 luminoth==0.2.3 magenta==2.1.4 mesh-tensorflow==0.1.21 niftynet==0.6.0
    stable-baselines==2.10.2 tensor2tensor==1.15.7 tensorflow-estimator==2.15.0
    tensorflow-gan==2.1.0 tensorlayer==1.11.1 tensorpack==0.11 tf-slim==1.1.0
""".split()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tfhoist-benchmarks"


def unpack(cache, folder):
    """Put each release's Python files in `folder`/NAME, and return the files."""
    for release in RELEASES:
        with zipfile.ZipFile(wheel_of(release, cache)) as wheel:
            sources = [name for name in wheel.namelist() if name.endswith(".py")]
            wheel.extractall(folder / release.partition("==")[0], sources)
    return sorted(folder.rglob("*.py"))


def wheel_of(release, cache):
    kept = cache / f"{release.replace('==', '-')}.whl"
    if not kept.exists():
        print(f"Downloading {release}", file=sys.stderr)
        cache.mkdir(parents=True, exist_ok=True)
        # Wheels only, because pip would run a source release's setup.py.
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary", ":all:"]
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            if subprocess.run([*pip, "--dest", scratch, release]).returncode:
                sys.exit(f"error: pip could not download {release}")
            next(Path(scratch).glob("*.whl")).replace(kept)
    return kept


def describe(files):
    lines = sum(len(path.read_bytes().splitlines()) for path in files)
    return f"{len(RELEASES)} packages, {len(files):,} files, {lines:,} lines"
