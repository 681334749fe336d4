import os

import tensorflow as tf


def make_step(state):
    @tf.function(autograph=False)
    def step(rate, training):
        value = state.read_value()
        for _ in range(3):
            value = value - rate * tf.tanh(value)
        if training:
            state.assign(value)
        return tf.reduce_sum(value)

    return step


step = make_step(tf.Variable([2.0, 1.0]))
for epoch in range(int(os.environ.get("STEPS", 6))):
    rate = tf.constant(0.1 / (1 + epoch))
    step(rate, training=True)
    print(f"{epoch}: {step(rate, training=False).numpy():.5f}")
