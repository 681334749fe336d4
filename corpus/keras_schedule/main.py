import os

import numpy as np
from tensorflow import keras
from tensorflow.keras import backend as K


def huber(y_true, y_pred):
    error = K.abs(y_true - y_pred)
    quadratic = K.minimum(error, 1.0)
    return K.mean(0.5 * K.square(quadratic) + error - quadratic)


class Decay(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        rate = K.get_value(self.model.optimizer.lr)
        K.set_value(self.model.optimizer.lr, rate * 0.9)


x = np.linspace(-1, 1, 8).reshape(8, 1)
model = keras.Sequential([keras.layers.Dense(1, input_dim=1, kernel_initializer="zeros")])
model.compile(keras.optimizers.SGD(0.5), huber)
for _ in range(int(os.environ.get("STEPS", 6))):
    model.fit(x, 2 * x, shuffle=False, verbose=0, callbacks=[Decay()])
    model.set_weights([0.99 * w for w in model.get_weights()])
    print("%.4f" % model.predict(x)[-1, 0])
