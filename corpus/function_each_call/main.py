import os

import numpy as np

from detector import Detector

detectors = {"day": Detector(gain=1.0), "night": Detector(gain=4.0)}
camera = np.random.default_rng(0)

frame_number = 0
while True:
    frame = camera.random((3, 3), dtype=np.float32)
    mode = "night" if frame_number % 2 else "day"
    print(frame_number, mode, f"{detectors[mode].detect(frame):.4f}")
    frame_number += 1
    if frame_number == int(os.environ.get("STEPS", 6)):
        break
