"""One pass of the stages over a group: sources in, findings and fixes out."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tfhoist.analysis.program import Program
from tfhoist.analysis.project.index import Project
from tfhoist.analysis.syntax.scopes import Module, scope_of
from tfhoist.analysis.syntax.tree import start
from tfhoist.api.grouping import Group
from tfhoist.errors import FileError
from tfhoist.findings import Finding, Growth, Note, Observed, Place
from tfhoist.fingerprints import Fingerprints
from tfhoist.planning.plans import Plan
from tfhoist.rules import observed
from tfhoist.rules.measured import with_growth
from tfhoist.rules.rule import Fault, Remark
from tfhoist.rules.search import find_faults
from tfhoist.sources import Settings, read_source


def load(
    group: Group, growths: Sequence[Growth] = ()
) -> tuple[dict[Path, Module], list[FileError]]:
    """The modules of a group. Only a file that was asked for has its errors reported.

    So only those must be parsed. Any other is parsed when the analysis first looks into it.
    """
    modules, errors = {}, []
    targets = set(group.targets)
    # A project may reach TensorFlow only through a library, and then only a run shows it.
    is_analysed = group.uses_tensorflow or any(growth.line.path in targets for growth in growths)
    for path in group.imported if is_analysed else group.targets:
        try:
            source = read_source(path, parses_later=path not in targets)
        except FileError as error:
            errors += [error] if path in targets else []
        else:
            if is_analysed:
                modules[path] = Module(source)
    return modules, errors


class Survey:
    def __init__(
        self,
        group: Group,
        modules: dict[Path, Module],
        settings: Settings,
        targets: Collection[Path],
        fixed: Collection[str] = (),
        seen: Observed | None = None,
        growths: Sequence[Growth] = (),
    ) -> None:
        """`fixed` holds the fingerprints of earlier rounds, so that the rest keep theirs."""
        project = Project(modules.values(), group.layout, group.imported)
        self._fingerprints = Fingerprints(group.root, fixed)
        asked = [modules[path] for path in targets if path in modules]
        analyse = partial(Program, project, group.root, settings)
        self.program, everywhere, self.errors = find_faults(analyse, asked, settings.wants)
        if growths:
            everywhere = with_growth(everywhere, growths, modules, targets, analyse, settings.wants)
        faults = [f for f in everywhere if scope_of(f.node).module.source.path in targets]
        faults.sort(key=lambda f: (scope_of(f.node).module.source.path, start(f.node), f.rule))
        self.findings: list[Finding] = []
        self.plans: dict[Plan, list[Finding]] = defaultdict(list)
        self.growth_of: dict[str, tuple[Growth, ...]] = {}
        for found in faults:
            fingerprint = self._fingerprint(found)
            fault = observed.completed(found, fingerprint, seen or {})
            finding = _with_cost(self._finding(fault, fingerprint), fault)
            self.growth_of[fingerprint] = fault.growth
            if fault.plan:
                first = next(iter(self.plans[fault.plan]), finding)
                finding = replace(finding, fix_id=first.fingerprint)
                self.plans[fault.plan].append(finding)
            self.findings.append(finding)

    def _finding(self, fault: Fault, fingerprint: str) -> Finding:
        plan = fault.plan
        return Finding(
            fault.rule,
            _place(fault.node),
            fault.message,
            self._advice(fault),
            fingerprint,
            _note(fault.loop) if fault.loop else None,
            tuple(map(_note, fault.chain)),
            fix=("unsafe" if plan.assumption else "safe") if plan else None,
            reason=plan.assumption if plan else str(fault.refusal),
            reason_code=fault.refusal.code if fault.refusal else None,
            to_observe=observed.operands(fault, fingerprint),
        )

    def _advice(self, fault: Fault) -> str:
        needed = fault.plan.needs_release if fault.plan else None
        caveat = needed and self.program.releases.of(scope_of(fault.node).module).caveat(needed)
        return f"{fault.advice}. {caveat}" if caveat else fault.advice

    def _fingerprint(self, fault: Fault) -> str:
        scope = scope_of(fault.node)
        source = scope.module.source
        code = source.spelling(*_span(fault.node))
        rule = fault.formerly or fault.rule
        return self._fingerprints.for_python(rule, source.path, scope.qualified_name, code)


def _with_cost(finding: Finding, fault: Fault) -> Finding:
    if not fault.growth:
        return finding
    ops = sum(growth.ops_per_step for growth in fault.growth)
    traces = sum(growth.traces_per_step for growth in fault.growth)
    amount, noun = (traces, "trace") if traces else (ops, "op")
    figure = f"{amount:,.0f}" if amount >= 10 else f"{amount:.2g}"
    plural = "" if figure == "1" else "s"
    return replace(
        finding,
        message=f"{finding.message} (measured: {figure} {noun}{plural} a step)",
        chain=fault.growth[0].chain if fault.is_only_measured else finding.chain,
        ops_per_step=ops,
        traces_per_step=traces,
    )


def _span(node: ast.AST) -> tuple[int, int]:
    """Of a compound statement, only the first line."""
    module = scope_of(node).module
    first, last = module.span(node)
    if isinstance(node, ast.stmt) and hasattr(node, "body"):
        last = first + len(module.source.text[first:last].partition("\n")[0].rstrip())
    return first, last


def _place(node: ast.AST) -> Place:
    source = scope_of(node).module.source
    first, last = _span(node)
    opening, closing = source.locate(first), source.locate(last)
    return Place(source.path, *opening[:2], *closing[:2], opening.cell, source.line_text(first))


def _note(remark: Remark) -> Note:
    return Note(_place(remark[0]), remark[1])
