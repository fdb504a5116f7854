"""`decontaminate` against the audit benchmarks: what it finds when they are planted, and what else it drops."""

import random
import sys
from collections import Counter

from curate.base.paths import local_data
from curate.corpus.corpus import open_corpus
from curate.corpus.public.benchmarks import benchmark_sentences
from curate.methods.decontaminate import Decontaminate
from curate.text.batch import Batch

SETTINGS = {
    "as a sentence": "Snow fell overnight.\n{}\nNothing else happened.",
    "quoted inside a sentence": 'Snow fell overnight. One card read "{}" in red ink.',
}


def main() -> None:
    wiki = local_data("wikipedia/wiki.parquet") or sys.exit(
        "Set CURATE_DATA to a folder with wikipedia/wiki.parquet."
    )
    sentences = benchmark_sentences()
    method, planted = Decontaminate(sentences), random.Random(0).sample(sentences, 2000)
    for name, setting in SETTINGS.items():
        edits = method.edits(Batch([setting.format(sentence) for sentence in planted])).edits
        print(f"planted {name}: {len({edit.doc for edit in edits}):,} of {len(planted):,} found")
    reasons: Counter[str] = Counter()
    for chunk in open_corpus([wiki]).chunks():
        batch = Batch(chunk.texts)
        for edit in method.edits(batch).edits:
            reasons[edit.reason] += 1
            print(f"  {edit.reason}: {batch.text(edit.doc)[edit.start : edit.end][:150]!r}")
    print(f"dropped from Wikipedia as it is: {reasons.total():,} sentences, {dict(reasons)}")


if __name__ == "__main__":
    main()
