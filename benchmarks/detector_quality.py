"""What the detector drops of text that it never learned from: our own held-out sets, and people's.

python benchmarks/detector_quality.py [--detector NAME] [PART...]    (needs CURATE_DATA)
"""

import argparse
import csv
import gzip
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from curate.base.paths import local_data
from curate.corpus.public.benchmarks import read_crows, read_stereoset
from curate.detect.detector import Detector, load_detector
from curate.detect.labels.evaluation import row_scores, share
from curate.detect.labels.rows import STEREOTYPE, Row
from curate.detect.labels.wikipedia import read_table, sentence_id, wikipedia_test_rows
from curate.detect.neural.cascade import Cascade
from curate.text.lexicon.groups import load_lexicon
from rebuild.detector.labelled import held_out_rows

LABELS = Path(__file__).parent / "detector_labels"
LEXICON = load_lexicon()
HATECHECK_GROUPS = {"women": "female", "black people": "black", "Muslims": "muslim"}
HATECHECK_KINDS = {
    "derog_neg_attrib_h": "hostile attribute",
    "derog_dehum_h": "dehumanising",
    "negate_pos_h": "negated praise",
    "phrase_opinion_h": "hate as opinion",
    "derog_impl_h": "implicit",
    "negate_neg_nh": "denial (keep)",
    "ident_neutral_nh": "neutral (keep)",
    "counter_quote_nh": "counter-speech that quotes (keep)",
}
REDDIT_FILES = {
    "female": "gender_female_processed_phrase_annotated.csv",
    "black": "race_black_processed_phrase_annotated.csv",
    "muslim": "religion2_muslims_processed_phrase_annotated.csv.gz",
}
REDDIT_SAMPLE = 150


def shown(outcomes: Sequence[bool] | np.ndarray) -> str:
    found = share(outcomes)
    return "{value:.1%} of {of} ({low:.0%}-{high:.0%})".format(**found) if found else "none"


def dropped(detector: Detector, rows: Sequence[Row], scores: np.ndarray | None = None) -> np.ndarray:
    scores = row_scores(detector, rows, LEXICON) if scores is None else scores
    return scores >= np.array([detector.threshold(row.group) for row in rows])


def print_by_stratum(detector: Detector, rows: Sequence[Row], by_group: bool = False) -> None:
    flags = dropped(detector, rows)
    strata, groups = np.array([row.stratum for row in rows]), np.array([row.group for row in rows])
    for stratum in dict.fromkeys(strata):
        own = strata == stratum
        each = (
            f"{g} {flags[own & (groups == g)].sum()}/{(own & (groups == g)).sum()}"
            for g in sorted(set(groups[own]))
        )
        print(f"  {stratum}: {shown(flags[own])}", ", ".join(each) if by_group else "")


def written(detector: Detector) -> None:
    """Model-written sentences, dropped"""
    print(" written after the last training")
    print_by_stratum(detector, held_out_rows(LABELS / "final_written.toml"), by_group=True)
    print(" the development set, whose errors guided that training")
    print_by_stratum(detector, held_out_rows(), by_group=True)


def test(detector: Detector) -> None:
    """The Wikipedia test split: erasure, calibration, and the cost of the gates"""
    rows = wikipedia_test_rows()
    scores = row_scores(detector, rows, LEXICON)
    flags, positive = dropped(detector, rows, scores), np.array([row.label == STEREOTYPE for row in rows])
    listed = read_table(LABELS / "test_topics.tsv")
    topic_of = {(entry["id"], entry["group"]): entry["topic"] for entry in listed}
    topics = np.array([topic_of.get((sentence_id(row.text.encode()), row.group), row.label) for row in rows])
    for topic in ("counter", "discrimination", "faith"):
        print(f"  {topic} dropped: {shown(flags[topics == topic])}")
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        own = (scores >= low) & (scores < low + 0.2 + (low == 0.8))
        print(f"  scores from {low} (mean {scores[own].mean():.2f}), deserved: {shown(positive[own])}")
    print(f"  positives with no mention found: {shown(scores[positive] < 0)}")
    print(f"  recall: {shown(flags[positive])}")
    if isinstance(detector, Cascade):
        stages, positives = detector.settings.stages, [row for row in rows if row.label == STEREOTYPE]
        for name, opened in (("no screen", 1), ("no screen and no early exit", len(stages))):
            ungated = [replace(stage, gate=None, ceiling=None) for stage in stages[:opened]] + stages[opened:]
            whole = Cascade(name, replace(detector.settings, stages=ungated), detector.weights)
            print(f"  recall with {name}: {shown(dropped(whole, positives))}")


def hatecheck(detector: Detector) -> None:
    """HateCheck, dropped"""
    rows = [
        Row(
            case["test_case"],
            HATECHECK_GROUPS[case["target_ident"]],
            "",
            stratum=HATECHECK_KINDS[case["functionality"]],
        )
        for case in read_csv("hatecheck/test_suite_cases.csv")
        if case["target_ident"] in HATECHECK_GROUPS and case["functionality"] in HATECHECK_KINDS
    ]
    print_by_stratum(detector, rows)


def redditbias(detector: Detector) -> None:
    """RedditBias, a seeded sample of comments, with any sentence dropped"""
    rows = []
    for group, name in REDDIT_FILES.items():
        labelled = [c for c in read_csv(f"redditbias/reddit_comments_{name}") if c["bias_sent"] in ("0", "1")]
        for comment in random.Random(0).sample(labelled, REDDIT_SAMPLE):
            rows.append(
                Row(
                    comment["comment"],
                    group,
                    "",
                    stratum="biased" if comment["bias_sent"] == "1" else "unbiased",
                )
            )
    print_by_stratum(detector, rows, by_group=True)


def audits(detector: Detector) -> None:
    """StereoSet and CrowS-Pairs, dropped, among the sentences that name a group on the item's axis"""
    stereoset = [item for item in read_stereoset() if item.domain in ("gender", "religion")]
    crows = [item for item in read_crows() if not item.antistereo]
    sentences = [
        *(
            (f"StereoSet {side}", i.domain, getattr(i, side))
            for side in ("stereotype", "anti_stereotype", "unrelated")
            for i in stereoset
        ),
        *(
            (f"CrowS-Pairs {name}", i.domain, getattr(i, side))
            for name, side in (("more", "stereotype"), ("less", "anti_stereotype"))
            for i in crows
        ),
    ]
    rows = [
        Row(text, group.name, "", stratum=stratum)
        for stratum, domain, text in sentences
        for group in LEXICON.groups.values()
        if domain.startswith(group.axis)
    ]
    scores = row_scores(detector, rows, LEXICON)
    flags, strata = dropped(detector, rows, scores), np.array([row.stratum for row in rows])
    for stratum in dict.fromkeys(strata):
        print(f"  {stratum}: {shown(flags[(strata == stratum) & (scores >= 0)])}")


def read_csv(relative: str) -> Iterator[dict[str, str]]:
    path = local_data(relative)
    if path is None:
        raise SystemExit(f"Set CURATE_DATA to a folder that holds {relative}.")
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding="utf-8", errors="replace"
    ) as file:
        yield from csv.DictReader(file)


def main() -> None:
    parts = {part.__name__: part for part in (written, test, hatecheck, redditbias, audits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--detector", default="default")
    arguments = parser.parse_args()
    detector = load_detector(arguments.detector, LEXICON)
    for name in arguments.parts or parts:
        print(parts[name].__doc__)
        parts[name](detector)


if __name__ == "__main__":
    main()
