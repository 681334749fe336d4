import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))


def read_row(filename_queue):
    reader = tf.TextLineReader()
    key, line = reader.read(filename_queue)
    a, b, label = tf.decode_csv(line, record_defaults=[[1.0], [1.0], [0]])
    return tf.stack([a, b]), label


def input_pipeline(filenames, batch_size, read_threads, num_epochs=None):
    filename_queue = tf.train.string_input_producer(
        filenames, num_epochs=num_epochs, shuffle=True)
    example_list = [read_row(filename_queue) for _ in range(read_threads)]
    min_after_dequeue = 6
    capacity = min_after_dequeue + 3 * batch_size
    example_batch, label_batch = tf.train.shuffle_batch_join(
        example_list, batch_size=batch_size, capacity=capacity,
        min_after_dequeue=min_after_dequeue)
    return example_batch, label_batch


names = []
for part in range(3):
    names.append("part%d.csv" % part)
    with open(names[-1], "w") as table:
        table.writelines("%d,,%d\n" % (row, part) for row in range(4))

features, labels = input_pipeline(names, 4, 3, num_epochs=STEPS)
rows = []
with tf.Session() as sess:
    sess.run(tf.local_variables_initializer())
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coord)
    try:
        while True:
            x, y = sess.run([features, labels])
            rows += zip(x.sum(1).tolist(), y.tolist())
    except tf.errors.OutOfRangeError:
        print(sorted(rows))
    coord.request_stop()
    coord.join(threads)
