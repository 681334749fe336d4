import tensorflow.compat.v1 as tf
from harness import show_rows, tables


def batches(mode):
    names = tf.train.string_input_producer(tables(), num_epochs=1)
    number, square = tf.decode_csv(tf.TextLineReader().read(names)[1], [[0], [0]])
    if mode == "train":
        offset = 100
        number += offset
        waiting = tf.RandomShuffleQueue(8, 2, [tf.int32, tf.int32], [[], []])
    elif mode == "tune":
        waiting = tf.FIFOQueue(4, [tf.int32, tf.int32], [[], []])
    else:
        square = -square
        waiting = tf.FIFOQueue(4, [tf.int32, tf.int32], [[], []])
    tf.train.add_queue_runner(tf.train.QueueRunner(waiting, [waiting.enqueue([number, square])]))
    return waiting.dequeue_many(2)


for mode in ("train", "tune", "test"):
    with tf.Graph().as_default():
        show_rows(*batches(mode))
