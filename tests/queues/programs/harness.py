"""Files for the programs beside this one to read, and a way to print what a pipeline gives."""

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

SPEC = {"ids": tf.VarLenFeature(tf.int64), "label": tf.FixedLenFeature([], tf.int64)}


def records(count=2, options=None):
    paths = [f"part{part}.tfr" for part in range(count)]
    for part, path in enumerate(paths):
        with tf.python_io.TFRecordWriter(path, options) as writer:
            for label in range(5 * part, 5 * part + 5):
                example = tf.train.Example()
                example.features.feature["ids"].int64_list.value.extend(range(label % 4))
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString(deterministic=True))
    return paths


def tables():
    paths = ["a.csv", "b.csv"]
    for part, path in enumerate(paths):
        with open(path, "w") as table:
            table.writelines(f"{5 * part + row},{row * row}\n" for row in range(5))
    return paths


def plain(value):
    if isinstance(value, dict):
        return {key: plain(value[key]) for key in sorted(value)}
    if isinstance(value, tf.SparseTensorValue):
        return [plain(part) for part in value]
    if isinstance(value, (list, tuple)):
        return type(value)(map(plain, value))
    return np.asarray(value).dtype.name, np.asarray(value).tolist()


def fetch(fetches, steps):
    found = []
    with tf.train.MonitoredSession() as sess:
        while len(found) < steps and not sess.should_stop():
            found.append(sess.run(fetches))
    return found


def show(fetches, steps=6):
    """Print the structure, the static shapes and the first batches."""
    tensors = [t for t in tf.nest.flatten(fetches) if isinstance(t, tf.Tensor)]
    print(
        [tensor.shape.as_list() if tensor.shape.ndims is not None else None for tensor in tensors]
    )
    for batch in fetch(fetches, steps):
        print(plain(batch))


def show_rows(*columns):
    """Print all the rows of a pipeline that ends, in no order."""
    batches = fetch(columns, 1000)
    print(sorted(str(plain(row)) for batch in batches for row in zip(*batch)))  # noqa: B905
