from harness import show, tables, tf

OFFSETS = {}


def offset(name):
    if name not in OFFSETS:
        OFFSETS[name] = tf.constant(100)
    return OFFSETS[name]


class Source:
    def __init__(self):
        self.codes = None
        self.scales = []

    def recode(self, number):
        if self.codes is None:
            self.codes = tf.range(10, 0, -1)
        if not self.scales:
            self.scales.append(tf.constant(3))
        return tf.gather(self.codes, number) * self.scales[0] + offset("code")

    def batches(self, paths):
        names = tf.train.string_input_producer(paths, shuffle=False)
        _, line = tf.TextLineReader().read(names)
        number, _ = tf.decode_csv(line, [[0], [0]])
        return tf.train.batch([self.recode(number)], 2)


source = Source()
show([source.batches(tables()), source.batches(tables()[::-1])])
