"""Send the writes of TensorFlow's native code into the mirror, and later reads after them."""

import os

from . import functions, hooks, steps
from .writes import (
    change,
    checkpoint,
    entry,
    opener,
    overwrite,
    read,
    redirect,
    remove,
    remove_natively,
    saved_model,
)

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_TEXT = (bytes, type(b"".decode()))
_PATH = "path filename dirname pattern top"
_SOURCE, _TARGET = "src oldpath oldname", "dst newpath newname"


def install():
    # type: () -> None
    for names, patch in (
        ("~lib.io.file_io", _patch_gfile),
        ("~lib.io.tf_record", _patch_records),
        ("~training.saver", _patch_saver),
        ("~summary.writer.event_file_writer", _patch_event_writer),
        ("~ops.gen_summary_ops tensorflow.contrib.summary.gen_summary_ops", _patch_summary_ops),
        ("~ops.gen_io_ops", _patch_io_ops),
        ("~framework.tensor_util", lambda m: redirect(m, "make_tensor_proto", _CONSTANT)),
        ("~framework.constant_op", lambda m: redirect(m, "convert_to_eager_tensor", _CONSTANT)),
        ("~pywrap_tensorflow ~training.py_checkpoint_reader", _patch_checkpoint_reader),
        ("~training.tracking.util ~checkpoint.checkpoint", _patch_object_saver),
        ("~saved_model.save", lambda m: redirect(m, "save", (1, "export_dir", saved_model))),
        ("~saved_model.load", lambda m: redirect(m, "load", (0, "export_dir", read))),
    ):
        hooks.after_import(names, patch)


def _paths_to_read(value):
    # type: (Any) -> Any
    """A constant or a feed that names files which the program has written."""
    if isinstance(value, _TEXT):
        is_path = value[:1] in ("/", b"/") and len(value) < 4096
        found = read(value) if is_path else value
        # Text that only looks like a path stays as it is.
        return found if found is not value and _has_own_folder(found) else value
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], _TEXT):
        return [_paths_to_read(item) for item in value]
    return value


def _has_own_folder(image):
    # type: (Any) -> bool
    folder = os.path.dirname(image)
    return os.path.isdir(folder) and len(folder) > len(read(os.sep))


_CONSTANT = (0, "value values", _paths_to_read)


def redirected_feed(feed):
    # type: (Any) -> Any
    if not isinstance(feed, dict):
        return feed
    values = [(key, value, _paths_to_read(value)) for key, value in feed.items()]
    if all(new is old for _, old, new in values):
        return feed
    return {key: new for key, _, new in values}


def _both(names):
    # type: (str) -> str
    return " ".join("%s %s_v2" % (name, name) for name in names.split())


def _patch_gfile(module):
    # type: (Any) -> None
    hooks.wrap(module.FileIO, "__init__", opener(1, "name"))
    redirect(module, _both("file_exists is_directory list_directory stat"), (0, _PATH, read))
    redirect(module, _both("get_matching_files"), (0, _PATH, read))
    redirect(module, _both("create_dir recursive_create_dir"), (0, _PATH, change))
    redirect(module, _both("delete_file"), (0, _PATH, remove))
    redirect(module, _both("delete_recursively"), (0, _PATH, remove_natively))
    redirect(module, _both("copy"), (0, _SOURCE, read), (1, _TARGET, overwrite))
    redirect(module, _both("rename"), (0, _SOURCE, remove), (1, _TARGET, entry))


def _patch_records(module):
    # type: (Any) -> None
    redirect(module.TFRecordWriter, "__init__", (1, "path", overwrite))
    redirect(module, "tf_record_iterator", (0, "path", read))


def _patch_saver(module):
    # type: (Any) -> None
    redirect(module.Saver, "save", (2, "save_path", checkpoint))
    redirect(module.Saver, "restore", (2, "save_path", read))


def _patch_object_saver(module):
    # type: (Any) -> None
    saver = getattr(module, "TrackableSaver", None)
    redirect(saver, "save", (1, "file_prefix", checkpoint))
    redirect(saver, "restore", (1, "save_path", read))


def _patch_checkpoint_reader(module):
    # type: (Any) -> None
    redirect(module, "NewCheckpointReader", (0, "filepattern", read))


def _patch_event_writer(module):
    # type: (Any) -> None
    redirect(module.EventFileWriter, "__init__", (1, "logdir", change))


def _patch_summary_ops(module):
    # type: (Any) -> None
    redirect(module, "create_summary_file_writer", (1, "logdir", _tensor(change, _constant)))


def _patch_io_ops(module):
    # type: (Any) -> None
    redirect(module, "write_file", (0, "filename", _tensor(overwrite, _when_run)))
    redirect(module, "read_file", (0, "filename", _paths_to_read))
    redirect(module, "restore_v2", (0, "prefix", _paths_to_read))
    redirect(module, "save_v2", (0, "prefix", _tensor(checkpoint)))
    redirect(
        module,
        "merge_v2_checkpoints",
        (0, "checkpoint_prefixes", _tensor(checkpoint)),
        (1, "destination_prefix", _tensor(checkpoint)),
    )


def _tensor(how, in_graph=None):
    # type: (Any, Any) -> Any
    """Like `how`, for a path that may be a tensor. `in_graph` deals with one that has no value."""

    def convert(path):
        # type: (Any) -> Any
        if isinstance(path, (list, tuple)):
            return [convert(item) for item in path]
        if not hasattr(path, "dtype"):
            return how(path)
        if functions.is_eager() and hasattr(path, "numpy"):
            value = path.numpy()
            return convert(value.tolist() if hasattr(value, "tolist") else value)
        with steps.unobserved():
            return in_graph(how, path) if in_graph else path

    return convert


def _constant(how, path):
    # type: (Any, Any) -> Any
    return how(path.op.get_attr("value").string_val[0]) if path.op.type == "Const" else path


def _when_run(how, path):
    # type: (Any, Any) -> Any
    scripts = hooks.loaded("~ops.script_ops")
    return getattr(scripts, "py_func_common", scripts.py_func)(how, [path], path.dtype)
