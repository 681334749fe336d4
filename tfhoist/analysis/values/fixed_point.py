"""The analyses whose answers depend on each other, and the solver that they share.

    def run(model):        # what is `model`? It depends on who calls `run`,
        model.step()       # and who is called here depends on what `model` is.

Each asks the others through the solver, which asks again until no answer grows.
"""

from __future__ import annotations

from tfhoist.analysis.project.index import Project
from tfhoist.analysis.values.calls import Calls
from tfhoist.analysis.values.classes import Classes
from tfhoist.analysis.values.containers import Containers
from tfhoist.analysis.values.expressions import ValueAnalysis
from tfhoist.analysis.values.imports import Imports
from tfhoist.analysis.values.results import Results
from tfhoist.analysis.values.solver import Solver
from tfhoist.analysis.values.unresolved import UnresolvedCalls
from tfhoist.analysis.values.value import widened


class FixedPoint:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.solver = Solver(widened)
        self.values = ValueAnalysis(self)
        self.imports = Imports(self)
        self.containers = Containers(self)
        self.results = Results(self)
        self.classes = Classes(self)
        self.calls = Calls(self)
        self.unresolved = UnresolvedCalls(self)
