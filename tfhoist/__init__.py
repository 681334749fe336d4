"""Find TensorFlow graph construction that repeats at run time, and move it out."""
