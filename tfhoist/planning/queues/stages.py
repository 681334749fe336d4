"""The stages of a dataset. A converted pipeline is a chain of them, and of mapped functions."""

from __future__ import annotations

from dataclasses import dataclass

from tfhoist.planning.queues.code import Code, Fragment


@dataclass(frozen=True)
class Stage(Fragment):
    pass


# Stages that start a chain.


@dataclass(frozen=True)
class SliceRows(Stage):
    data: Code


@dataclass(frozen=True)
class ListFiles(Stage):
    pattern: Code
    is_shuffled: Code


@dataclass(frozen=True)
class OneElement(Stage):
    data: Code


@dataclass(frozen=True)
class ZipDatasets(Stage):
    datasets: tuple[Code, ...]


@dataclass(frozen=True)
class GeneratedElements(Stage):
    generator: Code
    dtypes: Code
    shapes: Code


# Stages that take a dataset.


@dataclass(frozen=True)
class RepeatEpochs(Stage):
    count: Code


@dataclass(frozen=True)
class ShuffleBuffer(Stage):
    size: Code
    seed: Code
    may_precede_maps: bool = False
    """It would mix as well before the maps that lead up to it."""


@dataclass(frozen=True)
class MapElements(Stage):
    function: Code
    threads: Code


@dataclass(frozen=True)
class ExpandElements(Stage):
    """Each element becomes a dataset, such as the records of a file."""

    function: Code
    side_by_side: Code | None = None


@dataclass(frozen=True)
class FilterElements(Stage):
    test: Code


@dataclass(frozen=True)
class BatchElements(Stage):
    size: Code
    drops_rest: Code
    padded_like: Code | None = None
    """The dataset whose shapes the elements are padded to."""


@dataclass(frozen=True)
class GroupElements(Stage):
    """Elements with one key are gathered, and each group becomes a dataset of batches."""

    key: Code
    batches: Code
    size: Code
    is_from_contrib: bool


@dataclass(frozen=True)
class ContribFullBatches(Stage):
    """`drop_remainder`, as it was spelled before 1.10."""

    size: Code


@dataclass(frozen=True)
class UnbatchElements(Stage):
    is_from_contrib: bool


@dataclass(frozen=True)
class PrefetchElements(Stage):
    count: Code
