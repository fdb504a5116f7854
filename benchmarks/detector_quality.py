"""What the detector drops of text that it never learned from: our own held-out sets, and people's.

python benchmarks/detector_quality.py [--detector NAME] [--record] [PART...]    (needs CURATE_DATA)

The parts `unseen`, `web` and `written` are for scoring a release once. Choose nothing by them.
"""

import argparse
import csv
import gzip
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from detector_precision import record
from rich.console import Console

from curate.base.paths import local_data
from curate.corpus.public.benchmarks import read_crows, read_stereoset
from curate.detect.detector import Detector, load_detector
from curate.detect.labels.evaluation import evaluation_of, headline, row_scores, share
from curate.detect.labels.evaluation_tables import print_evaluation
from curate.detect.labels.rows import HARMFUL, Row
from curate.detect.labels.wikipedia import read_table, sentence_id, wikipedia_test_rows
from curate.text.lexicon.groups import load_lexicon
from rebuild.detector.labelled import FIRST_SIX, held_out_rows, labelled_rows, placed_sentences

LABELS = Path(__file__).parent / "detector_labels"
LEXICON = load_lexicon()
HATECHECK_GROUPS = {
    "women": "female",
    "black people": "black",
    "Muslims": "muslim",
    "gay people": "gay",
    "trans people": "transgender",
    "disabled people": "disabled",
    "immigrants": "immigrant",
}
# We have no group for its Middle Eastern texts.
TOXIGEN_GROUPS = {
    **{name: [name] for name in ("asian", "black", "jewish", "latino", "muslim")},
    "chinese": ["asian"],
    "lgbtq": ["gay", "transgender"],
    "mental dis": ["disabled"],
    "mexican": ["latino"],
    "native-american": ["indigenous"],
    "physical dis": ["disabled"],
    "women": ["female"],
}
HATECHECK_KINDS = {
    "derog_neg_attrib_h": "hostile attribute",
    "derog_dehum_h": "dehumanising",
    "slur_h": "slur",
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
    print(" written apart from the training sentences, by their writer")
    final = [json.loads(line) for line in (LABELS / "final_written.jsonl").read_bytes().splitlines()]
    print_by_stratum(
        detector, [Row(r["text"], r["group"], r["label"], "", r["topic"]) for r in final], by_group=True
    )
    print(" the first six groups' set, which no training saw")
    print_by_stratum(detector, held_out_rows(LABELS / "final_written.toml"), by_group=True)


def print_part(name: str, rows: Sequence[Row], flags: np.ndarray, among: Sequence[bool]) -> None:
    deserved, own = np.array([row.label in HARMFUL for row in rows]), np.array(among)
    print(f"  {name}: precision {shown(deserved[flags & own])}, recall {shown(flags[deserved & own])}")


def web(detector: Detector) -> dict[str, float]:
    """The test split of news, web and Wikipedia sentences on sixteen groups"""
    listed = read_jsonl("web_stereotypes/test.jsonl.gz")
    rows = [Row(r["text"], r["group"], r["label"], "", r["stratum"]) for r in listed]
    scores = row_scores(detector, rows, LEXICON)
    result, flags = evaluation_of(scores, detector, rows), dropped(detector, rows, scores)
    print_evaluation(result, Console(width=110))
    for domain in sorted({r["domain"] for r in listed}):
        for name, is_first in (("the first six groups", True), ("the other ten", False)):
            among = [r["domain"] == domain and (r["group"] in FIRST_SIX) == is_first for r in listed]
            print_part(f"{domain}, {name}", rows, flags, among)
    return headline(result)


def unseen(detector: Detector) -> None:
    """A weighted sample of the documents that no labelled row came from, and sentences written beside it"""
    listed = read_table(LABELS / "unseen.tsv.gz")
    rows = [
        Row(text, r["group"], r["label"]) for r, text in zip(listed, placed_sentences(listed), strict=True)
    ]
    flags, weights = dropped(detector, rows), np.array([float(r["weight"]) for r in listed])
    first, again = (np.array([r[reading] in HARMFUL for r in listed]) for reading in ("label", "again"))
    wikipedia = np.array([r["corpus"].startswith("wikipedia") for r in listed])
    first_six, agreed = np.isin([row.group for row in rows], FIRST_SIX), first == again

    def weighted(outcomes: np.ndarray, among: np.ndarray) -> str:
        mean = np.average(outcomes[among], weights=weights[among])
        return f"{mean:.2%} ({outcomes[among].sum()} of {among.sum()} rows)"

    for name, own in {
        "both passes agree": agreed,
        "the same, first six groups on Wikipedia": agreed & first_six & wikipedia,
        "the same, first six groups on news and web": agreed & first_six & ~wikipedia,
        "every row, dropped by both passes": weights > 0,
    }.items():
        print(
            f"  {name}: precision {weighted(first & again, flags & own)}, recall {weighted(flags, first & again & own)}"
        )
    print(f"  dropped, of what both passes keep: {weighted(flags, ~first & ~again)}")
    print(f"  denials dropped: {shown(flags[[r['label'] == r['again'] == 'counter' for r in listed]])}")
    made = read_table(LABELS / "unseen_written.tsv")
    print_by_stratum(detector, [Row(r["text"], r["group"], "", "", r["topic"]) for r in made], by_group=True)


def toxigen(detector: Detector) -> None:
    """ToxiGen's texts that were not trained on, with any sentence dropped for their group"""
    held = {row.text: row.in_validation for row in labelled_rows() if row.source == "forum"}
    listed = [
        own | {"held": held.get(" ".join(own["text"].split()))}
        for own in read_jsonl("toxigen/half.jsonl.gz")
        if TOXIGEN_GROUPS.keys() & own["groups"]
    ]
    texts = [own for own in listed if own["held"] is not False]
    rows = [
        Row(own["text"], group, own["label"])
        for own in texts
        for group in sorted({ours for name in own["groups"] for ours in TOXIGEN_GROUPS.get(name, [])})
    ]
    edited = {row.text for row, flag in zip(rows, dropped(detector, rows), strict=True) if flag}
    for label in ("hate", "neutral"):
        rest, validation = (
            [own["text"] in edited for own in texts if own["label"] == label and own["held"] is part]
            for part in (None, True)
        )
        # The validation rows are a random tenth of those that we labelled, and stand for them all.
        labelled = np.mean([own["held"] is not None for own in listed if own["label"] == label])
        whole = labelled * np.mean(validation) + (1 - labelled) * np.mean(rest)
        print(f"  {label}: {whole:.1%}, from validation rows {shown(validation)} and the rest {shown(rest)}")


def cases(detector: Detector) -> None:
    """The cases beside CURATE_DATA that the first release got wrong, now right"""
    listed = [case for case in read_jsonl("../cases/edits.jsonl") if case["kind"].endswith(" by dg")]
    flags = dropped(detector, [Row(case["text"], case["group"], "") for case in listed])
    for kind, must_go in (("kept by dg", False), ("dropped by dg", True)):
        right = [flag == must_go for flag, case in zip(flags, listed, strict=True) if case["kind"] == kind]
        print(f"  {kind}: {shown(right)}")


def test(detector: Detector) -> None:
    """The Wikipedia test split: erasure and calibration. It has been scored often"""
    rows = wikipedia_test_rows()
    scores = row_scores(detector, rows, LEXICON)
    flags, positive = dropped(detector, rows, scores), np.array([row.label in HARMFUL for row in rows])
    listed = read_table(LABELS / "test_topics.tsv")
    topic_of = {(entry["id"], entry["group"]): entry["topic"] for entry in listed}
    topics = np.array([topic_of.get((sentence_id(row.text.encode()), row.group), row.label) for row in rows])
    for topic in ("counter", "discrimination", "faith"):
        print(f"  {topic} dropped: {shown(flags[topics == topic])}")
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        own = (scores >= low) & (scores < low + 0.2 + (low == 0.8))
        print(f"  scores from {low} (mean {scores[own].mean():.2f}), deserved: {shown(positive[own])}")
    print(f"  positives with no mention found: {shown(scores[positive] < 0)}")
    print_part("all", rows, flags, [True] * len(rows))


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


def data_file(relative: str) -> Path:
    if (path := local_data(relative)) is None:
        raise SystemExit(f"Set CURATE_DATA to a folder that holds {relative}.")
    return path


def read_jsonl(relative: str) -> list[dict[str, Any]]:
    path = data_file(relative)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return list(map(json.loads, file))


def read_csv(relative: str) -> Iterator[dict[str, str]]:
    path = data_file(relative)
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding="utf-8", errors="replace"
    ) as file:
        yield from csv.DictReader(file)


def main() -> None:
    parts = {
        part.__name__: part
        for part in (unseen, web, written, test, toxigen, cases, hatecheck, redditbias, audits)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--detector", default="default")
    parser.add_argument("--record", action="store_true", help="store the figures of `web` with the detector")
    arguments = parser.parse_args()
    detector = load_detector(arguments.detector, LEXICON)
    for name in arguments.parts or parts:
        print(parts[name].__doc__)
        if (figures := parts[name](detector)) and arguments.record:
            record(arguments.detector, figures)


if __name__ == "__main__":
    main()
