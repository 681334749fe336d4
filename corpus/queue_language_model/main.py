import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get("STEPS", 6))


def producer(raw_data, batch_size, num_steps, name=None):
  with tf.name_scope(name, "Producer", [raw_data, batch_size, num_steps]):
    raw_data = tf.convert_to_tensor(raw_data, name="raw_data", dtype=tf.int32)
    batch_len = tf.size(raw_data) // batch_size
    data = tf.reshape(raw_data[0:batch_size * batch_len], [batch_size, batch_len])

    epoch_size = (batch_len - 1) // num_steps
    assertion = tf.assert_positive(epoch_size, message="the text is too short")
    with tf.control_dependencies([assertion]):
      epoch_size = tf.identity(epoch_size, name="epoch_size")

    i = tf.train.range_input_producer(epoch_size, shuffle=False).dequeue()
    x = tf.strided_slice(data, [0, i * num_steps], [batch_size, (i + 1) * num_steps])
    y = tf.strided_slice(data, [0, i * num_steps + 1], [batch_size, (i + 1) * num_steps + 1])
    return x, y


class Input(object):

  def __init__(self, data, name):
    self.input_data, self.targets = producer(data, 2, 3, name=name)


with tf.Graph().as_default():
  train = Input(list(range(30)), "Train")
  valid = Input(list(range(50, 66)), "Valid")
  sv = tf.train.Supervisor()
  with sv.managed_session() as session:
    for _ in range(STEPS):
      print(session.run([train.input_data, train.targets, valid.targets]))
