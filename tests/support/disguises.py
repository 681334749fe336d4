"""Changes to a program that leave its meaning alone, each with the way to undo it on a tree."""

import ast
import re

TRIGGER_WORDS = """\
Ported from the old tf.Session API: tf.placeholder, tf.contrib, tf.sub( and K.get_session.
Unlike torch, no GradientTape, tf.function or .numpy() and no enable_eager_execution(.
We dropped disable_v2_behavior( and compat.v1, set_random_seed, set_floatx and float64.
No Graph, device, control_dependencies, reset_default_graph( or clear_session( here.
SparseTensor VarLenFeature make_callable merge_all get_total_loss LOSSES UPDATE_OPS save
threading Thread flask pytest unittest TestCase __dict__ vars(self) __slots__ global
from keras import backend, model, Supervisor MonitoredTrainingSession FIFOQueue
get_tensor_by_name python3 __future__ locals __all__ LOCAL_VARIABLES start_queue_runners"""
ALIASES = {"tf": "flow", "np": "numeric", "K": "backend_"}
UNRELATED = "Unrelated"


def with_comments(text):
    """In each function, and as a string at the end."""
    lines = text.split("\n")
    functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    for function in sorted(functions, key=lambda node: -node.lineno):
        first = function.body[0]
        if first.lineno > function.lineno and not getattr(first, "decorator_list", None):
            margin = " " * first.col_offset
            comments = [f"{margin}# {line}" for line in TRIGGER_WORDS.split("\n")]
            comments.append("")  # Or they would belong to the statement, and move with it.
            lines[first.lineno - 1 : first.lineno - 1] = comments
    return "\n".join(lines) + f'\n"""\n{TRIGGER_WORDS}\n"""\n'


def with_aliases(text):
    for name, alias in ALIASES.items():
        if re.search(rf"import .* as {name}$", text, re.MULTILINE):
            text = re.sub(rf"(?<![\w.'\"]){name}(?=\.|$)", alias, text, flags=re.MULTILINE)
    return text


def with_functions_reversed(text):
    tree = ast.parse(text)
    for block in _blocks(tree):
        block[:] = _with_runs_arranged(block, lambda run: run[::-1])
    return ast.unparse(tree) + "\n"


def with_unrelated_code(text):
    """Another class with the same method names, and more calls of each than any cap follows."""
    classes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ClassDef)]
    methods = {m.name for c in classes for m in c.body if isinstance(m, ast.FunctionDef)}
    names = sorted(name for name in methods if not name.startswith("__"))
    lines = [f"class {UNRELATED}:", "    def Graph(self): return self.device"]
    for name in names:
        lines += [f"    def {name}(self, *given):", "        import matplotlib.pyplot as chart"]
        lines += [f"        chart.{name}(given)", f"        self.{name}(given)"] * 50
    return "\n".join([text, *lines, ""])


def meaning(text, original=None):
    """The program with every disguise undone.

    Of two new functions that want one name, the earlier gets it. Given the `original`, their
    names do not count, and nor does the place of any function, or of the global that it fills.
    """
    tree = ast.parse(text)
    names = {alias: name for name, alias in ALIASES.items()}
    for node in ast.walk(tree):
        if original and isinstance(node, ast.FunctionDef) and f"def {node.name}(" not in original:
            names[node.name] = "new_function"
            node.name = "new_function"
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.alias):
            node.asname = names.get(node.asname, node.asname)
    tree.body = [statement for statement in tree.body if not _is_added(statement)]
    for block in _blocks(tree):
        if original:
            block.sort(key=lambda s: ast.unparse(s) if _goes_with_function(s, original) else "")
    return ast.unparse(tree)


def _goes_with_function(statement, original):
    code = ast.unparse(statement)
    is_new_global = code.startswith("_") and code.endswith(" = None") and code not in original
    return is_new_global or isinstance(statement, ast.FunctionDef)


def _is_added(statement):
    is_string = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_string or getattr(statement, "name", None) == UNRELATED


def _blocks(tree):
    return [node.body for node in ast.walk(tree) if isinstance(node, ast.Module | ast.ClassDef)]


def _with_runs_arranged(block, arrange):
    """Neighbouring functions are independent of each other, unless one decorates another."""
    arranged, run = [], []
    for statement in block:
        if isinstance(statement, ast.FunctionDef) and not _is_decorator(statement, block):
            run.append(statement)
        else:
            arranged += [*arrange(run), statement]
            run = []
    return arranged + arrange(run)


def _is_decorator(function, block):
    decorators = [d for other in block for d in getattr(other, "decorator_list", ())]
    return any(function.name in ast.unparse(decorator) for decorator in decorators)
