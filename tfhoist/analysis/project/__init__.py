"""Which files import which, and which TensorFlow release they are for."""
