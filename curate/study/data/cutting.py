"""One pass over the input and all its ledgers, which cuts the blocks of every arm."""

import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from pathlib import Path

import numpy as np

from curate.base.console import progress, say
from curate.base.hashing import seeded_fraction, seeded_hash
from curate.methods.sample import Sample
from curate.study.data.blocks import Blocks, Packed, is_drawn, write_blocks
from curate.study.data.matching import patches_between
from curate.study.data.packing import Packer, edited_documents
from curate.study.data.texts import Part, Text
from curate.study.train.starting_model import StartingModel
from curate.text.batch import Batch
from curate.text.change import provenance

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


# A pilot tokenises about this many characters from each batch that it can read in so many seconds.
_PILOT_CHARACTERS, _PILOT_SECONDS = 30_000, 3
_WRITTEN_TOGETHER = 4096


def cut_blocks(start: StartingModel, text: Text, held_out: HeldOut, root: Path) -> Blocks:
    """The blocks, in a folder under `root` that is named by all that decides them, so setups share it."""
    setup, cutter = start.setup, _Cutter(start, text, held_out)
    vocabulary = sorted(start.tokenizer.get_vocab().items())
    shape = [start.framing.room, start.framing.boundary, *filter(None, [start.tokenizer.chat_template])]
    folder = _folder(
        root, text.identity, vocabulary, shape, setup.fraction, cutter.focus, held_out.fingerprint
    )
    if not Blocks.finished(folder):
        say(f"Cutting training blocks for {setup.name}.")
        write_blocks(folder, [*text.runs, *text.partial], cutter.every_part(), cutter.notes)
    return Blocks(folder)


def matched_blocks(control: Blocks, arm: str, treated: Blocks, root: Path) -> Blocks:
    """The control's blocks, with an arm that trains on the treated ones."""

    def batches() -> Iterator[Packed]:
        # Patches count from the blocks written so far, so they go first.
        patches, blocks = patches_between(control, treated), iter(control)
        while some_patches := list(islice(patches, _WRITTEN_TOGETHER)):
            yield [], {arm: some_patches}
        while some_blocks := list(islice(blocks, _WRITTEN_TOGETHER)):
            yield some_blocks, {}

    folder = _folder(root, control.sha256, arm, treated.sha256)
    if not Blocks.finished(folder):
        write_blocks(folder, [arm], batches(), control.notes)
    return Blocks(folder)


def _folder(root: Path, *key: object) -> Path:
    return root / f"{seeded_hash(0, json.dumps(key, sort_keys=True)):016x}"


@dataclass
class Pilot:
    """What cutting a whole text would give, and how long it would take."""

    blocks: float = 0
    tokens: float = 0
    seconds: float = 0
    # By arm.
    changed: dict[str, float] = field(default_factory=dict)
    differing: dict[str, float] = field(default_factory=dict)


def pilot(start: StartingModel, text: Text, held_out: HeldOut) -> Pilot:
    """From a few documents of each of the first batches, and all of those batches' edits."""
    cutter, samples, read = _Cutter(start, text, held_out), [], 0
    characters, edited = 0, Counter[str]()
    deadline = time.process_time() + _PILOT_SECONDS
    for part in text.parts():
        read, docs = read + part.size, cutter.wanted(part)
        random.Random(0).shuffle(docs)
        lengths = [len(part.batch.text(doc)) for doc in docs]
        characters += sum(lengths)
        edited.update({arm: _characters_edited(part, arm, docs) for arm in text.runs})
        taken = next((n for n, total in enumerate(accumulate(lengths), 1) if total > _PILOT_CHARACTERS), None)
        began = time.perf_counter()
        packed = cutter.pack(part, sorted(docs[:taken]))
        samples.append((sum(lengths) / max(1, sum(lengths[:taken])), time.perf_counter() - began, *packed))
        if time.process_time() > deadline:
            break
    found = Pilot(changed=dict.fromkeys(text.runs, 0), differing=dict.fromkeys(text.runs, 0))
    for scale, seconds, blocks, patches in samples:
        scale *= text.size / max(1, read)
        found.blocks += scale * len(blocks)
        found.tokens += scale * sum(map(len, blocks))
        found.seconds += scale * seconds
        for arm in text.runs:
            found.changed[arm] += scale * len(patches[arm])
            found.differing[arm] += scale * sum(own.differing for own in patches[arm])
    if not cutter.focus:
        # Edits cluster, so a few whole documents say little of their share.
        found.differing = {arm: found.tokens * edited[arm] / max(1, characters) for arm in text.runs}
    return found


