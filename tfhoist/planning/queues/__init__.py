"""Plan the conversion of a queue pipeline to tf.data."""
