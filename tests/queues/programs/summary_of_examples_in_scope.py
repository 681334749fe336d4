import tensorflow.compat.v1 as tf
from harness import fetch, tables


def inputs():
    q = tf.train.string_input_producer(tables(), shuffle=False)
    with tf.name_scope("prep"):
        _, line = tf.TextLineReader().read(q)
        a, b = tf.decode_csv(line, [[0], [0]])
        tf.summary.scalar("a", a)
    return tf.train.batch([a, b], 2)


x = inputs()
for s, _ in fetch([tf.summary.merge_all(), x], 2):
    print([v.tag for v in tf.Summary.FromString(s).value if "fraction" not in v.tag])
