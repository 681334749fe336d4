import threading

import tensorflow.compat.v1 as tf
from harness import plain

clip = tf.placeholder(tf.float32, [None])
label = tf.placeholder(tf.int32, [])
waiting = tf.PaddingFIFOQueue(4, [tf.float32, tf.int32], shapes=[[None], []])
put = waiting.enqueue([clip, label])
batch = waiting.dequeue_up_to(2)


def produce(sess, count):
    for n in range(count):
        sess.run(put, feed_dict={label: n, clip: [float(n)] * (1 + n % 3)})
    sess.run(waiting.close())


with tf.Session() as sess:
    thread = threading.Thread(target=produce, args=(sess, 5))
    thread.daemon = True
    thread.start()
    try:
        while True:
            print(plain(sess.run(batch)))
    except tf.errors.OutOfRangeError:
        thread.join()
