"""The one analysis that all rules share."""

from __future__ import annotations

from pathlib import Path

from tfhoist.analysis.actions import Actions
from tfhoist.analysis.builders import Builders
from tfhoist.analysis.calls import Calls
from tfhoist.analysis.changes import Changes
from tfhoist.analysis.classes import Classes
from tfhoist.analysis.containers import Containers
from tfhoist.analysis.entry_points import EntryPoints
from tfhoist.analysis.laziness import Laziness
from tfhoist.analysis.project import Project
from tfhoist.analysis.release import Releases
from tfhoist.analysis.repetition import Repetition
from tfhoist.analysis.results import Results
from tfhoist.analysis.runs import Runs
from tfhoist.analysis.solver import Solver
from tfhoist.analysis.summaries import Summaries
from tfhoist.analysis.value import widened
from tfhoist.analysis.values import ValueAnalysis


class Program:
    def __init__(self, project: Project, root: Path, target_tf: str | None) -> None:
        self.project = project
        self.solver = Solver(widened)
        self.releases = Releases(project, root, target_tf)
        self.values = ValueAnalysis(self)
        self.containers = Containers(self)
        self.results = Results(self)
        self.classes = Classes(self)
        self.calls = Calls(self)
        self.entry_points = EntryPoints(self)
        self.runs = Runs(self)
        self.actions = Actions(self)
        self.laziness = Laziness(self)
        self.summaries = Summaries(self)
        self.repetition = Repetition(self)
        self.changes = Changes(self)
        self.builders = Builders(self)
