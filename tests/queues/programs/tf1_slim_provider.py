import tensorflow as tf
from harness import records, show, show_rows

slim = tf.contrib.slim


def describe(sources):
    handlers = slim.tfexample_decoder
    features = {
        "ids": tf.VarLenFeature(tf.int64),
        "label": tf.FixedLenFeature([], tf.int64, default_value=tf.zeros([], tf.int64)),
    }
    items = {"ids": handlers.Tensor("ids"), "label": handlers.Tensor("label")}
    decoder = handlers.TFExampleDecoder(features, items)
    return slim.dataset.Dataset(sources, tf.TFRecordReader, decoder, 10, {})


def mixed(dataset):
    provider = slim.dataset_data_provider.DatasetDataProvider(
        dataset, num_readers=2, num_epochs=2, common_queue_capacity=8, common_queue_min=4
    )
    ids, label = provider.get(["ids", "label"])
    total = tf.reduce_sum(ids)
    return tf.train.batch([total, label], 3, allow_smaller_final_batch=True)


def one_by_one(dataset):
    provider = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False)
    [label] = provider.get(["label"])
    return label


files = records()
show_rows(*mixed(describe("part*.tfr")))
with tf.Graph().as_default():
    show(one_by_one(describe(files)))
