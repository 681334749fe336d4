import threading

import tensorflow.compat.v1 as tf
from harness import plain


class Feeder:
    def __init__(self, coord):
        self._coord, self._count = coord, 0
        self._placeholders = [tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [])]
        queue = tf.FIFOQueue(8, [tf.int32, tf.float32])
        self._enqueue_op = queue.enqueue(self._placeholders)
        self.words, self.weight = queue.dequeue()
        self.words.set_shape(self._placeholders[0].shape)
        self.weight.set_shape(self._placeholders[1].shape)

    def start_threads(self, session):
        self._session = session
        thread = threading.Thread(name="background", target=self._enqueue_groups)
        thread.daemon = True
        thread.start()

    def _enqueue_groups(self):
        while not self._coord.should_stop() and self._count < 5:
            self._count += 1
            feed_dict = dict(zip(self._placeholders, self._row()))  # noqa: B905
            self._session.run(self._enqueue_op, feed_dict=feed_dict)

    def _row(self):
        return [list(range(self._count)), self._count / 2]


class FeedingThread(threading.Thread):
    def __init__(self, coord):
        super().__init__(daemon=True)
        self._coord, self._groups = coord, 0
        self._inputs = [tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])]
        queue = tf.FIFOQueue(2, [tf.int32, tf.int32])
        self._put = queue.enqueue(self._inputs)
        self.group, self.member = queue.dequeue()

    def start_in_session(self, session):
        self._session = session
        self.start()

    def run(self):
        try:
            while not self._coord.should_stop():
                self._enqueue_next_group()
        except Exception as error:
            self._coord.request_stop(error)

    def _enqueue_next_group(self):
        self._groups += 1
        for member in range(2):
            row = [self._groups, member]
            self._session.run(self._put, dict(zip(self._inputs, row)))  # noqa: B905


groups = FeedingThread(tf.train.Coordinator())
feeder = Feeder(tf.train.Coordinator())
print(feeder.words.shape.as_list(), feeder.weight.shape.as_list())
with tf.Session() as sess:
    feeder.start_threads(sess)
    groups.start_in_session(sess)
    for _ in range(5):
        print(plain(sess.run([feeder.words, feeder.weight, groups.group, groups.member])))
