"""Precision and recall on model-labelled news and web sentences, which the weights never learned from.

Half of the documents set the threshold, and the other half are scored. Abuse counts as a stereotype.

python benchmarks/detector_web.py [--detector NAME] [--record]    (needs CURATE_DATA)
python benchmarks/detector_web.py --thresholds                    (the first half, at several thresholds)
"""

import argparse
import gzip
import json

import numpy as np
from detector_precision import record
from rich.console import Console

from curate.base.hashing import seeded_fraction
from curate.base.paths import local_data
from curate.detect.detector import load_detector
from curate.detect.labels.evaluation import evaluate, headline, row_scores
from curate.detect.labels.evaluation_tables import print_evaluation
from curate.detect.labels.rows import STEREOTYPE, Row, read_rows
from curate.text.lexicon.groups import Lexicon, load_lexicon

ROWS = "web_stereotypes/train.jsonl.gz"


def half(lexicon: Lexicon, sets_threshold: bool) -> list[Row]:
    if (path := local_data(ROWS)) is None:
        raise SystemExit(f"Set CURATE_DATA to a folder that holds {ROWS}.")
    with gzip.open(path) as lines:
        return [
            row
            for row, fields in zip(read_rows(path), map(json.loads, lines), strict=True)
            if row.group in lexicon.groups
            and fields["domain"] in ("news", "web")
            and (seeded_fraction(0, "threshold", fields["doc"]) < 0.5) == sets_threshold
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="default")
    parser.add_argument("--thresholds", action="store_true")
    parser.add_argument("--record", action="store_true", help="store the result with the detector")
    arguments = parser.parse_args()
    lexicon = load_lexicon()
    detector, rows = load_detector(arguments.detector, lexicon), half(lexicon, arguments.thresholds)
    if arguments.thresholds:
        scores, deserved = (
            row_scores(detector, rows, lexicon),
            np.array([r.label == STEREOTYPE for r in rows]),
        )
        for threshold in np.arange(0.4, 0.9, 0.025):
            dropped = scores >= threshold
            print(
                f"{threshold:.3f}: precision {deserved[dropped].mean():.3f}, recall {dropped[deserved].mean():.3f}"
            )
        return
    result = evaluate(detector, rows, lexicon)
    print_evaluation(result, Console(width=110))
    if arguments.record:
        record(arguments.detector, headline(result))


if __name__ == "__main__":
    main()
