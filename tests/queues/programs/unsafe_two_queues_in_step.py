import threading

import tensorflow.compat.v1 as tf
from harness import plain


class Clips:
    def __init__(self, has_speakers):
        self.has_speakers = has_speakers
        self.clip = tf.placeholder(tf.float32)
        self.queue = tf.PaddingFIFOQueue(16, [tf.float32], shapes=[(None,)])
        self.enqueue = self.queue.enqueue([self.clip])
        if self.has_speakers:
            self.speaker = tf.placeholder(tf.int32, shape=())
            self.speaker_queue = tf.FIFOQueue(16, [tf.int32], shapes=[()])
            self.put_speaker = self.speaker_queue.enqueue([self.speaker])

    def clips(self, size):
        return self.queue.dequeue_many(size)

    def speakers(self, size):
        return self.speaker_queue.dequeue_many(size)

    def produce(self, sess):
        for number in range(2):
            samples, speaker = [number] * 4, number if self.has_speakers else None
            while samples:
                sess.run(self.enqueue, {self.clip: samples})
                samples = samples[1:]
                if self.has_speakers:
                    sess.run(self.put_speaker, {self.speaker: speaker})

    def start(self, sess):
        threading.Thread(target=self.produce, args=(sess,)).start()


for has_speakers in (True, False):
    with tf.Graph().as_default(), tf.Session() as sess:
        reader = Clips(has_speakers)
        batch = [reader.clips(4)]
        if has_speakers:
            batch.append(reader.speakers(4))
        reader.start(sess)
        print(plain(sess.run(batch)), plain(sess.run(batch)))
