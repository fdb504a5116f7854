"""One pass over the input and all its ledgers, which cuts the blocks of every arm."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from curate.base.console import progress, say
from curate.base.hashing import file_sha256, seeded_hash
from curate.methods.sample import Sample
from curate.repair.training_split import replay_for_training
from curate.store.folder import RunFolder
from curate.store.names import MANIFEST
from curate.study.data.blocks import Blocks, Packed, write_blocks
from curate.study.data.packing import Packer, edited_documents
from curate.study.design import TrainingSetup
from curate.study.train.starting_model import StartingModel
from curate.text.batch import Batch
from curate.text.change import Change

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SENTENCE_ENDS = re.compile(r"[.\n]")
# Shorter sentences recur by chance.
_SHORTEST_SENTENCE = 60


class HeldOut:
    """A document is held out if it has an article's title, or one of its long sentences.

    Case, spacing and punctuation are ignored, since WikiText is tokenised and corpora are not.
    """

    def __init__(self, titles: Iterable[str], texts: Iterable[str]) -> None:
        self._titles = {_key(title) for title in titles} - {""}
        self._sentences = {key for text in texts for key in _sentence_keys(text)}
        self.fingerprint = seeded_hash(0, *sorted(self._titles), *sorted(self._sentences))

    def holds(self, title: str | None, text: str) -> bool:
        return _key(title or "") in self._titles or not self._sentences.isdisjoint(_sentence_keys(text))


def _key(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def _sentence_keys(text: str) -> Iterable[str]:
    keys = (_key(piece) for piece in _SENTENCE_ENDS.split(text) if len(piece) >= _SHORTEST_SENTENCE)
    return (key for key in keys if len(key) >= _SHORTEST_SENTENCE)


_SAMPLE_CHARACTERS = 2_000_000


def cut_blocks(start: StartingModel, runs: Mapping[str, RunFolder], held_out: HeldOut, root: Path) -> Blocks:
    """The blocks, in a folder under `root` that is named by all that decides them, so setups share it."""
    setup = start.setup
    ledgers = {arm: file_sha256(run.path / MANIFEST) for arm, run in runs.items()}
    vocabulary = sorted(start.tokenizer.get_vocab().items())
    shape = [start.framing.room, start.framing.boundary]
    key = [ledgers, vocabulary, shape, setup.fraction, setup.focus, held_out.fingerprint]
    folder = root / f"{seeded_hash(0, json.dumps(key, sort_keys=True)):016x}"
    if not Blocks.finished(folder):
        say(f"Cutting training blocks for {setup.name}.")
        notes: Counter[str] = Counter(documents=0, held_out_documents=0)
        write_blocks(folder, runs, _packed(start, runs, held_out, notes), notes)
    return Blocks(folder)


def sample_of(run: RunFolder) -> Iterator[str]:
    """The start of the run's input, for learning a tokenizer."""
    left = _SAMPLE_CHARACTERS
    for batch, _ in replay_for_training(run):
        for doc in range(len(batch)):
            yield (text := batch.text(doc)[:left])
            if not (left := left - len(text)):
                return


def _packed(
    start: StartingModel, runs: Mapping[str, RunFolder], held_out: HeldOut, notes: Counter[str]
) -> Iterator[Packed]:
    packer = Packer(start.encode, start.framing.room, start.framing.boundary)
    documents = next(iter(runs.values())).report()["corpus"]["before"]["documents"]
    with progress("Tokenising documents", documents) as advance:
        for replayed in zip(*map(replay_for_training, runs.values()), strict=True):
            batch, changes = replayed[0][0], {arm: own for arm, (_, own) in zip(runs, replayed, strict=True)}
            wanted = _wanted(batch, changes, start.setup)
            docs = [doc for doc in wanted if not held_out.holds(batch.titles[doc], batch.text(doc))]
            notes.update(documents=len(docs), held_out_documents=len(wanted) - len(docs))
            packed = packer.pack(batch, docs, changes)
            yield _changed_only(packed) if start.setup.focus else packed
            advance(len(batch))


def _wanted(batch: Batch, changes: Mapping[str, Sequence[Change]], setup: TrainingSetup) -> list[int]:
    docs = set(range(len(batch)))
    if setup.focus:
        docs = {doc for own in changes.values() for doc in edited_documents(batch, own)}
    if setup.fraction < 1:
        docs -= {edit.doc for edit in Sample(fraction=setup.fraction).edits(batch).edits}
    return [doc for doc in sorted(docs) if batch.text(doc).strip()]


def _changed_only(packed: Packed) -> Packed:
    blocks, patches = packed
    kept = sorted({patch.block for own in patches.values() for patch in own})
    number = {block: place for place, block in enumerate(kept)}
    renumbered = {
        arm: [patch._replace(block=number[patch.block]) for patch in own] for arm, own in patches.items()
    }
    return [blocks[block] for block in kept], renumbered
