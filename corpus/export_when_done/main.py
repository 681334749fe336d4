import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

max_steps = int(os.environ.get("STEPS", 6))
w = tf.Variable([2.0, -1.0], name="w")
train_op = tf.assign(w, 0.7 * w)

with tf.Session() as sess:
	sess.run(tf.global_variables_initializer())
	step = 0
	while True:
		sess.run(train_op)
		step += 1
		if step >= max_steps:
			print("final norm %.5f" % sess.run(tf.norm(w)))
			print(tf.train.Saver().save(sess, "./export/final"))
			break
