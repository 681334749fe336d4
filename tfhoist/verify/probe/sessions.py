"""Record what each session run returns, by whichever door it came."""

import sys

from . import consumers, frames, hooks, journal, steps, tensorflow_files, values, variables
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_ASSIGNS = ("Assign", "AssignVariableOp")
# What these fetch depends on which Variables exist and on when they are called.
_CHORES = ("_initialize_variables", "_ready", "_model_ready", "_model_ready_for_local_init")

_READINESS = ("IsVariableInitialized", "VarIsInitializedOp")


def install():
    # type: () -> None
    hooks.after_import("~client.session", _patch)


def begin():
    # type: () -> None
    hooks.after_import("tensorflow", _imported)


def _imported(tensorflow):
    # type: (Any) -> None
    journal.write("tensorflow", version=release())


def release():
    # type: () -> str
    return str(hooks.loaded("~framework.versions").__version__)


def _patch(module):
    # type: (Any) -> None
    session = module.BaseSession
    hooks.wrap(session, "__init__", _construct)
    hooks.wrap(session, "run", _run)
    hooks.wrap(session, "partial_run", _partial_run)
    hooks.wrap(session, "make_callable", _make_callable)
    hooks.wrap(session, "close", _close)
    hooks.wrap(session, "_make_callable_from_options", _make_keras_callable)
    hooks.wrap(getattr(session, "_Callable", None), "__call__", _call_keras_callable)


def _construct(original, session, target="", graph=None, config=None):
    # type: (Any, Any, Any, Any, Any) -> None
    config_type = hooks.loaded("tensorflow.core.protobuf.config_pb2").ConfigProto
    if config is None or isinstance(config, config_type):
        given, config = config, config_type()
        if given is not None:
            config.CopyFrom(given)
        _make_repeatable(config)
    original(session, target, graph, config)


def _make_repeatable(config):
    # type: (Any) -> None
    if not PLAN["devices"]:
        config.allow_soft_placement = True
        config.device_count["GPU"] = 0
        # One op at a time. Where it can, in the caller's thread, which cannot deadlock.
        is_recent = [int(part) for part in release().split(".")[:2]] >= [1, 15]
        config.inter_op_parallelism_threads = -1 if is_recent else 1
    if not PLAN["grappler"]:
        options = config.graph_options
        # The runtime's own folding stays on. It changes no bit, and it is what freezes a
        # `read_file` of a constant name, which must not pass for rounding.
        if hasattr(options.rewrite_options, "disable_meta_optimizer"):
            options.rewrite_options.disable_meta_optimizer = True
        else:
            options.rewrite_options.constant_folding = options.rewrite_options.OFF


def _run(original, session, fetches, feed_dict=None, *args, **kwargs):
    # type: (Any, Any, Any, Any, *Any, **Any) -> Any
    feed_dict = tensorflow_files.redirected_feed(feed_dict)
    return _observe(
        session, fetches, feed_dict, lambda: original(session, fetches, feed_dict, *args, **kwargs)
    )


def _partial_run(original, session, handle, fetches, feed_dict=None):
    # type: (Any, Any, Any, Any, Any) -> Any
    return _observe(session, fetches, None, lambda: original(session, handle, fetches, feed_dict))


def _make_callable(original, session, fetches, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    run = original(session, fetches, *args, **kwargs)
    return lambda *feeds, **options: _observe(
        session, fetches, None, lambda: run(*feeds, **options)
    )


def _make_keras_callable(original, session, options):
    # type: (Any, Any, Any) -> Any
    made = original(session, options)
    made._tfhoist_fetches = list(options.fetch)
    return made


def _call_keras_callable(original, made, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    fetches = getattr(made, "_tfhoist_fetches", None)
    return _observe(made._session, fetches, None, lambda: original(made, *args, **kwargs))


def _close(original, session):
    # type: (Any, Any) -> None
    # In the garbage collector the graph may be half gone.
    if not any(frame.f_code.co_name == "__del__" for frame in frames.outwards()):
        variables.before_close(session)
    original(session)


def _observe(session, fetches, feed, run):
    # type: (Any, Any, Any, Any) -> Any
    if steps.thread.in_probe or steps.progress.finished:
        return run()
    with steps.unobserved():
        stack = list(frames.outwards())
        ops = [op for op in map(values.operation, _flat(fetches)) if op is not None]
        is_observed = steps.is_the_programs(stack) and not _is_chore(stack, ops)
        is_saver = _is_saver(stack)
    if not is_observed:
        return run()
    targets = [_assigned(fetch) for fetch in _flat(fetches)]
    # A loop that sets each Variable in turn is still one step.
    site = steps.arrive(stack, tuple(targets) if all(targets) else None)
    del stack
    variables.saw_session(session)
    consumers.saw_run(site, ops)
    steps.thread.in_probe = True  # One door may lead through another.
    try:
        result = run()
    except Exception:
        steps.record(site, [values.word("raises " + type(sys.exc_info()[1]).__name__)])
        raise
    finally:
        steps.thread.in_probe = False
    with steps.unobserved():
        steps.record(site, [] if is_saver else _leaves(fetches, feed, result, targets))
    return result


def _flat(fetches):
    # type: (Any) -> list[Any]
    if isinstance(fetches, dict):
        fetches = list(fetches.values())
    if isinstance(fetches, (list, tuple)):
        return [fetch for item in fetches for fetch in _flat(item)]
    return [fetches]


def _is_chore(stack, ops):
    # type: (list[Any], list[Any]) -> bool
    if ops and all(op.type.startswith(("QueueEnqueue", "QueueClose", "QueueSize")) for op in ops):
        return True
    # Keras asks which Variables are new whenever its session is taken.
    if ops and all(op.type in _READINESS for op in ops) and not frames.user_stack(stack[:1]):
        return True
    return any(f.f_code.co_name in _CHORES and not frames.user_stack([f]) for f in stack[:6])


def _is_saver(stack):
    # type: (list[Any]) -> bool
    """It fetches the name of its file, and files are compared apart."""
    return bool(stack) and stack[0].f_globals.get("__name__", "").endswith("training.saver")


def _assigned(fetch):
    # type: (Any) -> str | None
    """The name of the Variable that this fetch sets, if that is what it does."""
    op = getattr(fetch, "_parent_op", None)
    if op is None:
        if hasattr(fetch, "initializer"):
            return None
        op = values.operation(fetch)
    if op is not None and op.type == "ReadVariableOp" and len(op.control_inputs) == 1:
        op = op.control_inputs[0]
    return str(op.inputs[0].op.name) if op is not None and op.type in _ASSIGNS else None


def _leaves(fetches, feed, result, targets):
    # type: (Any, Any, Any, list[str | None]) -> list[Any]
    """An assignment's result is marked, for `Variable.load` does the same and returns none."""
    if targets and all(targets):
        found = []
        for fetch, value, target in zip(_flat(fetches), _flat(result), targets):
            if value is None and feed and hasattr(fetch, "inputs") and fetch.inputs[1] in feed:
                given = fetch.inputs[1]
                value = sys.modules["numpy"].asarray(feed[given], given.dtype.as_numpy_dtype)
            found += [
                dict(leaf, assigns=target) for leaf in values.leaves(value, None, target or "")
            ]
        return found
    if isinstance(fetches, (list, tuple)) and isinstance(result, (list, tuple)):
        parts = enumerate(map(values.leaves, result, fetches))
        found = [dict(leaf, part=number) for number, leaves in parts for leaf in leaves]
    else:
        found = values.leaves(result, fetches)
    if any(value is None for value in _flat(result)):
        for leaf in found:
            leaf["trains"] = True
    return found
