from tensorflow import keras


def sample_trials(count):
    for i in range(count):
        yield {"units": i + 1, "rate": 0.1 / (i + 1)}


def build_model(units, rate):
    model = keras.Sequential()
    model.add(keras.layers.Dense(units, input_shape=(2,), kernel_initializer="ones"))
    model.add(keras.layers.Dense(1, kernel_initializer="ones"))
    model.compile(optimizer=keras.optimizers.SGD(rate), loss="mse")
    return model
