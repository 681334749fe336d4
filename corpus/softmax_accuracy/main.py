'''
Logistic regression on three blobs.
'''
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()

# Parameters
learning_rate = 0.1
training_epochs = int(os.environ.get("STEPS", 6))
display_step = 2

rs = np.random.RandomState(3)
classes = rs.randint(3, size=60)
train_X = rs.randn(60, 4) + np.eye(3, 4)[classes] * 2
train_Y = np.eye(3)[classes]

# tf Graph Input
x = tf.placeholder("float", [None, 4])
y = tf.placeholder("float", [None, 3])
W = tf.Variable(tf.zeros([4, 3]))
b = tf.Variable(tf.zeros([3]))

pred = tf.nn.softmax(tf.matmul(x, W) + b)
cost = tf.reduce_mean(-tf.reduce_sum(y*tf.log(pred), axis=1))
optimizer = tf.train.GradientDescentOptimizer(learning_rate).minimize(cost)

with tf.Session():
    tf.global_variables_initializer().run()

    for epoch in range(training_epochs):
        for i in range(0, 40, 20):
            optimizer.run({x: train_X[i:i+20], y: train_Y[i:i+20]})

        if (epoch+1) % display_step == 0:
            # Test model
            correct_prediction = tf.equal(tf.argmax(pred, 1), tf.argmax(y, 1))
            # Calculate accuracy
            accuracy = tf.reduce_mean(tf.cast(correct_prediction, "float"))
            print("Epoch:", '%04d' % (epoch+1), "Accuracy:", accuracy.eval({x: train_X[40:], y: train_Y[40:]}))

    print("Optimization Finished!")
