import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

frames_seen = tf.Variable(0, dtype=tf.int64, name='frames_seen')
episodes = tf.Variable(0, name='episodes')


def play(seed):
    return 20 + seed * 7 % 11


sess = tf.InteractiveSession()
tf.global_variables_initializer().run()

for game in range(int(os.environ.get('STEPS', 6))):
    length = play(game)
    total = sess.run(frames_seen.assign_add(length))
    count = tf.assign_add(episodes, 1).eval()
    print('episode {} lasted {}, {} frames so far'.format(count, length, total))
