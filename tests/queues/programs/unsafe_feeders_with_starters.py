import threading

import numpy as np
import tensorflow.compat.v1 as tf
from harness import plain


class Clips:
    """It feeds in two places, and fills one array over and over."""

    def __init__(self):
        self.threads = []
        self.clip = tf.placeholder(tf.float32)
        self.queue = tf.PaddingFIFOQueue(8, [tf.float32], shapes=[(None,)])
        self.enqueue = self.queue.enqueue([self.clip])

    def dequeue(self, size):
        return self.queue.dequeue_many(size)

    def thread_main(self, sess):
        samples = np.zeros(4096, np.float32)
        for number in range(8):
            samples[:] = number
            if number % 4:
                sess.run(self.enqueue, feed_dict={self.clip: samples})
            else:
                feed = {self.clip: np.ones(2, np.float32)}
                sess.run(self.enqueue, feed)

    def start_threads(self, sess, count=1):
        for _ in range(count):
            thread = threading.Thread(target=self.thread_main, args=(sess,))
            thread.start()
            self.threads.append(thread)
        return self.threads


class Documents:
    """The method that starts the thread loads the data first."""

    def __init__(self):
        columns = [(tf.string, [None]), (tf.int32, [])]
        self.inputs = [tf.placeholder(dtype, shape) for dtype, shape in columns]
        dtypes, shapes = zip(*columns)  # noqa: B905
        queue = tf.PaddingFIFOQueue(8, dtypes, shapes)
        self.put = queue.enqueue(self.inputs)
        self.document = queue.dequeue()

    def start_feeding(self, session):
        texts = ["a b", "c", "d e f"]

        def feed():
            for text in texts:
                row = text.split(), len(text)
                session.run(self.put, {key: value for key, value in zip(self.inputs, row)})  # noqa: B905, C416

        self.thread = threading.Thread(target=feed)
        self.thread.start()


clips, documents = Clips(), Documents()
ends = clips.dequeue(4)[:, :3]
with tf.Session() as sess:
    clips.start_threads(sess)
    documents.start_feeding(sess)
    for _ in range(2):
        print(plain(sess.run([ends, documents.document])))
