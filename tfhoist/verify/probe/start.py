"""Importing this module puts the probe in place, before the user's program begins.

`install` patches what every run needs patched, and `begin` takes up the plan of one run. So a
process that has imported TensorFlow can be forked for another run, as the tests do.
"""

import atexit

from . import (
    autograph,
    clock,
    consumers,
    devices,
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
    print_ops,
    seeds,
    sessions,
    sizes,
    steps,
    summaries,
    tensorflow_files,
    text,
    variables,
    variety,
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
        print_ops,
        sizes,
        summaries,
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
        consumers,
        variety,
        places,
    ):
        part.install()
    atexit.register(steps.finish)


def begin():
    # type: () -> None
    for part in (
        journal,
        frames,
        steps,
        writes,
        seeds,
        devices,
        graphs,
        sessions,
        functions,
        eager,
        variety,
        places,
    ):
        part.begin()


install()
begin()
