# -*- coding: utf-8 -*-
import glob
import os

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

COUNT = int(os.environ.get('STEPS', 6))
SIZE = (3, 3)  # 高さ, 幅

os.makedirs('raw')
os.makedirs('thumbs')
canvas = tf.placeholder(tf.uint8, [None, None, 3])
as_jpeg = tf.image.encode_jpeg(canvas)

with tf.Session() as sess:
    for n in range(COUNT):
        noise = np.random.RandomState(n).randint(255, size=(8, 8 + n, 3))
        with open('raw/%02d.jpg' % n, 'wb') as f:
            f.write(sess.run(as_jpeg, {canvas: noise}))

    for path in sorted(glob.glob('raw/*.jpg')):
        with open(path, 'rb') as f:
            raw = f.read()
        img = tf.image.decode_jpeg(raw, channels=3)
        img = tf.image.resize_images(img, SIZE)
        img = tf.cast(img, tf.uint8)  # → 0…255
        png = tf.image.encode_png(img).eval()
        target = path.replace('raw', 'thumbs').replace('.jpg', '.png')
        with open(target, 'wb') as f:
            f.write(png)
        print(target, len(png))
