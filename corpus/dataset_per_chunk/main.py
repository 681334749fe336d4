import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

BATCH_SIZE = 2


def read_chunk(index):
    return np.random.RandomState(index).rand(4, 3).astype(np.float32)


def main():
    x = tf.placeholder(tf.float32, [None, 3])
    mean = tf.Variable(tf.zeros([3]))
    update = tf.assign(mean, 0.8 * mean + 0.2 * tf.reduce_mean(x, 0))

    with tf.Session() as sess:
        sess.run(mean.initializer)
        for index in range(int(os.environ.get("STEPS", 6))):
            chunk = read_chunk(index)
            dataset = tf.data.Dataset.from_tensor_slices(chunk).batch(BATCH_SIZE)
            iterator = tf.data.make_initializable_iterator(dataset)
            next_batch = iterator.get_next()
            sess.run(iterator.initializer)
            for _ in range(len(chunk) // BATCH_SIZE):
                value = sess.run(update, {x: sess.run(next_batch)})
            print("chunk", index, value)


if __name__ == "__main__":
    main()
