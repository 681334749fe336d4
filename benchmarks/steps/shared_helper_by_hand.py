import tensorflow.compat.v1 as tf
from clock import timed_steps


def network(start):
    return [tf.Variable(tf.fill([64, 64], start + layer)) for layer in range(4)]


def following(source, target):
    return [t.assign(0.99 * t + 0.01 * s) for s, t in zip(source, target)]  # noqa: B905


actor, target_actor = network(1.0), network(0.0)
critic, target_critic = network(2.0), network(0.0)
follow_actor = following(actor, target_actor)
follow_critic = following(critic, target_critic)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in timed_steps():
        sess.run(follow_actor)
        sess.run(follow_critic)
    total = float(sess.run(target_actor[0]).sum() + sess.run(target_critic[0]).sum())
