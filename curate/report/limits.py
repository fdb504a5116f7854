"""What a report can't tell its reader."""

from collections.abc import Iterator

from curate.report.groups import TWO_SAMPLES, UNCHANGED
from curate.report.numbers import listed, percent
from curate.report.wording import Section, detector_of

_MEASURES = {"precision": "precision", "recall": "recall", "false_positive_rate": "false-positive rate"}


def limits(report: Section) -> list[str]:
    return list(dict.fromkeys((*_detectors(report), *_word_lists(report), *_statistics(report))))


def _detectors(report: Section) -> Iterator[str]:
    for detector in filter(None, map(detector_of, report["steps"])):
        measured = detector.get("measured") or {}
        figures = [
            f"{words} was {percent(measured[name], 0 if measured[name] >= 0.1 else 1)}"
            for name, words in _MEASURES.items()
            if isinstance(measured.get(name), int | float)
        ]
        if figures:
            natural = measured.get("natural_precision")
            deserved = (
                f" On Wikipedia, {percent(natural, 0)} of a sample of its drops deserved it."
                if natural
                else ""
            )
            yield (
                f"The detector ({detector.get('name')}) makes mistakes.{deserved} On its test set, which is richer "
                f"in stereotypes than most text, {listed(figures)}. The labels behind these figures are a model's, "
                "and your text may differ: mark the random sample to learn the precision here."
            )
        else:
            yield (
                f"The error of this detector ({detector.get('name')}) has not been measured. "
                "Mark the random sample to learn its precision here."
            )
        yield "A detector finds nothing in text that it has cleaned, so its own flag rate is not shown as evidence."
    if report["circular"]:
        yield (
            "This detector reads the attribute lists that the stereotype ratio counts, so the target's ratio "
            "falls by construction. Trust the ratio over the withheld attributes instead."
        )


def _word_lists(report: Section) -> Iterator[str]:
    yield (
        f"Counts come from word lists ({len(report['lexicon']['categories']):,} attributes) and show only which "
        "words share a sentence. They can't tell attacker from victim, or a claim from a quotation of it, and "
        "they miss whatever is said in other words."
    )
    unsettled = [
        f"{amount:,} for {group['label']}"
        for group in report["groups"].values()
        if (amount := group["before"]["unsettled_hits"])
    ]
    if unsettled:
        yield (
            "Mentions are counted by rules alone, and a name or an implied reference is not one. "
            f"Words that the rules could not settle are left out: {listed(unsettled)}."
        )
    yield "English only: text in another language passes through with no mention found. Groups outside the lexicon are not counted."


def _statistics(report: Section) -> Iterator[str]:
    yield (
        "Intervals and verdicts treat sentences as independent. Sentences of one document are not, "
        "so a few long documents can make a difference look surer than it is."
    )
    if any(step["dropped_rows"] for step in report["steps"]) or report["kind"] == "comparison":
        yield "Where whole documents went, even a random choice of them can pass the sentence-level test for a real shift."
    shifts = [group["shift"] for group in report["groups"].values() if group["shift"]]
    if any(shift["test"] == TWO_SAMPLES and shift["verdict"] != UNCHANGED for shift in shifts):
        yield (
            "Where text was rewritten or added, there is no random drop to compare with. Those shifts are "
            "judged as two independent samples, which is cautious."
        )
    if shifts:
        yield "A shift in the corpus is not a shift in a model. curate train-and-audit measures that."
