import tensorflow.compat.v1 as tf
from harness import records, show, tables


def record_keys(paths):
    key, value = tf.TFRecordReader().read(tf.train.string_input_producer(paths, shuffle=False))
    return tf.train.batch([key, tf.strings.length(value)], 4)


names = tf.train.string_input_producer(tables(), shuffle=False)
line_keys, lines = tf.TextLineReader(skip_header_lines=2).read_up_to(names, 2)
fixed = tf.FixedLengthRecordReader(3, header_bytes=2, footer_bytes=1).read(
    tf.train.string_input_producer(["a.csv"])
)
show([record_keys(records()), line_keys, lines, fixed[0], fixed[1]])
