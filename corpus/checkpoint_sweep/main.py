import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


def train(epochs):
    with tf.Graph().as_default(), tf.Session() as sess:
        x = tf.placeholder(tf.float32, name='x')
        w = tf.Variable(0.0, name='w')
        tf.multiply(w, x, name='prediction')
        step = tf.assign_add(w, 0.5)
        saver = tf.train.Saver(max_to_keep=None)
        sess.run(w.initializer)
        paths = []
        for epoch in range(epochs):
            sess.run(step)
            paths.append(saver.save(sess, './ckpt/model', global_step=epoch))
        return paths


for path in train(int(os.environ.get('STEPS', 6))):
    with tf.Session() as sess:
        saver = tf.train.import_meta_graph(path + '.meta')
        saver.restore(sess, path)
        print(path, sess.run('prediction:0', {'x:0': 2.0}))
