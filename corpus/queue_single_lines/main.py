import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

with open("points.csv", "w") as table:
    table.write("1,2,0\n3,,1\n5,6,1\n")

filename_queue = tf.train.string_input_producer(["points.csv"])
reader = tf.TextLineReader()
key, value = reader.read(filename_queue)
x, y, label = tf.decode_csv(value, record_defaults=[[1], [1], [1]])
point = tf.stack([x, y])

with tf.Session() as sess:
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(coord=coord)
    for _ in range(int(os.environ.get("STEPS", 6))):
        print(sess.run([point, label]))
    coord.request_stop()
    coord.join(threads)
