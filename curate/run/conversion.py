"""Any corpus as one Parquet or JSONL file, with nothing edited."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.corpus.chunk import Chunk
from curate.corpus.corpus import Corpus, open_corpus
from curate.corpus.formats.table import format_named
from curate.corpus.output import (
    OutputFormat,
    files_by_split,
    format_of,
    open_writer,
    parse_format,
)
from curate.corpus.schema import TextColumns
from curate.run.workers.executor import map_chunks
from curate.store.folder import check_runs_among

# Stripping less markup than this takes less time than starting workers.
_WORTH_WORKERS_BYTES = 1 << 19


class Converted(NamedTuple):
    rows: int
    rejected: int
    rejected_file: Path


def convert(
    inputs: Sequence[str | Path],
    output: str | Path,
    *,
    format: str | None = None,
    text_column: TextColumns = None,
    on_error: str = "stop",
    encoding: str | None = None,
    quoting: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Converted:
    """Write `output`, which appears whole or not at all. "-" is standard output. Splits need {split} in it."""
    path = None if str(output) == "-" else Path(output)
    output_format = _format(path, format)
    rejected_file = Path(f"{path or 'stdout'}.rejected.jsonl".replace("{split}", "all"))
    _check_free(path, inputs, overwrite)
    check_runs_among(inputs)
    corpus = open_corpus(
        inputs, text_column=text_column, on_error=on_error, encoding=encoding, quoting=quoting
    )
    files = {split: Path(file) for split, file in files_by_split(str(output), corpus.splits).items()}
    replaces = bool(path) and any(map(Path.exists, files.values()))
    for file in files.values() if path else ():
        _check_free(file, [source.location for source in corpus.sources], overwrite)
    split_of = {source.name: source.split_name for source in corpus.sources}
    rows = rejected = 0
    try:
        with ExitStack() as stack:
            enter = stack.enter_context
            set_aside: BinaryIO | None = None
            targets = {
                split: enter(replacing(file)) if path else sys.stdout.buffer for split, file in files.items()
            }
            writers = {split: enter(open_writer(targets[split], output_format, corpus)) for split in targets}
            for chunk in _chunks(corpus, workers):
                writers[split_of[chunk.source]].write(chunk)
                for row in chunk.rejected:
                    if set_aside is None:
                        _check_free_for_rejects(rejected_file)
                        set_aside = enter(enter(replacing(rejected_file)).open("wb"))
                    set_aside.write(json.dumps(row.to_json()).encode() + b"\n")
                rows, rejected = rows + len(chunk), rejected + len(chunk.rejected)
            corpus.check_unchanged()
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise CurateError(f"{output} can't be written ({cause}). Fix that, and run this again.") from error
    if replaces and not rejected and _holds_rejects(rejected_file):
        rejected_file.unlink()
    return Converted(rows, rejected, rejected_file)


def _holds_rejects(path: Path) -> bool:
    """Whether convert wrote it."""
    try:
        with path.open("rb") as file:
            return {"source", "row", "reason", "raw"} <= set(json.loads(file.readline()))
    except (OSError, ValueError, TypeError):
        return False


def _check_free_for_rejects(path: Path) -> None:
    if path.exists() and not _holds_rejects(path):
        raise CurateError(
            f"{path} was not written by curate, and the rejected rows would replace it. Move it, or choose another -o."
        )


def _format(path: Path | None, asked: str | None) -> OutputFormat:
    by_name = format_of(path) if path else None
    if asked and by_name and parse_format(asked) != by_name:
        raise CurateError(f"--format {asked} contradicts the name {path}. Leave --format out.")
    if path and not (asked or by_name):
        raise CurateError(
            f"{path} names no output format. End it in .parquet, .jsonl or .jsonl.gz (.bz2, .xz, .zst)."
        )
    return by_name or parse_format(asked or "jsonl")


def _check_free(path: Path | None, inputs: Sequence[str | Path], overwrite: bool) -> None:
    if path is None or not os.path.exists(path):
        return
    if any(os.path.exists(item) and path.samefile(item) for item in inputs):
        raise CurateError(
            f"{path} is an input, and curate never changes its input. Name another file with -o."
        )
    if not path.is_file():
        raise CurateError(
            f"{path} is not a file, and convert writes one. Name a file with -o, or - for a pipe."
        )
    if not overwrite:
        raise CurateError(f"{path} exists already. Name another file with -o, or add --overwrite.")


def _chunks(corpus: Corpus, workers: int | None) -> Iterator[Chunk]:
    """Workers pay only for a dump's markup: any other row costs less to read than to pass between processes."""
    markup = sum(source.size for source in corpus.sources if format_named(source.format).strips_markup)
    count = workers if markup >= _WORTH_WORKERS_BYTES else 1
    return map_chunks(corpus, _worker, count, "Converting")


def _worker() -> Callable[[Chunk], Chunk]:
    return lambda chunk: Chunk(
        chunk.table, chunk.layout, chunk.source, chunk.rows, rejected=chunk.rejected, lines=chunk.lines
    )
