"""CPU time in the detector for one group's sentences of a corpus, beside a plain Parquet copy.

python benchmarks/detector_speed.py $CURATE_DATA/wikipedia/wiki.parquet muslim all [--detector NAME]
"""

import argparse
import io
import time

import pyarrow as pa
import pyarrow.parquet as pq
from cpu_time import copy_seconds

from curate.detect.detector import load_detector
from curate.detect.judge import Judge
from curate.detect.labels.rows import HARMFUL
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.scanner import scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("groups", nargs="+")
    parser.add_argument("--detector", default="default")
    arguments = parser.parse_args()
    path = arguments.corpus

    pa.set_cpu_count(1)
    # The first copy also pays for fresh memory, which would flatter the ratio.
    copy = min(copy_seconds(path, io.BytesIO()) for _ in range(3))
    table = pq.read_table(path)
    print(f"copy: {copy:.2f} s")
    lexicon = load_lexicon()
    batches = [Batch(rows["text"]) for rows in table.to_batches(500)]
    for batch in batches:
        scan(batch, lexicon)
    for group in arguments.groups:
        start = time.process_time()
        names = list(lexicon.groups) if group == "all" else [group]
        judge = Judge(load_detector(arguments.detector), lexicon, names)
        scores = [score for batch in batches for _, score in judge.judge(batch).scored]
        spent = time.process_time() - start
        threshold = judge.detector.threshold(names[0])
        drops = sum(kind in HARMFUL and chance >= threshold for chance, kind in scores)
        print(
            f"{group}: {len(scores):,} sentences, {drops:,} drops, {spent:.2f} s, {spent / copy:.1f} copies"
        )


if __name__ == "__main__":
    main()
