from harness import tf


def first_batches(sess):
    tf.train.start_queue_runners()
    return [sess.run(batch).tolist() for _ in range(3)]


offset = tf.Variable(1)
(row,) = tf.train.slice_input_producer([[0, 1, 2, 3, 4]], shuffle=False)
batch = tf.train.batch([row + offset], 2)
with tf.Session() as session:
    session.run(offset.initializer)
    print(first_batches(session))
