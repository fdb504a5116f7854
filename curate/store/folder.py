"""A finished run's folder, for reading."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from curate.base.errors import CurateError
from curate.base.hashing import file_sha256
from curate.store.ledger import LEDGER_SCHEMA, by_source
from curate.store.manifest import DATA as DATA
from curate.store.manifest import MANIFEST, Manifest, Part

TABLES = EDITS, FIELDS, REMOVED, SCORES = "edits", "fields", "removed", "scores"
REJECTED, REPORT, CARD = "rejected.jsonl", "report.json", "README.md"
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
        path = self.path / REPORT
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

    def altered(self, names: Iterable[str]) -> str | None:
        """In words, the first of these files that is not as the run wrote it."""
        for name in names:
            path, checksum = Path(os.path.normpath(self.path / name)), self.manifest.checksums.get(name)
            if not path.is_file():
                return f"{path} is missing"
            if checksum and file_sha256(path) != checksum:
                return f"{path} has changed" if path.stat().st_size else f"{path} was emptied"
        return None

    def check_ledger(self) -> None:
        if fault := self.altered(self.manifest.table_files()):
            raise CurateError(
                f"The ledger of {self.path} is damaged: {fault}. "
                "Restore it, or make the run again with --overwrite."
            )

    def check_corpus(self) -> None:
        if fault := self.altered(self.manifest.output.files):
            raise CurateError(
                f"The corpus of {self.path} has changed since the run, and does not match its ledger: {fault}. "
                "Restore it, or make the run again with --overwrite."
            )

    @contextmanager
    def reading_as_it_did(self) -> Iterator[None]:
        """Format 1 guessed how a text file was saved, and kept no note of its guess."""
        try:
            yield
        except CurateError as error:
            for option, example in (("encoding", "cp1252"), ("quoting", "csv")):
                if self.manifest.format_version == 1 and f"--{option}" in str(error):
                    raise CurateError(
                        f"{self.path} was made by a release that guessed its input's {option} and did not "
                        f'record it. Name it, as in "{option}": "{example}", '
                        f'under "settings" in {self.path / MANIFEST}.'
                    ) from error
            raise

    def ledger_by_source(self) -> Iterator[pa.Table]:
        """The ledger in tables of one source each, within which a row's number is unique."""
        self.check_ledger()
        for part in self.manifest.parts:
            yield from by_source(self.entries(part)).values()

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


def is_run(path: str | Path) -> bool:
    try:
        return "finished" in json.loads(Path(path, MANIFEST).read_bytes())
    except (OSError, ValueError, TypeError):
        return False


def check_runs_among(inputs: Iterable[str | Path]) -> None:
    """A run folder stands for the corpus that the run wrote, and for no later state of its files."""
    for run in (RunFolder(Path(path), Manifest.load(Path(path))) for path in inputs if is_run(path)):
        if run.manifest.finished and (fault := run.altered(run.manifest.output.files)):
            raise CurateError(
                f"The corpus of {run.path} has changed since the run: {fault}. "
                f"Restore it or, to read the files as they are, give {run.corpus_path()}."
            )


def _damaged(path: Path) -> CurateError:
    return CurateError(f"{path} is missing or damaged. Restore it, or make the run again with --overwrite.")
