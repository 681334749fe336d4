"""`probed_forks.py PROBE FOLDER`: import TensorFlow under the probe, and fork it for each run.

This runs in the interpreter under test, which may be Python 3.7, until its input is closed.
A fork is not confined by Landlock, so a test of how a run starts or is held in starts a real one.
"""

import array
import atexit
import gc
import importlib
import json
import os
import runpy
import select
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
from contextlib import suppress

# What the sandbox gives a run, and an interpreter or TensorFlow reads only as it starts.
ENVIRONMENT = {
    "CUDA_VISIBLE_DEVICES": "-1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "TF_CPP_MIN_LOG_LEVEL": "2",
}
IDLE_PLAN = {
    "devices": True,
    "epoch": 0,
    "grappler": True,
    "changed_lines": [],
    "paired": [],
    "places": [],
    "watched_steps": 0,
    "streams": [],
    "real_roots": [],
    "scratch": "/",
}


def import_tensorflow(probe, folder):
    """Returns the probe's `start` module."""
    shutil.copytree(probe, os.path.join(folder, "_tfhoist_probe"))
    unused = os.path.join(folder, "unused")
    with open(os.path.join(folder, "plan.json"), "w") as plan:
        json.dump({**IDLE_PLAN, "records": folder, "mirror": unused, "root": unused}, plan)
    os.environ["TFHOIST_PLAN"] = plan.name
    sys.path[0] = folder
    start = importlib.import_module("_tfhoist_probe.start")
    for name in ("tensorflow", "tensorflow.compat.v1", "tensorflow.keras"):
        importlib.import_module(name)
    with suppress(ImportError):  # On 1.15, AutoGraph loads all of it for the first `map`.
        importlib.import_module("tensorflow.contrib")
    gc.freeze()
    return start


def run_script(start, handles, request):
    os.setsid()
    for number, handle in enumerate(handles):
        os.dup2(handle, number)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    tempfile.tempdir = None
    sys.argv = request["arguments"]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    start.begin()
    status = 0
    try:
        # Held until the exit handlers have run, as the globals of a real script are.
        sys.script_globals = runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        status = int(bool(stop.code))
    except Exception:
        traceback.print_exc()
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    return status


def answer(start, client):
    handles = array.array("i")
    handles.frombytes(client.recvmsg(1, socket.CMSG_LEN(3 * handles.itemsize))[1][0][2])
    with client.makefile() as lines:
        request = json.loads(lines.readline())
    ended, running = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os._exit(run_script(start, handles, request))
        finally:
            traceback.print_exc()
            os._exit(1)
    for handle in (*handles, running):
        os.close(handle)
    select.select([client, ended], [], [])
    os.close(ended)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    with suppress(BrokenPipeError):
        client.sendall(b"1" if status else b"0")


def serve(probe, folder):
    start = import_tensorflow(probe, folder)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(os.path.join(folder, "socket"))
        server.listen()
        print("ready")
        while server in select.select([server, 0], [], [])[0]:
            with server.accept()[0] as client:
                answer(start, client)
    os._exit(0)


if any(os.environ.get(name) != value for name, value in ENVIRONMENT.items()):
    os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **ENVIRONMENT})
serve(*sys.argv[1:])
