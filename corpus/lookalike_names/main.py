import math
import os
from collections import Counter

import tensorflow.compat.v1 as tensorflow

from scheduling import Feed, Worker

tensorflow.disable_v2_behavior()

weights = tensorflow.placeholder(tensorflow.float32, [None])
length = tensorflow.norm(weights)

feed = Feed(["the cat sat on the mat", "a dog", "the dog and the cat and the bird"])
worker = Worker()
with tensorflow.Session() as session:
    for _ in range(int(os.environ.get("STEPS", 6))):
        worker.assign(feed.get_next())
        tf = Counter(worker.run())
        tf.subtract(["the"])
        scaled = [math.log1p(max(count, 0)) for count in tf.values()]
        print(worker.eval(), "%.4f" % session.run(length, {weights: scaled}))
