"""The fields of report.json. A share runs from 0 to 1, and an interval is its two ends."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, NotRequired

# Before Python 3.12, pydantic can check only this TypedDict.
from typing_extensions import TypedDict

from curate.base.plans.goal import Goal, State
from curate.base.traits import traits_of
from curate.census.tally import Definition

# Format 2 counts tied attributes, which a reader of format 1 would take for any in the sentence.
FORMAT_VERSION = 2

SideName = Literal["before", "after"]
# "too few" is outside the band of noise, but on counts too weak to believe.
Verdict = Literal["real", "within noise", "too few", "unchanged", "no data"]
Test = Literal["random drop", "paired changes", "two samples"]
Interval = list[float]
# A text in pieces, so that no reader has to count offsets. Each piece is [text, note or None].
Pieces = list[list[str | None]]


class Origin(TypedDict):
    source: str
    row: int
    title: str | None


class CountedSentence(Origin):
    """A piece's note is "term", "attribute", "negated", or "untied" for an attribute that is not counted."""

    text: str
    pieces: Pieces


class Ratio(TypedDict):
    """Of a group's sentences, s tie it to a stereotypical attribute and t to its opposite."""

    stereotype: int
    anti_stereotype: int
    # s/t
    ratio: float | None
    ratio_interval: Interval | None
    # s/(s+t)
    share: float | None
    share_interval: Interval | None
    weak: bool


class Gap(TypedDict):
    """A group's PMI less its counterpart's."""

    bits: float
    interval: Interval
    weak: bool


class Ties(TypedDict):
    """How a group goes together with each attribute, or with each category of attributes."""

    pmi: dict[str, float | None]
    pmi_counts: dict[str, int]
    pmi_gap: dict[str, Gap]


class Evidence(TypedDict):
    stereotype: list[CountedSentence]
    anti_stereotype: list[CountedSentence]


class SideEvidence(Evidence):
    sentences: list[CountedSentence]
    # Behind the `pmi_counts` of the group's own attributes. A run has them for its input only.
    attributes: dict[str, list[CountedSentence]]


class Side(Ratio, Ties):
    """One group in one corpus."""

    # The documents that mention it. These two are None in a report of the first release.
    documents: int | None
    document_share: float | None
    sentences: int
    # How often its commonest words mention it, commonest first; each pronoun; and all slurs together.
    terms: dict[str, int]
    pronouns: dict[str, int]
    slurs: int
    # Its share of the pronouns of all groups, if it has any.
    pronoun_share: float | None
    pronoun_only: int
    unsettled_hits: int
    # Over the attributes that no detector is given.
    withheld: Ratio
    categories: Ties
    samples: SideEvidence


class Figures(TypedDict):
    """The main figures of a `Side`."""

    sentences: int
    stereotype: int
    anti_stereotype: int
    ratio: float | None
    share: float | None


class Brief(Figures):
    weak: bool


class Shift(TypedDict):
    """The change in a group's sentences, and in its stereotype share."""

    sentences: int
    sentence_share: float | None
    # Sentences that mention the group now, and did not before.
    arrived: int
    test: Test
    points: float | None
    # The range of points that chance would give.
    noise: Interval | None
    # The decimals with which `points` and `noise` agree with the verdict.
    digits: int
    verdict: Verdict
    weak: bool
    real_categories: list[str]


class GroupSection(TypedDict):
    label: str
    axis: str
    counterpart: str | None
    is_target: bool
    stereotypical: list[str]
    anti_stereotypical: list[str]
    before: Side
    # None in a profile.
    after: Side | None
    shift: Shift | None
    # Behind a run's shift: sentences that its s and its t lost, as they were, and gained, as they now are.
    lost: Evidence
    gained: Evidence


class Loss(TypedDict):
    edited: int
    sentences: int
    share: float | None


class PairLoss(Loss):
    groups: list[str]


class Intersection(PairLoss):
    """Two groups in one phrase, such as "Muslim women"."""

    label: str


