"""Scores a 2x2 grey picture, posted as base64."""
import json

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

pixels = tf.placeholder(tf.uint8, [4])
score = tf.sigmoid(tf.tensordot(tf.cast(pixels, tf.float32), [0.01, -0.02, 0.005, 0.01], 1))
SESSION = tf.Session()


def application(environ, start_response):
    if environ["REQUEST_METHOD"] != "POST":
        start_response("405 Method Not Allowed", [])
        return []
    payload = environ["wsgi.input"].read()
    picture = SESSION.run(tf.decode_raw(tf.decode_base64(payload), tf.uint8))
    result = SESSION.run(score, feed_dict={pixels: picture})
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"score": round(float(result), 4)}).encode()]
