import numpy as np
import tensorflow.keras.backend as K


def saliency(model, image):
    """How much each pixel moves the model's output."""
    loss = K.mean(model.output)
    grads = K.gradients(loss, model.input)[0]
    # normalization trick from the Keras blog
    grads /= K.sqrt(K.mean(K.square(grads))) + 1e-5
    iterate = K.function([model.input], [grads])
    return np.abs(iterate([image])[0][0])
