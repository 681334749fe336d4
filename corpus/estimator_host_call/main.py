import functools
import glob
import os
import tempfile
import time

import tensorflow as tf
from tensorflow.contrib import summary

ROUNDS = int(os.environ.get('STEPS', 6)) // 3
model_dir = tempfile.mkdtemp()


def host_call_fn(log_dir, step, loss):
    mean_loss, update = tf.metrics.mean(loss)
    with summary.create_file_writer(log_dir).as_default():
        with summary.always_record_summaries(), tf.control_dependencies([update]):
            summary.scalar('loss_now', loss[0], step=step[0])
    metrics = tf.get_collection(tf.GraphKeys.METRIC_VARIABLES)
    reset = tf.cond(tf.equal(step[0] % 2, 0),
                    lambda: tf.group([v.assign(0.) for v in metrics]), tf.no_op)
    return summary.all_summary_ops() + [reset]


def model_fn(features, labels, mode, params):
    loss = tf.reduce_mean(tf.square(tf.get_variable('weight', initializer=0.) * features - labels))
    step = tf.train.get_or_create_global_step()
    train_op = tf.train.GradientDescentOptimizer(0.05).minimize(loss, step)
    host_call = (functools.partial(host_call_fn, os.path.join(model_dir, 'host')),
                 [tf.reshape(step, [1]), tf.reshape(loss, [1])])
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op, host_call=host_call)


def input_fn(params):
    return tf.data.Dataset.from_tensors(([1., 2.], [3., 6.])).repeat()


estimator = tf.contrib.tpu.TPUEstimator(
    model_fn=model_fn, config=tf.contrib.tpu.RunConfig(model_dir=model_dir),
    use_tpu=False, train_batch_size=2)
for _ in range(ROUNDS):
    estimator.train(input_fn, steps=2)
    print('%.4f' % estimator.get_variable_value('weight'))
    time.sleep(1)  # an event file is named by the second, and would be overwritten

files = glob.glob(os.path.join(model_dir, 'host', '*'))
print(sum(len(event.summary.value) for f in files for event in tf.train.summary_iterator(f)))
