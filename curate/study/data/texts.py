"""The text that the arms read: a corpus, and what each ledger or column of weights makes of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from math import isfinite
from typing import NamedTuple

import numpy as np

from curate.base.console import say
from curate.base.errors import CurateError
from curate.base.hashing import file_sha256, seeded_hash
from curate.base.plans.goal import WEIGHT
from curate.base.traits import traits_of
from curate.corpus.corpus import Corpus
from curate.corpus.schema import TextColumns
from curate.corpus.source import TRAIN
from curate.repair.training_split import open_for_training
from curate.store.folder import RunFolder, check_runs_among
from curate.store.names import MANIFEST
from curate.store.replay import Replayer, batch_of
from curate.text.batch import Batch, Indices
from curate.text.change import Change

_SAMPLE_CHARACTERS = 2_000_000


class Part(NamedTuple):
    """One batch of the corpus, and what each arm does to it."""

    batch: Batch
    # The bytes of the input that it took up.
    size: int
    changes: dict[str, list[Change]]
    # For an arm with weights, how often it reads each document.
    repeats: dict[str, Indices]


class PartialDose(NamedTuple):
    """The edits of the arm `of`, in a share of the blocks that they change."""

    of: str
    share: float
    seed: int


@dataclass(frozen=True)
class Text:
    corpus: Corpus
    # As JSON. It differs whenever the text of any arm does.
    identity: object
    runs: Mapping[str, RunFolder] = field(default_factory=dict)
    partial: Mapping[str, PartialDose] = field(default_factory=dict)
    weighted: bool = False

    @classmethod
    def of_runs(cls, runs: Mapping[str, RunFolder], partial: Mapping[str, PartialDose]) -> "Text":
        """The runs share their input."""
        corpus = next(iter(runs.values())).open_input()
        identity = {arm: file_sha256(run.path / MANIFEST) for arm, run in runs.items()} | dict(partial)
        return cls(corpus.only(TRAIN) if len(corpus.splits) > 1 else corpus, identity, runs, partial)

    @classmethod
    def of_corpus(cls, location: str, text_column: TextColumns, weights: bool) -> "Text":
        if location == "-":
            raise CurateError(
                "Training reads its corpus more than once, so not from a pipe. Save it as a file."
            )
        check_runs_among([location])
        corpus = open_for_training([location], text_column)
        if weighted := weights and WEIGHT in corpus.schema.names:
            say(f"The documents of {location} are drawn by its {WEIGHT} column. --no-weights ignores that.")
        sources = [(source.name, source.fingerprint) for source in corpus.sources]
        return cls(corpus, [sources, text_column, weighted], weighted=weighted)

    @property
    def size(self) -> int:
        return sum(shard.size for shard in self.corpus.shards)

    def parts(self) -> Iterator[Part]:
        replayers = {arm: Replayer(run) for arm, run in self.runs.items()}
        lots = {
            arm: np.random.default_rng(seeded_hash(0, arm)) for arm, run in self.runs.items() if weighs(run)
        }
        own = _repeats(self.corpus) if self.weighted else None
        for chunk in self.corpus.chunks():
            batch = batch_of(chunk)
            changes = {arm: replayer(batch) for arm, replayer in replayers.items()}
            repeats = {
                arm: (self.runs[arm].weights(batch) + random.random(len(batch))).astype(np.int64)
                for arm, random in lots.items()
            }
            yield Part(batch.take(_drawn(own, len(batch))) if own else batch, chunk.size, changes, repeats)

    def sample(self) -> Iterator[str]:
        """The start of the corpus, for learning a tokenizer."""
        left = _SAMPLE_CHARACTERS
        for batch in map(batch_of, self.corpus.chunks()):
            for doc in range(len(batch)):
                yield (text := batch.text(doc)[:left])
                if not (left := left - len(text)):
                    return


def weighs(run: RunFolder) -> bool:
    return any(traits_of(step).weighs for step in run.manifest.steps)


def _weights(corpus: Corpus) -> Iterator[float]:
    for chunk in corpus.chunks():
        for row, value in zip(chunk.rows.tolist(), chunk.table[WEIGHT].to_pylist(), strict=True):
            try:
                weight = float(value)
            except (TypeError, ValueError):
                weight = -1
            if weight < 0 or not isfinite(weight):
                raise CurateError(
                    f"{chunk.source}, row {row}: {WEIGHT} is {value!r:.40}, not a number from 0 up. "
                    "Correct it, or give --no-weights."
                )
            yield weight


def _repeats(corpus: Corpus) -> Iterator[int]:
    """How often each document is drawn: its weight over the mean, rounded up or down by chance."""
    total, documents = 0.0, 0
    for weight in _weights(corpus):
        total, documents = total + weight, documents + 1
    if documents and not total:
        raise CurateError(
            f"Every {WEIGHT} in {corpus.sources[0].name} is 0. Correct that, or give --no-weights."
        )
    random = np.random.default_rng(0)
    for weight in _weights(corpus):
        yield int(weight * documents / total + random.random())


def _drawn(repeats: Iterator[int], documents: int) -> Indices:
    """Second draws follow all the first ones, so that no document stands beside its copy."""
    counts = np.fromiter(islice(repeats, documents), np.int64, documents)
    return np.concatenate([np.flatnonzero(counts > turn) for turn in range(counts.max(initial=1))])
