"""The folder of one run. All that reads or writes a run goes through `RunFolder`."""

import json
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from curate.base.errors import CurateError
from curate.base.files import read_versioned, replacing
from curate.base.hashing import file_sha256
from curate.base.plans.goal import GOAL, GOAL_VERSION, WEIGHT, WEIGHTS
from curate.base.plans.row_table import RowTable
from curate.base.run_marker import manifest_of_run
from curate.base.traits import traits_of
from curate.corpus.chunk import Chunk
from curate.corpus.corpus import Corpus, open_corpus
from curate.corpus.formats.common.lines import TextWriter
from curate.corpus.formats.table import format_named
from curate.corpus.schema import Layout
from curate.corpus.source import Shard
from curate.store import format1
from curate.store.kept_lexicon import keep_lexicon, lexicon_of
from curate.store.ledger import LEDGER_SCHEMA, by_source, with_field_column
from curate.store.manifest import Manifest, Part
from curate.store.names import (
    CARD,
    EDITS,
    MANIFEST,
    REPORT,
    REPORT_FORMS,
    RUN_SUFFIX,
    SCORES,
    part_file,
    part_name,
)
from curate.store.restore import Reading, restored_rows
from curate.store.undo import write_restored
from curate.store.writing import parts
from curate.store.writing.admission import WHOLE, Share, claimed, held, unfinishable
from curate.store.writing.destination import Destination
from curate.store.writing.finish import Card, WriteReport, finish
from curate.text.batch import Batch
from curate.text.lexicon.groups import Lexicon


def is_run(path: str | Path) -> bool:
    """Whether `path` is a run's folder: finished, unfinished or damaged."""
    try:
        content = Path(path, MANIFEST).read_bytes()
    except (OSError, ValueError):
        return False
    return manifest_of_run(content, lambda name: Path(path, name).exists()) is not None


