import os

import numpy as np
import tensorflow.compat.v1 as tf

from utils.metrics import psnr

tf.disable_v2_behavior()

clean = np.random.RandomState(0).rand(4, 4).astype(np.float32)
estimate = tf.Variable(tf.zeros([4, 4]))
train_step = tf.train.GradientDescentOptimizer(0.2).minimize(tf.nn.l2_loss(estimate - clean))

with tf.Session() as sess:
    sess.run(estimate.initializer)
    for ep in range(int(os.environ.get('STEPS', 6))):
        train_step.run()
        print('Epoch: [%2d], PSNR: [%.3f]' % (ep + 1, psnr(clean, estimate.eval())))
