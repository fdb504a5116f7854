"""The part of a corpus that a model or a steer may learn from: of several splits, `train` alone."""

from collections.abc import Iterator, Sequence

from curate.base.errors import CurateError
from curate.corpus.corpus import Corpus, open_corpus
from curate.corpus.schema import TextColumns
from curate.corpus.source import TRAIN
from curate.store.folder import RunFolder
from curate.store.replay import replay
from curate.text.batch import Batch
from curate.text.change import Change


def open_for_training(inputs: Sequence[str], text_column: TextColumns) -> Corpus:
    corpus = open_corpus(inputs, text_column=text_column)
    return corpus.only(TRAIN) if len(corpus.splits) > 1 else corpus


def replay_for_training(run: RunFolder) -> Iterator[tuple[Batch, list[Change]]]:
    split_of = run.manifest.splits_by_source()
    splits = sorted(set(split_of.values()))
    if len(splits) > 1 and TRAIN not in splits:
        raise CurateError(
            f"{run.path} has no train split, only {', '.join(splits)}. Make the run on the one to train on."
        )
    return (step for step in replay(run) if len(splits) == 1 or split_of[step[0].source] == TRAIN)
