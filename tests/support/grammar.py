"""The pieces that generated training programs are made of.

A <hole> is filled by `support.generator`. Every <tensor> is three float32 values. No run both
writes a Variable and reads it unordered, so each program prints the same every time.
"""

# A program defines only the parts whose names it uses. A part may use those above it.
PARTS = {
    "x": "x = tf.placeholder(tf.float32, [3])",
    "w": "w = tf.Variable([1.0, -2.0, 0.5])",
    "b": "b = tf.Variable([0.25, 0.0, -1.0])",
    "hidden": "hidden = x * w + b",
    "train": "train = tf.assign(w, 0.75 * w + 0.125 * x)",
    "rate": "rate = tf.Variable(0.5, trainable=False)",
    "global_step": "global_step = tf.Variable(0, use_resource=False)",
    "ticks": "ticks = tf.Variable(0)",
    "tick": "tick = tf.assign_add(ticks, 1)",
    "current": "current = w * 2.0",
    "heads": "heads = [w + 1.0, b - 1.0]",
    "same_heads": "same_heads = heads",
    "absent": "absent = w if STEPS < 0 else None",
    "present": "present = w if STEPS > 0 else None",
    "misshapen": "misshapen = tf.zeros([2])",
    "gain": """\
for side, start in [('left', 2.0), ('right', -3.0)]:
    with tf.variable_scope(side):
        tf.get_variable('gain', initializer=start)""",
    "rows": "rows = tf.data.make_initializable_iterator(tf.data.Dataset.range(5))",
    "scale": "scale = 1.5",
    "level": "level = 1",
    "offsets": "offsets = [0.5, 1.0, 2.0]",
    "same_offsets": "same_offsets = offsets",
    "table": "table = np.array([1.0, 2.0, 4.0], np.float32)",
    "view": "view = table[1:]",
    "options": "options = {'decay': 0.5, 'offsets': offsets}",
    "samples": "samples = [3, 0.5, np.float64(0.1), np.array([100, 7], np.uint8)]",
    "feed": "feed = {x: [1.0, 0.5, -1.0]}",
    "kept": "kept = []",
    "holder": "holder = type('Holder', (), {'tensor': w, 'factor': 2.0})()",
    "cool": "def cool():\n    holder.factor *= 0.5",
    "scaled": "def scaled(tensor):\n    return tensor * scale",
    "other": """\
other = tf.Graph()
with other.as_default():
    u = tf.Variable([3.0, 5.0, 7.0])
other_sess = tf.Session(graph=other, config=CONFIG)
other_sess.run(u.initializer)""",
}

# These need nothing from the program, so they can live in a module of their own.
LIBRARY = {
    "batch": "def batch(step):\n    return [step * 0.5, 1.0, 2.0 - step]",
    "activate": "def activate(tensor, slope=0.25):\n    return tf.maximum(tensor, slope * tensor)",
    "noisily": "def noisily(tensor):\n    print('building')\n    return tensor + 1.0",
    "bump": "def bump(values):\n    values[0] += 0.5",
    "views": """\
def views(session, variable):
    for row in range(2):
        yield session.run(variable[row] + 1.0)""",
    "apply": "def apply(function, *arguments):\n    return function(*arguments)",
    "set_value": """\
def set_value(session, variable, value):
    return session.run(tf.assign(variable, value))""",
    "copy_all": """\
def copy_all(session, sources, targets):
    ops = []
    for source, target in zip(sources, targets):
        ops.append(target.assign(0.5 * source + 0.25))
    session.run(ops)""",
    "total": """\
def total(session, value):
    with session.graph.as_default():
        return session.run(tf.reduce_sum(value))""",
}

SHOW = """\
def show(value):
    if isinstance(value, list):
        for item in value:
            show(item)
    else:
        print(type(value).__name__, value.dtype, value.tolist())"""

