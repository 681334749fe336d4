import os

import numpy as np
from tensorflow import keras
from tensorflow.keras import backend as K

from losses import dice_coef

model = keras.Sequential([
    keras.layers.Dense(4, activation='sigmoid', kernel_initializer='identity', input_shape=(4,)),
])

rng = np.random.RandomState(0)
for batch in range(int(os.environ.get('STEPS', 6))):
    scans = rng.randn(2 + batch % 2, 4).astype('float32')
    masks = (scans > 0).astype('float32')
    predicted = model.predict_on_batch(scans)
    print('batch %d dice %.4f' % (batch, K.eval(dice_coef(masks, predicted))))
