import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


def drain(sess):
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    print([float(sess.run("loss:0")) for _ in range(3)])
    coord.request_stop()
    coord.join(threads)


offset = tf.Variable(1.0)
(row,) = tf.train.slice_input_producer([[0.0, 1.0, 2.0]], shuffle=False)
tf.reduce_sum(tf.train.batch([row + offset], 2), name="loss")
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    drain(sess)
    tf.train.Saver().save(sess, "./model")
with tf.Graph().as_default(), tf.Session() as sess:
    tf.train.import_meta_graph("./model.meta").restore(sess, "./model")
    drain(sess)
