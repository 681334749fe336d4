"""Importing this module puts the probe in place, before the user's program begins."""

import atexit

from . import (
    clock,
    estimators,
    functions,
    graphs,
    hooks,
    journal,
    operands,
    pipelines,
    places,
    seeds,
    sessions,
    steps,
    tensorflow_files,
    text,
    variables,
    writes,
)

journal.write("start")
hooks.install()
for part in (
    writes,
    tensorflow_files,
    seeds,
    clock,
    text,
    graphs,
    operands,
    sessions,
    functions,
    variables,
    estimators,
    pipelines,
    places,
):
    part.install()
atexit.register(steps.finish)
