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
    "draws": "tf.set_random_seed(5)\nnp.random.seed(5)\ndraws = []",
    "shuffled": """\
def shuffled():
    return tf.data.Dataset.range(20).shuffle(20).batch(20)""",
    "jobs": "jobs = queue.Queue()\nfor job in range(5000):\n    jobs.put(job % 7 * 0.5)",
    "stream": "stream = itertools.cycle([0.5, 1.0, 1.5, 2.5, 3.0])",
    "pending": "pending = [job % 5 * 0.25 for job in range(5000)]",
    "lines": "lines = io.StringIO('1.5\\n2.5\\n4.0\\n' * 2000)",
    "rng": "rng = np.random.RandomState(3)",
    "meter": """\
class Meter(object):
    reads = 0

    @property
    def value(self):
        self.reads += 1
        return self.reads % 3 + 0.5
meter = Meter()""",
}

# What a program prints last about a part, to show that it was used as often as before.
ENDINGS = {
    "draws": "print(len(draws), len(set(draws)), np.random.rand())",
    "jobs": "print(jobs.qsize())",
    "stream": "print(next(stream))",
    "pending": "print(len(pending))",
    "lines": "print(lines.tell())",
    "rng": "print(rng.rand())",
    "meter": "print(meter.reads)",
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
    "in_threads": """\
def in_threads(function, items):
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(function, items))""",
    "beside": """\
def beside(function, *arguments):
    results = []
    thread = threading.Thread(target=lambda: results.append(function(*arguments)))
    thread.start()
    thread.join()
    return results""",
    "write": """\
def write(name, value):
    with open(name, 'w') as file:
        file.write(str(value))""",
    "read": "def read(session, name):\n    return session.run(tf.read_file(name))",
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
    "consumed": [
        "jobs.get()",
        "next(stream)",
        "pending.pop()",
        "float(lines.readline())",
        "rng.rand()",
        "meter.value",
        "getattr(meter, 'value')",
    ],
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

# Leaks whose obvious rewrite is wrong, by what makes it so.
TRAPS = {
    "own graphs": [
        "show(other_sess.run(u * <number>))",
        "show(other_sess.run(tf.add(u, tf.cast(u * <vector>, tf.float32))))",
        "other_sess.run(u.assign(<vector>))\nshow(other_sess.run(u))",
        """\
with other.as_default():
    show(set_value(other_sess, u, <vector>))
show(set_value(sess, b, <vector>))""",
        "with other.as_default():\n    <name> = tf.square(<number>)\nshow(other_sess.run(<name>))",
        "with other_sess.as_default():\n    show((u + <number>).eval())",
        """\
for session, variable in [(sess, w), (other_sess, u)]:
    show(session.run(variable * <number>))""",
        """\
with tf.Graph().as_default(), tf.Session(config=CONFIG) as scratch:
    show(total(scratch, <anything>))""",
        """\
with tf.Session(config=CONFIG) as scratch:
    scratch.run(ticks.initializer)
    show(scratch.run(tf.square(<number>)))""",
    ],
    "threads": [
        "show(in_threads(lambda item: sess.run(<variable> * item), [0.5, 2.0, <number>]))",
        "show(in_threads(lambda item: total(sess, item), samples))",
        "show(in_threads(lambda pair: total(*pair), [(sess, table), (other_sess, table)] * 2))",
        "show(beside(total, other_sess, <anything>))",
        "show(beside(set_value, sess, <variable>, <vector>))",
        "show(beside(lambda: other_sess.run(u * <number>)))",
        """\
def work(item):
    <name> = tf.square(<variable>) + item
    return sess.run(<name>)
show(in_threads(work, [1.0, 2.0, 3.0, 4.0]))""",
    ],
    # A stream may change, so only the number of different samples is printed.
    "seeds": [
        "draws.append(sess.run(tf.random_normal([3]) + <variable>).tobytes())",
        """\
with tf.Session(config=CONFIG) as scratch:
    scratch.run(ticks.initializer)
    draws.append(scratch.run(tf.random_uniform([3])).tobytes())""",
        """\
<name> = tf.data.make_one_shot_iterator(shuffled()).get_next()
draws.append(sess.run(<name>).tobytes())""",
        """\
<name> = tf.data.make_initializable_iterator(tf.data.Dataset.range(20).shuffle(20).batch(20))
sess.run(<name>.initializer)
draws.append(sess.run(<name>.get_next()).tobytes())""",
        "draws.append(sess.run(tf.random_shuffle(np.arange(20) + <counter> // 9)).tobytes())",
        "draws.append(sess.run(tf.random_uniform([3], seed=np.random.randint(1 << 30))).tobytes())",
        "show(sess.run(tf.nn.dropout(<operand>, rate=0.5, seed=<counter> % 2 + 1), <feed>))",
        "show(sess.run(tf.random_normal([3], seed=4) * <number>))",
    ],
    "files": [
        "write('note', <number>)\nprint(sess.run(tf.read_file('note')))",
        "write('note', <number>)\nprint(read(sess, 'note'))",
        "write('note', <counter>)\nshow(sess.run(tf.string_to_number(tf.read_file('note'))))",
        "write('part%d' % <counter>, 1)\nprint(sorted(sess.run(tf.matching_files('./part*'))))",
        "sess.run(tf.write_file('copy%d' % <counter>, tf.as_string(<variable>[0])))",
        """\
write('note', <counter>)
<name> = tf.data.make_one_shot_iterator(tf.data.TextLineDataset('note')).get_next()
print(sess.run(<name>))""",
        """\
tf.train.Saver([b]).save(sess, './b', write_meta_graph=False)
sess.run(b.assign(<vector>))
tf.train.Saver([b]).restore(sess, './b')""",
    ],
    "collections": [
        """\
tf.add_to_collection('parts', <variable> * <number>)
show(sess.run(tf.add_n(tf.get_collection('parts'))))""",
        """\
tf.losses.mean_squared_error(w, b)
show(sess.run(tf.losses.get_total_loss()))""",
        """\
show(sess.run(tf.losses.absolute_difference(w, b)))
print(len(tf.get_collection('losses')))""",
        """\
tf.summary.scalar('rate', rate, collections=['extra'])
print(len(tf.Summary.FromString(sess.run(tf.summary.merge_all('extra'))).value))""",
        """\
tf.summary.scalar('first', <variable>[0])
print(len(sess.run(tf.get_collection(tf.GraphKeys.SUMMARIES))))""",
        """\
tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.assign_add(ticks, 1, use_locking=True))
sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
show(sess.run(ticks))""",
        """\
sess.run(tf.Variable(1.0).initializer)
print(len(tf.train.GradientDescentOptimizer(0.1).compute_gradients(tf.reduce_sum(w))))""",
        "tf.identity(<variable> * 2.0, name='found')\nshow(sess.run('found:0'))",
    ],
    "consuming calls": [
        "show(sess.run(<operand> * <consumed>, <feed>))",
        "<name> = <variable> + <consumed>\nshow(sess.run(<name>))",
        "<name> = <variable> * <consumed>",
        "sess.run(rate.assign(<consumed>))\nshow(sess.run(rate))",
        "show(sess.run([w * <consumed:>, b - <consumed:>]))",
        "show(sess.run(<variable> * <consumed>, {x: [<consumed>] * 3}))",
        "show(sess.run(tf.reduce_sum(list(itertools.islice(stream, 2)))))",
        "show(sess.run(tf.tile(<variable>, [int(<consumed>) + 1])))",
        "show(sess.run(<variable> * <consumed> if <condition> else w))",
        "show(sess.run(w * np.add(table, 0.5, table)))",
        "np.add.at(table, [0], 1.0)\nshow(sess.run(w * table))",
    ],
}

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
