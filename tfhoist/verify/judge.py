"""Run two versions until it is clear whether they do the same."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tfhoist.verify import confine, variation
from tfhoist.verify.changes import ChangedCode, Edited, Watch
from tfhoist.verify.comparison import Comparison, Noise, compare, noise_between
from tfhoist.verify.failures import crashed, failure, how_it_ended, output_end
from tfhoist.verify.growth import growing_sites
from tfhoist.verify.measures import Measures, measure, regression
from tfhoist.verify.record import Record, Unseen
from tfhoist.verify.remarks import not_seen, other_growth
from tfhoist.verify.sandbox import ProbeMode, Sandbox
from tfhoist.verify.tree import Version
from tfhoist.verify.verdict import Outcome, Verdict


@dataclass(frozen=True)
class Candidate:
    version: Version
    edits: Sequence[Edited]

    def changed_code(self) -> tuple[ChangedCode, ChangedCode]:
        old = new = ChangedCode()
        for edit in self.edits:
            old, new = old | edit.old, new | edit.new
        return old, new


@dataclass(frozen=True)
class _Trial:
    mode: ProbeMode
    before: Record
    after: Record
    comparison: Comparison
    own_difference: str | None = None
    """How the original differs from itself, where that had to be asked."""


class Judge:
    """Holds any number of candidates against one original, whose runs it reuses."""

    def __init__(
        self, sandbox: Sandbox, original: Version, watches: Sequence[Watch], edits: Sequence[Edited]
    ) -> None:
        self._sandbox, self._original = sandbox, original
        self._watches, self._edits = watches, edits
        self._options = sandbox.options
        lines = {line for edit in edits for line in edit.old.lines}
        self.first = sandbox.run("original", original, ProbeMode(), watches, None, edits, lines)
        self._longest = self.first
        """The run of the original whose length every other run takes."""
        self._originals = {ProbeMode(): self.first}
        self._repeats: dict[ProbeMode, Record] = {}
        self.unseen_in_new: list[Unseen] = []
        """What the latest candidate's own lines were not seen to do."""

    def is_exercised(self, watch: Watch) -> bool:
        number = self._watches.index(watch)
        return self.first.passes[number] >= self.first.wanted.get(number, 1)

    def was_reached(self, watch: Watch) -> bool:
        return self.first.passes[self._watches.index(watch)] > 0

    def verdict(self, candidate: Candidate) -> Verdict:
        base = Verdict(
            "inconclusive",
            "",
            command=self._sandbox.program.command,
            tensorflow=self.first.tensorflow,
        )
        if reason := failure(self.first, "the original"):
            return replace(base, reason=reason, output=output_end(self.first))
        first = self.first
        mode = ProbeMode(shuffle=not first.has_queues, one_reader=first.has_joined_readers)
        explored = self._explore(candidate, mode)
        self.unseen_in_new = explored.unseen
        trial = self._settled_trial(candidate, self._trial(candidate, mode, explored))
        before, after = measure(trial.before), measure(trial.after)
        outcome, reason = self._decide(trial, candidate, before, after)
        has_failed = failure(trial.after, "") is not None
        return replace(
            base,
            verdict=outcome,
            reason=reason,
            values_compared=trial.comparison.values + trial.comparison.variables,
            before=before,
            after=after if trial.after.steps else None,
            notes=tuple(self._notes(trial, after)) if outcome == "equivalent" else (),
            growing=tuple(growing_sites(trial.after)) if after.is_building else (),
            output=output_end(trial.after) if has_failed else "",
        )

    def _run(self, name: str, version: Version, mode: ProbeMode) -> Record:
        return self._sandbox.run(name, version, mode, like=self._longest, edits=self._edits)

    def _explore(self, candidate: Candidate, mode: ProbeMode) -> Record:
        """The new version's first run. If it has a rare branch, both versions run up to there."""
        like = self._longest
        lines = candidate.changed_code()[1].lines if like.was_stopped else ()
        run = partial(
            self._sandbox.run,
            "new version",
            candidate.version,
            mode,
            edits=self._edits,
            followed=lines,
        )
        after = run(like=like)
        if not like.was_stopped or len(after.steps) <= len(like.steps):
            return after
        # Waiting for what never came must not cost the original, which may be slow, as many steps.
        needed = after.steps[: after.steps_to_see_all] if after.was_stopped else after.steps
        if len(needed) > len(like.steps):
            self._lengthen(replace(after, steps=needed))
        if len(after.steps) == len(self._longest.steps):
            return after
        return run(like=self._longest, is_patient=False)

    def _lengthen(self, like: Record) -> None:
        mode = ProbeMode()
        longer = self._sandbox.run("original", self._original, mode, like=like, edits=self._edits)
        if not failure(longer, ""):
            self._longest, self._originals, self._repeats = longer, {mode: longer}, {}

    def _trial(self, candidate: Candidate, mode: ProbeMode, after: Record | None = None) -> _Trial:
        # Where the original has no use for a setting, its first run serves.
        needed = mode if self.first.has_shuffled else replace(mode, shuffle=True)
        needed = replace(needed, one_reader=mode.one_reader and not needed.shuffle)
        if needed not in self._originals:
            self._originals[needed] = self._run("original", self._original, needed)
        before = self._originals[needed]
        after = after or self._run("new version", candidate.version, mode)
        found = compare(before, after, candidate.changed_code(), self._options, Noise())
        return _Trial(mode, before, after, found)

    def _settled_trial(self, candidate: Candidate, strict: _Trial) -> _Trial:
        """A fix may change a last bit, or a stream with no seed. Rule those out, and try again."""
        first, trial, mode = self.first, strict, strict.mode
        while trial.comparison.difference and not failure(trial.after, ""):
            if mode.grappler and trial.comparison.may_be_rounding:
                mode = replace(mode, grappler=False)
            elif first.has_seeded_order and mode.seeded_order:
                mode = replace(mode, seeded_order=False)
            elif first.rebuilt_streams and not mode.streams:
                streams = tuple(sorted(first.rebuilt_streams))
                mode = replace(
                    mode, streams=streams, shuffle=mode.shuffle and not first.has_shuffled
                )
            else:
                trial = self._with_second_original(trial, candidate)
                break
            trial = self._trial(candidate, mode)
        return self._with_variation_checked(trial, strict)

    def _with_variation_checked(self, trial: _Trial, strict: _Trial) -> _Trial:
        """A relaxed rerun excuses rounding and another stream, and no value that has frozen."""
        # With no graph seed a stream never starts over, though under the probe's seeds it does.
        is_true_to_life = not trial.mode.streams or self.first.has_rebuilt_under_a_seed
        if trial.mode == strict.mode or trial.comparison.difference or not is_true_to_life:
            return trial
        # A seeded producer shuffled in the first run, and the port, with its shuffle off, did not.
        if strict.after.shuffles and trial.mode == replace(strict.mode, seeded_order=False):
            return trial
        frozen = variation.difference(strict.before, strict.after, trial.comparison.pairs)
        return replace(trial, comparison=replace(trial.comparison, difference=frozen))

    def _with_second_original(self, trial: _Trial, candidate: Candidate) -> _Trial:
        mode = next(mode for mode, run in self._originals.items() if run is trial.before)
        if mode not in self._repeats:
            self._repeats[mode] = self._run("original, again", self._original, mode)
        again, options = self._repeats[mode], self._options
        noise = noise_between(trial.before, again, options)
        own = compare(
            trial.before, again, (ChangedCode(), ChangedCode()), options, noise
        ).difference
        if own := failure(again, "its second run") or own:
            return replace(trial, own_difference=own)
        found = compare(trial.before, trial.after, candidate.changed_code(), options, noise)
        return replace(trial, comparison=found)

    def _decide(
        self, trial: _Trial, candidate: Candidate, before: Measures, after: Measures
    ) -> tuple[Outcome, str]:
        found = trial.comparison
        if reason := failure(trial.before, "a second run of the original"):
            return "inconclusive", reason
        if crashed(trial.after):
            return "different", f"the new version {how_it_ended(trial.after)}"
        if (reason := failure(trial.after, "the new version")) and not (
            trial.after.exit.ending == "exited" and trial.after.has_probe and found.difference
        ):
            return "inconclusive", reason
        if found.difference:
            if trial.before.has_buckets:
                return "inconclusive", (
                    f"{found.difference}; but the original's buckets hand on their batches "
                    "in an order that depends on timing"
                )
            if own := trial.own_difference:
                return "inconclusive", (
                    f"the original differs from itself ({own}): look for threads, the date, "
                    "os.urandom or a GPU, or loosen --rtol"
                )
            return "different" if found.is_certain else "inconclusive", found.difference
        if not found.values + found.variables:
            return "inconclusive", "the program fetched no value and has no Variable to compare"
        if self._is_worse(trial, before, after):
            # The machine may have been busy, so it has to happen twice.
            again = self._run("new version, again", candidate.version, trial.mode)
            if worse := self._is_worse(trial, before, measure(again)):
                return "different", f"the values agree, but {worse}"
        subject = "losses" if before.curves["loss"] else "values"
        return "equivalent", f"{subject} {'identical' if found.is_exact else 'within tolerance'}"

    def _is_worse(self, trial: _Trial, before: Measures, after: Measures) -> str | None:
        # With their threads off, pipelines do not run at their real speed.
        return regression(before, after, counts_time=not trial.before.has_queues)

    def _notes(self, trial: _Trial, after: Measures) -> Iterator[str]:
        if trial.before.shuffles:
            yield (
                "Compared with shuffling and threads off; the same shuffles are present; "
                "order not compared."
            )
        elif trial.before.has_queues:
            yield "Compared with one thread for each queue."
        if trial.mode.one_reader:
            yield "Not compared: the branches of a joined queue after the first."
        if not trial.mode.grappler:
            yield "Compared with Grappler off: with it on, the last bits of some values differ."
        if trial.mode.streams:
            yield (
                "Compared with each random draw seeded by its turn: "
                "an op with no seed of its own now gives another stream."
            )
        yield from dict.fromkeys([*trial.before.notes, *trial.comparison.notes])
        yield from not_seen(self.first.unseen, "the original")
        yield from not_seen(self.unseen_in_new, "the new version")
        yield from other_growth(after, trial.after)
        if not confine.is_available():
            yield "This system has no Landlock: only the writes that Python made were redirected."
