import collections
import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))
Examples = collections.namedtuple("Examples", "paths, inputs, targets, count")


def load_examples(input_paths, target_paths):
    with tf.name_scope("load"):
        input_queue = tf.train.string_input_producer(input_paths, shuffle=False)
        target_queue = tf.train.string_input_producer(target_paths, shuffle=False)
        reader = tf.WholeFileReader()
        path, contents = reader.read(input_queue)
        _, target_contents = tf.WholeFileReader().read(target_queue)

    def decode(raw):
        return tf.reshape(tf.cast(tf.decode_raw(raw, tf.uint8), tf.float32), [2]) * 2 - 1

    with tf.name_scope("decode"):
        inputs = decode(contents)
        targets = decode(target_contents)

    paths, inputs, targets = tf.train.batch([path, inputs, targets], batch_size=2)
    return Examples(paths=paths, inputs=inputs, targets=targets, count=len(input_paths))


for n in range(3):
    for name, value in (("a%d" % n, n), ("b%d" % n, 10 * n)):
        with open(name, "wb") as out:
            out.write(bytes([value, value + 1]))

examples = load_examples(["a0", "a1", "a2"], ("b0", "b1", "b2"))
with tf.train.Supervisor(saver=None).managed_session() as sess:
    for _ in range(STEPS):
        print(sess.run([examples.paths, examples.inputs, examples.targets]), examples.count)
