from harness import show, tables, tf


class Loader:
    def __init__(self, files, mode):
        self.names = tf.train.string_input_producer(files, shuffle=False)
        _, line = tf.TextLineReader().read(self.names)
        number = self.decode(line)
        if mode == "train":
            number = number * 2
            self.batch = tf.train.batch([number], 3)
        elif mode == "test":
            self.batch = tf.stack([number, -number])

    def decode(self, line):
        return tf.decode_csv(line, [[0], [0]])[0]


show([Loader(tables(), mode).batch for mode in ("train", "test")])
