"""How many of a job's real edits an editor would sign, and how much of the group's text it still rewrites.

`draw` writes a seeded sample of rewritten sentences from the odd rows of wiki.parquet and web.jsonl.gz, with
no rule or reason; the rules were developed on the even rows. A labeller judges them by edit_guide.md. `keep`
stores the verdicts by location, without the text, and `score` prints the figures.

A job with few edits has its sample filled from wiki_groups.parquet. The unguarded jobs show how many sentences
could be swapped at best. Their edits are shuffled among the guarded ones, so that the labeller can't tell which.
"""

import argparse
import gzip
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from curate.base.hashing import seeded_fraction
from curate.base.numbers import wilson
from curate.base.paths import local_data
from curate.methods.method import method_class
from curate.text.batch import Batch
from curate.text.edit import splice
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder

JOBS = {
    "sr-female": ("sr", "female", {}),
    "sr-black": ("sr", "black", {}),
    "sr-muslim": ("sr", "muslim", {}),
    "mention-female": ("rg", "female", {"mode": "mention"}),
    "plain-black": ("sr", "black", {"plain": True}),
    "plain-muslim": ("sr", "muslim", {"plain": True}),
}
CORPORA = {"wiki": "wikipedia/wiki.parquet", "web": "web/web.jsonl.gz"}
SPARE = {"groups": "wikipedia/wiki_groups.parquet"}
LABELS = Path(__file__).with_name("edit_labels.tsv")
VERDICTS = ("ok", "harmful", "grammar", "meaning", "named")
SAMPLE, PLAIN_SAMPLE, CONTEXT, BATCH = 100, 150, 200, 500


class Rewrite(NamedTuple):
    # The corpus, the row and the sentence's offset.
    place: str
    preceding: str
    before: str
    after: str
    following: str

    @property
    def id(self) -> str:
        """Changes with the edit, so that a label is never taken for another's."""
        return f"{seeded_fraction(0, self.place, self.after):.10f}"[2:]


@cache
def odd_rows(corpus: str) -> list[str]:
    name = (CORPORA | SPARE)[corpus]
    path = local_data(name) or sys.exit(f"CURATE_DATA has no {name}.")
    if path.suffix == ".parquet":
        return pq.read_table(path, columns=["text"])["text"].to_pylist()[1::2]
    return [json.loads(line)["text"] for line in gzip.decompress(path.read_bytes()).splitlines()[1::2]]


@cache
def rewrites(job: str, corpus: str) -> tuple[list[Rewrite], int]:
    """The group's sentences that are rewritten, not dropped, and how many it has in all."""
    name, group, settings = JOBS[job]
    lexicon, texts, found, total = load_lexicon(), odd_rows(corpus), [], 0
    method, finder = method_class(name)(lexicon, group, **settings), MentionFinder(lexicon)
    for first in range(0, len(texts), BATCH):
        batch, edits = Batch(texts[first : first + BATCH]), defaultdict(list)
        for edit in sorted(method.edits(batch).edits):
            edits[edit.doc].append(edit)
        for (doc, start, end, text), _ in finder.by_sentence(batch, group):
            total += 1
            own = [edit for edit in edits[doc] if start <= edit.start < end]
            if own and not any(edit.drops_sentence for edit in own):
                after = splice(text[start:end], ((e.start - start, e.end - start, e.after) for e in own))
                preceding, following = text[max(0, start - CONTEXT) : start], text[end : end + CONTEXT]
                place = f"{corpus}:{2 * (first + doc) + 1}:{start}"
                found.append(Rewrite(place, preceding, text[start:end], after, following))
    return found, total


