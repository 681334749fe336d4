import tensorflow.compat.v1 as tf
from harness import show, tables


class Pairs:
    def __init__(self, mode, has_both):
        self.first = self.second = None
        _, line = tf.TextLineReader().read(tf.train.string_input_producer(tables(), shuffle=False))
        number, square = tf.decode_csv(line, [[0], [0]])
        if mode == "test" and not has_both:
            left = number + 1
        else:
            left, right = number + 1, square + 1
        if mode == "train":
            self.first, self.second = tf.train.batch([left, left * right], 3)
        elif mode == "test":
            self.first = tf.stack([left, -left])
            if has_both:
                self.second = tf.stack([right, -right])


def lengths(kind, whole):
    names = tf.train.string_input_producer(tables(), num_epochs=1, shuffle=False)
    if kind == "lines":
        length = tf.strings.length(tf.TextLineReader().read(names)[1])
    elif kind == "files":
        length = tf.strings.length(tf.WholeFileReader().read(names)[1])
    return tf.train.batch([length], 4, allow_smaller_final_batch=not whole)


for options in (("train", False), ("test", False), ("test", True)):
    with tf.Graph().as_default():
        pairs = Pairs(*options)
        show([part for part in (pairs.first, pairs.second) if part is not None], 2)
show([lengths("lines", 1), lengths("files", None)], 1)
