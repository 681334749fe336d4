import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

rate = tf.Variable(0.0, trainable=False, name="rate")
w = tf.Variable(3.0, name="w")
tf.add_to_collection("train_op", tf.assign_sub(w, rate * w))
tf.square(w, name="loss")
global_step = tf.train.get_or_create_global_step()
saver = tf.train.Saver()

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    writer = tf.summary.FileWriter("logs")
    for epoch in range(int(os.environ.get("STEPS", 6))):
        rate.load(0.5 / (1 + epoch), sess)
        sess.run(tf.get_collection("train_op")[0], options=tf.RunOptions(timeout_in_ms=60000))
        loss = sess.run(tf.get_default_graph().get_tensor_by_name("loss:0"))
        writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="loss", simple_value=loss)]), epoch)
        saver.save(sess, "./model/last", write_meta_graph=False)
        print(tf.train.global_step(sess, global_step), sess.run(tf.trainable_variables()))
    writer.close()
