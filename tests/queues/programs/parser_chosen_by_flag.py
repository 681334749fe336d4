import sys

import tensorflow.compat.v1 as tf
from harness import SPEC, records, show


def from_text(names):
    _, line = tf.TextLineReader().read(names)
    label, _ = tf.decode_csv(line, [[0], [0]])
    return tf.cast(label, tf.int64), line


def from_records(names):
    _, record = tf.TFRecordReader().read(names)
    return tf.parse_single_example(record, SPEC)["label"], record


load = {"csv": from_text, "tfr": from_records}["csv" if "--csv" in sys.argv else "tfr"]
label, kind = load(tf.train.string_input_producer(records(), shuffle=False))
show(tf.train.batch([label + 1, kind], 3))
