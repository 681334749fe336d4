import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

NUM_TOWERS = 2


def inference(net):
  for depth in range(2):
    with tf.variable_scope('layer%d' % depth):
      w = tf.get_variable('w', initializer=np.eye(2, dtype=np.float32))
      net = tf.tanh(tf.matmul(net, w))
  return net


with tf.Session() as sess:
  inputs = tf.placeholder(tf.float32, [4, 2])
  tower_losses = []
  for i, shard in enumerate(tf.split(inputs, NUM_TOWERS)):
    with tf.name_scope('tower_%d' % i), tf.variable_scope('net', reuse=i > 0):
      tower_losses.append(tf.nn.l2_loss(inference(shard) - 0.25))
  loss = tf.add_n(tower_losses) / NUM_TOWERS
  opt = tf.train.GradientDescentOptimizer(0.2)
  clipped = [(tf.clip_by_value(g, -1.0, 1.0), v) for g, v in opt.compute_gradients(loss)]
  train_op = opt.apply_gradients(clipped)
  sess.run(tf.global_variables_initializer())

  feed = {inputs: np.linspace(0, 1, 8).reshape(4, 2)}
  for step in range(int(os.environ.get('STEPS', 6))):
    sess.run(train_op, feed)
    print('%d: %.5f' % (step, sess.run(loss, feed)))
