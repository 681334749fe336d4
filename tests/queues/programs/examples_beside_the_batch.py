from harness import show, tf


def inputs(size):
    example = {}
    example["word"] = tf.train.string_input_producer(["a", "bb", "ccc"], shuffle=False).dequeue()
    example["length"] = tf.strings.length(example["word"])
    batch = tf.train.batch(example, size)
    return example, batch


_, pairs = inputs(2)
_, triples = inputs(3)
show([pairs, triples])
