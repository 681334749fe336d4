import tensorflow as tf
from harness import SPEC, records, show


def inputs(num_epochs=None):
    is_finite = num_epochs is not None
    names = tf.train.string_input_producer(records(), num_epochs, shuffle=False)
    _, record = tf.TFRecordReader().read(names)
    label = tf.parse_single_example(record, SPEC)["label"]
    steps = tf.range(label % 3)
    return tf.train.batch([steps, label], 4, dynamic_pad=True, allow_smaller_final_batch=is_finite)


show(inputs())
with tf.Graph().as_default():
    show(inputs(1))
