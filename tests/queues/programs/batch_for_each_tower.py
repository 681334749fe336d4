from harness import fetch, tables, tf

_, line = tf.TextLineReader().read(tf.train.string_input_producer(tables(), 1, shuffle=False))
number, square = tf.decode_csv(line, [[0], [0]])
number = tf.reshape(number, [1])
towers = []
for tower in range(2):
    with tf.name_scope(f"tower_{tower}"):
        # A queue of one holds back at most two of the ten examples.
        numbers, squares = tf.train.batch([number, square], 1, capacity=1)
        towers.append(numbers + 100)
print([tensor.shape.as_list() for tensor in towers])
print(len({int(batch[0, 0]) for step in fetch(towers, 3) for batch in step}))
