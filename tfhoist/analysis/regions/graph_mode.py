"""Whether a region's ops go into a graph, and whether that is known or only assumed."""

from __future__ import annotations

from tfhoist.analysis.project.release import Mode
from tfhoist.analysis.regions.contexts import contexts
from tfhoist.analysis.regions.region import Region
from tfhoist.analysis.syntax.guards import branches_around
from tfhoist.analysis.syntax.tree import receiver
from tfhoist.catalog.model import Effect, Kind


def is_on_graph(region: Region) -> bool:
    """Eager ops leave nothing behind, but an eager Keras model does."""
    mode = _mode(region)
    if mode is Mode.GRAPH or _is_run_by_a_session(region):
        return True
    if any(build.action.effect is Effect.MODEL for build in region.builds):
        return True
    if mode is Mode.UNTOLD:
        return _only_backend_runs(region) or any(not run.is_keras for run in region.subject.runs)
    return _is_in_explicit_graph(region)


def assumes_graph(region: Region) -> bool:
    """Whether the ops might be eager after all, and so take effect where they stand."""
    if _mode(region) is not Mode.UNTOLD:
        return False
    return not _is_run_by_a_session(region) and not _is_in_explicit_graph(region)


def _only_backend_runs(region: Region) -> bool:
    """Keras's `eval` and `get_value` take eager tensors too."""
    runs = region.uses.runs
    return bool(runs) and all(r.is_keras and r.fetches is not receiver(r.call) for r in runs)


def _mode(region: Region) -> Mode:
    return region.program.releases.mode(region.scope.module)


def _is_run_by_a_session(region: Region) -> bool:
    return any(not run.is_keras for run in region.uses.runs)


def _is_in_explicit_graph(region: Region) -> bool:
    program = region.program
    managers = contexts(program, region.units[0], None)
    return any(program.values.kinds(manager) & {Kind.GRAPH, Kind.SESSION} for manager in managers)


def runs_only_eagerly(region: Region) -> bool:
    """Whether it stands under `if tf.executing_eagerly():`, where no op joins a graph."""
    return any(
        branch.outcome and region.program.symbols.name(branch.test) == "executing_eagerly"
        for branch in branches_around(region.units[0], None)
    )
