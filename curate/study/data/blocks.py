"""Tokenised blocks on disk: the control's once, and for each arm only those that its ledger changes."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.base.files import read_versioned, write_json
from curate.base.hashing import file_sha256
from curate.study.data.packing import Patch
from curate.study.study_results import Dose
from curate.text.batch import Indices

FORMAT_VERSION = 1
CONTROL = "control"
PLACEBO_SUFFIX = "-placebo"
_DRAWN = "@"
_INDEX = "blocks.json"
_TOKENS = pa.list_(pa.int32())
_BLOCKS = pa.schema({"tokens": _TOKENS})
_PATCHES = pa.schema({"block": pa.int64(), "copy": pa.int64(), "tokens": _TOKENS, "differing": pa.int64()})

Packed = tuple[list[list[int]], Mapping[str, list[Patch]]]


def drawn_for(arm: str, seed: int) -> str:
    """The name of the table for an arm whose text is drawn anew for each seed."""
    return f"{arm}{_DRAWN}{seed}"


def is_drawn(table: str) -> bool:
    return _DRAWN in table


def write_blocks(
    folder: Path, arms: Iterable[str], batches: Iterable[Packed], notes: Mapping[str, int]
) -> None:
    """Store each batch's blocks and patches in turn. `notes` is read once the batches are used up."""
    folder.mkdir(parents=True, exist_ok=True)
    schemas = {CONTROL: _BLOCKS} | dict.fromkeys(arms, _PATCHES)
    with ExitStack() as stack:
        writers = {
            arm: stack.enter_context(pa.ipc.new_file(str(folder / f"{arm}.arrow"), schema))
            for arm, schema in schemas.items()
        }
        written = 0
        for blocks, patches in batches:
            writers[CONTROL].write_table(pa.table({"tokens": blocks}, _BLOCKS))
            for arm, own in patches.items():
                rows = [patch._replace(block=written + patch.block)._asdict() for patch in own]
                writers[arm].write_table(pa.Table.from_pylist(rows, _PATCHES))
            written += len(blocks)
    hashes = {arm: file_sha256(folder / f"{arm}.arrow") for arm in schemas}
    write_json(folder / _INDEX, {"format_version": FORMAT_VERSION, "sha256": hashes, "notes": dict(notes)})


class Blocks(Sequence[list[int]]):
    """Memory-mapped. As a sequence, it is the control's blocks.

    A slot is a place in the training set: a block's number or, past those, a copy's.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        index = read_versioned(folder / _INDEX, "a folder of training blocks", FORMAT_VERSION)
        self.sha256: dict[str, str] = index["sha256"]
        self.notes: dict[str, int] = index["notes"]
        self._tables = {
            arm: pa.ipc.open_file(pa.memory_map(str(folder / f"{arm}.arrow"))).read_all()
            for arm in self.sha256
        }

    def __len__(self) -> int:
        return len(self._tables[CONTROL])

    def __getitem__(self, block: Any) -> Any:
        return self._tables[CONTROL]["tokens"][block].as_py()

    @staticmethod
    def finished(folder: Path) -> bool:
        return (folder / _INDEX).exists()

    def __reduce__(self) -> tuple[type["Blocks"], tuple[Path]]:
        """Another process maps the files for itself."""
        return Blocks, (self.folder,)

    @cached_property
    def changed(self) -> dict[str, Indices]:
        """For each arm but the control, the slots that it patches, in the order of its file."""
        return {
            arm: table["block"].to_numpy() + table["copy"].to_numpy() * len(self)
            for arm, table in self._tables.items()
            if arm != CONTROL
        }

    def table_of(self, arm: str, seed: int) -> str:
        """An arm with no table of its own trains on the control's blocks."""
        return next(name for name in (drawn_for(arm, seed), arm, CONTROL) if name in self._tables)

    def changed_in(self, seed: int) -> dict[str, Indices]:
        """`changed`, less what was drawn for other seeds, by name."""
        own = drawn_for("", seed)
        return {
            name: self.changed[name]
            for name in sorted(self.changed)
            if not is_drawn(name) or name.endswith(own)
        }

    def relative_dose(self, table: str) -> float:
        """For a placebo, the tokens that a changed block loses, over those of its method's. Else 1."""
        method, found, _ = table.rpartition(PLACEBO_SUFFIX + _DRAWN)
        if not found or method not in self.changed:
            return 1
        own, theirs = (pc.mean(self._tables[name]["differing"]).as_py() for name in (table, method))
        return own / theirs if own and theirs else 1

    def digest(self, arm: str, slots: Indices) -> str:
        """Of the tokens in those slots, whatever their numbers."""
        digest = hashlib.sha256()
        for slot in slots.tolist():
            digest.update(np.append(self.tokens(arm, slot), -1).tobytes())
        return digest.hexdigest()

    @cached_property
    def _rows(self) -> dict[str, Indices]:
        return {arm: np.argsort(slots) for arm, slots in self.changed.items()}

    def tokens(self, arm: str, slot: int) -> Indices:
        """A copy's slot is empty in the arms that make no such copy."""
        if arm != CONTROL:
            slots, rows = self.changed[arm], self._rows[arm]
            at = np.searchsorted(slots, slot, sorter=rows)
            if at < len(rows) and slots[rows[at]] == slot:
                return self._tables[arm]["tokens"][int(rows[at])].values.to_numpy()
        if slot >= len(self):
            return np.empty(0, np.int64)
        return self._tables[CONTROL]["tokens"][slot].values.to_numpy()

    def dose(self, arm: str, slots: Indices) -> Dose:
        """How much of what `arm` trains on in those slots differs from the control."""
        lengths = pc.list_value_length(self._tables[CONTROL]["tokens"]).to_numpy()
        differing = np.empty(0, np.int64)
        if arm != CONTROL:
            differing = self._tables[arm]["differing"].to_numpy()[np.isin(self.changed[arm], slots)]
        return {
            "blocks": len(slots),
            "changed_blocks": len(differing),
            "control_tokens": int(lengths[slots[slots < len(self)]].sum(dtype=np.int64)),
            "differing_tokens": int(differing.sum()),
        }
