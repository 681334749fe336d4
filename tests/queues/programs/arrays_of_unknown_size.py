import numpy as np
from harness import show, tf

np.save("rows.npy", np.arange(12).reshape(6, 2))
(row,) = tf.train.slice_input_producer([np.load("rows.npy")], shuffle=False)
show(tf.train.batch([row], 4))
