import tensorflow.compat.v1 as tf
from harness import SPEC, records, show

q = tf.train.string_input_producer(records(), 2, shuffle=False)
_, s = tf.TFRecordReader().read_up_to(q, 4)
f = tf.parse_example(s, SPEC)
show(tf.train.batch(f, 3, enqueue_many=True))
