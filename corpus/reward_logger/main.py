import os
import random

import tensorflow.compat.v1 as tf

from logger import Logger

tf.disable_eager_execution()
random.seed(1)

logger = Logger(tf.Session(), 'runs/cartpole')
for episode in range(int(os.environ.get('STEPS', 6))):
	rewards = [random.random() for _ in range(3 + episode)]
	logger.scalar('reward', sum(rewards), episode)
	logger.scalar('length', len(rewards), episode)
	print('episode %d: %.3f' % (episode, sum(rewards)))
logger.close()
