import os

import numpy as np
import tensorflow.compat.v1 as tf

import preprocessing as pp

tf.disable_v2_behavior()

patients = ['case_%02d' % n for n in range(int(os.environ.get('STEPS', 6)))]
for n, patient in enumerate(patients):
    np.random.RandomState(n).randint(256, size=64).astype('uint8').tofile(patient + '.raw')

with tf.Session() as sess:
    for patient in patients:
        scan = pp.load_scan(patient + '.raw')
        scan_value = sess.run(scan)
        print(patient, scan_value.shape, '{:.4f}'.format(scan_value.mean()))
