import glob
import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

n_epochs = int(os.environ.get('STEPS', 6))
ckpt_dir = './ckpt'
if not os.path.exists(ckpt_dir):
    os.makedirs(ckpt_dir)

w = tf.Variable([4.0, -3.0], name='w')
train = tf.train.GradientDescentOptimizer(0.25).minimize(tf.nn.l2_loss(w))

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for epoch in range(n_epochs):
        sess.run(train)
        saver = tf.train.Saver()
        save_path = saver.save(sess, ckpt_dir + '/model.ckpt', global_step=epoch)
        print('Model saved in file: %s' % save_path)

print(len(glob.glob(ckpt_dir + '/*.index')), 'checkpoints')
print(tf.train.load_variable(ckpt_dir + '/model.ckpt-0', 'w'))
