"""Live graphs and memory after each `Estimator.train()`, which builds a graph of its own."""

from . import frames, graphs, hooks, journal, loops, memory, steps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

CALLS_FOR_A_SLOPE = 5


class _TrainCalls(object):
    done = 0
    repeats = False


_calls = _TrainCalls()


def install():
    # type: () -> None
    hooks.after_import(
        "~estimator.estimator tensorflow_estimator.python.estimator.estimator", _patch
    )
    steps.reasons_to_go_on.append(lambda: _calls.repeats and _calls.done < CALLS_FOR_A_SLOPE)


def _patch(module):
    # type: (Any) -> None
    hooks.wrap(getattr(module, "Estimator", None), "train", _train)


def _train(original, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    with steps.unobserved():
        _calls.repeats = _calls.repeats or loops.is_in_loop(frames.outwards())
    result = original(*args, **kwargs)
    with steps.unobserved():
        _calls.done += 1
        site = frames.site(frames.outwards())
        journal.write("train", site=site, graphs=graphs.live_graphs(), rss=memory.resident())
    return result
