import os

import numpy as np
from tensorflow.keras.initializers import Constant
from tensorflow.keras.layers import Dense, Input
from tensorflow.keras.models import Model

from explain import saliency

rng = np.random.RandomState(3)
pixels = Input(shape=(4,))
hidden = Dense(3, activation='tanh', kernel_initializer=Constant(rng.randn(4, 3)))(pixels)
score = Dense(1, kernel_initializer=Constant(rng.randn(3, 1)))(hidden)
classifier = Model(pixels, score)

for n in range(int(os.environ.get('STEPS', 6))):
    heat = saliency(classifier, rng.rand(1, 4))
    print(n, np.round(heat, 3))
