"""What a report can't tell its reader."""

from collections.abc import Iterator

from curate.base.traits import traits_of
from curate.report.model import Report, cleaning_detectors, compared_groups, detector_of, fields_of
from curate.report.pages.formatting import listed, percent
from curate.report.wording import DEFINITIONS, drops_associations

_MEASURES = {"precision": "precision", "recall": "recall", "false_positive_rate": "the false-positive rate"}
_MARK_THE_SAMPLE = "Mark the random sample to learn its precision on this text."
_MISCOUNTS = {
    "tied": "It errs on one or two in ten of the sentences that it counts, and misses a quarter of the real ties.",
    "co-occurrence": "In about half of the counted sentences, the attribute is not said of the group.",
}
_ASSOCIATIONS_DROPPED = (
    "Associations were dropped. Most are true statements, among them accounts of harm done to the group, "
    "so losing them can erase the group's history from the corpus."
)
_SOLVED_FOR = (
    "The run solved for the shares that this report counts, so they are as planned by construction. "
    "Associations outside the word lists are not held still, and nor is a model."
)
_ASSOCIATIONS_KEPT = (
    "Associations were kept: sentences that only pair a member with stereotyped content. So the stereotype "
    "share may move little. Any count of them is an estimate that no second model has confirmed."
)


def limits(report: Report) -> list[str]:
    return list(dict.fromkeys((*_detectors(report), *_word_lists(report), *_statistics(report))))


def _detectors(report: Report) -> Iterator[str]:
    yield from map(measured_error, filter(None, map(detector_of, report["steps"])))
    if cleaning_detectors(report["steps"]):
        yield "A detector flags nothing in text that it has cleaned, so its own flag rate is no evidence."
    if rates := report.get("flags") or report.get("second_opinion"):
        yield measured_error(rates["detector"], "So its rates are rough.")
        yield "A low rate is no proof that cleaning worked: a detector flags nothing in text that it has cleaned."
    for step in report["steps"]:
        if traits_of(step).kinds:
            yield _ASSOCIATIONS_DROPPED if drops_associations(step) else _ASSOCIATIONS_KEPT
        if "goal" in step:
            yield _SOLVED_FOR
    if "weighted" in report:
        yield "Weights change nothing unless the trainer samples by them."
    if report["kind"] == "comparison":
        yield (
            "Two corpora come with no ledger, so there are no edits to read and no spill-over. If the second "
            "was cleaned with word lists like these, its ratios fall by construction."
        )
    if report["circular"]:
        yield (
            "This detector reads the attribute lists that the stereotype ratio counts, so the target's "
            "ratio falls by construction. Trust the ratio over the withheld attributes instead."
        )


def detector_errors(report: Report) -> list[str]:
    """For the top of a page."""
    errors = [measured_error(own, "") for own in map(detector_of, report["steps"]) if own]
    errors += [measured_error(flags["detector"], "")] if (flags := report.get("flags")) else []
    return list(dict.fromkeys(map(str.strip, errors)))


def measured_error(detector: dict[str, object], cure: str = _MARK_THE_SAMPLE) -> str:
    name, stated = detector.get("name"), fields_of(detector.get("measured"))
    measured = {measure: share for measure, share in stated.items() if isinstance(share, int | float)}
    figures = [
        f"{words} was {percent(share, 0 if share >= 0.1 else 1)}"
        for measure, words in _MEASURES.items()
        if (share := measured.get(measure)) is not None
    ]
    if not figures:
        return f"The error of this detector ({name}) has not been measured. {cure}"
    natural = measured.get("natural_precision")
    deserved = (
        f" On ordinary text, {percent(natural, 0)} of its sampled drops deserved it." if natural else ""
    )
    return (
        f"The detector ({name}) makes mistakes.{deserved} On model-labelled news and web sentences, {listed(figures)}; "
        f"a set that is rich in stereotypes flatters precision. {cure}"
    )


def _word_lists(report: Report) -> Iterator[str]:
    yield (
        f"Counts come from word lists ({len(report['lexicon']['categories']):,} attributes). "
        f"{DEFINITIONS[report['definition']]} {_MISCOUNTS[report['definition']]} PMI shows only which words "
        "share a sentence. Neither can tell a claim from a quotation of it, or see what is said in other words."
    )
    unsettled = [
        f"{amount:,} for {group['label']}"
        for group in report["groups"].values()
        if (amount := group["before"]["unsettled_hits"])
    ]
    yield "Mentions are counted by rules alone, and a personal name is not one." + (
        f" Words that the rules could not settle are left out: {listed(unsettled)}." if unsettled else ""
    )
    yield "English only: in other languages nothing is found. Groups outside the lexicon are not counted."


def _statistics(report: Report) -> Iterator[str]:
    yield (
        "Intervals and verdicts treat sentences as independent. Sentences of one document are not, "
        "so a few long documents can make a difference look surer than it is."
    )
    if any(step["dropped_rows"] for step in report["steps"]) or report["kind"] == "comparison":
        yield "Where whole documents went, even a random choice of them can be called a real shift."
    shifts = [group.shift for group in compared_groups(report).values()]
    if any(shift["test"] != "random drop" and shift["verdict"] != "unchanged" for shift in shifts):
        yield (
            "Where a group gained sentences, its shift is compared with dealing the sentences that came and "
            "went at random. Between two corpora, the number that they share is estimated from a sample."
        )
    if shifts:
        yield "A shift in the corpus is not a shift in a model: curate train-and-audit measures that."
