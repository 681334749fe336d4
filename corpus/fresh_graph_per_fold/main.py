import os

import numpy as np

from estimator import cross_validate

data = np.random.RandomState(0).randn(24)
for score in cross_validate(data, folds=int(os.environ.get("STEPS", 6)) // 3):
    print("%.4f" % score)
