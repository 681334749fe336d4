import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


def build():
    w = tf.Variable([1.0, -2.0])
    loss = tf.nn.l2_loss(w)
    return {"w": w, "loss": loss, "train": tf.assign(w, 0.8 * w)}


def describe(loss, w):
    return "%.2f%% %.4f %.4f" % (loss * 100, -w[0], np.abs(w).max())


ops = build()
total = 0.0
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for step in range(int(os.environ.get("STEPS", 6))):
        sess.run(ops["train"])
        loss, w = sess.run([ops["loss"], ops["w"]])
        total += loss / 2 + ops["w"].eval()[1] ** 2
        width = ops["w"].shape[0] * 2
        print(describe(loss, w), width, "%.4f" % total)