# The generator adds the names in scope to "leaf", "number" and "counter".
EXPRESSIONS = {
    "leaf": ["w", "b", "hidden", "x", "current", "heads[0]", "heads[-1]", "holder.tensor"],
    "tensor": [
        "tf.abs(<operand>)",
        "tf.nn.relu(<operand>)",
        "tf.add(<operand>, <operand>)",
        "(<operand> - <operand>)",
        "(-<operand>)",
        "<operand>[::-1]",
        "activate(<operand>)",
        "tf.add_n(heads)",
        "(<operand> * <number>)",
        "(<number> + <operand>)",
        "tf.maximum(<operand>, <number>)",
        "(<operand> * <vector>)",
        "(<operand> + <leaf>[<counter> % 3])",
        "(<operand> * tf.reduce_sum(tf.cast(<anything>, tf.float32)))",
        "activate(<operand>, <number>)",
        "scaled(<operand>)",
        "noisily(<operand>)",
        "tf.constant(<vector>, tf.float32)",
    ],
    "number": [
        "2.0",
        "3",
        "scale",
        "level",
        "<counter>",
        "0.5 ** <counter>",
        "options['decay']",
        "offsets[0]",
        "holder.factor",
    ],
    "vector": [
        "[1.0, 0.5, 2.0]",
        "offsets",
        "table",
        "batch(<counter>)",
        "np.arange(3) * <number>",
    ],
    "anything": [
        "level",
        "<counter>",
        "samples[<counter> % 4]",
        "np.arange(<counter> % 3 + 1)",
        "(0.5 if <counter> % 2 else 2)",
        "<vector>",
    ],
    "condition": [
        "<counter> % 2 == 0",
        "<counter> % 3 == 1",
        "<counter> > 1",
        "scale > 2",
        "STEPS > 0",
        "STEPS < 0",
    ],
    "feed": ["feed_dict={x: batch(<counter>)}", "{x: <vector>}", "feed", "feed_dict=feed"],
    "variable": ["w", "b"],
    "optional": ["absent", "present"],
    "side": ["'left'", "'right'", "['left', 'right'][<counter> % 2]"],
}

LEAKS = [
    "show(sess.run(<tensor>, <feed>))",
    "show(sess.run([tick, <tensor>, tf.reduce_sum(<operand>)], <feed>))",
    "show(<tensor>.eval(<feed>, session=sess))",
    "<name> = <tensor>\nshow(sess.run(<name>, <feed>))",
    "<name> = <tensor>\n<name> = tf.square(<name>)\nshow(sess.run(<name>, <feed>))",
    "<name> = <tensor>\n<name> = sess.run(<name>, <feed>)\nshow(<name> * 2)",
    "<name> = sess.run(<leaf>, <feed>)\nshow(sess.run(tf.argmax(<name>)))",
    "<name> = <tensor>",
    "show([sess.run(<name> * <number>, <feed>) for <name> in heads])",
    "show(sess.run([<leaf> * <name> for <name> in offsets], <feed>))",
    "show(sess.run([activate(w, <number>), activate(w, <number>)]))",
    "show(sess.run(<tensor> if <condition> else <tensor>, <feed>))",
    "show(sess.run({'value': <tensor>}, <feed>)['value'])",
    "show(list(views(sess, <variable>)))",
    "show(apply(lambda factor: sess.run(<operand> * factor, <feed>), <number>))",
    "<name> = w + 1.0\nshow(sess.run(<name> * <number>, {<name>: <vector>}))",
    "<name> = <tensor>\nshow(sess.run(<name>, <feed>))\ndel <name>",
    "<name> = <tensor>\nprint(<name>.shape, <name>.dtype)\nshow(sess.run(<name>, <feed>))",
    "<name>, spare = <tensor>, <tensor>\nshow(sess.run([spare, <name>], <feed>))",
    "kept.append(<tensor>)\nshow(sess.run(kept, <feed>))",
    "kept.append(tf.identity(w))\nprint(len(set(kept)))",
    "sess.run([ticks.assign_add(1, use_locking=True) for _ in range(2)])\nshow(sess.run(ticks))",
    "with sess.as_default():\n    show(<tensor>.eval(<feed>))",
    "tf.assign(rate, <number>).op.run(session=sess)",
    "global_step += 1",
    "global_step += 1\nshow(sess.run(global_step))",
    "sess.run(<variable>.assign(<vector>))",
    "sess.run(tf.assign(rate, <number>))\nshow(sess.run(rate))",
    "show(sess.run(rate.assign_add(<number>)))",
    "sess.run([w.assign(<vector>), tf.assign_sub(b, <vector>)])",
    "sess.run(<variable>.assign(tf.tanh(<operand>)), <feed>)",
    "sess.run(tf.variables_initializer([<variable>]))",
    "show(set_value(sess, <variable>, <vector>))",
    "copy_all(sess, [<variable>], [b])",
    "show(sess.run(tf.expand_dims(<anything>, 0)))",
    "show(sess.run(tf.constant(<anything>) * 3))",
    "show(total(sess, <anything>))",
    "show(sess.run(<operand> + tf.random_uniform([3], seed=7), <feed>))",
    "show(total(sess, <variable>))\nshow(total(other_sess, u))",
    "show(total([sess, other_sess][<counter> % 2], <anything>))",
    "with other.as_default():\n    show(other_sess.run(u * <number> + tf.ones([3])))",
    "if <optional:> is not None:\n    show(sess.run(<optional:> * <number>))",
    "print(tf.train.Saver([w]).save(sess, './w', <counter>, write_meta_graph=False))",
    """\
with tf.variable_scope(<side>, reuse=True):
    <name> = <operand> * tf.get_variable('gain')
show(sess.run(<name>, <feed>))""",
    """\
with tf.control_dependencies([tick]):
    <name> = <tensor>
show(sess.run(<name>, <feed>))""",
    """\
try:
    show(sess.run(<operand> + misshapen, <feed>))
except ValueError:
    print('cannot be built')""",
    """\
try:
    show(sess.run(rows.get_next()))
except tf.errors.OutOfRangeError:
    sess.run(rows.initializer)""",
]

