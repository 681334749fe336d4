"""Patch a module as soon as it has been imported, before others bind its names."""

import functools
import sys

from . import journal

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

_waiting = {}  # type: dict[str, list[Any]]
_loading = set()  # type: set[str]


def after_import(names, patch):
    # type: (str, Any) -> None
    """`names` lists, with spaces between, where the releases keep one module."""
    for name in names.split():
        name = name.replace("~", "tensorflow.python.")
        _waiting.setdefault(name, []).append(patch)
        if name in sys.modules:
            patch(sys.modules[name])


class Unbound(object):
    """Stands for a built-in function, which does not become a method in a class body."""

    def __init__(self, original, around):
        # type: (Any, Any) -> None
        self.__wrapped__, self._around = original, around
        self.__name__ = self.__qualname__ = original.__name__
        self.__doc__ = original.__doc__

    def __call__(self, *args, **kwargs):
        # type: (*Any, **Any) -> Any
        return self._around(self.__wrapped__, *args, **kwargs)

    def __reduce__(self):
        # type: () -> Any
        return getattr, (_Module(self.__wrapped__.__module__), self.__name__)


class _Module(object):
    def __init__(self, name):
        # type: (str) -> None
        self.name = name

    def __reduce__(self):
        # type: () -> Any
        return __import__, (self.name,)


def wrap(owner, name, around):
    # type: (Any, str, Any) -> None
    """Send calls of `owner.name`, if this release has it, to `around(original, ...)`."""
    original = None if owner is None else getattr(owner, name, None)
    if original is None or around in getattr(original, "_tfhoist_arounds", ()):
        return
    if isinstance(original, (type(len), Unbound)) and not isinstance(owner, type):
        setattr(owner, name, Unbound(original, around))
        return

    def wrapper(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        return around(original, *args, **kwargs)

    shared = [key for key in functools.WRAPPER_ASSIGNMENTS if hasattr(original, key)]
    functools.update_wrapper(wrapper, original, shared)
    vars(wrapper)["_tfhoist_arounds"] = getattr(original, "_tfhoist_arounds", ()) + (around,)
    vars(wrapper)["autograph_info__"] = None  # Autograph leaves such a function as it is.
    is_static = isinstance(vars(owner).get(name), staticmethod)
    setattr(owner, name, staticmethod(wrapper) if is_static else wrapper)


def argument(args, kwargs, position, name, default=None):
    # type: (Any, Any, int, str, Any) -> Any
    return args[position] if position < len(args) else kwargs.get(name, default)


def replaced(args, kwargs, position, name, value):
    # type: (Any, Any, int, str, Any) -> Any
    """The arguments of a call, with one of them set."""
    if position < len(args):
        return args[:position] + (value,) + args[position + 1 :], kwargs
    return args, dict(kwargs, **{name: value})


def loaded(name):
    # type: (str) -> Any
    name = name.replace("~", "tensorflow.python.")
    return sys.modules.get(name) or sys.modules.get(name.replace("tensorflow", "tensorflow_core"))


def _patches(name):
    # type: (str) -> list[Any]
    # 1.15 keeps its modules in tensorflow_core.
    return _waiting.get(name.replace("tensorflow_core.", "tensorflow."), [])


def _load(name, load):
    # type: (str, Any) -> Any
    """Importing a library is no part of the program, and slow while lines are watched."""
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        module = load()
        for patch in _patches(name):
            try:
                patch(module)
            except Exception as error:
                journal.refuse("the probe does not fit this release of %s: %r" % (name, error))
        return module
    finally:
        sys.settrace(tracer)


class _ImportFinder(object):
    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if not _patches(name):
            return None
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next((s for s in (f.find_spec(name, path, target) for f in others) if s), None)
        loader = spec and spec.loader  # type: Any
        if not hasattr(loader, "exec_module") or isinstance(loader, type):
            return spec
        execute = loader.exec_module

        def exec_module(module):
            # type: (Any) -> None
            del loader.exec_module
            _load(name, lambda: execute(module) or module)

        loader.exec_module = exec_module
        return spec


class _Python2Finder(object):
    def find_module(self, name, path=None):
        # type: (str, Any) -> Any
        return self if name not in _loading and _patches(name) else None

    def load_module(self, name):
        # type: (str) -> Any
        _loading.add(name)
        try:
            return _load(name, lambda: __import__(name, level=0) and sys.modules[name])
        finally:
            _loading.discard(name)


def install():
    # type: () -> None
    finder = _ImportFinder() if sys.version_info[0] > 2 else _Python2Finder()  # type: Any
    sys.meta_path.insert(0, finder)