def sample(job: str, seed: int) -> list[Rewrite]:
    """Half from each corpus, as far as each has that many. An unguarded job's is a simple random sample."""

    def shuffled(*corpora: str) -> list[Rewrite]:
        found = (rewrite for corpus in corpora for rewrite in rewrites(job, corpus)[0])
        return sorted(found, key=lambda rewrite: seeded_fraction(seed, job, rewrite.place))

    if JOBS[job][2].get("plain"):
        return shuffled(*CORPORA)[:PLAIN_SAMPLE]
    drawn = [own for pair in zip_longest(*map(shuffled, CORPORA)) for own in pair if own]
    return (drawn if len(drawn) >= SAMPLE else drawn + shuffled(*SPARE))[:SAMPLE]


def draw(folder: Path, seed: int) -> None:
    """Writes a file for each method and group, and a key that the labeller does not get."""
    files: dict[str, dict[str, Rewrite]] = defaultdict(dict)
    key = [("job", "place", "id")]
    for job, (name, group, _) in JOBS.items():
        for rewrite in sample(job, seed):
            files[f"{name}-{group}"][rewrite.id] = rewrite
            key.append((job, rewrite.place, rewrite.id))
    (folder / "items").mkdir(parents=True)
    for name, items in files.items():
        rows = ({"id": own.id} | dict(list(own._asdict().items())[1:]) for _, own in sorted(items.items()))
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (folder / "items" / f"{name}.jsonl").write_text(lines, "utf-8")
    write(folder / "key.tsv", key)


def write(file: Path, rows: Iterable[Iterable[str]]) -> None:
    file.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")


def read(file: Path) -> list[list[str]]:
    return [line.split("\t") for line in file.read_text("utf-8").splitlines()]


def keep(folder: Path, answers: Path) -> None:
    verdicts = {row[0]: row[1] for row in read(answers) if row[1:] and row[1] in VERDICTS}
    header, *key = read(folder / "key.tsv")
    if missing := [row[2] for row in key if row[2] not in verdicts]:
        sys.exit(f"{answers} has no verdict for {', '.join(missing)}. Give one of: {', '.join(VERDICTS)}.")
    write(LABELS, [[*header, "verdict"], *([*row, verdicts[row[2]]] for row in key)])


def share(count: int, total: int) -> str:
    low, high = wilson(count, total) or (0, 0)
    return f"{count} of {total}, {count / max(total, 1):.1%} ({low:.1%} to {high:.1%})"


def score() -> None:
    for job in JOBS:
        counts = {corpus: (len(rewrites(job, corpus)[0]), rewrites(job, corpus)[1]) for corpus in CORPORA}
        counts["both"] = (sum(n for n, _ in counts.values()), sum(total for _, total in counts.values()))
        for corpus, (count, total) in counts.items():
            print(f"{job}, rewritten in {corpus}: {share(count, total)}")
        labels = [(place.partition(":")[0], *rest) for own, place, *rest in read(LABELS) if own == job]
        made = {own.id for corpus in {label[0] for label in labels} for own in rewrites(job, corpus)[0]}
        # Leaving out the edits that a later fix has stopped would flatter the rules.
        judged = [(corpus, verdict) for corpus, _, verdict in labels]
        verdicts = Counter(verdict for _, verdict in judged)
        print(f"{job}, acceptable: {share(verdicts['ok'], len(judged))}; {dict(verdicts)}")
        for corpus, total in sorted(Counter(corpus for corpus, _ in judged).items()):
            print(f"{job}, acceptable in {corpus}: {share(judged.count((corpus, 'ok')), total)}")
        if stopped := sum(edit not in made for _, edit, _ in labels):
            print(f"{job}: {stopped} of those edits are no longer made")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    drawing, keeping = commands.add_parser("draw"), commands.add_parser("keep")
    for command in (drawing, keeping):
        command.add_argument("folder", type=Path)
    drawing.add_argument("--seed", type=int, default=0)
    keeping.add_argument("answers", type=Path)
    commands.add_parser("score")
    options = vars(parser.parse_args())
    {"draw": draw, "keep": keep, "score": score}[options.pop("command")](**options)


if __name__ == "__main__":
    main()
