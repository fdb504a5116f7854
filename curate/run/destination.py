"""Where a job's corpus and its other results go."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from curate.base.errors import CurateError
from curate.corpus.formats.recognise import split_name
from curate.corpus.formats.writers import (
    OutputFormat,
    format_of,
    merging_splits,
    mirror_format,
    mirror_path,
    parse_format,
)
from curate.corpus.source import Source
from curate.run.job import Job
from curate.store.folder import DATA, RUN_SUFFIX
from curate.store.manifest import Output, OutputKind

WORK = ".work"


@dataclass(frozen=True)
class Destination:
    # Absolute, for workers; `shown` is the run folder as the user named it.
    run: Path
    shown: Path
    kind: OutputKind
    format: OutputFormat
    # The folder or the file of the corpus.
    corpus: Path | None
    splits: tuple[str, ...] = ()

    @property
    def work(self) -> Path:
        """Markers, locks, surveys and staged files. It goes when the run is finished."""
        return self.run / WORK

    @property
    def locks(self) -> Path:
        return self.work / "locks"

    @property
    def writes_parquet(self) -> bool:
        return self.kind != "mirror" and self.format.format == "parquet"

    @classmethod
    def of_run(cls, run: Path, output: Output) -> "Destination":
        corpus = (run / output.path).resolve() if output.path else None
        format = parse_format(output.format or "parquet")
        return cls(run.resolve(), run, output.kind, format, corpus, tuple(output.splits))

    def holding(self, splits: tuple[str, ...]) -> "Destination":
        if len(splits) > 1 and self.kind in ("file", "stdout"):
            raise CurateError(
                f"{merging_splits(self.corpus.name if self.corpus else '-', splits)} "
                "Give -o a folder, or give one split's files as the input."
            )
        return replace(self, splits=splits)

    def format_for(self, source: Source) -> OutputFormat:
        return mirror_format(source) if self.kind == "mirror" else self.format

    def file_for(self, part: str, source: Source) -> Path:
        return (
            self.corpus / mirror_path(source)
            if self.corpus and self.kind == "mirror"
            else self.part_file(part, source.split_name)
        )

    def part_file(self, part: str, split: str) -> Path:
        """The parts of a single file wait in `work` to be joined."""
        folder = self.corpus if self.corpus and self.kind == "folder" else self.work / DATA
        return folder / (split if len(self.splits) > 1 else "") / f"{part}{self.format.suffix}"

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.run)).as_posix()

    def to_output(self) -> Output:
        format = None if self.kind in ("mirror", "none") else self.format.name
        path = self.relative(self.corpus) if self.corpus else None
        return Output(self.kind, format, path, splits={split: [] for split in self.splits})


def destination_of(job: Job) -> Destination:
    output = Path(job.output or default_name(job))
    if "://" in str(job.output):
        raise CurateError(f"{job.output} is not a local path. Write to a folder here, then upload it.")
    kind, format = _kind_and_format(job, output)
    shown = job.run_dir or (Path(f"{output}{RUN_SUFFIX}") if kind == "file" else output)
    if job.dry_run or kind == "stdout":
        return Destination(shown.resolve(), shown, "none" if job.dry_run else kind, format, None)
    inside_run = kind != "file" and output.resolve() == shown.resolve()
    return Destination(
        shown.resolve(), shown, kind, format, (output / DATA if inside_run else output).resolve()
    )


def default_name(job: Job) -> str:
    """Such as wiki.dg-muslim, in the working folder."""
    first = str(job.inputs[0])
    name = "stdin" if first == "-" else Path(os.path.abspath(re.split(r"[*?[]", first)[0])).name
    stem = name if Path(first).is_dir() else split_name(name)[0]
    steps = "+".join("-".join(filter(None, (step.method, step.group))) for step in job.steps[:3])
    return (
        f"{stem.strip('.-_') or 'corpus'}.{steps}{'+more' * (len(job.steps) > 3)}{'.dry-run' * job.dry_run}"
    )


def _kind_and_format(job: Job, output: Path) -> tuple[OutputKind, OutputFormat]:
    asked = parse_format(job.format) if job.format else None
    named = None if output.is_dir() else format_of(output)
    if job.mirror and (asked or named or str(output) == "-"):
        raise CurateError(
            "--mirror writes a folder of files in the input's formats. Give -o a folder, and no --format."
        )
    if str(output) == "-":
        if asked and asked.format != "jsonl":
            raise CurateError(f"-o - writes JSONL, not {asked}. Leave out --format, or give -o a file.")
        return "stdout", asked or parse_format("jsonl")
    if named:
        if asked and asked != named:
            raise CurateError(f"{output} is named as {named}, but --format is {asked}. Leave out --format.")
        return "file", named
    if output.suffix.lower() in (".csv", ".tsv", ".json", ".txt", ".arrow") and not output.is_dir():
        raise CurateError(
            f"{output} can't be written: one file must be .parquet or .jsonl. "
            "To keep the input's format, use --mirror with a folder."
        )
    return "mirror" if job.mirror else "folder", asked or parse_format("parquet")
