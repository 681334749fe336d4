"""Pin every source of chance that the user left open, and none that they pinned."""

import collections
import os
import random
import sys
import zlib

from . import frames, functions, hooks, journal, steps
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_STATELESS = {
    "random_uniform": "stateless_random_uniform",
    "random_standard_normal": "stateless_random_normal",
    "truncated_normal": "stateless_truncated_normal",
    "random_uniform_int": "stateless_random_uniform_int",
    "multinomial": "stateless_multinomial",
}

_counts = collections.Counter()  # type: Any
_rebuilt = set()  # type: set[str]
_streams = {}  # type: dict[int, str]
_fixed_seeds = {}  # type: dict[Any, int]
_turns = {}  # type: dict[Any, int]


def install():
    # type: () -> None
    hooks.wrap(random.Random, "seed", _seed_generator)
    hooks.wrap(random, "seed", _seed_module)
    if hasattr(os, "register_at_fork"):  # `random` seeds itself anew in each fork.
        os.register_at_fork(before=_count_fork, after_in_child=_seed_fork)
    hooks.after_import("uuid", lambda module: hooks.wrap(module, "uuid4", _make_uuid))
    hooks.after_import("numpy.random", _patch_numpy)
    hooks.after_import("gym.utils.seeding", _patch_gym)
    hooks.after_import("~framework.random_seed", lambda m: hooks.wrap(m, "get_seed", _get_seed))


def begin():
    # type: () -> None
    random.seed(0)
    _counts.clear()
    if PLAN["streams"]:
        hooks.after_import("~ops.gen_random_ops", _patch_random_ops)


def _number(name):
    # type: (str) -> int
    return zlib.crc32(name.encode("utf-8")) % 0x7FFFFFFE + 1


def _next(kind):
    # type: (str) -> int
    _counts[kind] += 1
    return _number("%s %d" % (kind, _counts[kind]))


def _fresh_seed():
    # type: () -> int
    """Counted apart for the user, whose generators must not depend on a library's."""
    is_users = frames.called_by_user(("random",))
    return _next("generator" if is_users else "library's generator")


def _seed_generator(original, generator, a=None, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    return original(generator, _fresh_seed() if a is None else a, *args, **kwargs)


def _seed_module(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if all(value is None for value in list(args[:1]) + list(kwargs.values())):
        return original(_fresh_seed())
    return original(*args, **kwargs)


def _count_fork():
    # type: () -> None
    _counts["fork"] += 1


def _seed_fork():
    # type: () -> None
    random.seed(_next("fork"))


def _make_uuid(original):
    # type: (Any) -> Any
    if not frames.called_by_user():
        return original()
    return sys.modules["uuid"].UUID(int=random.Random(_next("uuid")).getrandbits(128), version=4)


def _patch_numpy(module):
    # type: (Any) -> None
    module.seed(0)
    hooks.wrap(module, "seed", _seed_module)
    for name in ("numpy.random.bit_generator", "numpy.random._bit_generator"):
        if name in sys.modules:  # where RandomState() and default_rng() get their entropy
            vars(sys.modules[name])["randbits"] = lambda bits: _fresh_seed()


def _patch_gym(module):
    # type: (Any) -> None
    """Before 0.22, an environment takes its seed from `os.urandom`, not from NumPy."""
    for name in ("create_seed", "_seed"):
        hooks.wrap(module, name, _seed_environment)


def _seed_environment(original, a=None, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    return original(_next("environment") if a is None else a, *args, **kwargs)


def _get_seed(original, op_seed):
    # type: (Any, Any) -> Any
    """TensorFlow numbers an op by its place in the graph; here, among ops of its own kind."""
    if op_seed is not None:
        return original(op_seed)
    caller = next(frames.outwards())
    if functions.is_eager():
        if hooks.loaded("~eager.context").global_seed() is not None:
            return original(op_seed)
        # Equal seeds share one kernel, whose stream goes on from call to call.
        return 1, _number(caller.f_code.co_name)
    kind = "%s %s" % (caller.f_code.co_name, _static_shape(caller.f_locals.get("shape")))
    graph = hooks.loaded("~framework.ops").get_default_graph()
    if steps.progress.step and kind not in _rebuilt:
        _rebuilt.add(kind)
        journal.write("rebuilt", stream=kind, is_seeded=graph.seed is not None)
    if graph.seed is None:
        seed = _next(kind)
    else:
        # Under a graph seed, an op in the same place of another graph draws the same numbers.
        place = frames.user_stack(frames.outwards()) if graph.building_function else None
        key = kind, original(None), place
        seed = _fixed_seeds[key] = _fixed_seeds.get(key) or _next(kind)
    if kind in PLAN["streams"]:
        _streams[seed] = kind
    return _number(str(graph.seed)), seed


def _static_shape(shape):
    # type: (Any) -> Any
    if hasattr(shape, "op"):
        shape = hooks.loaded("~framework.tensor_util").constant_value(shape)
    try:
        return [int(size) for size in shape if not hasattr(size, "op")]
    except (TypeError, ValueError):
        return None


def _patch_random_ops(module):
    # type: (Any) -> None
    for name in _STATELESS:
        hooks.wrap(module, name, _draw_by_turn)


def _draw_by_turn(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """Seed each draw by its turn, so that one op run n times equals n ops run once.

    Under a graph seed an op starts over in each session, and there it gets its old turns again.
    """
    kind = _streams.get(kwargs.get("seed2", 0))
    stateless = hooks.loaded("~ops.gen_stateless_random_ops")
    if kind is None or stateless is None:
        return original(*args, **kwargs)
    first = kwargs.pop("seed")
    second = kwargs.pop("seed2")
    is_fixed = hooks.loaded("~framework.ops").get_default_graph().seed is not None
    draws = collections.Counter()  # type: Any

    def turn():
        # type: () -> Any
        draws[steps.progress.session] += 1
        draw = second, draws[steps.progress.session]
        number = _turns.get(draw) or _next("draw of %s" % kind)
        if is_fixed:
            _turns[draw] = number
        return sys.modules["numpy"].array([first, number], "int64")

    with steps.unobserved():
        seed = hooks.loaded("~ops.script_ops").py_func_common(turn, [], "int64")
        seed.set_shape([2])
    draw = getattr(stateless, _STATELESS[original.__name__])
    if original.__name__ == "multinomial":
        return draw(*args, seed=seed, **kwargs)
    return draw(args[0], seed, *args[1:], **kwargs)
