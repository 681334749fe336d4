import tensorflow.compat.v1 as tf
from harness import SPEC, records, show_rows

names = tf.train.string_input_producer(records(), num_epochs=2)
examples = tf.RandomShuffleQueue(capacity=12, min_after_dequeue=3, dtypes=[tf.string])
enqueue_ops = []
for _ in range(3):
    reader = tf.TFRecordReader()
    _, value = reader.read(names)
    enqueue_ops.append(examples.enqueue([value]))
tf.train.add_queue_runner(tf.train.QueueRunner(examples, enqueue_ops))
serialized = examples.dequeue()

parsed = []
for _ in range(2):
    label = tf.parse_single_example(serialized, SPEC)["label"]
    parsed.append([label, label * label])
show_rows(*tf.train.batch_join(parsed, 4))
