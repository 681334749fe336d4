"""Keep GPUs hidden, whatever the program asks for. The sandbox sets CUDA_VISIBLE_DEVICES."""

import os

from . import hooks, journal
from .journal import PLAN

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


def begin():
    # type: () -> None
    if not PLAN["devices"]:
        hooks.wrap(os, "putenv", _keep_cuda_hidden)
        hooks.after_import("tensorflow", _hide_plugged_devices)


def _keep_cuda_hidden(original, name, value):
    # type: (Any, Any, Any) -> None
    """Many scripts choose their GPU by setting this."""
    if journal.readable(name) != "CUDA_VISIBLE_DEVICES":
        original(name, value)


def _hide_plugged_devices(tensorflow):
    # type: (Any) -> None
    """A plug-in's GPU, such as tensorflow-metal's, is no CUDA device."""
    context = hooks.loaded("~eager.context")
    hooks.wrap(getattr(context, "Context", None), "_initialize_physical_devices", _without_gpus)


def _without_gpus(original, context, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    original(context, *args, **kwargs)
    for name in ("_physical_devices", "_visible_device_list"):
        devices = getattr(context, name, None) or []
        if any(device.device_type == "GPU" for device in devices):
            setattr(context, name, [device for device in devices if device.device_type != "GPU"])
