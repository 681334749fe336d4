import tensorflow.compat.v1 as tf
from harness import SPEC, records, show

names = tf.train.string_input_producer(records(), num_epochs=3, shuffle=False)
_, serialized = tf.TFRecordReader().read(names)
chunk = tf.train.batch([serialized], 4)
labels = tf.parse_example(chunk, SPEC)["label"]
show(tf.train.batch([labels, labels * 2], 2))
