"""Summaries: their tags as the user wrote them, and those that the user's code writes out.

TensorFlow makes a name unique with a number, so an op that a loop builds is tagged `loss`,
`loss_1`, `loss_2`. That suffix goes when the op is built once. The 1 of a user's `layer_1` stays.
"""

import re

from . import frames, functions, hooks, journal, steps, values

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_NUMBERED = re.compile(r"(.*)_(\d+)$")
_QUEUE_TAG = re.compile(r"fraction_(of|over)_(\d|\w*full)|bucket_queue_\d+/size$")
_LOGS = "TensorBoard's logs"

_plain_tags = {}  # type: dict[str, str]


def install():
    # type: () -> None
    values.decoders.append(_fetched)
    hooks.after_import("~summary.writer.writer", _patch_writer)
    hooks.after_import("~ops.gen_summary_ops", _patch_eager_writer)


def _fetched(op, serialized):
    # type: (Any, Any) -> list[dict[str, Any]] | None
    if not (op.type.endswith("Summary") and isinstance(serialized, bytes)):
        return None
    names = op.graph._names_in_use
    if not hasattr(op.graph, "_tfhoist_first_names"):
        op.graph._tfhoist_first_names = dict(names)
    found = _leaves(serialized)
    for leaf in found:
        tag = leaf["tag"]
        leaf["plain_tag"] = _plain_tags[tag] = _without_suffixes(tag, names)
        first_time = _without_suffixes(tag, op.graph._tfhoist_first_names)
        leaf["is_rebuilt"] = leaf["plain_tag"] != first_time
    return found


def _without_suffixes(tag, uses):
    # type: (str, dict[str, int]) -> str
    """`uses` says how often each name was asked for."""
    parts, plain = tag.split("/"), []
    for depth, part in enumerate(parts):
        numbered = _NUMBERED.match(part)
        if numbered:
            asked = "/".join(parts[:depth] + [numbered.group(1)])
            if uses.get(asked, uses.get(asked.lower(), 0)) > int(numbered.group(2)):
                part = numbered.group(1)
        plain.append(part)
    return "/".join(plain)


def _leaves(serialized):
    # type: (bytes) -> list[dict[str, Any]]
    """Without the queues' summaries of themselves."""
    summary = hooks.loaded("tensorflow.core.framework.summary_pb2").Summary.FromString(serialized)
    found = []
    for entry in summary.value:
        tag, entry.tag = entry.tag, ""
        if not _QUEUE_TAG.search(tag):
            is_scalar = entry.WhichOneof("value") == "simple_value"
            content = entry.simple_value if is_scalar else entry.SerializeToString()
            found.append(dict(values.leaf(content, "summary " + tag), tag=tag))
    return found


def _patch_writer(module):
    # type: (Any) -> None
    hooks.wrap(module.SummaryToEventTransformer, "add_summary", _add_summary)


def _add_summary(original, writer, summary, global_step=None):
    # type: (Any, Any, Any, Any) -> Any
    # A closed writer drops what it is given.
    if frames.called_by_user() and not getattr(writer.event_writer, "_closed", False):
        serialized = summary if isinstance(summary, bytes) else summary.SerializeToString()
        with steps.unobserved():
            for leaf in _leaves(serialized):
                tag = _plain_tags.get(leaf["tag"], leaf["tag"])
                _note_written(writer.event_writer.get_logdir(), global_step, tag, leaf)
    return original(writer, summary, global_step)


def _patch_eager_writer(module):
    # type: (Any) -> None
    hooks.wrap(module, "write_summary", _write_summary)


def _write_summary(original, writer, step, tensor, tag, *args, **kwargs):
    # type: (Any, Any, Any, Any, Any, *Any, **Any) -> Any
    ops = hooks.loaded("~framework.ops")
    is_users = frames.called_by_user(("tensorflow.", "tensorboard."))
    if is_users and functions.is_eager():
        with steps.unobserved():
            _note_written(_LOGS, step, str(tag), values.leaf(tensor, ""))
    elif is_users and not ops.get_default_graph().building_function:
        # The op writes from native code, and its step is known only when it runs.
        with steps.unobserved():
            step = ops.convert_to_tensor(step, "int64")
            noted = hooks.loaded("~ops.script_ops").py_func(_note_step, [step], [])
        with ops.control_dependencies([noted]):
            return original(writer, step, tensor, tag, *args, **kwargs)
    return original(writer, step, tensor, tag, *args, **kwargs)


def _note_step(step):
    # type: (Any) -> None
    journal.write("summary", folder=_LOGS, content=str(int(step)))


def _note_written(folder, step, tag, leaf):
    # type: (str, Any, str, dict[str, Any]) -> None
    content = "%s %s %s" % (step is not None and int(step), tag, leaf["digest"])
    journal.write("summary", folder=journal.readable(folder), content=content)
