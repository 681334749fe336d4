import tensorflow as tf


class Detector(tf.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = tf.Variable(gain)

    def _forward(self, frame):
        return tf.sigmoid(self.gain * tf.reduce_mean(frame - 0.5))

    def detect(self, frame):
        forward = tf.function(self._forward)  # much faster than eager
        return float(forward(frame))
