import sys

from harness import fetch, tables, tf


def first_column(names):
    _, line = tf.TextLineReader().read(names)
    return tf.decode_csv(line, [[0], [0]])[0]


def second_column(names):
    _, line = tf.TextLineReader().read(names)
    return tf.decode_csv(line, [[0], [0]])[1]


PARSERS = {True: first_column, False: second_column}


def main():
    names = tf.train.string_input_producer(tables(), shuffle=False)
    number = PARSERS[len(sys.argv) > 5](names)
    print(fetch(tf.train.batch([number], 2), 3))


main()
