import numpy as np
import tensorflow.compat.v1 as tf


class HashingEncoder(object):
    def __init__(self, buckets, size):
        self.buckets = buckets
        self.table = tf.Variable(np.random.RandomState(8).randn(buckets, size).astype(np.float32))

    def __call__(self, sentences):
        ids = tf.string_to_hash_bucket_fast(sentences, self.buckets)
        return tf.nn.l2_normalize(tf.gather(self.table, ids), axis=1)
