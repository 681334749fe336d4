import os

import tensorflow.compat.v1 as tf

from lm import LanguageModel


def main(unused_args):
  with tf.Graph().as_default(), tf.Session() as session:
    with tf.variable_scope("model"):
      m = LanguageModel(vocab_size=5)
    session.run(tf.global_variables_initializer())

    for epoch in range(int(os.environ.get("STEPS", 6))):
      m.assign_lr(session, 2.0 / (1 + epoch))
      perplexity = m.run_epoch(session, [0, 1, 1, 3, 1, 4])
      print("Epoch %d rate %.3f perplexity %.3f" % (epoch, session.run(m.lr), perplexity))


if __name__ == "__main__":
  tf.app.run()
