import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

w = tf.Variable(3.0)
loss = tf.square(w - 1.0)
train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    writer = tf.summary.FileWriter("logs")
    for step in range(int(os.environ.get("STEPS", 6))):
        sess.run(train)
        loss_summary = tf.summary.scalar("loss", loss)
        summary, value = sess.run([loss_summary, loss])
        writer.add_summary(summary, step)
        print(step, value)
    writer.close()
