import os

import tensorflow.compat.v1 as tf

from progressive import Network

tf.disable_v2_behavior()

net = Network()
with tf.Session() as sess:
    for stage in range(int(os.environ.get("STEPS", 6)) // 2):
        net.add_block()
        sess.run(tf.global_variables_initializer())
        print("stage", stage, "output", sess.run(net.output))
        path = tf.train.Saver().save(sess, "./stages/net", stage, write_meta_graph=False)
        print([name for name, _ in tf.train.list_variables(path)])
