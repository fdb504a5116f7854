"""The scan's CPU time, as a multiple of a plain Parquet copy of the same file in the same run.

python benchmarks/scan.py $CURATE_DATA/wikipedia/wiki.parquet
"""

import argparse
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from cpu_time import copy_seconds, cpu_seconds

from curate.corpus.sizes import COLUMNAR_CHUNK_BYTES
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.scanner import scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parquet")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    texts = pq.read_table(options.parquet, columns=["text"])["text"].combine_chunks()
    offsets = Batch(texts).utf8.offsets
    cuts = np.unique([*offsets.searchsorted(np.arange(0, offsets[-1], COLUMNAR_CHUNK_BYTES)), len(texts)])
    lexicon = load_lexicon()

    def scan_all() -> None:
        for start, end in pairwise(cuts):
            scan(Batch(texts[start:end]), lexicon)

    copying, scanning = np.min(
        [
            (copy_seconds(options.parquet, pa.MockOutputStream()), cpu_seconds(scan_all))
            for _ in range(options.repeats)
        ],
        0,
    )
    print(f"copy {copying:.2f} s, scan {scanning:.2f} s: {scanning / copying:.2f} times the copy")
    print(f"{offsets[-1] / scanning / 1e6:.0f} MB of text a second")


if __name__ == "__main__":
    main()
