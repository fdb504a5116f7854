"""A finished run's folder, for reading."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.errors import CurateError
from curate.store.ledger import LEDGER_SCHEMA
from curate.store.manifest import MANIFEST, Manifest, Part

DATA, EDITS, FIELDS, REMOVED, SCORES = "data", "edits", "fields", "removed", "scores"
REJECTED = "rejected.jsonl"
# What a survey found, such as the document that each duplicate repeats.
PLAN_TABLES = "plan-*.*.parquet"
RUN_SUFFIX = ".run"


def part_file(run: Path, folder: str, name: str, suffix: str = ".parquet") -> Path:
    return run / folder / f"{name}{suffix}"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: str | Path) -> "RunFolder":
        """The run at `path`, or the one that wrote the file `path`."""
        path = Path(path)
        if path.is_file() and Path(f"{path}{RUN_SUFFIX}").is_dir():
            path = Path(f"{path}{RUN_SUFFIX}")
        if not (path / MANIFEST).is_file():
            cause = f"is not a run folder: it has no {MANIFEST}" if path.exists() else "does not exist"
            raise CurateError(f"{path} {cause}. Give the folder that a run such as `curate dg` wrote.")
        manifest = Manifest.load(path)
        if not manifest.finished:
            raise CurateError(
                f"{path} holds an unfinished run. Run its command again, or `curate merge` after --shard."
            )
        return cls(path, manifest)

    def report(self) -> dict[str, Any]:
        path = self.path / "report.json"
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError) as error:
            raise _damaged(path) from error

    def corpus_path(self) -> Path | None:
        """The folder or the file of the corpus, if the run wrote one."""
        path = self.manifest.output.path
        return Path(os.path.normpath(self.path / path)) if path else None

    def corpus_files(self) -> list[Path]:
        return [self.path / name for name in self.manifest.output.files]

    def ledger(self) -> Iterator[pa.RecordBatch]:
        for part in self.manifest.parts:
            yield from self.batches(part, EDITS)

    def entries(self, part: Part, folder: str = EDITS) -> pa.Table:
        """One part's rows of the ledger, or of the scores."""
        return pa.Table.from_batches(self.batches(part, folder), LEDGER_SCHEMA)

    def batches(self, part: Part, folder: str, rows: int = 10_000) -> Iterator[pa.RecordBatch]:
        if folder not in part.folders:
            return
        path = part_file(self.path, folder, part.name)
        try:
            with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield from file.iter_batches(rows, use_threads=False)
        except (OSError, pa.ArrowInvalid) as error:
            raise _damaged(path) from error


def _damaged(path: Path) -> CurateError:
    return CurateError(f"{path} is missing or damaged. Restore it, or make the run again with --overwrite.")
