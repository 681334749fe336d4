def copy_weights(sess, source, destination):
    """Make one network equal to another."""
    update_ops = []
    for src, dst in zip(source.variables, destination.variables):
        op = dst.assign(src)
        update_ops.append(op)

    sess.run(update_ops)
