"""Every guess that tfhoist makes from a name.

A guess is evidence enough to report a finding, or to stay quiet. It never makes a fix safe.
"""

from __future__ import annotations

import re

from tfhoist.catalog.model import Kind

# Functions that somebody else's loop calls.
CALLBACK = re.compile(r"on_(epoch|(train_|test_|predict_)?batch)_(begin|end)|(before|after)_run")
HANDLER = re.compile(r"do_(GET|POST|PUT)|on_(get|post|put|message)")
CALLBACK_KEYWORD = re.compile(r"on_(epoch|batch)_|(step_|loss_)?callback$")
DRIVER = re.compile(
    r"map|apply|minimize|fmin\w*|\w+_minimize|optimize|LearningRateScheduler|add_url_rule"
)
VERBS = frozenset({"get", "post", "put", "handle"})
ROUTES = VERBS | {"route", "api_view", "csrf_exempt", "task"}
SERVICE = re.compile(
    r"(predict|infer|classify|detect)(_[a-z_]+)?|act|(choose|select|get)_action"
    r"|save(_(model|checkpoint|weights))?|set_(weights|params|parameters|lr|learning_rate)"
    r"|train_(step|on_batch)|partial_fit|__getitem__|__next__"
)
GRAPH_PARAMETER = re.compile(
    r"sess|graph|model|net|saver|tensor|var|(^|_)ops?$|placeholder|logits|context"
)
VIEW_CLASS = re.compile(r"Handler|Resource|View")

# An unlisted name of TensorFlow that stands for a class or an initializer.
BUILDS_NOTHING = re.compile(r"^[A-Z]|initializer")

# Sessions, guards, logging and tests.
SESSION_NAME = re.compile(r"(^|_)(sess|session)(_|\d|$)|[a-z]Sess(ion)?$", re.IGNORECASE)
CACHING = re.compile(r"cache|memo|lazy|once|define_scope", re.IGNORECASE)
REPORTING = re.compile(r"p?print|debug|info|warn(ing)?|log")
TEST_CLASS = re.compile(r"TestCase|Test$|Benchmark$")
TEST_FILE = re.compile(r"test_.*|.*_test$")
COUNTING_CALL = re.compile(r"range|count|enumerate|tqdm")

# Methods that show what their receiver is, where nothing else does.
TOLD_BY_NAME = {
    **dict.fromkeys(("assign", "assign_add", "assign_sub"), Kind.VARIABLE),
    "get_next": Kind.ITERATOR,
    "make_one_shot_iterator": Kind.DATASET,
    "make_initializable_iterator": Kind.DATASET,
    "minimize": Kind.OPTIMIZER,
    "apply_gradients": Kind.OPTIMIZER,
}

# What a Keras model is given, where the source does not show its size.
STEP_INPUT = re.compile(
    r"(\w*_)?(states?|obs|observations?|frame|img|image|face|roi|noise|window|(mini)?batch)"
    r"(_(?!data|set|all|train|test|val)\w*|\d)?",
    re.IGNORECASE,
)
BATCH_SIZE = re.compile(r"batch|^bs$", re.IGNORECASE)
BATCH_MAKER = re.compile(r"(next|get|sample|random)_(mini_?)?batch$")