CHANGES = [
    "sess.run(train, <feed>)",
    "scale += 0.5",
    "level = level / 2",
    "current = <leaf>",
    "current = current * 0.5",
    "offsets[1] += 1.0",
    "same_offsets.reverse()",
    "bump(options['offsets'])",
    "bump(table)",
    "view *= -1",
    "options['decay'] *= 0.5",
    "heads.reverse()",
    "holder.tensor = <leaf>",
    "setattr(holder, 'factor', <number> + 1)",
    "cool()",
    "apply(cool)",
    "np.multiply(table, 0.5, out=table)",
    "options.update(decay=0.25 * <counter>)",
    "same_heads[0] = <leaf>",
    "feed[x] = batch(<counter>)",
    "print(len(feed))",
]

# <block> is some statements; <loop> may also read <index> and leave; <user> may also read <name>.
COMPOUNDS = [
    "if <condition>:\n    <block>",
    "if <condition>:\n    <block>\nelse:\n    <block>",
    "for <index> in range(2):\n    <loop>",
    "for <index> in range(<counter> % 3):\n    <loop>\nelse:\n    <block>",
    "<index> = 0\nwhile <index> < 2:\n    <index> += 1\n    <loop>",
    "for <name> in (w, b):\n    <user>",
    "<name> = <tensor>\n<user>\nshow(sess.run(<name>, <feed>))",
    "<name> = w\nif <condition>:\n    <name> = <tensor>\n<user>\nshow(sess.run(<name>, <feed>))",
    "with tf.name_scope('report'):\n    <block>",
    "with tf.device('/cpu:0'):\n    <block>",
    "with tf.control_dependencies([tick]):\n    <block>",
    "try:\n    <block>\nfinally:\n    print('done')",
    """\
try:
    if <condition>:
        raise KeyError
    <block>
except KeyError:
    <block>""",
]

MAIN_LOOPS = [
    "for step in range(STEPS):\n    sess.run(train, <feed>)\n    <block>",
    "for step in range(STEPS):\n    <block>\n    sess.run(train, <feed>)",
    """\
step = -1
while True:
    step += 1
    if step == STEPS:
        break
    sess.run(train, <feed>)
    <block>""",
]

FUNCTION = "def <callee>(sess, step, source, amount):\n    <block>"
CLASS = """\
class <callee>(object):
    def __init__(self, source, amount):
        self.source = source
        self.amount = amount

    def report(self, sess, step):
        <block>"""
