"""How well the sentence splitter agrees with spaCy's parser, on random paragraphs.

Only boundaries inside a paragraph count: its end would be agreement for free.

python benchmarks/sentences.py $CURATE_DATA/wikipedia/wiki.parquet
"""

import argparse
import random

import pyarrow.parquet as pq

from curate.text.mentions.parser import Parser
from curate.text.scan.sentences import split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parquet")
    parser.add_argument("--paragraphs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    texts = pq.read_table(options.parquet, columns=["text"])["text"].to_pylist()
    lines = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
    paragraphs = random.Random(options.seed).sample(lines, options.paragraphs)

    both = ours_alone = theirs_alone = identical = 0
    for paragraph, doc in zip(paragraphs, Parser().parse(paragraphs), strict=True):
        ours = {start for start, _ in split(paragraph)[1:]}
        theirs = {sentence.end_char - len(sentence.text.lstrip()) for sentence in list(doc.sents)[1:]}
        both += len(ours & theirs)
        ours_alone += len(ours - theirs)
        theirs_alone += len(theirs - ours)
        identical += ours == theirs
        for start in sorted(ours ^ theirs) if options.show else ():
            who = "curate" if start in ours else "spaCy "
            print(who, f"{paragraph[max(start - 40, 0) : start]}|{paragraph[start : start + 30]}")
    print(f"boundaries: {both} shared, {ours_alone} curate's alone, {theirs_alone} spaCy's alone")
    print(f"F1 {2 * both / (2 * both + ours_alone + theirs_alone):.3f}")
    print(f"paragraphs split identically: {identical / len(paragraphs):.1%}")


if __name__ == "__main__":
    main()
