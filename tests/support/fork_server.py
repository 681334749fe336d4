"""Import TensorFlow once, then run each requested program in a fork and describe the run.

This script runs in the interpreter under test, which may be Python 3.7. It reads one request a
line on standard input, {"script": path, "steps": n}, and answers each with one line of JSON.
It shares no code with tfhoist's verifier, so that each can catch the other's mistakes.
"""

import gc
import hashlib
import importlib
import json
import os
import runpy
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

TIMEOUT_SECONDS = 120
# A correct fix changes the graph, so these files are compared by name alone.
GRAPH_DEFINITIONS = (".meta", ".pb", ".pbtxt")


def import_tensorflow():
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    tf = importlib.import_module("tensorflow")
    # These load lazily, and every fork would pay for them again.
    importlib.import_module("tensorflow.compat.v1")
    importlib.import_module("tensorflow.keras")
    return tf


def watch_graphs(tf):
    """The graphs made from now on. Each trace of a tf.function is one of them."""
    graphs = []
    construct = tf.Graph.__init__

    def construct_and_record(graph, *args, **kwargs):
        construct(graph, *args, **kwargs)
        graphs.append(graph)

    tf.Graph.__init__ = construct_and_record
    return graphs


def count_ops(graph):
    try:
        return len(graph.get_operations())
    except AttributeError:  # The graph of a collected tf.function has been dismantled.
        return 0


def describe_files(tf, folder):
    files = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder)
        if "tfevents" in path.name:
            # The name holds the time and the host, and so does the content.
            files.setdefault(str(name.with_name("events")), []).extend(
                f"{event.step} {value.tag} {value.simple_value!r}"
                for event in tf.compat.v1.train.summary_iterator(str(path))
                for value in event.summary.value
            )
        elif path.suffix in GRAPH_DEFINITIONS:
            files[str(name)] = "a graph definition"
        else:
            content = path.read_bytes().replace(os.fsencode(folder), b".")
            files[str(name)] = hashlib.sha256(content).hexdigest()
    return files


def execute(script):
    """Run a script as `python script` would, and return what went wrong, if anything."""
    sys.argv = [script]
    sys.path.insert(0, os.path.dirname(script))
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return f"exit status {stop.code}" if stop.code else None
    except Exception:
        return traceback.format_exc()
    finally:
        sys.stdout.flush()
    return None


def run_in_child(tf, request, scratch):
    signal.alarm(TIMEOUT_SECONDS)
    workdir = scratch / "workdir"
    workdir.mkdir()
    os.chdir(workdir)
    os.environ["STEPS"] = str(request["steps"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(scratch / "stdout", os.O_WRONLY | os.O_CREAT), 1)
    os.dup2(os.open(scratch / "stderr", os.O_WRONLY | os.O_CREAT), 2)
    graphs = watch_graphs(tf)
    started = time.process_time()
    error = execute(request["script"])
    return {
        "error": error,
        "seconds": time.process_time() - started,
        "graphs": len(graphs),
        "ops": sum(count_ops(graph) for graph in graphs),
        "stdout": (scratch / "stdout").read_text("utf-8", "backslashreplace"),
        "files": describe_files(tf, workdir),
    }


def run(tf, request):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        answer = scratch / "answer.json"
        child = os.fork()
        if child == 0:
            try:
                answer.write_text(json.dumps(run_in_child(tf, request, scratch)))
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        _, status = os.waitpid(child, 0)
        if answer.exists():
            return json.loads(answer.read_text())
        stderr = (scratch / "stderr").read_text("utf-8", "backslashreplace")
        return {"error": f"hung or crashed (wait status {status})\n{stderr[-2000:]}"}


def serve():
    sys.dont_write_bytecode = True
    del sys.path[0]  # The modules beside this one must not shadow a program's.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Nothing that an import prints may pass for an answer.
    tf = import_tensorflow()
    sys.stdout.flush()
    gc.freeze()  # A collection in a fork would otherwise copy the whole heap.
    print(json.dumps({"version": tf.__version__}), file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(run(tf, json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    serve()
