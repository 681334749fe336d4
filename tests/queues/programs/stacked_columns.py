import tensorflow.compat.v1 as tf
from harness import show, tables

q = tf.train.string_input_producer(tables(), shuffle=False)
_, v = tf.TextLineReader().read(q)
xy = tf.decode_csv(v, record_defaults=[[0.0], [0.0]])
x, y = tf.train.batch([xy[0:-1], xy[-1:]], batch_size=4)
show([x, y])
