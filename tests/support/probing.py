"""Ask a script in this folder about the TensorFlow of some interpreter."""

import json
import subprocess
from pathlib import Path


def ask(python, script, request, folder):
    done = subprocess.run(
        [python, "-B", Path(__file__).with_name(script), "answer.json"],
        input=json.dumps(request).encode(),
        cwd=folder,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-2000:]
    return json.loads(Path(folder, "answer.json").read_text())
