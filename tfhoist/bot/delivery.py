"""Bring the bot's branch and its pull request in line with a proposal."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tfhoist.bot import description
from tfhoist.bot.commits import make_commit, seal_of
from tfhoist.bot.forge import Forge, PullRequest
from tfhoist.bot.proposal import Proposal
from tfhoist.bot.remote import Remote
from tfhoist.errors import TfhoistError
from tfhoist.sources.git import Git


class Delivered(NamedTuple):
    message: str
    is_held_back: bool = False
    """There are fixes, and they did not reach a pull request."""


@dataclass
class Delivery:
    git: Git
    remote: Remote
    forge: Forge
    base: str
    branch: str
    head: str

    def is_overtaken(self) -> bool:
        """Whether the base has moved on, so that a later job has the last word."""
        tip = self.remote.tip(self.base)
        if tip is None:
            raise TfhoistError(f"the remote has no branch {self.base}: push it, or pass --base")
        self.remote.fetch(tip, with_history=True)
        if not self._contains(tip, self.head):
            raise TfhoistError(
                f"the commit that is checked out is not on the remote's {self.base}, so a pull "
                "request would carry more than the fixes: push it, or check that branch out"
            )
        return tip != self.head

    def deliver(self, proposal: Proposal) -> Delivered:
        requests = self.forge.pull_requests(self.branch)
        current = next((request for request in requests if request.is_open), None)
        tip = self.remote.tip(self.branch)
        seal = None
        if tip:
            self.remote.fetch(tip, with_history=False)
            seal = seal_of(self.git, tip)
            if seal is None and (current or not self._is_merged(tip, requests)):
                return Delivered(
                    f"Left {self.branch} alone: it has commits that are not the bot's. "
                    "Merge or delete that branch, and the bot will go on.",
                    is_held_back=bool(proposal.files),
                )
        if not proposal.files:
            return self._withdraw(proposal, current, tip if seal else None)
        mark = description.patch_mark(proposal)
        declined = next((r for r in requests if mark in r.body and not r.is_merged), None)
        if declined and not current:
            message = f"The same fixes were closed without merging in {declined.url}."
            return Delivered(f"{message} Reopen it to have them.", is_held_back=True)
        commit = make_commit(self.git, self.head, proposal.files, _commit_message(proposal))
        is_new = seal_of(self.git, commit) != seal
        if is_new:
            self.remote.move(self.branch, tip, commit)
        try:
            return self._describe(proposal, current, is_new)
        except TfhoistError as error:
            raise TfhoistError(f"{error}. The fixes are on the branch {self.branch}") from None

    def _describe(self, proposal: Proposal, current: PullRequest | None, is_new: bool) -> Delivered:
        body = description.body(proposal, self.forge.body_limit)
        if current is None:
            opened = self.forge.open(self.branch, self.base, description.TITLE, body)
            return Delivered(f"Opened {opened.url}")
        if is_new or description.state_mark(proposal) not in current.body:
            self.forge.update(current.number, body)
            return Delivered(f"Updated {current.url}")
        return Delivered(f"Nothing new: {current.url} is up to date.")

    def _withdraw(
        self, proposal: Proposal, current: PullRequest | None, own_tip: str | None
    ) -> Delivered:
        unread = [name for e in proposal.repair.errors if (name := self.git.name_of(e.path))]
        if own_tip and unread and self.git.text("diff-tree", self.head, own_tip, "--", *unread):
            return Delivered(f"Left {self.branch} alone: a file in it cannot be checked now.")
        if current:
            self.forge.close(current.number, description.farewell(proposal, self.forge.body_limit))
        if own_tip:
            self.remote.move(self.branch, own_tip, None)
        return Delivered(
            f"Nothing to propose: closed {current.url}" if current else "Nothing to propose."
        )

    def _is_merged(self, tip: str, requests: list[PullRequest]) -> bool:
        """The history does not show it after a squash, or in a shallow clone. The forge knows."""
        on_forge = any(request.is_merged and request.head == tip for request in requests)
        return on_forge or self._contains(self.head, tip)

    def _contains(self, commit: str, earlier: str) -> bool:
        return self.git.attempt("merge-base", "--is-ancestor", earlier, commit) is not None


def _commit_message(proposal: Proposal) -> str:
    """No file name goes in: a forge would act on `fixes #1` or `[skip ci]` in one."""
    counts = Counter(finding.rule for finding in proposal.repair.fixed)
    lines = [f"- {rule}: {count}" for rule, count in sorted(counts.items())]
    return "\n".join([description.TITLE, "", *lines])
