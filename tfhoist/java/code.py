"""The findings of one Java file, and the text in which all that can be fixed is fixed."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from tfhoist.errors import FileError
from tfhoist.findings import Finding, Fix, Note
from tfhoist.java import reporting
from tfhoist.java.closing import Closing
from tfhoist.java.dialect import Dialect, dialect_of
from tfhoist.java.lifetime import Unfixable
from tfhoist.java.loops import RepeatedOp, repeated_ops
from tfhoist.java.names import Names, imported_name
from tfhoist.java.ownership import Leak, Ownership
from tfhoist.java.releases import Pin
from tfhoist.java.reporting import OP_IN_LOOP, UNCLOSED_TENSOR
from tfhoist.java.syntax import JavaSyntaxError, Node, is_class, parse
from tfhoist.sources import Edit, Source
from tfhoist.sources.edits import spliced


def survey_code(source: Source, pin: Pin | None) -> tuple[list[Finding], list[Fix]]:
    """All repairs of a file are one fix: they nest in each other, and share imports."""
    try:
        return _Survey(source, pin).outcome()
    except JavaSyntaxError as error:
        line = source.locate(error.offset).line
        raise FileError(source.path, f"syntax error (line {line})") from None
    except RecursionError:
        raise FileError(source.path, "is nested too deeply") from None


class _Survey:
    def __init__(self, source: Source, pin: Pin | None) -> None:
        self.source = source
        self.names = Names(parse(source.text))
        self.dialect = dialect_of(self.names, pin)
        self.ownership = Ownership(self.names, self.dialect.is_current)
        self.silenced = reporting.Silenced(source)
        self.fingerprints = reporting.Fingerprints(source)

    def outcome(self) -> tuple[list[Finding], list[Fix]]:
        leaks = {}
        for number, origin in enumerate(self.ownership.origins()):
            # Closed tensors are counted too, so that closing one renumbers no other.
            fingerprint = self._fingerprint(UNCLOSED_TENSOR, origin)
            leak = self.ownership.leak(origin)
            if leak and not self._is_silenced(UNCLOSED_TENSOR, origin):
                leaks[number] = self._leak_finding(leak, fingerprint)
        text, reasons = _closed(self.ownership, self.dialect, leaks)
        fix_id = self.fingerprints.next(UNCLOSED_TENSOR, "fix")
        findings = [
            replace(finding, reason=reasons[number])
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

    def _leak_finding(self, leak: Leak, fingerprint: str) -> Finding:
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
            reason="graph construction is not moved in Java",
        )

    def _fingerprint(self, rule: str, call: Node) -> str:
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
        return self.fingerprints.next(rule, *around, call.method, *code)

    def _is_silenced(self, rule: str, node: Node) -> bool:
        statement = node.statement
        body = statement.child("body") or statement.child("consequence")
        end = body.start if body and node.start < body.start else statement.end
        start = body.end if body and body.end <= node.start else statement.start
        return self.silenced.covers(rule, start, end)


def _closed(
    ownership: Ownership, dialect: Dialect, wanted: Collection[int]
) -> tuple[str, dict[int, str]]:
    """Close one leak in each method and look again, until none is left that can be closed.

    A leak is known by its number among the origins, whose order no edit changes.
    """
    original = text = ownership.names.tree.root.text
    pending, reasons = sorted(wanted), dict[int, str]()
    origins = ownership.origins()
    total = len(origins)
    while pending:
        leaks = {number: leak for number in pending if (leak := ownership.leak(origins[number]))}
        closing = Closing(ownership, dialect, leaks.values(), origins)
        edits: dict[Node, list[Edit]] = {}
        imports: set[str] = set()
        for number, leak in leaks.items():
            if leak.origin.member not in edits:
                pending.remove(number)
                closing.imports.clear()
                try:
                    edits[leak.origin.member] = closing.edits(leak)
                    imports |= closing.imports
                except Unfixable as refusal:
                    reasons[number] = str(refusal)
        pending = [number for number in pending if number in leaks]
        every = [
            *_import_edits(ownership.names, imports),
            *(e for es in edits.values() for e in es),
        ]
        text = spliced(text, sorted(every, key=lambda edit: (edit.start, edit.end)))
        try:
            ownership = Ownership(Names(parse(text)), dialect.is_current)
            origins = ownership.origins()
        except JavaSyntaxError:
            origins = []
        if len(origins) != total:
            break
    if len(origins) != total or any(ownership.leak(origins[n]) for n in wanted if n not in reasons):
        return original, dict.fromkeys(
            wanted, "the rewritten file did not pass tfhoist's own check"
        )
    return text, reasons


def _import_edits(names: Names, classes: Iterable[str]) -> Iterable[Edit]:
    """Each import goes beside the one that it is nearest to in the alphabet."""
    lines = [node for node in names.imports if "static" not in node.text.split()] or names.imports
    for name in sorted(classes):
        family = [node for node in lines if imported_name(node)[:4] == name[:4]] or lines
        later = next((node for node in family if imported_name(node) > name), None)
        if later:
            yield Edit(later.start, later.start, f"import {name};\n")
        else:
            yield Edit(family[-1].end, family[-1].end, f"\nimport {name};")
