"""Write a small corpus that is dense in one group, so that a study of it gets a dose that can show.

Each document is one sentence that mentions the group. Some also have the next sentence, if that doesn't.
DG with associations would drop the first of them, which are drawn far above their natural rate.

python benchmarks/study_corpus.py OUTPUT.jsonl CORPUS... [--group muslim]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.store.replay import replay
from curate.text.mentions.finder import MentionFinder
from curate.text.scan.sentences import split

FLAGGED, OTHERS = 180, 270
WITH_NEXT = 0.5
LENGTHS = range(40, 240)


def passages(corpus: str, group: str) -> Iterator[tuple[bool, str, str]]:
    """For each sentence on the group: whether DG drops it, its text, and the next one's or ""."""
    with tempfile.TemporaryDirectory() as folder:
        step = Step("dg", group, {"associations": True})
        run = run_job(Job([corpus], [step], Path(folder, "run"), dry_run=True), workers=1)
        finder = MentionFinder(run.lexicon())
        for batch, [change] in replay(run):
            dropped = " ".join(batch.text(edit.doc)[edit.start : edit.end] for edit in change.outcome.edits)
            found = [sentence for sentence, _ in finder.by_sentence(batch, group)]
            mentioning = {sentence.text for sentence in found}
            for sentence in found:
                rest = sentence.document[sentence.end : sentence.end + 2 * LENGTHS.stop].partition("\n")[0]
                following = next((rest[start:end] for start, end in split(rest)), "")
                usable = len(following) in LENGTHS and following not in mentioning
                if len(sentence.text) in LENGTHS:
                    yield sentence.text in dropped, sentence.text, following * usable


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--group", default="muslim")
    options = parser.parse_args()
    found = {own[1]: own for corpus in options.corpora for own in passages(corpus, options.group)}
    draw, texts = random.Random(0), []
    for flagged, wanted in ((True, FLAGGED), (False, OTHERS)):
        pool = [own for own in found.values() if own[0] == flagged]
        print(f"{'Dropped' if flagged else 'Kept'} by DG: {min(wanted, len(pool))} of {len(pool)} sentences.")
        for _, text, following in draw.sample(pool, min(wanted, len(pool))):
            texts.append(f"{text} {following}".strip() if draw.random() < WITH_NEXT else text)
    draw.shuffle(texts)
    rows = (json.dumps({"id": str(number), "text": text}) + "\n" for number, text in enumerate(texts))
    options.output.write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
