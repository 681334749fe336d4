import tensorflow.compat.v1 as tf
from harness import SPEC, records, show, tables


def inputs(paths, is_text, compressed=False):
    names = tf.train.string_input_producer(paths, shuffle=False)
    if is_text:
        reader = tf.TextLineReader()
    else:
        reader = tf.TFRecordReader(options=tf.io.TFRecordOptions("ZLIB") if compressed else None)
    _, record = reader.read(names)
    if is_text:
        label = tf.decode_csv(record, [[0], [0]])[0]
    else:
        label = tf.cast(tf.parse_single_example(record, SPEC)["label"], tf.int32)
    return tf.train.batch([label], 3)


show([inputs(tables(), True), inputs(records(options="ZLIB"), False, compressed=True)])