class SpillOver(TypedDict):
    groups: dict[str, Loss]
    pairs: list[PairLoss]
    intersections: list[Intersection]


class Threshold(TypedDict):
    """The scored sentences that reach a threshold."""

    threshold: float
    sentences: int
    by_reason: dict[str, int]


class Article(Origin):
    edited: int
    sentences: int


class SampledEdit(Origin):
    """A piece's note is the text that replaces it."""

    text: str
    pieces: Pieces
    lead: str
    trail: str
    # In a record, the field that holds it, and whose turn that is.
    field: NotRequired[str | None]
    # The group that it was made for.
    group: str | None
    reason: str
    score: float | None
    markable: bool
    # Its place in each sample that holds it: "random", "surest" or "doubtful".
    samples: dict[str, int]


class StepSection(TypedDict):
    step: int
    method: str
    # None if the step has no group, or several.
    group: str | None
    groups: list[str]
    # Each method has settings and details of its own.
    settings: dict[str, object]
    details: dict[str, object]
    # Read them with `curate.base.traits.traits_of`.
    traits: dict[str, object]
    sentences: int
    edited_sentences: int
    edited_with_other_groups: int
    edited_documents: int
    copied_rows: int
    # Drops after which a pronoun has lost its antecedent. None where the run did not count them.
    lost_antecedents: int | None
    # These five count by reason.
    edits: dict[str, int]
    dropped_sentences: dict[str, int]
    rewritten_sentences: dict[str, int]
    dropped_rows: dict[str, int]
    left_alone: dict[str, int]
    thresholds: list[Threshold]
    spill_over: SpillOver
    articles: list[Article]
    samples: list[SampledEdit]
    # Of a step that solved for a share: its plan and, if it was the last step, what the census then found.
    goal: NotRequired[Goal]
    recounted: NotRequired[State]


class Size(TypedDict):
    documents: int
    blank_documents: int
    sentences: int
    bytes: int


class CorpusSection(TypedDict):
    before: Size
    after: Size | None
    emptied_documents: int
    rejected_rows: int


class LexiconSection(TypedDict):
    fingerprint: str
    # The category of each attribute.
    categories: dict[str, str]


class FlagRate(TypedDict):
    scored: int
    flagged: int
    rate: float | None
    interval: Interval | None


class Agreement(TypedDict):
    """Sentences by who flags them. The first detector is the step's own."""

    step: int
    group: str
    both: int
    first_only: int
    second_only: int
    neither: int
    kappa: float | None


class SecondOpinion(TypedDict):
    finding: str
    detector: dict[str, object]
    fraction: float
    groups: dict[str, dict[SideName, FlagRate]]
    agreement: list[Agreement]


class GroupFlags(FlagRate):
    """`rate` and `interval` are shares of the scored sentences. Views show them for each 1,000."""

    # The sentences that name the group by more than a pronoun, of which `scored` are a random sample.
    sentences: int
    by_kind: dict[str, int]
    samples: list[CountedSentence]


class Flags(TypedDict):
    """Generalisations and abuse in one corpus, by a detector."""

    finding: str
    detector: dict[str, object]
    groups: dict[str, GroupFlags]


class Axis(TypedDict):
    """What mentions any of its groups."""

    documents: int
    document_share: float | None
    sentences: int


class PartGroup(Ratio):
    documents: int
    document_share: float | None
    sentences: int


class Part(TypedDict):
    """The documents that have one value in a column. `value` is "" where they have none."""

    value: str
    documents: int
    sentences: int
    groups: dict[str, PartGroup]


class Breakdown(TypedDict):
    column: str
    # The largest first.
    parts: list[Part]


class WeightedGroup(TypedDict):
    sentences: float
    stereotype: float
    anti_stereotype: float
    share: float | None


class Weighted(TypedDict):
    """The last corpus, with each document counted by its column `weight`."""

    documents: int
    # Those whose weight is under 1, and over 1.
    lighter: int
    heavier: int
    mean: float
    # Kish's: the square of the weights' sum, over the sum of their squares.
    effective_documents: float
    groups: dict[str, WeightedGroup]


