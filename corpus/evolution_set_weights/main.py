import os

import numpy as np

from policy import Policy

GENERATIONS = int(os.environ.get('STEPS', 6))
rng = np.random.RandomState(0)
observations = rng.randn(5, 3)


def fitness(policy):
    return -float(np.square(policy.act(observations) - 0.5).mean())


if __name__ == '__main__':
    policy = Policy()
    best, best_score = policy.get_weights(), fitness(policy)
    for generation in range(GENERATIONS):
        for _ in range(2):
            candidate = [w + 0.2 * rng.randn(*w.shape) for w in best]
            policy.set_weights(candidate)
            score = fitness(policy)
            if score > best_score:
                best, best_score = candidate, score
        print('generation %d: %.5f' % (generation, best_score))
