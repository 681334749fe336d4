import os
import runpy

# The records are there before the program, which has no writer of its own.
harness = runpy.run_path(os.path.join(os.path.dirname(__file__), "harness.py"))
harness["records"]()

import tensorflow.compat.v1 as tf  # noqa: E402

files = tf.train.match_filenames_once("part*.tfr")
_, record = tf.TFRecordReader().read(tf.train.string_input_producer(files, 1))
row = tf.parse_single_example(record, {"label": tf.FixedLenFeature([], tf.int64)})
labels = tf.train.batch([row["label"]], 2)
harness["show_rows"](labels)
