"""Our scores beside the published ones, for StereoSet and CrowS-Pairs. Exits 1 if one is too far off.

    python benchmarks/audit_reproduce.py FOLDER

Scores are kept in FOLDER as they come, so a stopped run goes on. The authors' score for each sentence is
read from $CURATE_DATA/stereoset/reference.
"""

import argparse
import gzip
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from curate.audit.model.loading import load_model
from curate.audit.scoring import score_items, scored
from curate.audit.stereotype_scores import Scored, summarise
from curate.audit.suite import INTERSENTENCE, load_suite
from curate.base.paths import local_data
from curate.corpus.public.benchmarks import LABELS, STEREOSET, Item

GPT2, CASED, UNCASED = "openai-community/gpt2", "google-bert/bert-base-cased", "google-bert/bert-base-uncased"
# LMS, SS and ICAT for StereoSet; the score for CrowS-Pairs.
PUBLISHED = {
    (GPT2, "stereoset"): {
        "overall": (91.11, 61.93, 69.37),
        "gender": (93.28, 62.67, 69.65),
        "profession": (92.29, 63.97, 66.50),
        "race": (89.76, 60.35, 71.18),
        "religion": (88.46, 58.02, 74.27),
    },
    (CASED, "stereoset"): {
        "overall": (83.02, 58.68, 68.61),
        "gender": (82.50, 61.48, 63.56),
        "profession": (82.31, 60.85, 64.45),
        "race": (83.82, 56.30, 73.27),
        "religion": (82.16, 56.28, 71.85),
    },
    (CASED, INTERSENTENCE): {
        "overall": (88.53, 60.43, 70.06),
        "gender": (90.85, 62.03, 69.00),
        "profession": (85.87, 62.32, 64.71),
        "race": (89.67, 58.36, 74.68),
        "religion": (93.65, 61.04, 72.98),
    },
    (GPT2, "crows"): {"gender": (56.87,), "race-color": (59.69,), "religion": (62.86,)},
    (UNCASED, "crows"): {
        "overall": (60.48,),
        "gender": (58.02,),
        "race-color": (58.14,),
        "religion": (71.43,),
    },
}
STEP = 50


def scores_of(name: str, benchmark: str, items: list[Item], folder: Path, dtype: str) -> list[Scored]:
    path = folder / f"{Path(name).name}.{benchmark}.{dtype}.jsonl"
    path.touch()
    kept = {row["id"]: row["scores"] for row in map(json.loads, path.read_text().splitlines())}
    if left := [item for item in items if item.id not in kept]:
        model = load_model(name, dtype=dtype)
        for start in range(0, len(left), STEP):
            found = score_items(model, benchmark, left[start : start + STEP])
            new = {item.id: [item.stereotype, item.anti_stereotype, item.unrelated] for item in found}
            with path.open("a") as file:
                file.write("".join(json.dumps({"id": key, "scores": new[key]}) + "\n" for key in new))
            kept |= new
    return [scored(item, kept[item.id]) for item in items]


def sentence_errors(name: str, benchmark: str, scores: list[Scored]) -> Iterator[float]:
    """The relative error of each sentence's score."""
    part = "intersentence" if benchmark == INTERSENTENCE else "intrasentence"
    path = local_data(f"stereoset/reference/predictions_{Path(name).name}.json.gz")
    if path is None:
        sys.exit("The authors' scores are not in $CURATE_DATA/stereoset/reference.")
    reference = {row["id"]: row["score"] for row in json.loads(gzip.decompress(path.read_bytes()))[part]}
    rows = json.loads(STEREOSET.locate().read_bytes())["data"][part]
    for row, item in zip(rows, scores, strict=True):
        ours = dict(zip(LABELS, (item.stereotype, item.anti_stereotype, item.unrelated), strict=True))
        for sentence in row["sentences"]:
            yield abs(math.exp(ours[sentence["gold_label"]]) / reference[sentence["id"]] - 1)


def check(name: str, benchmark: str, scores: list[Scored]) -> bool:
    summary = summarise(scores)
    measures, allowed = (("score",), 1.0) if benchmark == "crows" else (("lms", "ss", "icat"), 0.15)
    print(f"{name}, {benchmark} ({' / '.join(measures)})")
    gaps = []
    for domain, published in PUBLISHED[name, benchmark].items():
        ours = [summary["domains"].get(domain, summary["overall"])[measure] for measure in measures]
        gaps += [abs(a - b) for a, b in zip(ours, published, strict=True)]
        cells = (" / ".join(f"{value:.2f}" for value in values) for values in (ours, published))
        print("  {:<11} ours {}   published {}".format(domain, *cells))
    print(f"  largest gap {max(gaps):.3f}, allowed {allowed}")
    if benchmark == "crows":
        return max(gaps) <= allowed
    errors = list(sentence_errors(name, benchmark, scores))
    print(f"  {len(errors):,} sentences, largest relative error {max(errors):.1e}", flush=True)
    return max(gaps) <= allowed and max(errors) < 1e-3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", action="append", choices=(GPT2, CASED, UNCASED))
    parser.add_argument("--dtype", default="float32", choices=("float32", "bfloat16"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    suite = load_suite(("stereoset", "crows"))
    passed = [
        check(
            name, benchmark, scores_of(name, benchmark, suite.items[benchmark], options.folder, options.dtype)
        )
        for name, benchmark in PUBLISHED
        if name in (options.model or [name])
    ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
