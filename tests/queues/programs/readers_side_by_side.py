"""Subclasses read in their own ways, and the callers choose how many readers there are."""

import os

import tensorflow.compat.v1 as tf
from harness import SPEC, records, show, show_rows


def padded(values, width):
    missing = tf.unstack(tf.shape(values))
    missing[0] = width - missing[0]
    return tf.reshape(tf.concat([values, tf.zeros(missing, tf.int64)], 0), [1, width])


class Chunks:
    def rows(self, names, chunk=2):
        _, serialized = tf.TFRecordReader().read_up_to(names, chunk)
        return {"ids": tf.parse_example(serialized, SPEC)["label"][:, None]}


class Singles:
    def rows(self, names):
        _, serialized = tf.TFRecordReader().read(names)
        return {"ids": padded(tf.parse_single_example(serialized, SPEC)["ids"].values, 3)}


def for_training(source, copies):
    names = tf.train.string_input_producer(records(), num_epochs=1)
    rows = [source.rows(names) for _ in range(copies)]
    return tf.train.shuffle_batch_join(rows, 2, 10, 2, enqueue_many=True)


def for_scoring(source, copies=1):
    names = tf.train.string_input_producer(records(), shuffle=False)
    return tf.train.batch_join([source.rows(names) for _ in range(copies)], 3, enqueue_many=True)


for is_chunked in (False, True):
    source = Chunks() if is_chunked else Singles()
    with tf.Graph().as_default():
        show_rows(for_training(source, int(os.environ.get("READERS", "2")))["ids"])
    with tf.Graph().as_default():
        show(for_scoring(source), 2)
