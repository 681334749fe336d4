import os

import numpy as np
import tensorflow as tf

EPOCHS = int(os.environ.get("STEPS", 6))
LEARNING_RATE = 0.1

w = tf.Variable([0.0, 0.0])
features = np.linspace(-1, 1, 16, dtype=np.float32).reshape(2, 4, 2)
targets = features @ np.float32([2, -1])

for epoch in range(EPOCHS):

    @tf.function(autograph=False)
    def train_step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((tf.linalg.matvec(x, w) - y) ** 2)
        w.assign_sub(LEARNING_RATE * tape.gradient(loss, w))
        return loss

    for x, y in zip(features, targets):
        loss = train_step(x, y)
    print(f"epoch {epoch}: loss {loss:.5f}")
