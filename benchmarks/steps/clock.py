"""Time the steps of the programs in this folder. Runs in the Python that has TensorFlow."""

import json
import runpy
import statistics
import sys
import time

import tensorflow.compat.v1 as tf

ROUNDS = 41
STEPS = 100
ticks = []


def timed_steps():
    for step in range(STEPS):
        ticks.append(time.process_time())
        yield step


def run(name):
    """The median processor seconds of a step, and what the program computed."""
    ticks.clear()
    with tf.Graph().as_default():
        result = runpy.run_path(f"{name}.py")["total"]
    return statistics.median(ticks[n + 1] - ticks[n] for n in range(STEPS - 1)), result


def main():
    tf.disable_v2_behavior()
    report = {"version": tf.__version__}
    for name in sys.argv[1:]:
        seconds, expected = run(name)
        report[name] = [seconds]
        versions = [f"{name}_fixed", f"{name}_by_hand"]
        for _ in range(ROUNDS):
            versions.reverse()
            for version in versions:
                seconds, result = run(version)
                if abs(result - expected) > 1e-5 * abs(expected):
                    sys.exit(f"{version}.py computes {result}, and {name}.py {expected}")
                report.setdefault(version, []).append(seconds)
    print(json.dumps(report))
