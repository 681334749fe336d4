import os

import numpy as np
import tensorflow as tf
from tensorflow.keras import backend as K


class RateTracker(tf.keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        optimizer = self.model.optimizer
        lr = optimizer.lr / (1. + optimizer.decay * K.cast(optimizer.iterations, 'float32'))
        print('epoch %d: lr %.5f, loss %.4f' % (epoch, K.eval(lr), logs['loss']))


x = np.linspace(-1, 1, 8).reshape(8, 1)
model = tf.keras.Sequential()
model.add(tf.keras.layers.Dense(1, input_dim=1, kernel_initializer='zeros'))
model.compile(tf.keras.optimizers.SGD(lr=0.2, decay=0.1), 'mse')
model.fit(x, 3 * x + 1, epochs=int(os.environ.get('STEPS', 6)), shuffle=False, verbose=0,
          callbacks=[RateTracker()])
