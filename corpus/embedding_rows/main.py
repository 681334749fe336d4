import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

VOCAB = 50
shown = min(int(os.environ.get("STEPS", 6)), VOCAB)

embeddings = tf.Variable(np.random.RandomState(6).randn(VOCAB, 3), dtype=tf.float32)
probe = tf.placeholder(tf.float32, [3])
similarity = tf.reduce_sum(embeddings * probe, 1)

with tf.Session() as sess, open("vectors.tsv", "w") as tsv:
    sess.run(embeddings.initializer)
    feed = {probe: [1, 0, -1]}
    for word_id in range(shown):
        vector, sim = sess.run([embeddings[word_id], similarity[word_id]], feed)
        tsv.write("\t".join("%.4f" % v for v in vector) + "\n")
        print(word_id, "%.4f" % sim)
    print(len(feed), "input was fed")
