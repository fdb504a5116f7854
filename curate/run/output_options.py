"""From a job's -o, --format and --mirror to where its results go."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from curate.base.console import warn
from curate.base.errors import CurateError
from curate.corpus.corpus import Corpus
from curate.corpus.formats.recognise import split_name
from curate.corpus.formats.table import JSONL
from curate.corpus.output import OutputFormat, format_of, is_mirror_only, parse_format
from curate.run.job import Job
from curate.store.manifest import OutputKind
from curate.store.names import DATA, RUN_SUFFIX
from curate.store.writing.destination import Destination


def destination_of(job: Job, all_groups: Collection[str]) -> Destination:
    output = Path(job.output or default_name(job, all_groups))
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


def suited_to(corpus: Corpus, destination: Destination, job: Job) -> Destination:
    """Turns that differ in their keys have no one Parquet type, and a trainer can't read them as JSON text."""
    layout = corpus.layout
    uneven = [name for name in layout.text_columns if name in layout.json_fields or layout.provisional]
    if not (layout.paths and uneven and destination.corpus and destination.keeps_types):
        return destination
    if destination.kind == "folder" and not job.format:
        return replace(destination, format=parse_format(JSONL))
    if not layout.provisional:
        warn(
            f"The rows of {uneven[0]} differ in their keys or types, so Parquet holds them as JSON text. "
            "For a trainer, write JSONL."
        )
    return destination


def check_room(added: Sequence[str], corpus: Corpus, destination: Destination) -> None:
    for format in map(destination.format_for, corpus.sources) if added and destination.corpus else ():
        if not format.kind.holds_columns:
            raise CurateError(
                f"A .{format} file has no place for the column {added[0]}. Write Parquet or JSONL."
            )


def default_name(job: Job, all_groups: Collection[str] = ()) -> str:
    """Such as wiki.dg-muslim, wiki.dg-muslim+dg-female or wiki.dg-all, in the working folder."""
    first = str(job.inputs[0])
    name = "stdin" if first == "-" else Path(os.path.abspath(re.split(r"[*?[]", first)[0])).name
    stem = name if Path(first).is_dir() else split_name(name)[0]
    parts = []
    for method, steps in groupby(job.steps, attrgetter("method")):
        groups = [group for step in steps for group in step.groups or ("",)]
        if set(groups) == set(all_groups):
            groups = ["all"]
        parts += [f"{method}-{group}" if group else method for group in groups]
    what = "+".join(parts[:3]) + "+more" * (len(parts) > 3)
    return f"{stem.strip('.-_') or 'corpus'}.{what}{'.dry-run' * job.dry_run}"


def _kind_and_format(job: Job, output: Path) -> tuple[OutputKind, OutputFormat]:
    asked = parse_format(job.format) if job.format else None
    named = format_of(output) if job.output and not output.is_dir() else None
    if job.mirror and (asked or named or str(output) == "-"):
        raise CurateError(
            "--mirror writes a folder of files in the input's formats. Give -o a folder, and no --format."
        )
    if str(output) == "-":
        if asked and asked.format != JSONL:
            raise CurateError(f"-o - writes JSONL, not {asked}. Leave out --format, or give -o a file.")
        return "stdout", asked or parse_format("jsonl")
    if named:
        if asked and asked != named:
            raise CurateError(f"{output} is named as {named}, but --format is {asked}. Leave out --format.")
        return "file", named
    if job.output and is_mirror_only(output) and not output.is_dir():
        raise CurateError(
            f"{output} can't be written: one file must be .parquet or .jsonl. "
            "To keep the input's format, use --mirror with a folder."
        )
    return "mirror" if job.mirror else "folder", asked or parse_format("parquet")
