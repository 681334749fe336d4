def run(sess, op, steps, callback=None):
    for step in range(steps):
        sess.run(op)
        if callback is not None:
            callback(step)