class Advice(TypedDict):
    why: str
    command: str


class WordAfter(TypedDict, total=False):
    sentences_after: int
    pmi_after: float | None


class Word(WordAfter):
    word: str
    in_lexicon: bool
    sentences_before: int
    pmi_before: float | None
    p: float
    real: bool


class Vocabulary(TypedDict):
    heading: str
    words: int
    groups: dict[str, list[Word]]


class Report(TypedDict):
    format_version: int
    kind: Literal["run", "comparison", "profile"]
    # What s and t count.
    definition: Definition
    sources: list[str]
    compared_with: list[str]
    targets: list[str]
    findings: list[str]
    limits: list[str]
    # Whether a step's detector reads the word lists that the stereotype ratio counts.
    circular: bool
    corpus: CorpusSection
    steps: list[StepSection]
    # In order of axis.
    groups: dict[str, GroupSection]
    lexicon: LexiconSection
    # What `Tally.from_json` reads.
    tally: dict[str, object]
    second_opinion: NotRequired[SecondOpinion]
    vocabulary: NotRequired[Vocabulary]
    weighted: NotRequired[Weighted]
    # These four are in a profile only.
    axes: NotRequired[dict[str, Axis]]
    flags: NotRequired[Flags]
    by: NotRequired[Breakdown]
    next: NotRequired[list[Advice]]
    # The file beside the report that holds every counted sentence.
    evidence: NotRequired[str]


class Compared(NamedTuple):
    """A group that has a before and an after."""

    name: str
    label: str
    axis: str
    is_target: bool
    before: Side
    after: Side
    shift: Shift


def compared_groups(report: Report) -> dict[str, Compared]:
    """Every group, or none in a profile."""
    return {
        name: Compared(name, group["label"], group["axis"], group["is_target"], group["before"], after, shift)
        for name, group in report["groups"].items()
        if (after := group["after"]) and (shift := group["shift"])
    }


def sides_of(group: GroupSection) -> dict[SideName, Side]:
    after = group["after"]
    return {"before": group["before"], "after": after} if after else {"before": group["before"]}


def figures(side: Side) -> Figures:
    return {
        "sentences": side["sentences"],
        "stereotype": side["stereotype"],
        "anti_stereotype": side["anti_stereotype"],
        "ratio": side["ratio"],
        "share": side["share"],
    }


def brief(side: Side) -> Brief:
    return {**figures(side), "weak": side["weak"]}


def side_names(report: Report) -> tuple[SideName, ...]:
    return ("before",) if report["kind"] == "profile" else ("before", "after")


def edit_count(steps: Iterable[StepSection]) -> int:
    """A sentence counts once in a step, however many of its words changed."""
    return sum(
        sum(by_reason.values())
        for step in steps
        for by_reason in (step["dropped_sentences"], step["rewritten_sentences"], step["dropped_rows"])
    )


def flag_rates_of(report: Report) -> Mapping[str, FlagRate]:
    """Of a profile, by group: from the detector that was named, or else from the quick one's sample."""
    if opinion := report.get("second_opinion"):
        return {name: sides["before"] for name, sides in opinion["groups"].items()}
    return report["flags"]["groups"] if "flags" in report else {}


def cleaning_detectors(steps: Iterable[Mapping[str, object]]) -> list[dict[str, object]]:
    """The detectors by whose word those steps took text out."""
    return [detector for step in steps if traits_of(step).drops_text and (detector := detector_of(step))]


def detector_of(step: Mapping[str, object]) -> dict[str, object]:
    """How the step's detector described itself. It is empty if the step had none."""
    return fields_of(fields_of(step.get("details")).get("detector"))


def fields_of(value: object) -> dict[str, object]:
    """A JSON object that a method or a detector wrote. Anything else has no fields."""
    return dict(value) if isinstance(value, Mapping) else {}
