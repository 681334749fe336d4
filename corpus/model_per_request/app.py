import numpy as np
from tensorflow.keras.models import model_from_json

ROUTES = {}


def route(path):
    def register(handler):
        ROUTES[path] = handler
        return handler
    return register


def dispatch(path, form):
    return ROUTES[path](form)


@route("/price")
def predict(form):
    with open("model.json") as f:
        model = model_from_json(f.read())
    model.set_weights([np.load("kernel.npy")])
    price = model.predict(np.array([[form["rooms"], form["area"]]]))
    return {"price": float(price[0, 0])}