@dataclass
class RunFolder:
    """A run is claimed, written part by part, and finished. Then it can be opened, read and undone."""

    # As the user named it.
    path: Path
    manifest: Manifest
    # For workers, whose working folder may be another.
    _absolute: Path = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self._absolute = self.path.resolve()

    @classmethod
    def open(cls, path: str | Path, *, unfinished_too: bool = False) -> "RunFolder":
        """The run at `path`, or the one that wrote the file `path`."""
        path = Path(path)
        if path.is_file() and Path(f"{path}{RUN_SUFFIX}").is_dir():
            path = Path(f"{path}{RUN_SUFFIX}")
        # Any other fault is named by loading the manifest, which may be a newer release's.
        if not (path / MANIFEST).is_file():
            cause = f"is not a run folder: it has no {MANIFEST}" if path.exists() else "does not exist"
            raise CurateError(f"{path} {cause}. Give the folder that a run such as `curate dg` wrote.")
        manifest = Manifest.load(path)
        if not (manifest.finished or unfinished_too):
            raise CurateError(
                f"{path} holds an unfinished run. Run its command again, or `curate merge` after --shard."
            )
        return cls(path, manifest)

    def stored(self) -> "RunFolder | None":
        """The run that the folder holds now, which may be another job's."""
        return RunFolder.open(self.path, unfinished_too=True) if is_run(self.path) else None

    # Writing

    @cached_property
    def destination(self) -> Destination:
        return Destination.of_run(self._absolute, self.path, self.manifest.output)

    @contextmanager
    def claim(
        self,
        lexicon: Lexicon,
        share: Share = WHOLE,
        overwrite: bool = False,
        replays: "RunFolder | None" = None,
    ) -> Iterator[bool]:
        """Hold `share` of the folder for this manifest's job. Yields whether any of the job is left to do."""
        with claimed(self, share, overwrite) as verdict:
            if verdict != "finished":
                keep_lexicon(self._absolute, lexicon)
                if replays:
                    self._copy_plan_tables(replays)
            yield verdict != "finished"

    def _copy_plan_tables(self, replays: "RunFolder") -> None:
        """A replay makes no survey, so it keeps the record of the run that it follows."""
        for name in replays.manifest.plan_tables():
            with replacing(self._absolute / name) as copy:
                shutil.copyfile(replays.path / name, copy)

    @contextmanager
    def claim_to_merge(self) -> Iterator[None]:
        """Hold an unfinished run, all of whose shards must be done."""
        if reason := unfinishable(self.manifest, version("curate-lm")):
            raise CurateError(f"{self.path} {reason}. Run its command again with --overwrite.")
        shards = self.manifest.shards
        with held(self.destination):
            if left := [shard for shard in range(shards) if not self.is_done(shard)]:
                raise CurateError(
                    f"{self.path} has {len(left)} of its {shards} shards still to do, first of all shard {left[0]}. "
                    "Run the missing parts (--shard I/N does the shards that leave I when divided by N), then merge."
                )
            yield

    def survey_file(self, step: int, shard: int) -> Path:
        return part_file(self.destination.work, f"survey-{step}", part_name(shard, 0))

    def write_survey(self, step: int, shard: int, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
        with (
            replacing(self.survey_file(step, shard)) as partial,
            pq.ParquetWriter(partial, schema, compression="zstd") as writer,
        ):
            for table in tables:
                writer.write_table(table)

    def plan_folder(self, step: int) -> Path:
        return self.destination.work / f"plan-{step}"

    def write_plan(self, step: int, plan: Callable[[Sequence[Path], Path], None]) -> None:
        """`plan` reduces the step's surveys to files in a folder, which appears whole or not at all."""
        draft = self.plan_folder(step).with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        plan([self.survey_file(step, shard) for shard in range(self.manifest.shards)], draft)
        draft.rename(self.plan_folder(step))

    def plan_table(self, step: int, name: str) -> Path:
        """Where it is now: it is copied out of the plan when the run is finished."""
        kept = self._absolute / f"plan-{step}.{name}"
        return (
            kept
            if self.manifest.finished or not self.plan_folder(step).exists()
            else self.plan_folder(step) / name
        )

    def is_done(self, shard: int) -> bool:
        return parts.is_done(self.destination, shard)

    def next_part(self, shard: int) -> int | None:
        """The number of the shard's first unwritten part, or None if it has none."""
        markers, finished = parts.markers_of(self.destination, shard)
        return None if finished else len(markers)

    def write_part(
        self,
        layout: Layout,
        shard: Shard,
        number: int,
        results: Iterable[parts.Results],
        tally: parts.Counts,
        limit: int | None,
    ) -> bool:
        return parts.write_part(self.destination, layout, shard, number, results, tally, limit)

    def markers(self) -> Iterator[parts.Marker]:
        """What each written part holds and counted, until the run is finished."""
        for shard in range(self.manifest.shards):
            yield from map(parts.read_marker, parts.markers_of(self.destination, shard)[0])

    def finish(self, write_report: WriteReport, card: Card) -> None:
        """Every shard must be done. Until the manifest is replaced, this can be cut short and repeated."""
        finish(self.destination, self.manifest, self.markers(), write_report, card)

    # Reading

    def lexicon(self) -> Lexicon:
        return lexicon_of(self.path, self.manifest)

    def report(self) -> dict[str, Any]:
        path = self.path / REPORT
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError) as error:
            raise _damaged(path) from error

    def steps_with_goals(self) -> list[dict[str, Any]]:
        """The manifest's steps. One that solved for a goal has it under `goal`."""
        return [
            step | {"goal": read_versioned(self.plan_table(number, GOAL), "a step's goal", GOAL_VERSION)}
            if GOAL in traits_of(step).plan_tables
            else step
            for number, step in enumerate(self.manifest.steps)
        ]

    def weights(self, batch: Batch) -> NDArray[np.float64]:
        """Of each document of a batch of the input. They are all 1 unless a step weighs."""
        return self._weights.column(WEIGHT, batch.places(), 1) if self._weights else np.ones(len(batch))

    @cached_property
    def _weights(self) -> RowTable | None:
        for number, step in enumerate(self.manifest.steps):
            if traits_of(step).weighs:
                if fault := self.altered(self.manifest.plan_tables()):
                    raise CurateError(f"{fault}. Restore it, or make the run again with --overwrite.")
                return RowTable(self.plan_table(number, WEIGHTS))
        return None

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

    def damage(self) -> str | None:
        """In words, why a finished run is no longer whole."""
        checksums = self.manifest.checksums
        # People write in the card and the report's tables, which nothing reads again.
        for name in checksums or (*REPORT_FORMS, CARD):
            is_for_people = name == CARD or (name.startswith("report.") and name != REPORT)
            if checksums and not is_for_people:
                fault = self.altered([name])
            elif not (path := self.path / name).is_file():
                fault = f"{path} is missing"
            else:
                fault = None if path.stat().st_size else f"{path} was emptied"
            if fault:
                return fault
        if not checksums:
            try:
                self._check_restorable()
                deque(self.ledger(), 0)
            except CurateError:
                return "its corpus or its ledger has changed"
        return None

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
                for batch in file.iter_batches(rows, use_threads=False):
                    yield with_field_column(batch) if folder in (EDITS, SCORES) else batch
        except (OSError, pa.ArrowInvalid) as error:
            raise _damaged(path) from error

    # Its input

    def inputs(self) -> list[str]:
        if "-" in self.manifest.inputs:
            raise CurateError(
                f"{self.path} read a pipe, which can't be read again. Save it as a file, and run on that."
            )
        return self.manifest.inputs

    @cached_property
    def sources(self) -> list[dict[str, Any]]:
        """The files that the run read, as `open_corpus` takes them."""
        return format1.input_sources(self) if self.manifest.format_version == 1 else self.manifest.sources

    def open_input(self, sources: list[dict[str, Any]] | None = None) -> Corpus:
        """The corpus that the run read, if it is still there and unchanged."""
        settings = self.manifest.settings
        corpus = open_corpus(
            self.inputs(),
            text_column=self.manifest.text_column,
            on_error=settings["on_error"],
            encoding=settings.get("encoding"),
            quoting=settings.get("quoting"),
            recorded=sources or self.sources,
        )
        self.check_input(corpus)
        return corpus

    def check_input(self, corpus: Corpus) -> None:
        then = {source["name"]: source["fingerprint"] for source in self.manifest.sources}
        now = {source.name: source.fingerprint for source in corpus.sources}
        for name in then | now:
            if then.get(name) != now.get(name):
                raise CurateError(
                    f"The input {name} has changed since {self.path} was made. Restore it, or make the run again."
                )

    # Undoing

    def undo(self, output: str, overwrite: bool = False) -> int:
        """Write the input's rows as the file `output`, or to stdout for "-", and return their number."""
        return write_restored(self, output, overwrite)

    def restored(self) -> Iterator[Chunk]:
        """Every row that the run read, in order. Rejected rows were never read, and stay in rejected.jsonl."""
        if not self.corpus_files():
            raise CurateError(
                f"{self.path} holds no corpus, so there is nothing to undo. Its input is unchanged."
            )
        self._check_restorable()
        return restored_rows(self)

    @cached_property
    def corpus_readings(self) -> list[Reading]:
        """For each corpus file. A mirror is saved as its input was, though its edited text may suggest otherwise."""
        manifest = self.manifest
        if manifest.output.kind != "mirror":
            return [{} for _ in manifest.output.files]
        if manifest.format_version == 1:
            return format1.mirror_readings(self)
        readings = []
        for source in manifest.sources:
            readings.append({"quoting": "csv" if source["quoted"] else "none"})
            writer = format_named(source["format"]).writer
            # JSON is always written as UTF-8.
            if writer and issubclass(writer, TextWriter):
                readings[-1]["encoding"] = source.get("encoding", manifest.settings["encoding"])
        return readings

    def _check_restorable(self) -> None:
        """Refuse a corpus or a ledger that has changed since the run, before any row is given out."""
        self.check_corpus()
        self.check_ledger()
        if self.corpus_files() and not self.manifest.checksums:
            format1.check_without_checksums(self)


def check_runs_among(inputs: Iterable[str | Path]) -> None:
    """A run folder stands for the corpus that the run wrote, and for no later state of its files."""
    for run in (RunFolder.open(path, unfinished_too=True) for path in inputs if is_run(path)):
        if run.manifest.finished and (fault := run.altered(run.manifest.output.files)):
            raise CurateError(
                f"The corpus of {run.path} has changed since the run: {fault}. "
                f"Restore it or, to read the files as they are, give {run.corpus_path()}."
            )


def _damaged(path: Path) -> CurateError:
    return CurateError(f"{path} is missing or damaged. Restore it, or make the run again with --overwrite.")
