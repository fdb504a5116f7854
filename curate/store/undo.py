"""`curate undo`: the restored rows as a file."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.corpus.output import files_by_split, format_of, open_writer, parse_format
from curate.corpus.schema import Layout
from curate.store.format1 import warn_if_garbled

if TYPE_CHECKING:
    from curate.store.folder import RunFolder


def write_restored(run: "RunFolder", output: str, overwrite: bool) -> int:
    """Several splits need {split} in `output`, or a folder."""
    split_of = run.manifest.splits_by_source()
    splits = list(dict.fromkeys(split_of.values()))
    if len(splits) > 1 and output != "-" and (Path(output).is_dir() or not Path(output).suffix):
        output = str(Path(output, "{split}.parquet"))
    format = parse_format("jsonl") if output == "-" else format_of(output)
    if format is None:
        raise CurateError(f"{output} is neither a .parquet nor a .jsonl file. Give -o one of those.")
    files = files_by_split(output, splits)
    for file in set(files.values()) - {"-"}:
        _check_free(run, Path(file), overwrite)
    chunks, layout, rows = run.restored(), Layout.from_json(run.manifest.layout), 0
    warn_if_garbled(run)
    with ExitStack() as stack:
        targets = {
            split: sys.stdout.buffer if file == "-" else stack.enter_context(replacing(Path(file)))
            for split, file in files.items()
        }
        writers = {
            split: stack.enter_context(open_writer(target, format, layout))
            for split, target in targets.items()
        }
        for chunk in chunks:
            writers[split_of[chunk.source]].write(chunk)
            rows += len(chunk)
    return rows


def _check_free(run: "RunFolder", path: Path, overwrite: bool) -> None:
    place = path.resolve()
    if place in map(Path.resolve, run.corpus_files()) or place.is_relative_to(run.path.resolve()):
        raise CurateError(f"{path} would become part of the run {run.path}. Choose another -o.")
    if path.exists() and not overwrite:
        raise CurateError(f"{path} already exists. Choose another -o, or add --overwrite.")
