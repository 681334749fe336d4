import os

from harness import tables, tf

tables()
files = tf.train.match_filenames_once("*.csv")
name = tf.train.string_input_producer(files, shuffle=False).dequeue()
same = tf.train.string_input_producer(
    tf.train.match_filenames_once("*.csv"), shuffle=False
).dequeue()
with tf.train.MonitoredSession() as sess:
    open("a_result.csv", "w").close()
    print([sess.run([name, same]) for _ in range(5)])
os.remove("a_result.csv")
