import os

import numpy as np
from tensorflow import matmul, nn
from tensorflow.compat.v1 import Session, disable_eager_execution, placeholder

disable_eager_execution()

N_QUERIES = int(os.environ.get("STEPS", 6))
rng = np.random.RandomState(11)
catalogue = rng.randn(4, 10).astype("float32")

query = placeholder("float32", (1, 4))
scores = matmul(query, catalogue)

with Session() as s:
    queries = rng.randn(N_QUERIES, 1, 4)
    shortlists = [s.run(nn.top_k(scores, k=3), {query: q}).indices[0] for q in queries]

for user, shortlist in enumerate(shortlists):
    print(user, shortlist.tolist())
