import tensorflow.compat.v1 as tf
from harness import SPEC, records, show

names = tf.train.string_input_producer(records(), num_epochs=2, shuffle=False)
_, serialized = tf.TFRecordReader().read(names)
features = tf.parse_single_example(serialized, features=SPEC)
ids = tf.sparse_tensor_to_dense(features["ids"])
label = tf.cast(features["label"], tf.float32) / 2
show(tf.train.batch([ids, label], 3, dynamic_pad=True))
