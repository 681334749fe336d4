"""One run of the bot, from the checkout to the pull request."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfhoist.bot.branches import OWN_PREFIX, branch_names
from tfhoist.bot.commits import require_clean
from tfhoist.bot.delivery import Delivery
from tfhoist.bot.forge import connect
from tfhoist.bot.hosting import find_hosting
from tfhoist.bot.proposal import Proposal, propose
from tfhoist.bot.remote import Remote, remote_url
from tfhoist.bot.secrets import program_environment
from tfhoist.errors import TfhoistError
from tfhoist.sources import Settings
from tfhoist.sources.git import Git
from tfhoist.verify.options import RunOptions


@dataclass(frozen=True)
class Destination:
    """None leaves the choice to the CI service and the checkout."""

    remote: str
    base: str | None
    branch: str | None
    forge: str | None
    api_url: str | None
    repository: str | None


@dataclass(frozen=True)
class BotOutcome:
    message: str
    proposal: Proposal | None = None
    is_held_back: bool = False


def run_bot(
    paths: Sequence[Path],
    settings: Settings,
    running: RunOptions | None,
    to: Destination | None,
    say: Callable[[str], None],
) -> BotOutcome:
    """Without `running`, nothing is verified. Without a destination, this is a dry run."""
    if running:
        running = replace(running, environment=program_environment())
    git = Git.around(paths[0])
    head = git.commit("HEAD")
    if head is None:
        raise TfhoistError("this checkout has no commit yet")
    require_clean(git)
    if to is None:
        proposal = propose(git, head, paths, settings, running)
        return BotOutcome("Dry run: nothing was pushed.", proposal, bool(proposal.files))
    base, branch = branch_names(git, to.base, to.branch)
    if base == branch or base.startswith(OWN_PREFIX):
        return BotOutcome(f"Nothing to do on {base}: that is the bot's own branch.")
    hosting = find_hosting(remote_url(git, to.remote), to.forge, to.api_url, to.repository)
    forge = connect(hosting, say)
    remote = Remote(git, to.remote, hosting, forge.write_access)
    delivery = Delivery(git, remote, forge, base, branch, head)
    overtaken = BotOutcome(f"Nothing to do: {base} has moved on since this commit.")
    if delivery.is_overtaken():
        return overtaken
    proposal = propose(git, head, paths, settings, running)
    if proposal.is_inconclusive:
        return BotOutcome("Nothing was pushed: verification was inconclusive.", proposal)
    # Verification takes minutes, in which a later job may have finished.
    if proposal.verdict and delivery.is_overtaken():
        return overtaken
    message, is_held_back = delivery.deliver(proposal)
    return BotOutcome(message, proposal, is_held_back)
