"""The findings of one Java file, and the text in which all that can be fixed is fixed."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from tfhoist.errors import FileError
from tfhoist.findings import Finding, Fix, Note
from tfhoist.fingerprints import Fingerprints
from tfhoist.java import reporting
from tfhoist.java.closing import Closing
from tfhoist.java.dialect import Dialect, dialect_of
from tfhoist.java.lifetime import JavaRefusal
from tfhoist.java.loops import RepeatedOp, repeated_ops
from tfhoist.java.names import JavaNames, imported_name
from tfhoist.java.ownership import Ownership, Unclosed
from tfhoist.java.releases import JavaPin
from tfhoist.java.reporting import OP_IN_LOOP, UNCLOSED_TENSOR
from tfhoist.java.syntax import JavaNode, JavaSyntaxError, is_class, parse
from tfhoist.sources import Edit, Source, project_root
from tfhoist.sources.edits import spliced


def survey_code(source: Source, pin: JavaPin | None) -> tuple[list[Finding], list[Fix]]:
    """All repairs of a file are one fix: they nest in each other, and share imports."""
    try:
        return _JavaSurvey(source, pin).outcome()
    except JavaSyntaxError as error:
        line = source.locate(error.offset).line
        raise FileError(source.path, f"syntax error (line {line})") from None
    except RecursionError:
        raise FileError(source.path, "is nested too deeply") from None


class _JavaSurvey:
    def __init__(self, source: Source, pin: JavaPin | None) -> None:
        self.source = source
        self.names = JavaNames(parse(source.text))
        self.dialect = dialect_of(self.names, pin)
        self.ownership = Ownership(self.names, self.dialect.is_current)
        self.fingerprints = Fingerprints(project_root(source.path))

    def outcome(self) -> tuple[list[Finding], list[Fix]]:
        leaks = {}
        for number, origin in enumerate(self.ownership.origins()):
            # Closed tensors are counted too, so that closing one renumbers no other.
            fingerprint = self._fingerprint(UNCLOSED_TENSOR, origin)
            leak = self.ownership.leak(origin)
            if leak and not self._is_silenced(UNCLOSED_TENSOR, origin):
                leaks[number] = self._leak_finding(leak, fingerprint)
        text, reasons = _closed(self.ownership, self.dialect, leaks)
        fix_id = self.fingerprints.for_java(UNCLOSED_TENSOR, self.source.path, "fix")
        findings = [
            replace(finding, reason=str(reasons[number]), reason_code=reasons[number].code)
            if number in reasons
            else replace(finding, fix="safe", fix_id=fix_id)
            for number, finding in leaks.items()
        ]
        places = tuple(finding.place for finding in findings if finding.fix)
        edits = {self.source.path: (Edit(0, len(self.source.text), text),)}
        for op in repeated_ops(self.names):
            if not self._is_silenced(OP_IN_LOOP, op.call):
                findings.append(self._op_finding(op))
        return findings, [Fix(fix_id, "safe", edits, places)] if places else []

    def _leak_finding(self, leak: Unclosed, fingerprint: str) -> Finding:
        origin = leak.origin
        start = origin.start
        if leak.kind == "tensor":
            message = "This tensor is never closed, so it keeps its native memory"
            advice = "Close it with try-with-resources"
        else:
            subject = "Some outputs" if leak.fate.exits else "The outputs"
            message = f"{subject} of this `{origin.method}` are never closed"
            message += ", so they keep their native memory"
            advice = "Close every output, with try-with-resources or in `finally`"
            if leak.fate.removals:
                advice += f". `{leak.fate.removals[0].method}` on the list closes none"
            start = (origin.child("name") or origin).start
        place = reporting.place(self.source, start, origin.end)
        return Finding(UNCLOSED_TENSOR, place, message, advice, fingerprint)

    def _op_finding(self, op: RepeatedOp) -> Finding:
        body = op.loop.child("body") or op.loop
        header = self.source.text[op.loop.start : body.start].rstrip()
        loop = reporting.place(self.source, op.loop.start, op.loop.start + len(header))
        return Finding(
            OP_IN_LOOP,
            reporting.place(self.source, op.call.start, op.call.end),
            f"`{op.call.method}` adds an op to the graph on every pass of a loop that runs it",
            "Build the op once before the loop, and feed what changes through a placeholder",
            self._fingerprint(OP_IN_LOOP, op.call),
            Note(loop, "this loop repeats it"),
            tuple(
                Note(reporting.place(self.source, call.start, call.end), f"calls `{call.method}`")
                for call in op.chain
            ),
            reason="tfhoist does not move ops out of loops in Java",
            reason_code="java-op-not-moved",
        )

    def _fingerprint(self, rule: str, call: JavaNode) -> str:
        around = [
            node.spelled("name")
            for node in call.ancestors()
            if is_class(node) or node.kind == "method_declaration"
        ]
        # Only what a fix leaves alone: the tensors among a call's arguments may get names.
        if self.ownership.is_run(call):
            parts = [part for fetch in self.ownership.fetches(call)[0] for part in fetch.arguments]
        else:
            parts = call.arguments if rule == UNCLOSED_TENSOR else []
        code = ["".join(part.text.split()) for part in parts]
        return self.fingerprints.for_java(rule, self.source.path, *around, call.method, *code)

    def _is_silenced(self, rule: str, node: JavaNode) -> bool:
        statement = node.statement
        body = statement.child("body") or statement.child("consequence")
        end = body.start if body and node.start < body.start else statement.end
        start = body.end if body and body.end <= node.start else statement.start
        return reporting.is_silenced(self.source, rule, start, end)


def _closed(
    ownership: Ownership, dialect: Dialect, wanted: Collection[int]
) -> tuple[str, dict[int, JavaRefusal]]:
    """Close one leak in each method and look again, until none is left that can be closed.

    A leak is known by its number among the origins, whose order no edit changes.
    """
    original = text = ownership.names.tree.root.text
    pending, reasons = sorted(wanted), dict[int, JavaRefusal]()
    origins = ownership.origins()
    total = len(origins)
    while pending:
        leaks = {number: leak for number in pending if (leak := ownership.leak(origins[number]))}
        closing = Closing(ownership, dialect, leaks.values(), origins)
        edits: dict[JavaNode, list[Edit]] = {}
        imports: set[str] = set()
        for number, leak in leaks.items():
            if leak.origin.member not in edits:
                pending.remove(number)
                closing.imports.clear()
                try:
                    edits[leak.origin.member] = closing.edits(leak)
                    imports |= closing.imports
                except JavaRefusal as refusal:
                    reasons[number] = refusal
        pending = [number for number in pending if number in leaks]
        every = [
            *_import_edits(ownership.names, imports),
            *(e for es in edits.values() for e in es),
        ]
        text = spliced(text, sorted(every, key=lambda edit: (edit.start, edit.end)))
        try:
            ownership = Ownership(JavaNames(parse(text)), dialect.is_current)
            origins = ownership.origins()
        except JavaSyntaxError:
            origins = []
        if len(origins) != total:
            break
    if len(origins) != total or any(ownership.leak(origins[n]) for n in wanted if n not in reasons):
        failure = JavaRefusal(
            "java-rewrite-failed",
            "tfhoist checked its own rewrite of this file and found it faulty; please report this",
        )
        return original, dict.fromkeys(wanted, failure)
    return text, reasons


def _import_edits(names: JavaNames, classes: Iterable[str]) -> Iterable[Edit]:
    """Each import goes beside the one that it is nearest to in the alphabet."""
    lines = [node for node in names.imports if "static" not in node.text.split()] or names.imports
    for name in sorted(classes):
        family = [node for node in lines if imported_name(node)[:4] == name[:4]] or lines
        later = next((node for node in family if imported_name(node) > name), None)
        if later:
            yield Edit(later.start, later.start, f"import {name};\n")
        else:
            yield Edit(family[-1].end, family[-1].end, f"\nimport {name};")
