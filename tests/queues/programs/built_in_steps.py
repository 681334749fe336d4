import tensorflow.compat.v1 as tf
from harness import show, tables


def inputs(columns, scale=None):
    names = tf.train.string_input_producer(tuple(tables()), shuffle=False)
    _, line = tf.TextLineReader().read(names)
    print("reading", line.get_shape())
    values = tf.decode_csv(line, [[0.0] for _ in columns])
    features = {}
    for index, name in enumerate(columns):
        features[name] = values[index]
    print("batching")
    size = 3
    if scale:
        scale = scale / 2
        features["x"] *= scale
    options = {"batch_size": size, "capacity": 8}
    return tf.train.batch(features, **options)


show([inputs(["x", "y"]), inputs(["y", "x"], 3.0)])