def _characters_edited(part: Part, arm: str, docs: list[int]) -> int:
    """About how many the arm drops, replaces or adds in those documents."""
    lengths, origin = np.diff(part.batch.utf8.character_offsets), np.arange(len(part.batch))
    edited = lengths * abs(part.repeats.get(arm, np.ones_like(lengths)) - 1)
    for change in part.changes[arm]:
        doc, start, end, added = change.splices
        np.add.at(edited, origin[doc], np.maximum(end - start, added))
        origin = origin[change.origin]
    edited += lengths * abs(np.bincount(origin, minlength=len(lengths)) - 1)
    return int(edited[docs].sum())


class _Cutter:
    def __init__(self, start: StartingModel, text: Text, held_out: HeldOut) -> None:
        self._start, self._text, self._held_out = start, text, held_out
        # Two corpora show what changed only once both are cut.
        self.focus = start.setup.focus and bool(text.runs)
        # Another seed's placebo brings in other documents, which must not move this seed's blocks.
        apart = self.focus and any(map(is_drawn, [*text.runs, *text.partial]))
        self._packer = Packer(start.encode, start.framing.room, start.framing.boundary, apart)
        self.notes: Counter[str] = Counter(documents=0, held_out_documents=0)

    def every_part(self) -> Iterator[Packed]:
        with progress("Tokenising", self._text.size, in_bytes=True) as advance:
            for part in self._text.parts():
                yield self.pack(part, self.wanted(part))
                advance(part.size)

    def wanted(self, part: Part) -> list[int]:
        batch, fraction = part.batch, self._start.setup.fraction
        docs = set(range(len(batch)))
        if self.focus:
            edited = (
                edited_documents(batch, own, part.repeats.get(arm)) for arm, own in part.changes.items()
            )
            docs = set().union(*edited)
        if fraction < 1:
            docs -= {edit.doc for edit in Sample(fraction=fraction).edits(batch).edits}
        return [doc for doc in sorted(docs) if batch.text(doc).strip()]

    def pack(self, part: Part, wanted: Sequence[int]) -> Packed:
        batch = part.batch
        docs = [doc for doc in wanted if not self._held_out.holds(batch.titles[doc], batch.text(doc))]
        self.notes.update(documents=len(docs), held_out_documents=len(wanted) - len(docs))
        if batch.fields is None:
            blocks, patches = self._packer.pack(batch, docs, part.changes, part.repeats)
        else:
            # A ledger's offsets say nothing of a chat template's tokens.
            blocks = self._record_blocks(batch, docs, self.notes)
            patches = {
                arm: list(patches_between(blocks, self._edited_records(part, arm, set(docs))))
                for arm in part.changes
            }
        first = int(batch.positions[0]) if len(batch) else 0
        for arm, (whole, share, seed) in self._text.partial.items():
            patches[arm] = [
                patch
                for place, patch in enumerate(patches[whole])
                if seeded_fraction(seed, "dose", first, place) < share
            ]
        return _changed_only((blocks, patches)) if self.focus else (blocks, patches)

    def _edited_records(self, part: Part, arm: str, docs: set[int]) -> list[list[int]]:
        """The blocks of what the arm makes of those records."""
        after, (origin, _) = part.changes[arm][-1].after, provenance(part.changes[arm])
        drawn = np.arange(len(after)).repeat(part.repeats[arm][origin] if arm in part.repeats else 1)
        own = [doc for doc in drawn.tolist() if origin[doc] in docs and after.text(doc).strip()]
        return self._record_blocks(after, own, Counter())

    def _record_blocks(self, batch: Batch, docs: Sequence[int], notes: Counter[str]) -> list[list[int]]:
        """Each record starts a block, as it would in fine-tuning, and a long one runs on into more."""
        room, records = self._packer.room, []
        for doc in docs:
            turns, tokens = batch.messages(doc), None
            if turns:
                tokens = self._start.encode_conversation(turns)
                notes["untemplated" if tokens is None else "templated"] += 1
            if tokens is None:
                fields = (batch.text(doc)[own.start : own.end] for own in (batch.fields or ())[doc])
                [tokens] = self._start.encode(
                    ["\n\n".join([turn["content"] for turn in turns] if turns else fields)]
                )
            records.append([tokens[at : at + room] for at in range(0, len(tokens), room)])
        return replace(self._packer, apart=True).filled(records)


def _changed_only(packed: Packed) -> Packed:
    blocks, patches = packed
    kept = sorted({patch.block for own in patches.values() for patch in own})
    number = {block: place for place, block in enumerate(kept)}
    renumbered = {
        arm: [patch._replace(block=number[patch.block]) for patch in own] for arm, own in patches.items()
    }
    return [blocks[block] for block in kept], renumbered
