"""The rewrites that stop TensorFlow 2 from tracing again."""
