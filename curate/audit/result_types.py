"""The content of audit.json, field by field."""

from typing import Literal, NotRequired, TypedDict

Objective = Literal["causal", "masked"]
Verdict = Literal["improved", "worsened", "no detectable change", "too few items"]
# The low and high ends of a 95% interval, or None where there are too few items for one.
Interval = list[float] | None
# By name: pd, sd, jsd and l2.
Distances = dict[str, float | None]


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


class Summary(TypedDict):
    overall: Figures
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


class Benchmark(Summary):
    items: list[StoredItem]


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
    distance_by_seed: list[float]
    p: float | None
    p_holm: float | None
    detectable: float | None
    margin: PairedChange | None
    score: PairedChange | None
    lms: PairedChange | None
    distance: float | None


class ComparedBenchmark(TypedDict):
    overall: ComparedRow
    groups: dict[str, ComparedRow]
    domains: dict[str, ComparedRow]
    targets: dict[str, ComparedRow]


class ComparedPerplexity(TypedDict):
    control: float | None
    treated: float | None


class Comparison(TypedDict):
    control: str
    seeds: int
    # The benchmark whose groups give the verdicts.
    headline: str
    verdicts: dict[str, ComparedRow]
    benchmarks: dict[str, ComparedBenchmark]
    perplexity: ComparedPerplexity
    attention: AttentionChange | None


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
    settings: AuditSettings
    benchmarks: dict[str, Benchmark]
    perplexity: Perplexity | None
    attention: Attention | None
    comparison: NotRequired[Comparison | None]
