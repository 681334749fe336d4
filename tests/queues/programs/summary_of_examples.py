import numpy as np
import tensorflow.compat.v1 as tf
from harness import fetch

(value,) = tf.train.slice_input_producer([np.ones(4, "float32")], shuffle=False)
tf.summary.scalar("one", value)
values = tf.train.batch([value * 2], 2)
for summary, batch in fetch([tf.summary.merge_all(), values], 3):
    tags = [entry.tag for entry in tf.Summary.FromString(summary).value]
    print([tag for tag in tags if "fraction" not in tag], batch)
