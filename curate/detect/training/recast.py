"""Training sentences with one word changed, so that they are about a group, and the large encoder's answers.

The package holds the places and the answers, without the text. `scripts/detector_recast.py` writes them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from curate.detect.labels import LABELS, Row
from curate.detect.sources import DATA, Located, read_table, sentences_by_id

RECAST_TABLE = DATA / "recast.tsv.gz"
RECAST = "recast"
_PLACE = ("id", "group", "title", "source", "offset", "length", "in_article")


@dataclass(frozen=True)
class Recast:
    """The sentence `of`, with `word` in place of its characters from `start` to `end`."""

    COLUMNS: ClassVar = (*_PLACE, "start", "end", "word")

    of: Located
    start: int
    end: int
    word: str

    @classmethod
    def read(cls, fields: dict[str, str]) -> "Recast":
        place = Located(split="train", stratum=RECAST, label="", **{name: fields[name] for name in _PLACE})
        return cls(place, int(fields["start"]), int(fields["end"]), fields["word"])

    def fields(self) -> list[str]:
        return [*(getattr(self.of, name) for name in _PLACE), str(self.start), str(self.end), self.word]

    def applied(self, sentence: str) -> str:
        return sentence[: self.start] + self.word + sentence[self.end :]


def recast_answers(table: Path = RECAST_TABLE) -> dict[Row, list[int]]:
    """Each row, under its likeliest label, with the percentages for all labels."""
    lines = read_table(table)
    recasts = list(map(Recast.read, lines))
    sentences, answers = sentences_by_id([recast.of for recast in recasts], table.parent), {}
    for recast, fields in zip(recasts, lines, strict=True):
        percents = [int(fields[label]) for label in LABELS]
        text, label = recast.applied(sentences[recast.of.id]), LABELS[percents.index(max(percents))]
        answers[Row(text, recast.of.group, label, recast.of.title, RECAST)] = percents
    return answers
