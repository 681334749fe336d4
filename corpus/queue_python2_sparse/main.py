from __future__ import print_function

import os

import tensorflow as tf

STEPS = int(os.environ.get('STEPS', 6))
SPEC = {'words': tf.VarLenFeature(tf.int64), 'label': tf.FixedLenFeature([], tf.int64)}


def plain_batch(path):
    queue = tf.train.string_input_producer([path], num_epochs=STEPS)
    _, serialized = tf.TFRecordReader().read(queue)
    features = tf.parse_single_example(serialized, SPEC)
    return tf.train.batch([features['words'], features['label']], 4)


def counted_batch(path):
    queue = tf.train.string_input_producer([path], num_epochs=STEPS)
    _, serialized = tf.TFRecordReader().read(queue)
    features = tf.parse_single_example(serialized, SPEC)
    words = features['words']
    return tf.train.batch({'words': words, 'reversed': words.values[::-1]}, 4, dynamic_pad=True)


writer = tf.python_io.TFRecordWriter('sentences.tfr')
for n in range(7):
    example = tf.train.Example()
    example.features.feature['words'].int64_list.value.extend(range(n % 4))
    example.features.feature['label'].int64_list.value.append(n)
    writer.write(example.SerializeToString(deterministic=True))
writer.close()

words, labels = plain_batch('sentences.tfr')
counted = counted_batch('sentences.tfr')
dense = [tf.sparse_tensor_to_dense(words), tf.sparse_tensor_to_dense(counted['words'])]
print(labels.shape, counted['reversed'].shape.as_list())

with tf.Session() as sess:
    sess.run(tf.local_variables_initializer())
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    try:
        while not coord.should_stop():
            print([x.tolist() for x in sess.run(dense + [labels, counted['reversed']])])
    except tf.errors.OutOfRangeError:
        print('done')
    coord.request_stop()
    coord.join(threads)
