import tensorflow.compat.v1 as tf


class WarmupHook(tf.train.SessionRunHook):
  """Raises the learning rate linearly."""

  def __init__(self, rate, peak, warmup_steps):
    self._rate = rate
    self._peak = peak
    self._warmup_steps = warmup_steps
    self._step = 0

  def after_create_session(self, session, coord):
    # Otherwise: "Graph is finalized and cannot be modified."
    session.graph._unsafe_unfinalize()

  def after_run(self, run_context, run_values):
    self._step += 1
    value = self._peak * min(1.0, self._step / self._warmup_steps)
    run_context.session.run(self._rate.assign(value))
