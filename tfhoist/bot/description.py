"""What the pull request says."""

from __future__ import annotations

from hashlib import sha256

from tfhoist.bot.proposal import Proposal
from tfhoist.bot.secrets import redacted
from tfhoist.report import markdown, verdict_markdown
from tfhoist.sources import unified_diff

TITLE = "Fix the TensorFlow leaks that tfhoist found"

_UPKEEP = (
    "tfhoist keeps this branch up to date. If you commit to it, tfhoist leaves it to you. "
    "If you close this, the same fixes are not proposed again."
)


def body(proposal: Proposal, limit: int) -> str:
    marks = f"{patch_mark(proposal)}\n{state_mark(proposal)}"
    return page(proposal, limit, f"{marks}\n\nFixes for commit {proposal.head}. {_UPKEEP}")


def farewell(proposal: Proposal, limit: int) -> str:
    return page(
        proposal, limit, f"Closed by tfhoist: commit {proposal.head} leaves it no fix to propose."
    )


def page(proposal: Proposal, limit: int, opening: str = "") -> str:
    repair = proposal.repair
    lists = markdown.sections(repair.fixed, repair.left, repair.errors, "Left alone")
    parts = [
        opening,
        _evidence(proposal, limit // 2),
        *map(markdown.prose, repair.original.notices),
    ]
    return redacted(markdown.fitted("\n\n".join(filter(None, parts)), lists, limit))


def _evidence(proposal: Proposal, limit: int) -> str:
    verdict, changes = proposal.verdict, proposal.repair.changes
    if verdict:
        text = verdict_markdown.render(verdict, with_patch=False).rstrip()
        # GitLab takes a line such as `/close` for a command, and the program's output may have one.
        text = text.replace("\n/", "\n /")
        if len(text.encode()) > limit:
            text = f"**{verdict.verdict.capitalize()}.** The details are in the job's log."
    elif any(change.before.is_python for change in changes):
        text = (
            "**Nothing was verified.** These fixes come from reading the code alone. "
            "Give the bot a `run` command to have both versions run and compared."
        )
    elif changes:
        text = "**Nothing was verified.** Verification does not cover Java."
    else:
        return ""
    return f"### Verification\n\n{text}"


def patch_mark(proposal: Proposal) -> str:
    """Tells the same fixes again, on any base."""
    lines = [
        line
        for change in proposal.repair.changes
        for line in unified_diff(change, change.before.path.parent).split(b"\n")
        if line.startswith((b"+", b"-"))
    ]
    return _mark("patch", list(proposal.files), lines)


def state_mark(proposal: Proposal) -> str:
    """Changes with what the description says, but not with the noise in its measurements."""
    repair, verdict = proposal.repair, proposal.verdict
    return _mark(
        "state",
        proposal.head,
        patch_mark(proposal),
        [finding.fingerprint for finding in repair.left],
        [error.message for error in repair.errors],
        verdict and (verdict.verdict, verdict.command),
    )


def _mark(name: str, *facts: object) -> str:
    return f"<!-- tfhoist {name} {sha256(ascii(facts).encode()).hexdigest()[:32]} -->"
