import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

with tf.python_io.TFRecordWriter("queries.tfr") as writer:
    for n in range(10):
        example = tf.train.Example()
        example.features.feature["terms"].int64_list.value.extend(range(n % 4))
        example.features.feature["clicks"].int64_list.value.append(n % 3)
        writer.write(example.SerializeToString(deterministic=True))

spec = {"terms": tf.VarLenFeature(tf.int64), "clicks": tf.FixedLenFeature([], tf.int64)}
names = tf.train.string_input_producer(["queries.tfr"])
_, records = tf.TFRecordReader().read_up_to(names, 4)
queries = tf.parse_example(records, spec)
batch = tf.train.maybe_batch(queries, queries["clicks"] > 0, 3, enqueue_many=True)

with tf.train.MonitoredSession() as sess:
    for _ in range(int(os.environ.get("STEPS", 6))):
        found = sess.run(batch)
        print(found["clicks"], found["terms"].values, found["terms"].dense_shape)
