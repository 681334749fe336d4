"""What TensorFlow 2 traces, and what makes it trace again."""
