"""Which form of a dataset call suits the releases that a program may run on."""

from __future__ import annotations

from tfhoist.analysis.project.release import OTHERS
from tfhoist.analysis.project.release_range import Release, spelled
from tfhoist.catalog import queues
from tfhoist.catalog.history import LAST_OF_1, Version
from tfhoist.planning.refusals import Refusal


class TargetRelease:
    """Remembers the oldest release that the code planned so far runs on."""

    def __init__(self, release: Release) -> None:
        self.range = self._told = release
        self.needed = queues.FIRST_WITH_DATASETS
        # A README tells what the code was written for, and is seldom brought up to date.
        # Another module may be dead code.
        weak = ("readme", OTHERS)
        is_only_told = all(source.lower().startswith(weak) for source in release.sources)
        if release.target < self.needed and is_only_told:
            self.range = Release(self.needed, LAST_OF_1, release.sources)

    @property
    def assumptions(self) -> list[str]:
        sentence = f"the program now runs on TensorFlow {spelled(self.needed)} or later"
        return [] if self.range == self._told else [self._told.explained(sentence)]

    def uses(self, first: Version) -> bool:
        """Whether the target has something that came in this release. If so, the patch needs it."""
        if self.range.target < first:
            return False
        self.needed = max(self.needed, first)
        return True

    def require(self, first: Version, subject: str) -> None:
        if not self.uses(first):
            sentence = f"{subject}, which tf.data can do from TensorFlow {spelled(first)} on"
            raise Refusal("release-too-old", self.range.explained(sentence))

    def prefers_contrib(self, first: Version, is_as_plain: bool = True) -> bool:
        """Whether to write the `tf.contrib` form of what entered tf.data in this release."""
        oldest = self.range.oldest
        covers_range = oldest is not None and queues.FIRST_WITH_DATASETS <= oldest < first
        # A program that has to move to a newer release anyway has no use for deprecated forms.
        is_told = self.range == self._told
        if covers_range and is_told and is_as_plain and self.range.major == 1:
            return True
        return not self.uses(first)
