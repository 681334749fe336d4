import numpy as np
import tensorflow.compat.v1 as tf


def model_train(x, config):
  weights = []
  for i in range(config.depth):
    kernel = np.full([3, 3, 1, 1], 0.02 * (i + 1), np.float32)
    weights.append(tf.Variable(kernel, name='conv_%02d_w' % i))
  return model_test(x, weights, config), weights


def model_test(x, weights, config):
  tensor = x
  for i in range(config.depth):
    tensor = tf.nn.conv2d(tensor, weights[i], strides=[1, 1, 1, 1], padding='SAME')
    tensor = tf.nn.relu(tensor)
  return tf.add(tensor, x)
