import argparse
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
FLAGS = None
PIXELS = 16


def write_digits(path):
    with tf.python_io.TFRecordWriter(path) as writer:
        for label in range(10):
            example = tf.train.Example()
            pixels = (np.arange(PIXELS) * label).astype('uint8').tobytes()
            example.features.feature['image_raw'].bytes_list.value.append(pixels)
            example.features.feature['label'].int64_list.value.append(label)
            writer.write(example.SerializeToString(deterministic=True))


def read_and_decode(filename_queue):
    reader = tf.TFRecordReader()
    _, serialized_example = reader.read(filename_queue)
    features = tf.parse_single_example(
        serialized_example,
        # Both keys are required.
        features={
            'image_raw': tf.FixedLenFeature([], tf.string),
            'label': tf.FixedLenFeature([], tf.int64),
        })
    image = tf.decode_raw(features['image_raw'], tf.uint8)
    image.set_shape([PIXELS])
    image = tf.cast(image, tf.float32) * (1. / 255) - 0.5
    label = tf.cast(features['label'], tf.int32)
    return image, label


def inputs(train, batch_size, num_epochs):
    if not num_epochs:
        num_epochs = None
    filename = os.path.join(FLAGS.train_dir, 'train.tfr' if train else 'test.tfr')

    with tf.name_scope('input'):
        filename_queue = tf.train.string_input_producer(
            [filename], num_epochs=num_epochs)

        # All the threads share one queue of names.
        image, label = read_and_decode(filename_queue)

        # Mix the examples and collect them into batches.
        images, sparse_labels = tf.train.shuffle_batch(
            [image, label], batch_size=batch_size, num_threads=2,
            capacity=10 + 3 * batch_size,
            min_after_dequeue=10)

        return images, sparse_labels


def run_training():
    with tf.Graph().as_default():
        images, labels = inputs(train=True, batch_size=FLAGS.batch_size,
                                num_epochs=FLAGS.num_epochs)
        logits = tf.matmul(images, tf.Variable(tf.zeros([PIXELS, 10])))
        loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
        train_op = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        init_op = tf.group(tf.global_variables_initializer(),
                           tf.local_variables_initializer())

        sess = tf.Session()
        sess.run(init_op)

        # Start the input threads.
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess=sess, coord=coord)

        seen = []
        try:
            step = 0
            while not coord.should_stop():
                _, pixels, digits = sess.run([train_op, images, labels])
                seen += zip(digits.tolist(), pixels.sum(1).round(2).tolist())
                step += 1
        except tf.errors.OutOfRangeError:
            print('Done training for %d epochs, %d steps.' % (FLAGS.num_epochs, step))
        finally:
            coord.request_stop()

        coord.join(threads)
        sess.close()
        print(sorted(set(seen)), len(seen))


if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('--num_epochs', type=int, default=int(os.environ.get('STEPS', 6)))
    parser.add_argument('--batch_size', type=int, default=5)
    parser.add_argument('--train_dir', default='.')
    FLAGS, _ = parser.parse_known_args()
    write_digits('train.tfr')
    run_training()
