import numpy as np
import tensorflow.compat.v1 as tf


class AlexNet(object):
    def __init__(self, skip_layers):
        self.skip_layers = skip_layers
        net = 1.0
        for name in ("conv1", "conv2", "fc8"):
            with tf.variable_scope(name):
                weights = tf.get_variable("weights", initializer=[1.0, 1.0])
            net = net * weights
        self.score = tf.reduce_sum(net)
        self.finetune = tf.assign_sub(weights, 0.1 * net)

    def load_initial_weights(self, session, path):
        for name, data in np.load(path).items():
            if name not in self.skip_layers:
                with tf.variable_scope(name, reuse=True):
                    session.run(tf.get_variable("weights").assign(data))
