import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Config(object):
  learning_rate = 1
  lr_decay = 0.5
  decay_after = 2
  max_epoch = int(os.environ.get("STEPS", 6))


config = Config()
w = tf.get_variable("w", initializer=np.float32([1.0, 2.0]))
cost = 0.1 * tf.reduce_sum(tf.square(w - 4.0))
lr = tf.Variable(0.0, trainable=False)
train_op = tf.train.GradientDescentOptimizer(lr).minimize(cost)

with tf.Session() as session:
  tf.global_variables_initializer().run()
  for i in range(config.max_epoch):
    decay = config.lr_decay ** max(i - config.decay_after, 0)
    session.run(tf.assign(lr, config.learning_rate * decay))
    session.run(train_op)
    print("Epoch: %d Learning rate: %.3f Cost: %.4f" % (i + 1, session.run(lr), session.run(cost)))
