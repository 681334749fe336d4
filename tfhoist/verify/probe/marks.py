"""What stands around each message of TensorFlow's print ops. tfhoist imports this too."""

PRINT_START = "\x02\x1e"
PRINT_END = "~tfhoist~"  # `tf.Print` would escape a control character.
