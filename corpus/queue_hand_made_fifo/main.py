import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))

points = np.arange(20).reshape(10, 2)
classes = [n % 3 for n in range(10)]

queue = tf.FIFOQueue(capacity=12, dtypes=[tf.float32, tf.int64], shapes=[[2], []])
enqueue_op = queue.enqueue_many([points, classes])
runner = tf.train.QueueRunner(queue, [enqueue_op])
x, y = queue.dequeue_many(4)
print(x.dtype.name, x.shape, y.dtype.name, y.shape)

with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = runner.create_threads(sess, coord=coord, start=True)
    for step in range(STEPS):
        if coord.should_stop():
            break
        print(*sess.run([x, y]))
    coord.request_stop()
    coord.join(threads)
