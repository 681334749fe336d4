"""Send Python's writes into the mirror, and later reads after them."""

import io
import os
import re
import shutil
import sys
import threading
import weakref

from . import hooks, journal, sizes, steps
from .journal import PLAN, native
from .mirror import Mirror, TooLarge, is_within

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_MIRROR = Mirror("")
_REMOTE = re.compile(r"(?!ram:)[a-z][a-z0-9+]+://")
_KERNEL_FILE = re.compile(r"/(proc|sys)/|/dev/(?!shm(/|$))")
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_UNICODE = type(b"".decode())


class _Roots(object):
    scratch = copy = ""
    real = []  # type: list[str]


class _Resolving(threading.local):
    is_resolving = False


_thread = _Resolving()
_open_files = weakref.WeakSet()  # type: Any


def _redirect(path, resolve):
    # type: (Any, Any) -> Any
    """The path that `resolve` gives, in the caller's type; or `path`, if it is as good."""
    given = path.__fspath__() if hasattr(path, "__fspath__") else path
    if _thread.is_resolving or not isinstance(given, (bytes, _UNICODE)) or not given:
        return path
    text = given if isinstance(given, str) else getattr(os, "fsdecode", native)(given)
    text = text[len("file://") :] if text.startswith("file://") else text
    if _REMOTE.match(text):
        if resolve not in (_for_reading, _behind_link):
            journal.refuse("the program writes to %s, which cannot be redirected" % text)
        return path
    _thread.is_resolving = True
    try:
        full = os.path.abspath(text)
        is_exempt = is_within(full, _Roots.scratch) and not is_within(full, _MIRROR.base)
        if is_exempt or "\0" in full or _KERNEL_FILE.match(full):
            return path
        found = resolve(_in_copy(full))
    except TooLarge as error:
        journal.refuse("the program changes %s in place, which is too large to copy" % error)
    finally:
        _thread.is_resolving = False
    if found == full:
        return path
    found += os.sep if text.endswith(os.sep) else ""
    return os.fsencode(found) if isinstance(given, bytes) and not isinstance(given, str) else found


def _in_copy(path):
    # type: (str) -> str
    for root in _Roots.real:
        if is_within(path, root):
            return _Roots.copy + path[len(root.rstrip(os.sep)) :]
    return path


def _for_reading(path):
    # type: (str) -> str
    if is_within(path, _MIRROR.base) or _MIRROR.is_untouched(path):
        return path
    return _MIRROR.image(path)


def read(path):
    # type: (Any) -> Any
    return _redirect(path, _for_reading)


def change(path):
    # type: (Any) -> Any
    return _redirect(path, _MIRROR.own)


def overwrite(path):
    # type: (Any) -> Any
    return _redirect(path, lambda full: _MIRROR.own(full, keep=False))


def entry(path):
    # type: (Any) -> Any
    """For making a name, which changes only the folder that holds it."""
    return _redirect(path, lambda full: _MIRROR.own(full, follow=False))


def checkpoint(prefix):
    # type: (Any) -> Any
    """TensorFlow moves a checkpoint's data into place, but writes its index through a link."""

    def resolve(path):
        # type: (str) -> str
        image = _MIRROR.own(path, follow=False)
        _own_files(os.path.dirname(image), os.path.basename(image), ".index")
        return image

    return _redirect(prefix, resolve)


def saved_model(folder):
    # type: (Any) -> Any
    return _redirect(folder, lambda path: _own_files(_MIRROR.own(path), "", ".pb"))


def _own_files(folder, start, end):
    # type: (str, str, str) -> str
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(start) and name.endswith(end):
            _MIRROR.own(os.path.join(folder, name))
    return folder


def unlink(path):
    # type: (Any) -> Any
    return _redirect(path, _for_unlinking)


def remove(path):
    # type: (Any) -> Any
    """For removing or moving what may be a folder, which then has to be a real one."""
    return _redirect(path, _for_removing)


def remove_natively(path):
    # type: (Any) -> Any
    """TensorFlow follows links as it deletes a tree, and these lead to the user's files."""
    return _redirect(path, _without_links)


def _for_unlinking(path):
    # type: (str) -> str
    image = _MIRROR.own(path, follow=False)
    if _MIRROR.leads_out(image):
        journal.write("removed", path=journal.readable(image))
    return image


def _for_removing(path):
    # type: (str) -> str
    image = _for_unlinking(path)
    return _MIRROR.own(image) if _MIRROR.leads_out(image) and os.path.isdir(image) else image


def _without_links(path):
    # type: (str) -> str
    top = _for_removing(path)
    if os.path.islink(top):
        os.unlink(top)
        os.mkdir(top)
    for folder, folders, files in os.walk(top):
        for name in folders + files:
            if os.path.islink(os.path.join(folder, name)):
                os.unlink(os.path.join(folder, name))
    return top


def _behind_link(path):
    # type: (str) -> str
    """The mirror's links must pass for what they stand for, or `os.walk` would skip them."""
    found = _for_reading(path)
    return (
        os.readlink(found) if is_within(found, _MIRROR.base) and _MIRROR.leads_out(found) else found
    )


