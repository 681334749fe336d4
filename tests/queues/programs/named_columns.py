from harness import show, tables, tf


def contents(files, labels):
    input_queue = tf.train.slice_input_producer([files, labels], shuffle=False, num_epochs=1)
    # One example.
    label = input_queue[1]
    width = 2
    text = tf.substr(tf.read_file(input_queue[0]), 0, width + 1)
    return tf.train.batch([text, label, input_queue[0]], 2)


def as_they_are(room):
    row = tf.train.slice_input_producer([[1, 2, 3], [4, 5, 6]], shuffle=False)
    first = row[0]
    return tf.train.batch([first, row[1]], 2, capacity=room)


def alone():
    row = tf.train.slice_input_producer([[[1, 2], [3, 4], [5, 6]]], shuffle=False)
    return tf.train.batch([row[0]], 2)


show([contents(tables() * 3, [0, 1, 2, 3, 4, 5]), as_they_are(1), alone()])
