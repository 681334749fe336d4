import os

import numpy as np
import tensorflow.compat.v1 as tf

from encoder import HashingEncoder

tf.disable_v2_behavior()

QUESTIONS = ["how old are you", "what is your age", "where is the station", "is it raining"]

embed = HashingEncoder(buckets=32, size=4)
with tf.Session() as session:
    session.run([tf.global_variables_initializer(), tf.tables_initializer()])
    for i in range(int(os.environ.get("STEPS", 6))):
        pair = [QUESTIONS[i % 4], QUESTIONS[(i + 1) % 4]]
        vectors = session.run(embed(pair))
        print(pair, "%.4f" % np.inner(vectors[0], vectors[1]))
