import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

dataset = tf.data.Dataset.range(5).batch(2)

with tf.Session() as sess:
    for epoch in range(int(os.environ.get("STEPS", 6)) // 2):
        iterator = tf.data.make_one_shot_iterator(dataset)
        next_batch = iterator.get_next()
        seen = []
        while True:
            try:
                seen.extend(sess.run(next_batch).tolist())
            except tf.errors.OutOfRangeError:
                break
        print("epoch", epoch, seen)
