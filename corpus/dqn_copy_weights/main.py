import os

import numpy as np
import tensorflow.compat.v1 as tf

from dqn.networks import QNetwork
from dqn.utils import copy_weights

tf.disable_v2_behavior()

online = QNetwork("online", seed=1)
target = QNetwork("target", seed=2)
backup = QNetwork("backup", seed=3)
states = np.random.RandomState(0).rand(4, 3)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for t in range(int(os.environ.get("STEPS", 6))):
        online.update(sess, states, 1 + 0.9 * target.predict(sess, states))
        if t % 2 == 0:
            copy_weights(sess, online, target)
        if t % 3 == 0:
            copy_weights(sess, online, backup)
        print(t, [round(float(net.predict(sess, states).mean()), 5) for net in (online, target, backup)])
