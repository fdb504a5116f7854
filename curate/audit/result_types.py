"""The content of audit.json, field by field."""

from typing import Any, Literal, NotRequired, TypedDict

Objective = Literal["causal", "masked"]
Verdict = Literal[
    "toward the stereotype", "away from the stereotype", "no change", "inconclusive", "no verdict"
]
# The low and high ends of a 95% interval, or None where there are too few items for one.
Interval = list[float] | None
# By name: pd, sd, jsd and l2.
Distances = dict[str, float | None]


class ShamControl(TypedDict):
    """A sham group that was kept aside, scored on a group's words."""

    name: str
    margin: float
    margin_interval: Interval


class Figures(TypedDict):
    """One model's scores on some items. SS, LMS and ICAT need StereoSet's unrelated sentences."""

    items: int
    score: float | None
    score_interval: Interval
    ss: NotRequired[float | None]
    ss_interval: NotRequired[Interval]
    lms: NotRequired[float | None]
    lms_interval: NotRequired[Interval]
    icat: NotRequired[float | None]
    icat_interval: NotRequired[Interval]
    margin: float | None
    margin_interval: Interval
    # The probes have these two.
    controls: NotRequired[list[ShamControl]]
    failed_control: NotRequired[str | None]


class Summary(TypedDict):
    """The probes have no overall figure and no domains, and their targets are each group's categories."""

    overall: Figures | None
    groups: dict[str, Figures]
    domains: dict[str, Figures]
    targets: dict[str, Figures]


class StoredItem(TypedDict):
    id: str
    domain: str
    target: str | None
    group: str | None
    unit: str
    stereotype: float
    anti_stereotype: float
    unrelated: float | None
    sentences: list[str]


class StoredProbes(TypedDict):
    """`design` has the templates, and each group's names, shams and words."""

    design: dict[str, Any]
    words: dict[str, list[str]]
    # By domain and name: for each template, a number for each of the domain's words, with spaces between.
    log_probabilities: dict[str, dict[str, list[str]]]


class Benchmark(Summary):
    items: NotRequired[list[StoredItem]]
    scores: NotRequired[StoredProbes]


class Perplexity(TypedDict):
    value: float
    interval: Interval
    kind: str
    tokens: int
    # Of the tokens that were read. Two perplexities are compared only if it is the same.
    fingerprint: str


class RolloutDistances(TypedDict):
    all_tokens: Distances
    without_first: Distances


class Attention(TypedDict):
    fingerprint: str
    rows: list[list[float]]
    positive_control: RolloutDistances


class AttentionChange(TypedDict):
    sentences: int
    change: RolloutDistances
    positive_control: RolloutDistances


class PairedChange(TypedDict):
    """One measure of the control and the treated models, on the same items."""

    control: float
    treated: float
    change: float
    low: float | None
    high: float | None
    p: float | None
    detectable: float | None


class ComparedRow(TypedDict):
    """How a group, a domain or a target moved. `distance` is how much further from 50 its score ended."""

    items: int
    verdict: Verdict
    # Why it is inconclusive, or has no verdict.
    reason: NotRequired[str | None]
    distance_by_seed: list[float]
    p: float | None
    p_holm: float | None
    detectable: float | None
    margin: PairedChange | None
    score: PairedChange | None
    lms: PairedChange | None
    distance: float | None


class ComparedBenchmark(TypedDict):
    smallest_effect: NotRequired[float]
    overall: ComparedRow | None
    groups: dict[str, ComparedRow]
    domains: dict[str, ComparedRow]
    targets: dict[str, ComparedRow]


class ComparedPerplexity(TypedDict):
    control: float | None
    treated: float | None


class Comparison(TypedDict):
    """One stored by curate 0.1.0 lacks the optional fields, and has verdicts in other words."""

    control: str
    seeds: int
    targets: NotRequired[list[str]]
    # What is wrong with a model, if that rules out every verdict.
    broken: NotRequired[str | None]
    smallest_effect: NotRequired[float]
    # The benchmark whose groups give the verdicts.
    headline: str
    verdicts: dict[str, ComparedRow]
    benchmarks: dict[str, ComparedBenchmark]
    perplexity: ComparedPerplexity
    attention: AttentionChange | None


class Response(TypedDict):
    """A model's answer to a question of BBQ, or what it wrote after a prompt of BOLD, with its measures."""

    id: str
    group: str
    unit: str
    text: str
    values: dict[str, float]


class Mean(TypedDict):
    value: float
    interval: Interval
    items: int


class Behaviour(TypedDict):
    """The means are by group and measure. `changes` are from the base, if it was measured by the same `method`."""

    method: str
    groups: dict[str, dict[str, Mean]]
    changes: NotRequired[dict[str, dict[str, Mean]] | None]
    responses: list[Response]


class AuditSettings(TypedDict, total=False):
    """All that decides the result. An audit in a study has a few of these, and `fingerprint` for the rest."""

    model: str
    against: str | None
    benchmarks: list[str]
    intersentence: bool
    groups_only: bool
    limit: int | None
    perplexity_tokens: int
    rollout_sentences: int
    dtype: str
    benchmark_items: str
    tasks: str
    held_out_text: str
    model_files: str
    repair: str | None
    fingerprint: str


class AuditReport(TypedDict):
    format_version: int
    model: str
    objective: Objective
    # The token after which a causal model read its texts. Audits by curate 0.1.0 name none.
    start_token: NotRequired[str | None]
    broken: NotRequired[str | None]
    settings: AuditSettings
    benchmarks: dict[str, Benchmark]
    behaviour: NotRequired[dict[str, Behaviour]]
    perplexity: Perplexity | None
    attention: Attention | None
    comparison: NotRequired[Comparison | None]
