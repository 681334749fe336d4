"""The one analysis that all rules share. Each part is handed the earlier parts that it uses."""

from __future__ import annotations

from pathlib import Path

from tfhoist.analysis.effects.actions import Actions
from tfhoist.analysis.effects.builders import Builders
from tfhoist.analysis.effects.call_graph import CallGraph
from tfhoist.analysis.effects.complete import CompleteSearches
from tfhoist.analysis.effects.freshness import Freshness
from tfhoist.analysis.effects.graph_collections import Collections
from tfhoist.analysis.effects.graphs import Graphs
from tfhoist.analysis.effects.implicit_calls import ImplicitCalls
from tfhoist.analysis.effects.laziness import Laziness
from tfhoist.analysis.effects.likely_calls import LikelyCalls
from tfhoist.analysis.effects.mutation import Mutation
from tfhoist.analysis.effects.running import Running
from tfhoist.analysis.effects.runs import Runs
from tfhoist.analysis.effects.set_up import SetUp
from tfhoist.analysis.effects.stores import Stores
from tfhoist.analysis.effects.summaries import Summaries
from tfhoist.analysis.effects.symbols import Symbols
from tfhoist.analysis.effects.usage import Usage
from tfhoist.analysis.effects.uses import UseTracker
from tfhoist.analysis.loops.entry_points import EntryPoints
from tfhoist.analysis.loops.invariance import Invariance
from tfhoist.analysis.loops.lifetimes import Lifetimes
from tfhoist.analysis.loops.new_objects import NewObjects
from tfhoist.analysis.loops.repetition import Repetition
from tfhoist.analysis.loops.spans import Spans
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.project.release import Releases
from tfhoist.analysis.syntax.witness import Witness
from tfhoist.analysis.values.fixed_point import FixedPoint
from tfhoist.sources import Settings


class Program:
    def __init__(
        self, project: Project, root: Path, settings: Settings, witness: Witness | None = None
    ) -> None:
        witness = witness or Witness()
        self.project = project
        self.releases = Releases(project, root, settings)

        solved = FixedPoint(project)
        self.values = solved.values
        self.containers = solved.containers
        self.results = solved.results
        self.classes = solved.classes
        self.calls = solved.calls

        self.symbols = Symbols(self.values, self.results)
        self.usage = Usage(self.project, self.values, self.calls)
        self.complete = CompleteSearches(
            self.values, self.classes, self.calls, solved.unresolved, self.usage
        )
        self.stores = Stores(self.project, self.values, self.classes, self.calls, self.usage)
        implicit = ImplicitCalls(self.values, self.results, self.classes)
        self.runs = Runs(self.values, self.calls, self.symbols, self.usage)
        self.call_graph = CallGraph(
            self.project,
            self.values,
            self.classes,
            self.calls,
            solved.unresolved,
            implicit,
            self.usage,
        )
        self.likely = LikelyCalls(
            self.project, self.values, self.classes, self.calls, solved.unresolved, witness
        )
        freshness = Freshness(self.values, self.classes, self.calls, self.symbols)
        self.running = Running(self.project, self.values, self.classes, self.calls, self.runs)
        self.uses = UseTracker(self.values, self.calls, self.runs, self.running)
        self.actions = Actions(
            self.values,
            self.results,
            self.classes,
            self.calls,
            self.symbols,
            self.runs,
            self.uses,
            self.likely,
            freshness,
            witness,
        )
        self.mutation = Mutation(
            self.values, self.containers, self.calls, self.symbols, self.actions, self.running
        )
        self.set_up = SetUp(self.calls, self.call_graph, self.running, self.complete)
        self.laziness = Laziness(
            self.values,
            self.classes,
            self.calls,
            self.call_graph,
            self.running,
            self.set_up,
            freshness,
        )
        self.graphs = Graphs(self.project, self.values, self.classes, self.likely, self.laziness)
        self.summaries = Summaries(
            self.values,
            self.calls,
            self.call_graph,
            self.running,
            self.graphs,
            self.actions,
            self.laziness,
        )
        self.collections = Collections(self.values, self.symbols, self.usage, self.summaries)
        self.builders = Builders(
            self.values,
            self.symbols,
            self.call_graph,
            self.actions,
            self.mutation,
            self.laziness,
            self.collections,
        )

        self.entry_points = EntryPoints(
            self.values, self.results, self.classes, self.calls, self.likely, settings.entry_points
        )
        self.lifetimes = Lifetimes(
            self.project, self.calls, self.call_graph, self.running, self.set_up, self.complete
        )
        self.spans = Spans(self.project, self.call_graph, self.complete, self.usage, self.lifetimes)
        self.invariance = Invariance(
            self.values,
            self.symbols,
            self.call_graph,
            self.stores,
            self.collections,
            self.actions,
            self.mutation,
            self.summaries,
            self.builders,
        )
        self.repetition = Repetition(
            self.values,
            self.classes,
            self.likely,
            self.runs,
            self.running,
            self.graphs,
            self.laziness,
            self.entry_points,
        )
        self.new_objects = NewObjects(
            self.values,
            self.calls,
            self.symbols,
            self.call_graph,
            self.stores,
            self.actions,
            self.laziness,
            self.repetition,
        )
