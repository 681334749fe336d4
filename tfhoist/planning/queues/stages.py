"""The stages of a dataset. A converted pipeline is a chain of them, and of mapped functions."""

from __future__ import annotations

from dataclasses import dataclass

from tfhoist.planning.queues.code import Expression, Fragment


@dataclass(frozen=True)
class Stage(Fragment):
    pass


# Stages that start a chain.


@dataclass(frozen=True)
class SliceRows(Stage):
    data: Expression


@dataclass(frozen=True)
class OneElement(Stage):
    data: Expression


@dataclass(frozen=True)
class ZipDatasets(Stage):
    datasets: tuple[Expression, ...]


@dataclass(frozen=True)
class GeneratedElements(Stage):
    generator: Expression
    dtypes: Expression
    shapes: Expression


# Stages that take a dataset.


@dataclass(frozen=True)
class RepeatEpochs(Stage):
    count: Expression


@dataclass(frozen=True)
class ShuffleBuffer(Stage):
    size: Expression
    seed: Expression


@dataclass(frozen=True)
class MapElements(Stage):
    function: Expression
    threads: Expression


@dataclass(frozen=True)
class ExpandElements(Stage):
    """Each element becomes a dataset, such as the records of a file."""

    function: Expression
    side_by_side: Expression | None = None


@dataclass(frozen=True)
class FilterElements(Stage):
    test: Expression


@dataclass(frozen=True)
class BatchElements(Stage):
    size: Expression
    drops_rest: Expression
    padded_like: Expression | None = None
    """The dataset whose shapes the elements are padded to."""


@dataclass(frozen=True)
class GroupElements(Stage):
    """Elements with one key are gathered, and each group becomes a dataset of batches."""

    key: Expression
    batches: Expression
    size: Expression
    is_from_contrib: bool


@dataclass(frozen=True)
class ContribFullBatches(Stage):
    """`drop_remainder`, as it was spelled before 1.10."""

    size: Expression


@dataclass(frozen=True)
class UnbatchElements(Stage):
    is_from_contrib: bool


@dataclass(frozen=True)
class PrefetchElements(Stage):
    count: Expression
