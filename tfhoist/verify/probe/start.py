"""Importing this module puts the probe in place, before the user's program begins.

`install` patches what every run needs patched, and `begin` takes up the plan of one run. So a
process that has imported TensorFlow can be forked for another run, as the tests do.
"""

import atexit

from . import (
    autograph,
    clock,
    eager,
    estimators,
    frames,
    functions,
    graphs,
    hooks,
    journal,
    keras_models,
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


def install():
    # type: () -> None
    for part in (
        hooks,
        writes,
        tensorflow_files,
        seeds,
        clock,
        text,
        graphs,
        operands,
        sessions,
        functions,
        eager,
        keras_models,
        autograph,
        variables,
        estimators,
        pipelines,
        places,
    ):
        part.install()
    atexit.register(steps.finish)


def begin():
    # type: () -> None
    for part in (journal, frames, steps, writes, seeds, graphs, sessions, functions, eager, places):
        part.begin()


install()
begin()
