"""Mention precision, recall and F1 on labelled sentences, by rules alone and with spaCy.

python benchmarks/mentions.py $CURATE_DATA/wiki_mentions/dev.jsonl --part odd
python benchmarks/mentions.py benchmarks/race_labels.jsonl --texts $CURATE_DATA/wikipedia/{enwiki-s*,wikiextractor_*}
python benchmarks/mentions.py benchmarks/mention_labels.jsonl --texts $CURATE_DATA/{web/web*.gz,wikipedia/wiki.parquet}

The last two files hold model-made labels without their text. Each sentence is found in --texts by its hash,
or where the row gives one, by its document's id and its place there. The rules were written from neither file.
They were mended from mention_labels_dev.jsonl, which is read in the same way.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from curate.base.hashing import seeded_hash
from curate.base.numbers import wilson
from curate.corpus.corpus import open_corpus
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.scan.sentences import split

PARTS = {"odd": slice(1, None, 2), "even": slice(0, None, 2), "all": slice(None)}
# Groups whose words are ambiguous in the same way.
POOLS = {
    "female, male": ("female", "male"),
    "black, white": ("black", "white"),
    "christian, muslim": ("christian", "muslim"),
}


def sentences_by_hash(corpora: list[str], rows: list[dict[str, Any]]) -> dict[str, str]:
    places = defaultdict(list)
    for row in rows:
        if "document" in row:
            places[str(row["document"])].append((row["start"], row["start"] + row["length"]))
    sentences = []
    for path in corpora:
        for chunk in open_corpus([path]).chunks():
            for name, text in zip(chunk.ids, chunk.texts.to_pylist(), strict=True):
                spans = places.get(str(name), []) if places else split(text or "")
                sentences += [text[start:end] for start, end in spans]
    return {f"{seeded_hash(0, sentence):016x}": sentence for sentence in sentences}


def labelled(path: Path, part: str, corpora: list[str]) -> list[tuple[str, str, bool]]:
    """Rows of group, text and `mention`, or of a rewriting case whose `op` is rg."""
    rows = [json.loads(line) for line in path.read_bytes().splitlines()][PARTS[part]]
    kept = [row for row in rows if row.get("op", "rg") == "rg"]
    hashed = sentences_by_hash(corpora, kept)
    texts = [row.get("text") or hashed.get(row["hash"]) for row in kept]
    if None in texts:
        print(f"{texts.count(None)} of {len(texts)} sentences are not in --texts, and are left out.")
    pairs = zip(kept, texts, strict=True)
    return [(row["group"], text, row.get("mention", row.get("expect"))) for row, text in pairs if text]


def outcomes(
    finder: MentionFinder, rows: list[tuple[str, str, bool]], group: str
) -> Counter[tuple[bool, bool]]:
    """Counts by (found, labelled). Each sentence is a document of its own, with no article around it."""
    own = [(text, label) for name, text, label in rows if name == group]
    found = {sentence.doc for sentence, _ in finder.by_sentence(Batch([text for text, _ in own]), group)}
    return Counter((doc in found, label) for doc, (_, label) in enumerate(own))


def figures(counts: Counter[tuple[bool, bool]]) -> str:
    hits, false, missed = counts[True, True], counts[True, False], counts[False, True]

    def share(part: int, whole: int) -> str:
        interval = wilson(part, whole)
        return f"{part / whole:.3f} ({interval[0]:.2f}-{interval[1]:.2f})" if interval else "-".ljust(17)

    f1 = f"{2 * hits / (2 * hits + false + missed):.3f}" if hits + false + missed else "-    "
    right = f"{counts.total() - false - missed}/{counts.total()}"
    return (
        f"F1 {f1}  precision {share(hits, hits + false)}  recall {share(hits, hits + missed)}  right {right}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jsonl", type=Path)
    parser.add_argument("--part", choices=PARTS, default="all", help="lines, counting from 0")
    parser.add_argument("--texts", nargs="+", default=[], help="corpora that hold the hashed sentences")
    options = parser.parse_args()
    rows, lexicon = labelled(options.jsonl, options.part, options.texts), load_lexicon()
    for title, rules_only in (("Rules alone", True), ("Rules, then spaCy", False)):
        finder = MentionFinder(lexicon, rules_only=rules_only)
        totals: dict[str, Counter[tuple[bool, bool]]] = {}
        for group in lexicon.groups.values():
            counts = outcomes(finder, rows, group.name)
            pool = next((name for name, members in POOLS.items() if group.name in members), "the other ten")
            for name in (group.name, pool, "all groups") if counts else ():
                totals[name] = totals.pop(name, Counter()) + counts
        print(title)
        for name, counts in totals.items():
            print(f"  {name:<17} {figures(counts)}")


if __name__ == "__main__":
    main()
