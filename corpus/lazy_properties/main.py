import functools
import os

import tensorflow.compat.v1 as tf

from decorators import lazy_property

tf.disable_v2_behavior()


class Model:
    def __init__(self):
        self.weight = tf.Variable(2.0)

    @lazy_property
    def error(self):
        return tf.square(self.weight - 0.5)

    @lazy_property
    def optimize(self):
        return tf.train.GradientDescentOptimizer(0.1).minimize(self.error)


@functools.lru_cache(maxsize=None)
def magnitude(variable):
    return tf.abs(variable)


model = Model()
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(int(os.environ.get("STEPS", 6))):
        sess.run(model.optimize)
        print("%.5f %.5f" % (sess.run(model.error), sess.run(magnitude(model.weight))))
