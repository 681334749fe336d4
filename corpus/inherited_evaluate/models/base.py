import tensorflow.compat.v1 as tf


class BaseModel(object):
    def __init__(self, sess):
        self.sess = sess
        self.x = tf.placeholder(tf.float32, [None])
        self.y = tf.placeholder(tf.float32, [None])
        self.build()
        self.loss = tf.losses.mean_squared_error(self.y, self.output)
        self.train_op = tf.train.GradientDescentOptimizer(0.3).minimize(self.loss)

    def build(self):
        raise NotImplementedError

    def evaluate(self, x, y):
        mae = tf.reduce_mean(tf.abs(self.output - self.y))
        return self.sess.run(mae, feed_dict={self.x: x, self.y: y})

    def fit(self, x, y, epochs):
        for epoch in range(epochs):
            self.sess.run(self.train_op, feed_dict={self.x: x, self.y: y})
            self.on_epoch_end(epoch, x, y)

    def on_epoch_end(self, epoch, x, y):
        print('%s %d mae=%.5f' % (type(self).__name__, epoch, self.evaluate(x, y)))
