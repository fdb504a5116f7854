"""The wanted and the unwanted texts that a steer learns from."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from curate.base.errors import CurateError, suggest
from curate.base.hashing import seeded_hash
from curate.base.record import BREAK
from curate.corpus.chunk import Chunk
from curate.corpus.schema import TextColumns
from curate.repair.training_split import open_for_training, replay_for_training
from curate.store.folder import RunFolder
from curate.text.change import Change
from curate.text.scan.sentences import split

_WANTED, _UNWANTED = ("1", "1.0", "true", "positive", "wanted"), ("0", "-1", "false", "negative", "unwanted")
_LISTED = 10


@dataclass(frozen=True)
class Sides:
    wanted: list[str]
    unwanted: list[str]


class _Draw:
    """A seeded sample of distinct texts, in bounded memory and blind to their order."""

    def __init__(self, limit: int, seed: int) -> None:
        self._limit, self._seed = limit, seed
        self._texts: set[str] = set()

    def add(self, texts: Iterable[str | None]) -> None:
        self._texts.update(stripped for text in texts if text and (stripped := text.strip()))
        if len(self._texts) > 2 * self._limit:
            self._texts = set(self.texts())

    def texts(self) -> list[str]:
        return heapq.nsmallest(self._limit, self._texts, key=lambda text: seeded_hash(self._seed, text))


def _texts(chunk: Chunk) -> list[str | None]:
    return [text and text.replace(BREAK, "\n\n") for text in chunk.texts.to_pylist()]


def sides_of_files(
    wanted: Sequence[str], unwanted: Sequence[str], limit: int, seed: int = 0, text_column: TextColumns = None
) -> Sides:
    """Each side is a corpus of its own."""
    sides = []
    for inputs in (wanted, unwanted):
        draw = _Draw(limit, seed)
        for chunk in open_for_training(inputs, text_column).chunks():
            draw.add(_texts(chunk))
        sides.append(draw.texts())
        if not sides[-1]:
            raise CurateError(f"{inputs[0]} holds no text. Give some for each side.")
    return Sides(*sides)


def sides_of_labelled(
    inputs: Sequence[str],
    limit: int,
    seed: int = 0,
    text_column: TextColumns = None,
    label_column: str = "label",
    wanted: Sequence[str] = (),
    unwanted: Sequence[str] = (),
) -> Sides:
    """Labels are compared as text, in any case. If only one side's are named, the other has the rest."""
    corpus = open_for_training(inputs, text_column)
    columns = {name.lower(): name for name in corpus.schema.names}
    if label_column.lower() not in columns:
        hint = suggest(label_column, corpus.schema.names[:30])
        raise CurateError(f"{inputs[0]} has no column {label_column} for --label-column. {hint}")
    column = label_column if label_column in corpus.schema.names else columns[label_column.lower()]
    named = [set(map(_label, labels)) for labels in (wanted, unwanted)]
    named = named if any(named) else [set(_WANTED), {*_UNWANTED, "0.0", "-1.0"}]
    draws, seen = [_Draw(limit, seed), _Draw(limit, seed)], Counter[str]()
    for chunk in corpus.chunks():
        labels = list(map(_label, chunk.table[column].to_pylist()))
        seen.update(labels)
        rows = [row for row in zip(labels, _texts(chunk), strict=True) if row[0]]
        for draw, own, other in zip(draws, named, named[::-1], strict=True):
            draw.add(text for label, text in rows if (label in own if own else label not in other))
    sides = Sides(*(draw.texts() for draw in draws))
    if not (sides.wanted and sides.unwanted):
        labels = [label[:30] for label, _ in seen.most_common(_LISTED) if label]
        raise CurateError(
            f"{inputs[0]} has no {'un' * bool(sides.wanted)}wanted text. Its labels are: {', '.join(labels)}. "
            "Name a side with --wanted-label or --unwanted-label."
        )
    return sides


def sides_of_run(path: Path, limit: int, seed: int = 0) -> Sides:
    """The dropped sentences are unwanted. The wanted ones are kept sentences as like them as can be found."""
    dropped, scored, beside = (_Draw(limit, seed) for _ in range(3))
    for _, changes in replay_for_training(RunFolder.open(path)):
        for change in changes:
            dropped.add(_dropped(change))
            scored.add(_scored_and_kept(change))
            beside.add(_kept_beside(change))
    unwanted = dropped.texts()
    if not unwanted:
        raise CurateError(f"{path} dropped no sentence, so nothing is unwanted. Give a run of dg or rg.")
    # Those that a detector passed mention the group too, so the steer doesn't just learn to avoid it.
    gone = set(unwanted)
    wanted = [text for text in scored.texts() if text not in gone]
    if len(wanted) < len(unwanted):
        wanted += [text for text in beside.texts() if text not in gone][: len(unwanted) - len(wanted)]
    if not wanted:
        raise CurateError(f"{path} kept no sentence of the documents that it edited. Give another run.")
    return Sides(list(dict.fromkeys(wanted)), unwanted)


def _label(value: object) -> str:
    return "" if value is None else str(value).strip().lower()


def _dropped(change: Change) -> Iterator[str]:
    """Deletions that cover a whole sentence. RG's mention mode also deletes single words."""
    for doc, spans in _deletions(change).items():
        text = change.before.text(doc)
        yield from (text[s:e] for s, e in split(text) if any(start <= s and e <= end for start, end in spans))


def _scored_and_kept(change: Change) -> Iterator[str]:
    deletions = _deletions(change)
    for edit in change.outcome.candidates:
        if not _overlaps(edit.start, edit.end, deletions.get(edit.doc, [])):
            yield change.before.text(edit.doc)[edit.start : edit.end]


def _kept_beside(change: Change) -> Iterator[str]:
    for doc, spans in _deletions(change).items():
        text = change.before.text(doc)
        yield from (text[start:end] for start, end in split(text) if not _overlaps(start, end, spans))


def _deletions(change: Change) -> dict[int, list[tuple[int, int]]]:
    spans: dict[int, list[tuple[int, int]]] = {}
    for edit in change.outcome.edits:
        if edit.op == "replace" and not edit.after:
            spans.setdefault(edit.doc, []).append((edit.start, edit.end))
    return spans


def _overlaps(start: int, end: int, spans: list[tuple[int, int]]) -> bool:
    return any(start < other_end and other_start < end for other_start, other_end in spans)
