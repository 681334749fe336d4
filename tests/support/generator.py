"""Write small, deterministic training programs from `support.grammar`, with Hypothesis."""

import re
from dataclasses import dataclass, replace
from textwrap import indent

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from support import grammar

MAX_DEPTH = 3
MAX_STATEMENTS = 7
# Hypothesis follows each new program with a few near copies, which would find the same fault.
STRIDE = 6
BLOCK_HOLE = re.compile(r"^( *)<(block|loop|user)>$")
# Holes of one name that end in a colon get the same text throughout a template.
HOLE = re.compile(r"<(\w+)(:?)>")
REBOUND = re.compile(r"^ *(scale|level|current|view|global_step) [+*]?= ", re.MULTILINE)
IMPORTS = "import numpy as np\nimport tensorflow.compat.v1 as tf"
STANDARD_IMPORTS = {
    **{name: f"import {name}" for name in ("io", "itertools", "os", "queue", "threading")},
    "ThreadPoolExecutor": "from concurrent.futures import ThreadPoolExecutor",
}
# Grappler folds constants and not feeds, which may change a last bit. Without it, values are equal.
SETTINGS = """\
STEPS = int(os.environ['STEPS'])
CONFIG = tf.ConfigProto()
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True"""


@dataclass(frozen=True)
class Scope:
    """What a statement may use where it stands."""

    leaf: tuple = ()
    number: tuple = ()
    counter: tuple = ("step",)
    exits: tuple = ("continue",)
    depth: int = 0


