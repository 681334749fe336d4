import sys

from harness import tf


class Model:
    def __init__(self):
        self.session = tf.Session()


def set_up():
    model = Model()
    model.session.run(offset.initializer)
    tf.train.start_queue_runners(sess=model.session)
    return model


def train():
    model = set_up()
    print([model.session.run(batch).tolist() for _ in range(4)])


offset = tf.Variable(1)
(row,) = tf.train.slice_input_producer([[0, 1, 2, 3, 4]], shuffle=False)
batch = tf.train.batch([row + offset], 2)
if "sample" in sys.argv:
    set_up()
else:
    train()
