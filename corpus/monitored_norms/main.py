import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
LAST_STEP = int(os.environ.get('STEPS', 6))


def build_inspector():
  graph = tf.Graph()
  with graph.as_default():
    values = tf.placeholder(tf.float32, [3])
  return tf.Session(graph=graph), values


def train():
  inspector, values = build_inspector()
  w = tf.get_variable('w', initializer=np.array([3., -2., 1.], np.float32))
  step = tf.train.get_or_create_global_step()
  train_op = tf.train.AdagradOptimizer(0.5).minimize(tf.nn.l2_loss(w), global_step=step)

  hooks = [tf.train.StopAtStepHook(last_step=LAST_STEP)]
  with tf.train.MonitoredSession(hooks=hooks) as mon_sess:
    while not mon_sess.should_stop():
      weights = mon_sess.run_step_fn(lambda step_context: step_context.session.run(w))
      mon_sess.run(train_op)
      print('|w| = %.5f' % inspector.run(tf.norm(values), {values: weights}))


if __name__ == '__main__':
  train()
