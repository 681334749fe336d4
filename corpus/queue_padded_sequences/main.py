import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
STEPS = int(os.environ.get('STEPS', 6))
CAPACITY = 20


def _mix(tensors, capacity, min_after_dequeue, num_threads):
  queue = tf.RandomShuffleQueue(
      capacity, min_after_dequeue, dtypes=[t.dtype for t in tensors])
  enqueue_op = queue.enqueue(tensors)
  tf.train.add_queue_runner(tf.train.QueueRunner(queue, [enqueue_op] * num_threads))
  mixed = queue.dequeue()
  for i in range(len(tensors)):
    mixed[i].set_shape(tensors[i].shape)
  return mixed


def padded_batch(files, batch_size, threads=2, shuffle=False):
  file_queue = tf.train.string_input_producer(files, num_epochs=STEPS)
  _, serialized = tf.TFRecordReader().read(file_queue)

  spec = {'notes': tf.FixedLenSequenceFeature([], tf.int64)}
  _, sequence = tf.parse_single_sequence_example(serialized, sequence_features=spec)
  length = tf.shape(sequence['notes'])[0]
  tensors = [sequence['notes'], length]

  if shuffle:
    if threads < 2:
      raise ValueError('shuffling needs two threads')
    tensors = _mix(tensors, CAPACITY, 4, threads // 2)
    threads -= threads // 2

  return tf.train.batch(
      tensors, batch_size=batch_size, capacity=CAPACITY, num_threads=threads, dynamic_pad=True)


with tf.python_io.TFRecordWriter('songs.tfr') as writer:
  for count in range(1, 7):
    song = tf.train.SequenceExample()
    for note in range(count):
      song.feature_lists.feature_list['notes'].feature.add().int64_list.value.append(60 + note)
    writer.write(song.SerializeToString(deterministic=True))

for shuffle in (False, True):
  with tf.Graph().as_default():
    notes, lengths = padded_batch(['songs.tfr'], 3, 1 + shuffle, shuffle)
    print(notes.shape.as_list(), lengths.shape.as_list())
    songs = []
    with tf.train.MonitoredSession() as sess:
      while not sess.should_stop():
        rows, counts = sess.run([notes, lengths])
        assert rows.shape[1] == counts.max()
        songs += zip(counts.tolist(), rows.sum(1).tolist())
    print(sorted(songs) if shuffle else songs)
