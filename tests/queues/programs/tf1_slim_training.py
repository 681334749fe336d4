import tensorflow as tf
from harness import plain, records

slim = tf.contrib.slim
zipped = tf.python_io.TFRecordOptions(tf.python_io.TFRecordCompressionType.ZLIB)
decoder = slim.tfexample_decoder.TFExampleDecoder(
    {"label": tf.FixedLenFeature([], tf.int64)}, {"label": slim.tfexample_decoder.Tensor("label")}
)
described = slim.dataset.Dataset(records(options=zipped), tf.TFRecordReader, decoder, 10, {})
provider = slim.dataset_data_provider.DatasetDataProvider(
    described, reader_kwargs={"options": zipped}, shuffle=False
)
offset = tf.Variable(7, dtype=tf.int64)
[label] = provider.get(["label"])
labels = tf.train.batch([label + offset], 4)


def step(sess, fetch, global_step, options):
    print(plain(sess.run(fetch)))
    return 0, True


slim.learning.train(labels, None, train_step_fn=step)
