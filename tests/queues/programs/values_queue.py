"""The shape of the input code of im2txt."""

import tensorflow.compat.v1 as tf
from harness import SPEC, records, show


def prefetch_input_data(reader, files, is_training, batch_size, num_reader_threads=1):
    if is_training:
        filename_queue = tf.train.string_input_producer(files, shuffle=True, capacity=16)
        capacity = 10 + 100 * batch_size
        values_queue = tf.RandomShuffleQueue(capacity, 10, dtypes=[tf.string], name="random")
    else:
        filename_queue = tf.train.string_input_producer(files, shuffle=False, capacity=1)
        capacity = 3 * batch_size
        values_queue = tf.FIFOQueue(capacity=capacity, dtypes=[tf.string], name="fifo")

    enqueue_ops = []
    for _ in range(num_reader_threads):
        _, value = reader.read(filename_queue)
        enqueue_ops.append(values_queue.enqueue([value]))
    tf.train.queue_runner.add_queue_runner(
        tf.train.queue_runner.QueueRunner(values_queue, enqueue_ops)
    )
    tf.summary.scalar(
        "queue/%s/fraction_of_%d_full" % (values_queue.name, capacity),  # noqa: UP031
        tf.cast(values_queue.size(), tf.float32) * (1.0 / capacity),
    )
    return values_queue


def batch_with_dynamic_pad(labels_and_ids, batch_size, queue_capacity):
    enqueue_list = []
    for label, ids in labels_and_ids:
        mask = tf.ones(tf.shape(ids), tf.int32)
        enqueue_list.append([label, ids, mask])
    labels, padded, masks = tf.train.batch_join(
        enqueue_list, batch_size=batch_size, capacity=queue_capacity, dynamic_pad=True
    )
    return labels, padded, masks


class Model:
    def __init__(self, mode, threads):
        self.mode, self.threads = mode, threads
        self.reader = tf.TFRecordReader()

    def process(self, label, thread_id):
        return label + 100 * (thread_id + 1)

    def build_inputs(self):
        input_queue = prefetch_input_data(self.reader, records(), self.mode == "train", 3)
        labels_and_ids = []
        for thread_id in range(self.threads):
            serialized = input_queue.dequeue()
            features = tf.parse_single_example(serialized, SPEC)
            label = self.process(features["label"], thread_id=thread_id)
            labels_and_ids.append([label, features["ids"].values])
        queue_capacity = 2 * self.threads * 3
        return batch_with_dynamic_pad(labels_and_ids, batch_size=3, queue_capacity=queue_capacity)


show(Model("eval", 1).build_inputs())
