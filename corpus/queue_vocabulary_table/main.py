import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))
WORDS = ["red", "green", "blue"]

with open("text.txt", "w") as text:
    text.write("red blue\ngreen\nblue blue pink\nred\n")

table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS, [1, 2, 3]), 9)
offset = tf.Variable(100, name="offset")

queue = tf.train.string_input_producer(["text.txt"], shuffle=False)
key, line = tf.TextLineReader().read(queue)
ids = table.lookup(tf.string_split([line]).values) + offset
keys, padded = tf.train.batch([key, ids], 3, dynamic_pad=True)

with tf.Session() as sess:
    sess.run([tf.global_variables_initializer(), tf.tables_initializer()])
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    for _ in range(STEPS):
        print(*sess.run([keys, padded]))
    coord.request_stop()
    coord.join(threads)
