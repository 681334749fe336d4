from harness import tf


def step(sess, fetch):
    tf.train.start_queue_runners(sess)
    return sess.run(fetch).tolist()


offset = tf.Variable(1)
(row,) = tf.train.slice_input_producer([[0, 1, 2, 3, 4]], shuffle=False)
batch = tf.train.batch([row + offset], 2)
sess = tf.Session()
sess.run(offset.initializer)
print(step(sess, batch), step(sess, batch))
