"""Is any converted pipeline slower than its queue?

    python benchmarks/queues.py --python /envs/tf115/bin/python [--rounds 11] [NAME...]

Each pipeline is written with queues and converted by `fix`. One process drains the two in turn, a
quarter of a second at a time, so that both meet the same machine. The figure is the median of the
rounds, in examples for each second of wall time. The last column compares the examples for each
second of processor time, which other work on the machine disturbs less.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.corpus import Runner

import tfhoist

PROGRAM = """\
import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
SPEC = {{"ids": tf.VarLenFeature(tf.int64), "label": tf.FixedLenFeature([], tf.int64)}}
{pipeline}
"""
DRIVER = """\
import json
import os
import runpy
import time

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
with tf.python_io.TFRecordWriter("rows.tfr") as writer:
    for n in range(2000):
        example = tf.train.Example()
        example.features.feature["ids"].int64_list.value.extend(range(n % 20))
        example.features.feature["label"].int64_list.value.append(n)
        writer.write(example.SerializeToString())
with open("rows.csv", "w") as table:
    table.writelines("%d,%d,0.5\\n" % (n, n % 7) for n in range(2000))
np.zeros((2000, 1 + 32 * 32 * 3), "uint8").tofile("images.bin")

sides = []
for name in ("before", "after"):
    with tf.Graph().as_default():
        batch = runpy.run_path(os.path.join(os.path.dirname(__file__), name, "main.py"))["batch"]
        sides.append((tf.train.MonitoredSession(), batch, []))
for sess, batch, rates in sides * {rounds}:
    # The buffers, of eight batches at most, have filled during the other's turn.
    for _ in range(10):
        sess.run(batch)
    count, started, used = 0, time.time(), time.process_time()
    while time.time() - started < 0.25:
        sess.run(batch)
        count += 250
    rates.append([count / (time.time() - started), count / (time.process_time() - used)])
for sess, _, rates in sides:
    sess.close()
    print(json.dumps(rates))
"""
RECORD = """\
names = tf.train.string_input_producer(["rows.tfr"])
_, record = tf.TFRecordReader().read(names)
features = tf.parse_single_example(record, SPEC)
"""
CHUNK = """\
names = tf.train.string_input_producer(["rows.tfr"])
_, records = tf.TFRecordReader().read_up_to(names, 250)
features = tf.parse_example(records, SPEC)
"""
PIPELINES = {
    "sparse, each example": RECORD + "batch = tf.train.batch(features, 250, capacity=1000)",
    "sparse, each example, 4 threads": RECORD
    + "batch = tf.train.shuffle_batch(features, 250, 2000, 500, num_threads=4)",
    "sparse, in chunks": CHUNK
    + "batch = tf.train.shuffle_batch(features, 250, 2000, 500, enqueue_many=True)",
    "padded sequences": RECORD
    + """\
ids = tf.sparse_tensor_to_dense(features["ids"])
batch = tf.train.batch([ids, features["label"]], 250, capacity=1000, dynamic_pad=True)""",
    "CSV lines": """\
names = tf.train.string_input_producer(["rows.csv"])
_, line = tf.TextLineReader().read(names)
a, label, b = tf.decode_csv(line, [[0.0], [0], [0.0]])
batch = tf.train.shuffle_batch([tf.stack([a, b]), label], 250, 2000, 500)""",
    "augmented images, 4 threads": """\
names = tf.train.string_input_producer(["images.bin"])
_, record = tf.FixedLengthRecordReader(1 + 32 * 32 * 3).read(names)
data = tf.decode_raw(record, tf.uint8)
image = tf.random_crop(tf.reshape(tf.cast(data[1:], tf.float32), [32, 32, 3]), [24, 24, 3])
batch = tf.train.shuffle_batch([image, data[0]], 250, 1000, 250, num_threads=4)""",
    "rows in memory": """\
x, y = tf.train.slice_input_producer([np.zeros((2000, 20), "float32"), np.arange(2000)])
batch = tf.train.batch([x, y], 250, capacity=1000)""",
}
TARGETS = {"sparse, each example": 10}


def measure(runner, pipeline, rounds, scratch):
    before, after = scratch / "before", scratch / "after"
    before.mkdir()
    (before / "main.py").write_text(PROGRAM.format(pipeline=pipeline))
    shutil.copytree(before, after)
    repair = tfhoist.fix([after])
    if repair.left or not repair.changes:
        sys.exit(f"fix did not convert this pipeline:\n{pipeline}")
    (scratch / "driver.py").write_text(DRIVER.format(rounds=rounds))
    (run,) = runner.run(scratch / "driver.py", [0])
    if run.error:
        sys.exit(run.error)
    return [
        [statistics.median(column) for column in zip(*json.loads(rates), strict=True)]
        for rates in run.stdout.splitlines()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", help="parts of the pipelines' names")
    parser.add_argument("--python", default=sys.executable, help="a Python with TensorFlow")
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    runner, misses = Runner(options.python), 0
    print(f"TensorFlow {runner.version}\n")
    print("| Pipeline | Queue | tf.data | Ratio | In processor time |\n|---|---|---|---|---|")
    for name, pipeline in PIPELINES.items():
        if options.names and not any(part in name for part in options.names):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            rates = measure(runner, pipeline, options.rounds, Path(scratch))
        (queue, queue_work), (dataset, dataset_work) = rates
        is_missed = dataset / queue < TARGETS.get(name, 1)
        misses += is_missed
        ratio = f"{dataset / queue:.2f}" + (" (below the target)" if is_missed else "")
        work = f"{dataset_work / queue_work:.2f}"
        print(f"| {name} | {queue:,.0f} | {dataset:,.0f} | {ratio} | {work} |", flush=True)
    runner.close()
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
