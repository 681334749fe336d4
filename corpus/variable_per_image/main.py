import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Attack(object):
    def __init__(self, sess):
        self.sess = sess
        self.weights = tf.constant([1.0, -2.0, 0.5])

    def perturb(self, image):
        adversarial = tf.Variable(image, dtype=tf.float32)
        nudge = tf.assign_add(adversarial, 0.05 * tf.sign(self.weights))
        self.sess.run(adversarial.initializer)
        for _ in range(3):
            result = self.sess.run(nudge)
        return result


with tf.Session() as sess:
    attack = Attack(sess)
    for image in np.random.RandomState(0).rand(int(os.environ.get("STEPS", 6)), 3):
        print(np.round(attack.perturb(image), 4))
