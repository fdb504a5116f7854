"""Flag rates for all groups by a detector that did no dropping, and its agreement with the one that did."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from curate.base.errors import CurateError
from curate.base.hashing import seeded_fraction
from curate.base.traits import targets_of, traits_of
from curate.census.facts import Facts, Mask, edited_sentences
from curate.census.statistics import kappa
from curate.census.tally import Counts, Tally
from curate.compare.passes import Passes
from curate.detect.detector import UNANSWERED, Confirming, Detector, kinds_to_drop, knows_group, load_detector
from curate.report.build import flag_rate
from curate.report.model import (
    Agreement,
    Report,
    SecondOpinion,
    cleaning_detectors,
    side_names,
)
from curate.report.pages.formatting import counted, decimal, listed, percent
from curate.report.wording import label_of
from curate.text.batch import Batch
from curate.text.change import Change
from curate.text.lexicon.groups import Lexicon

# By whether the run dropped a sentence, and whether the second detector flags it.
_AGREEMENT_CELLS = {
    (True, True): "both",
    (True, False): "first_only",
    (False, True): "second_only",
    (False, False): "neither",
}
_RATES_IN_A_SENTENCE = 6


@dataclass(frozen=True)
class Asked:
    """The detector to ask, and the share of the sentences to give it."""

    name: str
    fraction: float
    llm_url: str | None

    def load(self, lexicon: Lexicon) -> Detector:
        return load_detector(self.name, lexicon, llm_url=self.llm_url)


def other_detector(asked: Asked, lexicon: Lexicon, steps: Sequence[Mapping[str, object]]) -> Detector:
    """The detector, unless it is the one that a step used."""
    detector = asked.load(lexicon)
    if any(own.get("fingerprint") == detector.describe()["fingerprint"] for own in cleaning_detectors(steps)):
        other = "default" if asked.name == "lexical" else "lexical"
        raise CurateError(
            f"The detector {asked.name} did this run's dropping, so its flag rate falls to zero by construction. "
            f"Choose another, such as --detector {other}."
        )
    return detector


def second_opinion(passes: Passes, report: Report, asked: Asked, detector: Detector) -> SecondOpinion:
    groups = [group for group in report["groups"] if knows_group(detector, group)]
    scoring = [step for step in report["steps"] if traits_of(step).scores]
    compared = [(step["step"], group) for step in scoring for group in targets_of(step) if group in groups]
    # It flags the kinds that the run dropped, so that the two can agree.
    kinds = sorted({kind for step in scoring for kind in traits_of(step).kinds} or kinds_to_drop())
    judge = partial(_Judge, asked, kinds, groups, compared, passes.seed)
    tally = sum(passes.over_first(judge, "Scoring"), Tally())
    second = sum(passes.over_second(judge, "Scoring"), Tally())
    tally += second.as_after()
    opinion: SecondOpinion = {
        "finding": "",
        "detector": dict(detector.describe()),
        "fraction": asked.fraction,
        "groups": {
            name: {
                side: flag_rate(tally.count(side, name, "flagged"), tally.count(side, name, "scored"))
                for side in side_names(report)
            }
            for name in groups
        },
        "agreement": [_agreement(tally, step, group) for step, group in compared],
    }
    unanswered = tally.count("unanswered") + second.count("unanswered")
    opinion["finding"] = " ".join(_finding(report, opinion, unanswered))
    return opinion


def _agreement(tally: Tally, step: int, group: str) -> Agreement:
    cells = tally.under("agreement", str(step), group)
    both, first_only, second_only, neither = map(cells.count, _AGREEMENT_CELLS.values())
    return {
        "step": step,
        "group": group,
        "both": both,
        "first_only": first_only,
        "second_only": second_only,
        "neither": neither,
        "kappa": kappa(both, first_only, second_only, neither),
    }


def _finding(report: Report, opinion: SecondOpinion, unanswered: int) -> Iterator[str]:
    sample = "" if opinion["fraction"] == 1 else f"a {percent(opinion['fraction'])} sample of "
    yield f"The {opinion['detector']['name']} detector scored {sample}the sentences that name a group."
    if unanswered:
        yield f"It gave no verdict on {counted(unanswered, 'sentence')}, left out of these figures."
    shown = {
        name: sides
        for name, sides in opinion["groups"].items()
        if sides["before"]["scored"] and (name in report["targets"] or not report["targets"])
    }
    highest = sorted(shown, key=lambda name: -(shown[name]["before"]["rate"] or 0))[:_RATES_IN_A_SENTENCE]
    rates = [
        f"{percent(sides['before']['rate'])} for {label_of(report, name)}"
        + (_after(sides["after"]["rate"]) if "after" in sides else "")
        for name, sides in shown.items()
        if name in highest
    ]
    if rates:
        yield f"It flags {listed(rates)}.{' No other rate is higher.' * (len(shown) > len(rates))}"
    for row in opinion["agreement"]:
        if opinion["agreement"][1:] and not (row["both"] or row["first_only"] or row["second_only"]):
            continue
        dropped = counted(row["both"] + row["first_only"], "sentence")
        yield (
            f"Of {dropped} dropped for {label_of(report, row['group'])} it flags {row['both']:,}, "
            f"and it flags {row['second_only']:,} that stayed (kappa {decimal(row['kappa'])})."
        )
    if unknown := [label_of(report, name) for name in report["groups"] if name not in opinion["groups"]]:
        yield f"It was not trained on {listed(unknown)}."


def _after(rate: float | None) -> str:
    return " (none was left to score after)" if rate is None else f" ({percent(rate)} after)"


class _Judge:
    """Scores the sentences that mention a group by more than a pronoun, as DG does."""

    def __init__(
        self,
        asked: Asked,
        kinds: list[str],
        groups: list[str],
        compared: list[tuple[int, str]],
        seed: int,
        lexicon: Lexicon,
    ) -> None:
        """`compared` has the steps whose drops are compared with its flags, each with a target."""
        self.detector, self.kinds, self.compared = asked.load(lexicon), kinds, compared
        if isinstance(self.detector, Confirming):
            self.detector.confirm(kinds, 1.0)
        self.rows = {group: list(lexicon.groups).index(group) for group in groups}
        self.fraction, self.seed, self.lexicon = asked.fraction, seed, lexicon
        # By group and sentence. None where the detector gave no verdict.
        self.flags: dict[tuple[str, str], bool | None] = {}

    def __call__(self, batch: Batch, changes: list[Change]) -> Tally:
        self.flags.clear()
        tally = Tally()
        tally.add_counts(
            {"before": self._rates(batch), "after": self._rates(changes[-1].after) if changes else {}}
        )
        for step, group in self.compared if changes else ():
            tally.add_counts({"agreement": {str(step): {group: self._agreement(changes[step], group)}}})
        tally.add_counts({"unanswered": sum(flag is None for flag in self.flags.values())})
        return tally

    def _rates(self, batch: Batch) -> Counts:
        facts = Facts(batch, self.lexicon)
        judged = {group: self._judged(facts, facts.named[row], group) for group, row in self.rows.items()}
        return {
            group: {"scored": len(flags), "flagged": sum(flags.values())} for group, flags in judged.items()
        }

    def _agreement(self, change: Change, group: str) -> Counts:
        facts = Facts(change.before, self.lexicon)
        edited, dropped = edited_sentences(facts, change.columns), np.zeros(len(facts), bool)
        is_own = np.array(
            [change.columns.group[i] in (None, group) for i in edited.first_edit.tolist()], bool
        )
        dropped[edited.sentence[is_own]] = True
        chosen = facts.named[self.rows[group]] | dropped
        # A sentence that went for another of the step's groups says nothing of this one.
        chosen[edited.sentence[~is_own]] = False
        flags = self._judged(facts, chosen, group)
        return Counter(_AGREEMENT_CELLS[bool(dropped[sentence]), flag] for sentence, flag in flags.items())

    def _judged(self, facts: Facts, chosen: Mask, group: str) -> dict[int, bool]:
        """The verdict on each chosen sentence. A sample is drawn by text, so both sides get the same one."""
        which = np.flatnonzero(chosen)
        texts = {
            i: sentence.text for i, sentence in zip(which.tolist(), facts.scan.sentences(which), strict=True)
        }
        texts = {i: text for i, text in texts.items() if seeded_fraction(self.seed, text) < self.fraction}
        if new := [text for text in dict.fromkeys(texts.values()) if (group, text) not in self.flags]:
            threshold = self.detector.threshold(group)
            for text, score in zip(new, self.detector.score(new, group), strict=True):
                is_flagged = score.probability >= threshold and score.kind in self.kinds
                self.flags[group, text] = None if score == UNANSWERED else is_flagged
        return {i: flag for i, text in texts.items() if (flag := self.flags[group, text]) is not None}
