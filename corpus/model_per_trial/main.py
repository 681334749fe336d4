import os

import numpy as np

from search.space import build_model, sample_trials

x = np.linspace(-1, 1, 8).reshape(4, 2)
y = x.sum(axis=1)

results = []
for trial in sample_trials(int(os.environ.get("STEPS", 6)) // 3):
    model = build_model(**trial)
    results.append((model.train_on_batch(x, y), trial["units"]))
    print("units=%d loss=%.4f" % (trial["units"], results[-1][0]))
print("best: %d units" % min(results)[1])
