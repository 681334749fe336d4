import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))


class BaseDataset(object):
    def __init__(self, path, epochs, random_shuffle):
        self._path = path
        self._num_epochs = epochs
        self._random_shuffle = random_shuffle
        self._total_queue_ops = 3 if random_shuffle else 1

    def build(self):
        filename_queue = tf.train.string_input_producer(
            [self._path], num_epochs=self._num_epochs
        )
        reader = tf.TFRecordReader()
        _, raw_record = reader.read(filename_queue)

        values, dtypes, names = self.read_record(raw_record)

        if self._random_shuffle:
            queue = tf.RandomShuffleQueue(
                capacity=100, min_after_dequeue=0, dtypes=dtypes, names=names
            )
        else:
            queue = tf.FIFOQueue(capacity=100, dtypes=dtypes, names=names)

        enqueue_ops = [queue.enqueue(values)] * self._total_queue_ops
        self.queue_runner = tf.train.QueueRunner(queue, enqueue_ops)
        tf.train.add_queue_runner(self.queue_runner)

        return queue.dequeue()

    def read_record(self, record):
        raise NotImplementedError


class BoxDataset(BaseDataset):
    FEATURES = {
        'id': tf.FixedLenFeature([], tf.int64),
        'xmin': tf.VarLenFeature(tf.int64),
    }

    def read_record(self, record):
        example = tf.parse_single_example(record, self.FEATURES)
        boxes = tf.cast(tf.sparse_tensor_to_dense(example['xmin']), tf.int32)
        values = {'id': example['id'], 'boxes': boxes}
        return values, [tf.int64, tf.int32], ['id', 'boxes']


with tf.python_io.TFRecordWriter('boxes.tfr') as writer:
    for n in range(4):
        example = tf.train.Example()
        example.features.feature['id'].int64_list.value.append(n)
        example.features.feature['xmin'].int64_list.value.extend(range(n))
        writer.write(example.SerializeToString(deterministic=True))

for is_random in (False, True):
    with tf.Graph().as_default():
        item = BoxDataset('boxes.tfr', STEPS, is_random).build()
        seen = []
        with tf.train.MonitoredSession() as sess:
            while not sess.should_stop():
                found = sess.run(item)
                seen.append((int(found['id']), found['boxes'].tolist()))
        print(sorted(seen) if is_random else seen)
