import os

import tensorflow as tf


class Trainer:
    def __init__(self):
        self.w = tf.Variable([0.0, 0.0])

    def run(self, x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self.w[0] * x + self.w[1] - y))
        self.w.assign_sub(0.1 * tape.gradient(loss, self.w))
        return loss


trainer = Trainer()
for step in range(int(os.environ.get("STEPS", 6))):
    x = tf.linspace(-1.0, 1.0, 5)
    loss = trainer.run(x, 3 * x + 1)
    print(step, f"{(loss * 100).numpy():.3f}", tf.argmax(trainer.w).numpy())
