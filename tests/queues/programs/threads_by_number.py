"""The shape of the input code of Inception."""

import sys

import tensorflow.compat.v1 as tf
from harness import fetch, tables


def distort(number, thread_id):
    if not thread_id:
        tf.summary.scalar("number", number)
    return number * 10 + thread_id % 2


def batch_inputs(train, num_readers, num_threads):
    with tf.name_scope("batch_processing"):
        names = tf.train.string_input_producer(tables(), shuffle=False, capacity=1)
        if train:
            lines = tf.RandomShuffleQueue(capacity=9, min_after_dequeue=2, dtypes=[tf.string])
        else:
            lines = tf.FIFOQueue(capacity=9, dtypes=[tf.string])
        if num_readers > 1:
            enqueue_ops = []
            for _ in range(num_readers):
                _, value = tf.TextLineReader().read(names)
                enqueue_ops.append(lines.enqueue([value]))
            tf.train.add_queue_runner(tf.train.QueueRunner(lines, enqueue_ops))
            line = lines.dequeue()
        else:
            _, line = tf.TextLineReader().read(names)

        examples = []
        for thread_id in range(num_threads):
            number, square = tf.decode_csv(tf.reshape(line, []), [[0], [0]])
            examples.append([distort(number, thread_id), square])
        return tf.train.batch_join(examples, batch_size=50)


numbers, squares = batch_inputs("--eval" not in sys.argv, 2, 2)
seen = {int(number) for batch in fetch(numbers, 60) for number in batch}
print(numbers.shape, sorted({n // 10 for n in seen}), sorted({n % 10 for n in seen}))
(summary,) = fetch(tf.summary.merge_all(), 1)
print([v.tag for v in tf.Summary.FromString(summary).value if "fraction" not in v.tag])
