import tensorflow.compat.v1 as tf


def log10(x):
    return tf.log(x) / tf.log(10.0)


def psnr(target, output):
    mse = tf.reduce_mean(tf.squared_difference(target, output))
    return (-10 * log10(mse)).eval()
