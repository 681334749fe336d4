import os

import numpy as np
from tensorflow import keras

import app

with open("model.json", "w") as f:
    f.write(keras.Sequential([keras.layers.Dense(1, input_dim=2, use_bias=False)]).to_json())

for request_number in range(int(os.environ.get("STEPS", 6))):
    if request_number % 3 == 0:  # the nightly job publishes new weights
        np.save("kernel.npy", np.full((2, 1), 1.0 + request_number))
    print(app.dispatch("/price", {"rooms": request_number, "area": 0.5}))
