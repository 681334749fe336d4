from harness import show, tf


def scaled(row):
    return row[0] * 10, row[1]


class Loader:
    def __init__(self, values):
        self.queue = tf.train.slice_input_producer([values, [4, 5, 6]], shuffle=False)
        self.pixel, self.answer = scaled(self.queue)

    def take(self, count):
        return tf.train.batch([self.pixel, self.answer], count)


train, tune = Loader([1.0, 2.0, 3.0]), Loader([7.0, 8.0, 9.0])
show([train.take(2), tune.take(4)])
