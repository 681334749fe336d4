import os

import tensorflow as tf


def anneal(weights, rounds):
    rate = 0.5
    for _ in range(rounds):

        @tf.function(autograph=False)
        def shrink():
            return weights.assign(weights * (1.0 - rate))

        shrink()
        print(f"rate {rate:.4f}", shrink().numpy().round(4))
        rate *= 0.5


anneal(tf.Variable([8.0, 16.0]), int(os.environ.get("STEPS", 6)))
