"""`curate dedup`: precision and recall on planted duplicates, and peak memory at a million documents.

`quality` plants altered copies among real articles from CURATE_DATA, and judges each drop by a Jaccard
similarity that it works out itself, from sets of strings. `memory` needs no data.
"""

import argparse
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.numbers import wilson
from curate.base.paths import local_data

THRESHOLD = 0.8
FOOTER = "\n\nThis page was mirrored from another site. Share it, print it or subscribe for more."


def words_replaced(share: float) -> Callable[[str, random.Random], str]:
    return lambda text, chance: " ".join(
        "xyzzy" if chance.random() < share else word for word in text.split(" ")
    )


ALTERATIONS: dict[str, Callable[[str, random.Random], str]] = {
    "identical": lambda text, _: text,
    "case and spacing": lambda text, _: text.lower().replace(" ", "  "),
    "footer added": lambda text, _: text + FOOTER,
    "end cut by 5 to 35%": lambda text, chance: text[: int(len(text) * chance.uniform(0.65, 0.95))],
    "1% of words replaced": words_replaced(0.01),
    "2% of words replaced": words_replaced(0.02),
    "5% of words replaced": words_replaced(0.05),
}


@cache
def runs(text: str) -> set[str]:
    words = [word.lower() for word in re.findall(r"\w+", text)]
    return {" ".join(words[start : start + 5]) for start in range(max(len(words) - 4, 1))}


def jaccard(first: str, second: str) -> float:
    shared = len(runs(first) & runs(second))
    return shared / (len(runs(first)) + len(runs(second)) - shared)


def dropped_rows(corpus: Path, workers: int) -> set[int]:
    output = corpus.with_name("out")
    command = [sys.executable, "-m", "curate", "dedup", corpus, "-o", output, "--workers", str(workers)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return set(pq.read_table(output / "edits", columns=["row"])["row"].to_pylist())


def share(hits: int, total: int) -> str:
    low, high = wilson(hits, total) or (0, 1)
    return f"{hits:,} of {total:,} = {hits / max(total, 1):.4f} ({low:.4f} to {high:.4f})"


def quality(folder: Path, options: argparse.Namespace) -> None:
    source = local_data("wikipedia/wiki.parquet") or sys.exit(
        "Set CURATE_DATA to a folder with wikipedia/wiki.parquet."
    )
    chance = random.Random(0)
    articles = [text for text in pq.read_table(source)["text"].to_pylist() if 500 < len(text) < 20_000]
    texts = chance.sample(articles, 7000)
    planted = {
        len(texts) + number: (number, [*ALTERATIONS][number % len(ALTERATIONS)]) for number in range(3500)
    }
    texts += [ALTERATIONS[kind](texts[original], chance) for original, kind in planted.values()]
    pq.write_table(pa.table({"text": texts}), folder / "planted.parquet")
    dropped = dropped_rows(folder / "planted.parquet", options.workers)
    similarity = {row: jaccard(texts[row], texts[original]) for row, (original, _) in planted.items()}
    due = {row for row, value in similarity.items() if value >= THRESHOLD}
    for kind in ALTERATIONS:
        rows = {row for row, (_, own) in planted.items() if own == kind}
        print(
            f"{kind:<22}{len(rows)} planted, {len(rows & due)} at the threshold or above, {len(rows & dropped)} dropped"
        )
    # Wikipedia has duplicates of its own, so a drop may be right because of an article that was not planted.
    right = len(dropped & due) + sum(
        any(jaccard(texts[row], texts[other]) >= THRESHOLD for other in range(row) if other not in dropped)
        for row in dropped - due
    )
    close = {row for row in due if similarity[row] < THRESHOLD + 0.05}
    print(f"precision {share(right, len(dropped))}; {len(dropped - planted.keys())} drops were not planted")
    print(f"recall    {share(len(due & dropped), len(due))}")
    print(f"recall within 0.05 of the threshold {share(len(close & dropped), len(close))}")


def memory(folder: Path, options: argparse.Namespace) -> None:
    """Documents of 40 made-up words. One in ten repeats the one before it, half of them with a new last word."""
    generator = np.random.default_rng(0)
    vocabulary = np.array(["".join(word) for word in generator.choice([*"bcdfgkqvxz"], (50_000, 6))], object)
    with pq.ParquetWriter(folder / "million.parquet", pa.schema({"text": pa.string()})) as writer:
        for _ in range(options.documents // 10_000):
            words = generator.choice(vocabulary, (10_000, 40))
            words[1::10] = words[::10]
            words[1::20, -1] = "changed"
            writer.write_table(pa.table({"text": list(map(" ".join, words))}))
    dropped = dropped_rows(folder / "million.parquet", options.workers)
    usage, planted = resource.getrusage(resource.RUSAGE_CHILDREN), set(range(1, options.documents, 10))
    print(
        f"{options.documents:,} documents: {len(dropped & planted):,} of {len(planted):,} planted ones dropped"
    )
    print(f"other drops: {len(dropped - planted)}")
    print(f"largest process {usage.ru_maxrss / 1024:.0f} MB; CPU {usage.ru_utime + usage.ru_stime:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("quality", "memory"))
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"quality": quality, "memory": memory}[arguments.measure](Path(scratch), arguments)
