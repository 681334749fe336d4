import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))

paths = ["shard%d.gz" % n for n in range(4)]
options = tf.python_io.TFRecordOptions(tf.python_io.TFRecordCompressionType.GZIP)
for n, path in enumerate(paths):
    with tf.python_io.TFRecordWriter(path, options) as writer:
        writer.write(b"%d first" % n)
        writer.write(b"%d second" % n)

_, record = tf.TFRecordReader(options=options).read(tf.train.string_input_producer(paths, seed=3))
records = tf.train.batch([record], 3)

row, target = tf.train.slice_input_producer([np.eye(5, dtype="int32"), list("abcde")], seed=11)
batch = tf.train.batch({"hot": tf.argmax(row), "name": target}, 4)

with tf.train.MonitoredSession() as sess:
    for _ in range(STEPS):
        found = sess.run(batch)
        print(sess.run(records), found["hot"], found["name"])
