import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Policy:
    def __init__(self):
        self.obs = tf.placeholder(tf.float32, [None, 3])
        kernel = tf.Variable(tf.zeros([3, 2]))
        bias = tf.Variable(tf.zeros([2]))
        self.action = tf.tanh(tf.matmul(self.obs, kernel) + bias)
        self.params = [kernel, bias]
        self.sess = tf.Session()
        self.sess.run(tf.variables_initializer(self.params))

    def act(self, obs):
        return self.sess.run(self.action, {self.obs: obs})

    def get_weights(self):
        return self.sess.run(self.params)

    def set_weights(self, weights):
        self.sess.run([p.assign(w) for p, w in zip(self.params, weights)])
