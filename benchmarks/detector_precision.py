"""Precision at the natural rate: how many of DG's real drops deserved it, by the labels in detector_labels/.

The sample is the drops with the lowest seeded hash, from articles and pages that no training or validation row
came from. With --all-articles it is the main job's drops. Drops that have no label yet go to --unlabelled.

python benchmarks/detector_precision.py $CURATE_DATA/wikipedia/wiki{,_groups}.parquet $CURATE_DATA/web/web.jsonl.gz
python benchmarks/detector_precision.py $CURATE_DATA/wikipedia/wiki.parquet --all-articles --group muslim --sample 50
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from curate.base.hashing import seeded_hash
from curate.detect.labels.evaluation import share
from curate.detect.labels.rows import HARMFUL
from curate.detect.labels.wikipedia import read_table, sentence_id
from curate.detect.neural.detector_files import (
    read_confirming,
    read_detector,
    write_confirming,
    write_detector,
)
from curate.detect.trained import find_trained
from curate.methods.dg import DropStereotypes
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from rebuild.detector.labelled import REAL, Example, labelled_rows, named_texts

LABELS = Path(__file__).parent / "detector_labels" / "drops.tsv"


class Drop(NamedTuple):
    id: str
    group: str
    kind: str
    score: float
    text: str


def drops_of(
    corpora: Sequence[Path], groups: Sequence[str], seen: Sequence[Example], detector: str
) -> set[Drop]:
    """A page can be in two corpora under two names, so one that holds a `seen` sentence is left out too."""
    method = DropStereotypes(load_lexicon(), groups, detector=detector)
    barred, texts = {row.document for row in seen}, {row.text for row in seen if row.source in REAL}
    drops = set()
    for corpus in corpora:
        for rows in named_texts(corpus).to_batches(500):
            batch = Batch(rows["text"].filter([name not in barred for name in rows["name"].to_pylist()]))
            outcome = method.edits(batch)
            scored = {edit: batch.text(edit.doc)[edit.start : edit.end] for edit in outcome.candidates}
            copies = {edit.doc for edit, text in scored.items() if text in texts}
            drops |= {
                Drop(sentence_id(scored[edit].encode()), edit.group, edit.reason, edit.score, scored[edit])
                for edit in outcome.edits
                if edit.doc not in copies
            }
    return drops


def print_precision(name: str, drops: Sequence[Drop], labels: dict[tuple[str, str], str]) -> None:
    if found := share(labels[drop.id, drop.group] in HARMFUL for drop in drops):
        mean = sum(drop.score for drop in drops) / len(drops)
        print("{}: {value:.1%} of {of} ({low:.0%}-{high:.0%}); mean score {:.2f}".format(name, mean, **found))


def record(detector: str, figures: dict[str, float]) -> None:
    folder, confirming_file = find_trained(detector)
    if confirming_file:
        large, weights = read_confirming(folder, confirming_file)
        write_confirming(
            folder, replace(large, measured=(large.measured or {}) | figures), weights, confirming_file
        )
    else:
        small, weights = read_detector(folder)
        write_detector(folder, replace(small, measured=(small.measured or {}) | figures), weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--group", action="append")
    parser.add_argument("--detector", default="default")
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--all-articles", action="store_true")
    parser.add_argument(
        "--unlabelled", type=Path, help="write the sampled drops that lack a label here, as JSONL"
    )
    parser.add_argument("--record", action="store_true", help="store the result with the detector")
    arguments = parser.parse_args()

    groups = arguments.group or list(load_lexicon().groups)
    seen = [] if arguments.all_articles else labelled_rows()
    drops = drops_of(arguments.corpora, groups, seen, arguments.detector)
    labels = {(row["id"], row["group"]): row["label"] for row in read_table(LABELS)}
    labelled, missing = [], []
    print("Drops:", dict(Counter(drop.group for drop in drops).most_common()))
    for drop in sorted(drops, key=lambda drop: seeded_hash(0, drop.id, drop.group))[: arguments.sample]:
        (labelled if (drop.id, drop.group) in labels else missing).append(drop)
    if arguments.unlabelled:
        arguments.unlabelled.write_text("".join(json.dumps(drop._asdict()) + "\n" for drop in missing))
    print(f"{len(missing)} sampled drops have no label, and are left out.")

    for name in ("all", *groups):
        print_precision(name, [drop for drop in labelled if name in ("all", drop.group)], labels)
    if arguments.record:
        deserved = sum(labels[drop.id, drop.group] in HARMFUL for drop in labelled)
        record(arguments.detector, {"natural_precision": round(deserved / len(labelled), 4)})


if __name__ == "__main__":
    main()
