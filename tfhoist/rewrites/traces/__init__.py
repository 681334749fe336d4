"""The writers of the rewrites for TensorFlow 2."""
