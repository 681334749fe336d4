import os

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()


class Explorer:
    def __init__(self):
        self.sess = tf.Session()
        self.epsilon = 1

    def decay(self):
        self.epsilon /= 2

    def chance_of_two_random_moves(self):
        return self.sess.run(tf.square(self.epsilon))


explorer = Explorer()
for episode in range(int(os.environ.get("STEPS", 6))):
    chance = explorer.chance_of_two_random_moves()
    print(episode, chance, chance.dtype)
    explorer.decay()
