import os

import tensorflow as tf

position = tf.Variable([4.0, -2.0])


@tf.function
def descend(step):
    rate = 0.3 if step < 4 else 0.3 / step
    position.assign_sub(rate * position)
    return tf.norm(position)


def main():
    for step in range(int(os.environ.get("STEPS", 6))):
        print(f"{step}: {descend(step).numpy():.5f}")


if __name__ == "__main__":
    main()
