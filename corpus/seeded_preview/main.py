import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

scale = tf.Variable(1.0)
grow = tf.assign_add(scale, 0.5)


def generator(z):
    return tf.tanh(scale * z)


with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(int(os.environ.get("STEPS", 6))):
        sess.run(grow)
        # The same latent vector every time, so that the previews can be compared.
        z = tf.random_normal([3], stddev=0.2, seed=42)
        print(epoch, ["%.4f" % v for v in sess.run(generator(z))])
