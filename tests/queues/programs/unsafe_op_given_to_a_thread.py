import threading

import tensorflow.compat.v1 as tf
from harness import plain


def load(sess, put, coord, rows, count):
    for number in range(count):
        if not coord.should_stop():
            sess.run(put, {rows: [[number, 1], [number, 2], [number, 3]]})


def main():
    rows = tf.placeholder(tf.int32, [None, 2])
    waiting = tf.FIFOQueue(20, [tf.int32], [[2]])
    put = waiting.enqueue_many([rows])
    batch = waiting.dequeue_many(4)
    sess, coord = tf.Session(), tf.train.Coordinator()
    thread = threading.Thread(target=load, args=(sess, put, coord, rows, 3))
    thread.start()
    for _ in range(2):
        print(plain(sess.run(batch)))
    coord.request_stop()
    coord.join([thread])
    sess.run(waiting.close(cancel_pending_enqueues=True))


main()
