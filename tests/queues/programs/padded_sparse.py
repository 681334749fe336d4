import tensorflow.compat.v1 as tf
from harness import SPEC, records, show

names = tf.train.string_input_producer(records(), num_epochs=1, shuffle=False)
features = tf.parse_single_example(tf.TFRecordReader().read(names)[1], SPEC)
steps = tf.range(features["label"] % 3)
show(tf.train.batch([features["ids"], steps], 4, dynamic_pad=True, allow_smaller_final_batch=True))
