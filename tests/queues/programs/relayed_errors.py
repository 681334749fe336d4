from harness import tables, tf


def evaluate(limit):
    names = tf.train.string_input_producer(tables(), shuffle=False, num_epochs=1)
    _, line = tf.TextLineReader().read(names)
    batch = tf.train.batch([line], 3)
    with tf.Session() as sess:
        sess.run(tf.local_variables_initializer())
        coord = tf.train.Coordinator()
        try:
            threads = []
            for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS):
                threads.extend(runner.create_threads(sess, coord=coord, daemon=True, start=True))
            while True:
                print(sess.run(batch), 1 / limit)
                limit -= 1
        except Exception as e:
            coord.request_stop(e)
        finally:
            print("saved")
        coord.request_stop()
        coord.join(threads, stop_grace_period_secs=10)
    print("ended")


for limit in (9, 2):
    try:
        with tf.Graph().as_default():
            evaluate(limit)
    except ZeroDivisionError:
        print("raised")
