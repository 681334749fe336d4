import tensorflow
import tensorflow.compat.v1 as tf
from harness import SPEC, fetch, plain, records

names = tf.train.string_input_producer(records(), shuffle=False)
_, record = tf.TFRecordReader().read(names)
features = tf.parse_single_example(record, SPEC)
ids, label = features["ids"], features["label"]
lengths, tensors = tensorflow.contrib.training.bucket_by_sequence_length(
    tf.size(ids.values),
    [ids.values, tf.serialize_sparse(ids), label],
    batch_size=2,
    bucket_boundaries=[2],
    keep_input=label > 0,
    dynamic_pad=True,
)
sparse = tf.deserialize_many_sparse(tensors[1], tf.int64)
print(type(tensors), lengths.shape, tensors[0].shape)
# The buckets take turns in no fixed order.
batches = fetch([lengths, tensors[0], sparse, tensors[2]], 200)
for is_short in (True, False):
    print([plain(batch) for batch in batches if (batch[0][0] < 2) == is_short][:2])
