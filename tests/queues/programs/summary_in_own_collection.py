from harness import fetch, tables, tf

names = tf.train.string_input_producer(tables(), shuffle=False)
_, line = tf.TextLineReader().read(names)
number, square = tf.decode_csv(line, [[0], [0]])
tf.summary.scalar("square", square, collections=["input"])
batch = tf.train.batch([number], 2)
(merged,) = fetch(tf.summary.merge(tf.get_collection("input")), 1)
print([value.tag for value in tf.Summary.FromString(merged).value])
