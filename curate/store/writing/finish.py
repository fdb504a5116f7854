"""From a run's parts to its whole corpus and ledger, and its final manifest."""

import glob
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from curate.base.files import replacing, write_text
from curate.base.hashing import file_sha256
from curate.corpus.output import OutputFormat, join_files, open_writer, parse_format
from curate.corpus.schema import Layout
from curate.store.ledger import LEDGER_LAYOUT
from curate.store.manifest import Manifest, Part
from curate.store.names import CARD, DATA, EDITS, LEXICON, REJECTED, part_file, part_name
from curate.store.writing.destination import Destination
from curate.store.writing.own_files import clear_work, sweep
from curate.store.writing.parts import REJECTS, Marker

# Writes a report's files into a folder, and returns their names.
WriteReport = Callable[[Path], Iterable[str]]
# The text of the data set's card, given the patterns of each split's files.
Card = Callable[[dict[str, list[str]]], str]


def finish(
    destination: Destination,
    manifest: Manifest,
    markers: Iterable[Marker],
    write_report: WriteReport,
    card: Card,
) -> None:
    parts: list[Part] = []
    checksums: dict[str, str] = {}
    for marker in markers:
        parts += [marker.part] if marker.part.pieces else []
        checksums |= marker.checksums
    manifest.parts = parts
    rows = {piece.source: piece.end_row for part in parts for piece in part.pieces}
    for source in manifest.sources:
        source["rows"] = rows.get(source["name"], 0)
    _complete_corpus(destination, manifest)
    completed = _complete_ledger(destination, parts)
    report_files = write_report(destination.run)
    write_text(destination.run / CARD, card(_data_patterns(manifest)))
    for name in manifest.plan_tables():
        # A replay has copied them from the run that it follows.
        if (table := destination.work.joinpath(*name.split(".", 1))).exists():
            with replacing(destination.run / name) as partial:
                shutil.copyfile(table, partial)
    written = [
        *manifest.output.files,
        *manifest.table_files(),
        *map(destination.relative, completed),
        *report_files,
        *manifest.plan_tables(),
        CARD,
        LEXICON,
    ]
    manifest.checksums = {
        name: checksums.get(name) or file_sha256(destination.run / name) for name in written
    }
    sweep(destination.run, manifest)
    manifest.finished = True
    manifest.save(destination.run)
    clear_work(destination.run, manifest, locks_too=True)


def _complete_corpus(destination: Destination, manifest: Manifest) -> None:
    if destination.corpus is None or destination.kind == "mirror":
        return
    split_of = manifest.splits_by_source()
    splits = {
        destination.part_file(part.name, split): split
        for part in manifest.parts
        if DATA in part.folders
        for split in [split_of[part.pieces[0].source]]
    }
    for split in destination.splits:
        if split not in splits.values():
            empty = destination.part_file(part_name(0, 0), split)
            _write_empty(empty, destination.format, Layout.from_json(manifest.layout))
            splits[empty] = split
    if destination.kind == "file":
        with replacing(destination.corpus) as partial:
            join_files(list(splits), partial, destination.format)
        return
    manifest.output.files = list(map(destination.relative, splits))
    manifest.output.splits = {
        split: [destination.relative(path) for path in splits if splits[path] == split]
        for split in destination.splits
    }


def _complete_ledger(destination: Destination, parts: list[Part]) -> list[Path]:
    """Returns the files that it wrote."""
    written = []
    if not any(EDITS in part.folders for part in parts):
        written.append(part_file(destination.run, EDITS, part_name(0, 0)))
        _write_empty(written[-1], parse_format("parquet"), LEDGER_LAYOUT)
    if rejects := [
        part_file(destination.work, REJECTS, part.name, ".jsonl") for part in parts if part.rejected_rows
    ]:
        written.append(destination.run / REJECTED)
        with replacing(written[-1]) as partial:
            join_files(rejects, partial, parse_format("jsonl"))
    return written


def _write_empty(path: Path, format: OutputFormat, layout: Layout) -> None:
    with replacing(path) as partial, open_writer(partial, format, layout):
        pass


def _data_patterns(manifest: Manifest) -> dict[str, list[str]]:
    output, split_of = manifest.output, manifest.splits_by_source()
    if output.path is None:
        return {}
    folder = glob.escape(output.path)
    if len(output.splits) == 1 and output.kind != "file":
        pattern = "**" if output.kind == "mirror" else f"part-*.{output.format}"
        return {split: [f"{folder}/{pattern}"] for split in output.splits}
    # datasets fails on a split with no rows.
    filled = {split_of[part.pieces[0].source] for part in manifest.parts if DATA in part.folders}
    return {
        split: [f"{folder}/{split}/part-*.{output.format}"]
        if output.kind == "folder"
        else list(map(glob.escape, files))
        for split, files in output.splits.items()
        if split in filled or not filled
    }
