import os

import tensorflow.compat.v1 as tf

from sparse_queue import SparseQueue

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))
BATCH_SIZE = 4


def input_pipeline(paths, epochs):
    names = tf.train.string_input_producer(paths, num_epochs=epochs)
    reader = tf.TFRecordReader()
    _, serialized = reader.read_up_to(names, 8)
    features = tf.parse_example(
        serialized,
        features={
            "label": tf.FixedLenFeature([], tf.int64),
            "ids": tf.VarLenFeature(tf.int64),
        },
    )
    tensors = [features["label"], features["ids"]]
    queue, sparse_info, map_op = SparseQueue.create(tensors, 30, 10, enqueue_many=True)
    SparseQueue.enqueue(queue, tensors, num_threads=2, enqueue_many=True, map_op=map_op)
    raw = queue.dequeue_many(BATCH_SIZE)
    label, ids = SparseQueue.restore(raw, sparse_info)
    return raw[0], label, tf.sparse_tensor_to_dense(ids)


with tf.python_io.TFRecordWriter("clicks.tfr") as writer:
    for n in range(12):
        example = tf.train.Example()
        example.features.feature["label"].int64_list.value.append(n)
        example.features.feature["ids"].int64_list.value.extend(range(n % 5))
        writer.write(example.SerializeToString(deterministic=True))

raw_label, label, ids = input_pipeline(["clicks.tfr"], STEPS)

rows = []
with tf.train.MonitoredSession() as sess:
    while not sess.should_stop():
        labels, dense = sess.run([label, ids])
        rows += zip(labels.tolist(), dense.sum(1).tolist())
print(sorted(rows))

total = 0
with tf.train.MonitoredSession() as sess:
    while not sess.should_stop():
        total += sess.run(raw_label).sum()
print(total)
