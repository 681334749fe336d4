"""Record the Variables as each session closes and as the program ends, adding no op."""

import collections
import itertools
import weakref

from . import functions, hooks, journal, steps, values

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_numbers = itertools.count()
_open_sessions = weakref.WeakKeyDictionary()  # type: Any
_eager = []  # type: list[Any]
_names = collections.Counter()  # type: Any
# A function that returns takes its session and Variables with it, so the latest are held.
_held_sessions = collections.deque(maxlen=2)  # type: Any
_held_variables = []  # type: list[Any]


def install():
    # type: () -> None
    hooks.after_import("~ops.resource_variable_ops", _patch)
    # They are let go while the other samplers count what is alive.
    steps.samplers.insert(0, _let_go)
    steps.samplers.append(_hold)
    steps.finishers.append(_record_all)


def _patch(module):
    # type: (Any) -> None
    hooks.wrap(module.ResourceVariable, "__init__", _construct)
    hooks.wrap(getattr(module, "UninitializedVariable", None), "__init__", _construct)


def _construct(original, variable, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    original(variable, *args, **kwargs)
    if functions.calls.depth or functions.is_eager():
        name = variable.name.split(":")[0]
        _names[name] += 1
        _eager.append(((name, _names[name]), weakref.ref(variable)))
        _held_variables.append(variable)


def forget(variables):
    # type: (list[Any]) -> None
    _eager[:] = [entry for entry in _eager if not any(entry[1]() is v for v in variables)]


def _let_go():
    # type: () -> dict[str, Any]
    if not steps.progress.finished:
        del _held_variables[:]
    return {}


def _hold():
    # type: () -> dict[str, Any]
    _eager[:] = [entry for entry in _eager if entry[1]() is not None]
    _held_variables.extend(reference() for _, reference in _eager)
    return {}


def saw_session(session):
    # type: (Any) -> None
    if session not in _open_sessions:
        _open_sessions[session] = next(_numbers)
        _held_sessions.append(session)
    steps.progress.session = _open_sessions[session]


def before_close(session):
    # type: (Any) -> None
    number = _open_sessions.pop(session, None)
    if session in _held_sessions:
        _held_sessions.remove(session)
    if number is not None and not session._closed:
        with steps.unobserved():
            journal.write("variables", session=number, values=_read_session(session))


def _read_session(session):
    # type: (Any) -> list[Any]
    graph = session.graph
    found = graph.get_collection("variables") + graph.get_collection("trainable_variables")
    tensors = {v.op.name: graph.as_graph_element(v) for v in found}
    read = {}
    # One that was never initialised fails the whole run, so halve the batch until it is alone.
    batches = [sorted(tensors)] if tensors else []
    while batches:
        names = batches.pop()
        try:
            read.update(session.run({name: tensors[name] for name in names}))
        except Exception:
            if len(names) > 1:
                batches += [names[: len(names) // 2], names[len(names) // 2 :]]
    return [values.leaf(read[name], name) for name in sorted(read)]


def _record_all():
    # type: () -> None
    for session in list(_open_sessions):
        before_close(session)
    found = []
    for (name, number), reference in _eager:
        try:
            leaf = values.leaf(reference().numpy(), "%s #%d" % (name, number))
            found.append(dict(leaf, namesakes=_names[name]))
        except Exception:  # It is gone, or was never given a value.
            continue
    if found:
        journal.write("variables", session=-1, values=found)
