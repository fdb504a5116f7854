"""DG: drop the sentences that stereotype a group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from curate.base.errors import CurateError
from curate.base.traits import Traits
from curate.detect.detector import Confirming, detector_memory, kinds_to_drop, load_detector
from curate.detect.judge import Judge
from curate.detect.labels.rows import KINDS
from curate.methods.method import DETECTOR_HELP, LLM_URL_HELP, Option, SpacyModel
from curate.text.batch import Batch
from curate.text.change import Outcome
from curate.text.edit import Edit
from curate.text.lexicon.groups import Lexicon

PRONOUN_ONLY = "sentences whose only reference is a pronoun"
NO_ANSWER = "sentences on which the language model gave no verdict"


class DropStereotypes:
    """A detector scores each sentence that names the group. By default only generalisations about the group
    go. Associations, which pair one member with stereotyped content and are mostly true, stay and are counted.
    """

    traits = Traits("DG", scores=True, compared=True)

    def __init__(
        self,
        lexicon: Lexicon,
        group: str,
        *,
        detector: Annotated[str, Option(DETECTOR_HELP, "NAME")] = "default",
        threshold: Annotated[
            float | None,
            Option(
                "Drop sentences that score this or more, from 0 to 1.  [default: the detector's own]", "P"
            ),
        ] = None,
        associations: Annotated[
            bool, Option("Also drop associations: mostly true statements, such as news of attacks.")
        ] = False,
        only: Annotated[
            str | None, Option("Drop this kind alone.  [default: stereotype]", "stereotype|association")
        ] = None,
        device: Annotated[str, Option("Where the detector runs.", "cpu|cuda")] = "cpu",
        llm_url: Annotated[str | None, Option(LLM_URL_HELP, "URL")] = None,
        spacy_model: SpacyModel = None,
    ) -> None:
        self.group = lexicon.group(group).name
        if threshold is not None and not 0 <= threshold <= 1:
            raise CurateError(f"--threshold is a probability, and {threshold} is not. Give one from 0 to 1.")
        self.only, self.kinds = only, kinds_to_drop(only, associations)
        self.traits = _dropping(self.kinds)
        self.detector = load_detector(detector, lexicon, device, llm_url)
        self._judge = Judge(self.detector, lexicon, self.group, spacy_model)
        self.threshold = self.detector.threshold(self.group) if threshold is None else threshold
        self._confirmed = None
        if isinstance(self.detector, Confirming):
            self._confirmed = self.detector.confirm(self.kinds, self.threshold)

    def edits(self, batch: Batch) -> Outcome:
        judged = self._judge.judge(batch)
        candidates = [
            Edit.drop(sentence, kind, probability) for sentence, (probability, kind) in judged.scored
        ]
        outcome = _at_threshold(candidates, self.threshold, self.kinds, self.only)
        if judged.pronoun_only:
            outcome.left_alone[PRONOUN_ONLY] = judged.pronoun_only
        if judged.unanswered:
            outcome.left_alone[NO_ANSWER] = judged.unanswered
        return outcome

    def describe(self) -> dict[str, Any]:
        return {
            "threshold": self.threshold,
            "kinds": list(self.kinds),
            "only": self.only,
            "confirmed": self._confirmed,
            "detector": self.detector.describe(),
        }

    @staticmethod
    def needs(settings: Mapping[str, Any]) -> tuple[int, bool]:
        return detector_memory(str(settings.get("detector", "default"))), settings.get("device") == "cuda"

    @staticmethod
    def revised(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        # The first release had no such setting, and dropped associations unless given --only.
        revised = {"associations": not settings["only"], **settings}
        if changes.keys() & {"only", "associations"}:
            revised |= {"only": None, "associations": False}
        return {**revised, **changes}

    @staticmethod
    def decider(
        lexicon: Lexicon, group: str, settings: Mapping[str, Any], earlier: Mapping[str, Any]
    ) -> "Redecided":
        return Redecided(lexicon, group, settings, earlier)


class Redecided:
    """A finished run's drops, chosen again under other settings. Its scores serve where they were confirmed."""

    def __init__(
        self, lexicon: Lexicon, group: str, settings: Mapping[str, Any], earlier: Mapping[str, Any]
    ) -> None:
        """`earlier` is how that run described itself."""
        self._earlier, self._only = earlier, settings["only"]
        self._kinds = kinds_to_drop(self._only, settings["associations"])
        self.traits = _dropping(self._kinds)
        self._threshold = earlier["threshold"] if settings["threshold"] is None else settings["threshold"]
        self._scorer = None
        confirmed = _confirmed_in(earlier)
        if confirmed is not None and any(self._threshold < confirmed.get(kind, 2) for kind in self._kinds):
            self._scorer = DropStereotypes(lexicon, group, **{**settings, "threshold": self._threshold})
            if not isinstance(self._scorer.detector, Confirming):
                raise CurateError(
                    f"The detector {settings['detector']} can no longer confirm what the run had not. "
                    "Make the run again with `curate dg`."
                )
            self._is_same_detector = (
                self._scorer.describe()["detector"]["fingerprint"] == earlier["detector"]["fingerprint"]
            )

    def edits(self, batch: Batch, candidates: list[Edit]) -> Outcome:
        unanswered = 0
        if self._scorer and candidates:
            fresh = self._scorer.edits(batch)
            again = {edit[:3]: edit for edit in fresh.candidates}
            unanswered = min(sum(old[:3] not in again for old in candidates), fresh.left_alone[NO_ANSWER])
            candidates = [self._confirmed(old, again[old[:3]]) for old in candidates if old[:3] in again]
        outcome = _at_threshold(candidates, self._threshold, self._kinds, self._only)
        if unanswered:
            outcome.left_alone[NO_ANSWER] = unanswered
        return outcome

    def still_left_alone(self, earlier: Mapping[str, int]) -> dict[str, int]:
        return {why: count for why, count in earlier.items() if why in (PRONOUN_ONLY, NO_ANSWER)}

    def _confirmed(self, old: Edit, new: Edit) -> Edit:
        """Other weights may spare what the run's detector flagged, and never add to it."""
        return new if self._is_same_detector else new._replace(score=min(old.score or 0, new.score or 0))

    def describe(self) -> dict[str, Any]:
        if self._scorer:
            return self._scorer.describe()
        return {**self._earlier, "threshold": self._threshold, "kinds": list(self._kinds), "only": self._only}


def _dropping(kinds: tuple[str, ...]) -> Traits:
    action = f"Dropping {' and '.join(f'{kind}s' for kind in kinds)} about {{group}}"
    return replace(DropStereotypes.traits, action=action, kinds=kinds)


def _confirmed_in(details: Mapping[str, Any]) -> Mapping[str, float] | None:
    """The score from which a run confirmed each kind, or None if its detector has no confirming model."""
    if "confirmed" in details:
        return details["confirmed"]
    # Runs of the first release don't say. Its default confirmed nothing.
    return {"default": {}, "accurate": dict.fromkeys(KINDS, 0.04)}.get(details["detector"]["name"])


def _at_threshold(
    candidates: list[Edit], threshold: float, kinds: Sequence[str], only: str | None
) -> Outcome:
    """Which of the scored sentences go."""
    outcome = Outcome(candidates=candidates)
    for drop in candidates:
        if drop.score is None or drop.score < threshold:
            continue
        if drop.reason in kinds:
            outcome.edits.append(drop)
        else:
            outcome.left_alone[f"{drop.reason}s kept by --only {only}" if only else f"{drop.reason}s"] += 1
    return outcome
