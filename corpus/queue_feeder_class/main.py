import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))


class Reader:
    def __init__(self, files, batch_size=3, num_threads=1, training=False, name=''):
        self.files = files
        self.batch_size = batch_size
        self.num_threads = num_threads
        self.training = training
        self.name = name
        self.reader = tf.TextLineReader(skip_header_lines=1)

    def feed(self):
        with tf.name_scope(self.name):
            filename_queue = tf.train.string_input_producer(self.files, shuffle=self.training)
            _, line = self.reader.read(filename_queue)
            value = self._preprocess(tf.string_to_number(line))
            if self.training:
                return tf.train.shuffle_batch(
                    [value], batch_size=self.batch_size, num_threads=self.num_threads,
                    capacity=10 + 3 * self.batch_size, min_after_dequeue=10)
            return tf.train.batch([value], self.batch_size)

    def _preprocess(self, value):
        if self.training:
            value += tf.random_uniform([], 0, 0.5)
        return value * 2


for name, first in (('x.txt', 0), ('y.txt', 100)):
    with open(name, 'w') as out:
        out.write('value\n' + ''.join('%d\n' % (first + n) for n in range(5)))

x = Reader(['x.txt', 'y.txt'], name='X').feed()
y = Reader(['y.txt'], num_threads=2, training=True, name='Y').feed()

sess = tf.Session()
coord = tf.train.Coordinator()
threads = tf.train.start_queue_runners(sess=sess, coord=coord)
try:
    for _ in range(STEPS):
        plain, noisy = sess.run([x, y])
        print(plain, noisy.min() >= 200, len(set(noisy % 1)) > 1)
finally:
    coord.request_stop()
    coord.join(threads)