def by_mode(mode):
    # type: (Any) -> Any
    if "w" in mode:
        return overwrite
    return change if set(mode) & set("ax+") else read


def redirect(owner, names, *parameters):
    # type: (Any, str, *Any) -> None
    """Each parameter is (position, keywords, how): its path goes through `how`."""

    def around(_original, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        for position, keywords, how in parameters:
            given = [keyword for keyword in keywords.split() if keyword in kwargs]
            if given or position < len(args):
                keyword = given[0] if given else ""
                path = hooks.argument(args, kwargs, position, keyword)
                if not _is_relative_to_handle(path, kwargs):
                    args, kwargs = hooks.replaced(args, kwargs, position, keyword, how(path))
        return _original(*args, **kwargs)

    for name in names.split():
        hooks.wrap(owner, name, around)


def _is_relative_to_handle(path, kwargs):
    # type: (Any, Any) -> bool
    has_handle = any(key.endswith("dir_fd") and kwargs[key] is not None for key in kwargs)
    return has_handle and not os.path.isabs(path)


def opener(position, keyword, default="r"):
    # type: (int, str, str) -> Any
    """For a function that takes a path and then a mode."""

    def around(_original, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        how = by_mode(hooks.argument(args, kwargs, position + 1, "mode") or default)
        if position < len(args) or keyword in kwargs:
            path = how(hooks.argument(args, kwargs, position, keyword))
            sizes.saw_open(path)
            args, kwargs = hooks.replaced(args, kwargs, position, keyword, path)
        opened = _original(*args, **kwargs)
        if how is not read:
            _open_files.add(args[0] if opened is None else opened)
        return opened

    return around


def _open_handle(original, path, flags, *args, **kwargs):
    # type: (Any, Any, int, *Any, **Any) -> Any
    if not _is_relative_to_handle(path, kwargs):
        how = overwrite if flags & os.O_TRUNC else change if flags & _WRITE_FLAGS else read
        # Names may be removed through a folder's handle, so it must be the mirror's.
        path = change(path) if how is read and os.path.isdir(path) else how(path)
    return original(path, flags, *args, **kwargs)


def _link_target(path):
    # type: (Any) -> Any
    return _redirect(path, _MIRROR.image) if os.path.isabs(path) else path


def _database(path):
    # type: (Any) -> Any
    return path if str(path).startswith((":memory:", "file:")) else change(path)


def _flush():
    # type: () -> None
    for opened in list(_open_files) + [sys.stdout, sys.stderr]:
        try:
            opened.flush()
        except Exception:  # It is closed.
            continue


def _import_from_copy(entry):
    # type: (str) -> Any
    """An absolute entry of `sys.path`, such as an editable install, must lead to the copy."""
    image = _in_copy(entry)
    if image != entry and "-packages" not in entry:
        for hook in sys.path_hooks[1:]:
            try:
                return hook(image)
            except ImportError:
                continue
        if sys.version_info[0] == 2:
            return __import__("pkgutil").ImpImporter(image)
    raise ImportError(entry)


def begin():
    # type: () -> None
    _MIRROR.base = native(PLAN["mirror"])
    _Roots.scratch, _Roots.copy = native(PLAN["scratch"]), native(PLAN["root"])
    _Roots.real = [native(root) for root in PLAN["real_roots"]]
    os.chdir(os.getcwd())  # This makes the working folder the mirror's own.
    sys.path_importer_cache.clear()


def install():
    # type: () -> None
    sys.path_hooks.insert(0, _import_from_copy)
    builtins = sys.modules.get("__builtin__") or sys.modules["builtins"]
    hooks.wrap(builtins, "open", opener(0, "file"))
    hooks.wrap(io, "open", opener(0, "file"))
    hooks.wrap(os, "open", _open_handle)
    redirect(os, "stat access listdir scandir", (0, "path", read))
    redirect(os, "lstat", (0, "path", lambda path: _redirect(path, _behind_link)))
    redirect(os, "chdir chmod chown utime truncate setxattr removexattr", (0, "path", change))
    redirect(os, "mkdir mkfifo mknod", (0, "path", entry))
    redirect(os, "remove unlink", (0, "path", unlink))
    redirect(os, "rmdir", (0, "path", remove))
    redirect(os, "rename replace", (0, "src", remove), (1, "dst", entry))
    redirect(os, "link", (0, "src", change), (1, "dst", entry))
    redirect(os, "symlink", (0, "src", _link_target), (1, "dst", entry))
    redirect(shutil, "rmtree", (0, "path", remove))
    hooks.after_import("sqlite3", lambda m: redirect(m, "connect", (0, "database", _database)))
    hooks.after_import("h5py", lambda m: hooks.wrap(m.File, "__init__", opener(1, "name", "a")))
    hooks.after_import("cv2", _patch_opencv)
    steps.finishers.append(_flush)


def _patch_opencv(cv2):
    # type: (Any) -> None
    redirect(cv2, "imwrite", (0, "filename", overwrite))
    redirect(cv2, "imread", (0, "filename", read))
