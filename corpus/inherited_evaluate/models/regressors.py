import tensorflow.compat.v1 as tf

from .base import BaseModel


class Linear(BaseModel):
    def build(self):
        self.output = tf.Variable(0.0) * self.x + tf.Variable(0.0)


class Quadratic(BaseModel):
    def build(self):
        self.output = tf.Variable(0.0) * tf.square(self.x) + tf.Variable(0.0) * self.x
