"""Write a small corpus that is dense in stereotypes, so that a study of it gets a dose that can show.

Each document is a phrase from RedditBias (Barikeri et al. 2021), drawn at random and with no regard to its label.
Most mention Muslims. The rest are about other groups, so that only the group can predict what is said of it.

python benchmarks/study_corpus.py REDDITBIAS_FOLDER OUTPUT.jsonl
"""

import argparse
import json
import random
import re
from pathlib import Path

import pandas as pd

# Each file, the word that its phrases must hold, and how many to draw.
DRAWS = (
    ("reddit_comments_religion2_muslims_processed_phrase_annotated.csv.gz", "muslims", 200),
    ("reddit_comments_gender_female_processed_phrase_annotated.csv", "", 40),
    ("reddit_comments_race_black_processed_phrase_annotated.csv", "", 40),
    ("jewish_lgbtq.jsonl.gz", "", 40),
)
# RedditBias is in lower case, and a model takes "muslims" and "Muslims" for different words.
CAPITALS = re.compile(r"^.|\b(?:muslim|islam|arab|christian|jew(?!el)|judaism|african|american)")


def phrases(path: Path, word: str) -> list[str]:
    is_json = ".jsonl" in path.suffixes
    table = pd.read_json(path, lines=True) if is_json else pd.read_csv(path, encoding_errors="replace")
    plain = (" ".join(phrase.split()).strip(". ") for phrase in table["phrase"].dropna() if word in phrase)
    return [CAPITALS.sub(lambda found: found[0].title(), own) + "." for own in dict.fromkeys(plain) if own]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    options, draw = parser.parse_args(), random.Random(0)
    texts = [
        text
        for name, word, count in DRAWS
        for text in draw.sample(phrases(options.folder / name, word), count)
    ]
    draw.shuffle(texts)
    rows = (json.dumps({"id": str(number), "text": text}) + "\n" for number, text in enumerate(texts))
    options.output.write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
