import os

import numpy as np
from tensorflow import keras
from tensorflow.keras import backend as K

x = np.linspace(-1, 1, 8).reshape(4, 2)


def objective(units):
    model = keras.Sequential([
        keras.layers.Dense(units, input_shape=(2,), kernel_initializer="ones"),
    ])
    model.compile("sgd", "mse")
    try:
        return model.train_on_batch(x, np.ones((4, units)))
    finally:
        K.clear_session()


for units in range(1, 1 + int(os.environ.get("STEPS", 6)) // 3):
    print(units, "%.4f" % objective(units))
