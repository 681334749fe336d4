"""Find TensorFlow graph construction that repeats at run time, and move it out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfhoist.api.checking import check
    from tfhoist.api.driver import fix
    from tfhoist.api.tracing import trace
    from tfhoist.api.verifying import verify
    from tfhoist.errors import TfhoistError

__all__ = ["TfhoistError", "check", "fix", "trace", "verify"]
__version__ = "0.1.0"

_HOMES = {
    "check": "api.checking",
    "fix": "api.driver",
    "trace": "api.tracing",
    "verify": "api.verifying",
    "TfhoistError": "errors",
}

# The first import of the stage `verify` binds its name here, where it would hide the function.
__import__("tfhoist.verify")
del globals()["verify"]


def __getattr__(name: str) -> Any:
    """Load the stages on first use, so that the command line starts fast."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tfhoist' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"tfhoist.{_HOMES[name]}"), name)
