import os

import numpy as np
import tensorflow.compat.v1 as tf

from alexnet import AlexNet

tf.disable_v2_behavior()

np.savez("pretrained.npz", conv1=[1.0, 2.0], conv2=[0.5, 0.25], fc8=[9.0, 9.0])
model = AlexNet(skip_layers=["fc8"])

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    model.load_initial_weights(sess, "pretrained.npz")
    for step in range(int(os.environ.get("STEPS", 6))):
        sess.run(model.finetune)
        print(step, "%.4f" % sess.run(model.score))
