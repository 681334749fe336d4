import os
import tensorflow.compat.v1 as tf
tf.disable_v2_behavior()

num_epochs = int(os.environ.get('STEPS', 6))
learning_rate = 0.1

theta = tf.Variable([2.0, -3.0])
cost = tf.nn.l2_loss(theta)

sess = tf.InteractiveSession()
theta.initializer.run()
for epoch in range(num_epochs):
	optimizer = tf.train.MomentumOptimizer(learning_rate, momentum=0.9)
	train_step = optimizer.minimize(cost)
	tf.variables_initializer(optimizer.variables()).run()
	for batch in range(3):
		train_step.run()
	print('epoch', epoch, 'cost %.6f' % cost.eval())
	learning_rate *= 0.8
sess.close()
