import tensorflow.compat.v1 as tf
from harness import show


def encode(word):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [5]), -1)
    return table.lookup(word)


word = tf.train.string_input_producer(["a", "b"], shuffle=False).dequeue()
show(tf.train.batch([encode(word)], 3))