class Writer:
    """Writes one program, with every choice drawn from Hypothesis."""

    def __init__(self, draw):
        self.draw = draw
        self.in_main = self.pick([False, True])
        self.definitions = []
        self.statements_left = MAX_STATEMENTS

    def pick(self, options):
        return self.draw(st.sampled_from(options))

    def fill(self, template, scope):
        """Fill a template of statements. Siblings reuse a name; nested statements do not."""
        suffix = str(scope.depth or "")
        shared = {"name": "out" + suffix, "index": "i" + suffix}
        inner = replace(scope, depth=scope.depth + 1)
        scopes = {
            "block": inner,
            "loop": replace(
                inner,
                counter=(*scope.counter, shared["index"]),
                exits=(*scope.exits, "break", "continue"),
            ),
            "user": replace(inner, leaf=(*scope.leaf, shared["name"])),
        }
        lines = []
        for line in template.split("\n"):
            if hole := BLOCK_HOLE.match(line):
                lines.append(indent(self.block(scopes[hole[2]]), hole[1]))
            else:
                lines.append(self.expand(line, scope, shared))
        return "\n".join(lines)

    def expand(self, text, scope, shared, nesting=0):
        def fill_hole(hole):
            kind, same_throughout = hole.groups()
            if kind in shared:
                return shared[kind]
            if kind == "operand":
                kind = self.pick(["leaf", "leaf", "tensor"]) if nesting < 2 else "leaf"
            options = [*getattr(scope, kind, ()) * 3, *grammar.EXPRESSIONS.get(kind, ())]
            filled = self.expand(self.pick(options), scope, shared, nesting + 1)
            if same_throughout:
                shared[kind] = filled
            return filled

        return HOLE.sub(fill_hole, text)

    def block(self, scope):
        """One or two statements that leak, with others around them that may get in the way."""
        statements = []
        for role in self.pick(["L", "L", "LL", "LO", "OL", "OLO", "LOL"]):
            if statements and self.statements_left <= 0 and role == "L":
                break
            self.statements_left -= 1
            statements.append(self.leak(scope) if role == "L" else self.obstacle(scope))
        return "\n".join(statements)

    def leak(self, scope):
        can_nest = scope.depth < MAX_DEPTH and self.statements_left > 0
        forms = ["plain", "plain", "trap", "trap"]
        if can_nest:
            forms += ["compound", "compound", "function", "class"]
        form = self.pick(forms)
        if form == "trap":
            return self.fill(self.pick(grammar.TRAPS[self.pick(list(grammar.TRAPS))]), scope)
        if form == "function":
            return self.call_function(scope)
        if form == "class":
            return self.call_method(scope)
        return self.fill(self.pick(grammar.LEAKS if form == "plain" else grammar.COMPOUNDS), scope)

    def obstacle(self, scope):
        if self.pick(["change", "change", "exit"]) == "exit":
            return self.fill(f"if <condition>:\n    {self.pick(scope.exits)}", scope)
        return self.fill(self.pick(grammar.CHANGES), scope)

    def define(self, template, stem, scope, owner=""):
        """Add a function or class whose body leaks, and return its name."""
        body = template.replace("<callee>", "CALLEE")
        inner = Scope(
            (owner + "source",), (owner + "amount",), exits=("return",), depth=scope.depth
        )
        text = self.fill(body, inner)
        if rebound := sorted(set(REBOUND.findall(text))):
            head, _, hole = body.rpartition("\n")
            keyword = "nonlocal" if self.in_main else "global"
            declaration = hole.replace("<block>", f"{keyword} {', '.join(rebound)}")
            text = text.replace(head, f"{head}\n{declaration}")
        name = f"{stem}{len(self.definitions)}"
        self.definitions.append(text.replace("CALLEE", name))
        return name

    def call_function(self, scope):
        name = self.define(grammar.FUNCTION, "report", scope)
        calls = [f"{name}(sess, <counter>, <leaf>, <number>)"] * self.pick([1, 1, 2])
        return self.fill("\n".join(calls), scope)

    def call_method(self, scope):
        name = self.define(grammar.CLASS, "Agent", scope, owner="self.")
        lines = []
        for role in self.pick([["first"], ["first", "second"]]):
            agent = f"{role}_{name.lower()}"
            self.definitions.append(self.fill(f"{agent} = {name}(<leaf>, 2.0)", Scope()))
            lines.append(f"{agent}.report(sess, <counter>)")
            lines += self.pick([[], [], [f"{agent}.amount += 1"], [f"{agent}.source = <leaf>"]])
        return self.fill("\n".join(lines), scope)

    def program(self):
        """The text of each file, by name."""
        loop = self.fill(self.pick(grammar.MAIN_LOOPS), Scope())
        parts = parts_used(grammar.PARTS, "\n".join([*self.definitions, loop]))
        session = ["sess.run(tf.global_variables_initializer())"]
        if "rows" in parts:
            session.append("sess.run(rows.initializer)")
        session += [loop, "show(sess.run(tf.global_variables()))"]
        session += [ending for name, ending in grammar.ENDINGS.items() if name in parts]
        opening, margin = self.pick(
            [
                ("sess = tf.Session(config=CONFIG)", ""),
                ("with tf.Session(config=CONFIG) as sess:", "    "),
            ]
        )
        body = "\n\n".join(
            [
                "\n".join(parts.values()),
                *self.definitions,
                opening + "\n" + indent("\n".join(session), margin),
            ]
        )
        if self.in_main:
            body = f"def main():\n{indent(body, '    ')}\n\n\nmain()"

        files = {}
        helpers = {"show": grammar.SHOW, **parts_used(grammar.LIBRARY, body)}
        library = "\n\n\n".join(helpers.values())
        if self.pick([False, True]):
            files["library.py"] = with_imports(f"\n{library}\n")
            library = f"from library import {', '.join(helpers)}"
        # On TensorFlow 2, the first gives reference Variables and the second resource Variables.
        mode = self.pick(["tf.disable_v2_behavior()", "tf.disable_eager_execution()"])
        files["main.py"] = with_imports(f"{library}\n\n{mode}\n{SETTINGS}\n\n{body}\n")
        return files


def with_imports(code):
    standard = "\n".join(parts_used(STANDARD_IMPORTS, code).values())
    return f"{standard}\n\n{IMPORTS}\n\n{code}".lstrip()


def parts_used(parts, text):
    """The parts that the text needs, directly or through another part, in their own order."""
    used = {}
    for name, part in reversed(parts.items()):
        if re.search(rf"\b{name}(_sess)?\b", text):
            used[name] = part
            text += "\n" + part
    return dict(reversed(used.items()))


@st.composite
def programs(draw):
    return Writer(draw).program()


def generate(count, random_seed):
    """That many different programs. The same seed gives the same ones."""
    found = {}

    @seed(random_seed)
    @settings(
        # Different choices can spell the same program, so ask for more.
        max_examples=(STRIDE + 2) * count + 10,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(programs())
    def collect(files):
        found.setdefault(tuple(files.values()), files)

    collect()
    # Hypothesis starts with the plainest.
    return list(found.values())[::-STRIDE][:count]
