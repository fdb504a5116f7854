"""From a run's markers to its report and its final manifest."""

import shutil
from pathlib import Path

from curate.base.files import replacing, write_text
from curate.census.tally import Tally
from curate.corpus.layout import Layout
from curate.corpus.write import OutputFormat, join_files, open_writer, parse_format
from curate.report.build import build_report
from curate.report.card import dataset_card
from curate.report.write import write_report
from curate.run.destination import Destination
from curate.run.occupancy import sweep
from curate.run.parts import REJECTS, markers_of, part_name, read_marker
from curate.store.folder import DATA, EDITS, REJECTED, part_file
from curate.store.ledger import LEDGER_LAYOUT
from curate.store.lexicon import lexicon_of
from curate.store.manifest import Manifest, Part


def finish(destination: Destination, manifest: Manifest) -> None:
    """Every shard must be done. Until the manifest is replaced, this can be cut short and repeated."""
    lexicon = lexicon_of(destination.run, manifest)
    tally, parts = Tally(), []
    for shard in range(manifest.shards):
        for marker in markers_of(destination, shard)[0]:
            part, own = read_marker(marker)
            tally += own
            parts += [part] if part.end_row else []
    manifest.parts = parts
    rows = {part.source: part.end_row for part in parts}
    for source in manifest.sources:
        source["rows"] = rows.get(source["name"], 0)
    _complete_corpus(destination, manifest)
    _complete_ledger(destination, parts)
    report = build_report(tally, lexicon, manifest.steps, [s["name"] for s in manifest.sources])
    write_report(report, destination.run)
    write_text(destination.run / "README.md", dataset_card(report, _data_patterns(manifest)))
    for table in destination.work.glob("plan-*/*.parquet"):
        shutil.copyfile(table, destination.run / f"{table.parent.name}.{table.name}")
    sweep(destination.run, manifest)
    manifest.finished = True
    manifest.save(destination.run)
    shutil.rmtree(destination.work, ignore_errors=True)


def _complete_corpus(destination: Destination, manifest: Manifest) -> None:
    if destination.corpus is None or destination.kind == "mirror":
        return
    files = [destination.part_file(part.name) for part in manifest.parts if DATA in part.folders]
    if not files:
        files = [destination.part_file(part_name(0, 0))]
        _write_empty(files[0], destination.format, Layout.from_json(manifest.layout))
    if destination.kind == "file":
        with replacing(destination.corpus) as partial:
            join_files(files, partial, destination.format)
    else:
        manifest.output.files = list(map(destination.relative, files))


def _complete_ledger(destination: Destination, parts: list[Part]) -> None:
    if not any(EDITS in part.folders for part in parts):
        path = part_file(destination.run, EDITS, part_name(0, 0))
        _write_empty(path, parse_format("parquet"), LEDGER_LAYOUT)
    if rejects := [
        part_file(destination.work, REJECTS, part.name, ".jsonl") for part in parts if part.rejected_rows
    ]:
        with replacing(destination.run / REJECTED) as partial:
            join_files(rejects, partial, parse_format("jsonl"))


def _write_empty(path: Path, format: OutputFormat, layout: Layout) -> None:
    with replacing(path) as partial, open_writer(partial, format, layout):
        pass


def _data_patterns(manifest: Manifest) -> list[str]:
    output = manifest.output
    if output.kind == "folder":
        return [f"{output.path}/*.{output.format}"]
    return [f"{output.path}/**"] if output.kind == "mirror" else output.files
