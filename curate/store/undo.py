"""The input's rows again, from the run folder alone."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import compress, groupby
from pathlib import Path

import numpy as np
import pyarrow as pa

from curate.base.console import warn
from curate.base.errors import CurateError
from curate.base.files import replacing
from curate.corpus.chunk import Chunk, as_strings, take
from curate.corpus.corpus import open_corpus
from curate.corpus.formats.writers import files_by_split, format_of, open_writer, parse_format
from curate.corpus.schema import Layout, is_json
from curate.corpus.streams import is_remote
from curate.store.fields import chunk_from, with_texts
from curate.store.folder import FIELDS, REMOVED, RunFolder
from curate.store.ledger import LEDGER_SCHEMA, Entry, by_row, by_source, by_step, rows_between, rows_with
from curate.store.manifest import Part
from curate.store.replay import reopen_input
from curate.text.change import copy_id
from curate.text.edit import splice

_NOT_ALPHANUMERIC = bytes(code for code in range(256) if not bytes([code]).isalnum())


def write_restored(run: RunFolder, output: str, overwrite: bool) -> int:
    """Write the input's rows as the file `output`, or to stdout for "-", and return their number.

    Several splits need {split} in `output`, or a folder.
    """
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
    chunks, layout, rows = restored(run), Layout.from_json(run.manifest.layout), 0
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


def _check_free(run: RunFolder, path: Path, overwrite: bool) -> None:
    place = path.resolve()
    if place in map(Path.resolve, run.corpus_files()) or place.is_relative_to(run.path.resolve()):
        raise CurateError(f"{path} would become part of the run {run.path}. Choose another -o.")
    if path.exists() and not overwrite:
        raise CurateError(f"{path} already exists. Choose another -o, or add --overwrite.")


def restored(run: RunFolder) -> Iterator[Chunk]:
    """Every row that the run read, in order. Rejected rows were never read, and stay in rejected.jsonl."""
    if not run.corpus_files():
        raise CurateError(f"{run.path} holds no corpus, so there is nothing to undo. Its input is unchanged.")
    check_restorable(run)
    return _restored(run)


def check_restorable(run: RunFolder) -> None:
    """Refuse a corpus or a ledger that has changed since the run, before any row is given out."""
    run.check_corpus()
    run.check_ledger()
    if run.corpus_files() and not run.manifest.checksums:
        _check_without_checksums(run)


def _check_without_checksums(run: RunFolder) -> None:
    """Format 1. Restoring checks the ids, fields and rewrites; the report and the input check the rest."""
    mine, theirs = _digests(_as_reported(run, _restored(run))), _input_digests(run)
    # With another number of rows, a file is read otherwise now, and says nothing of the corpus.
    compared = [source for source in mine if source in theirs and theirs[source][0] == mine[source][0]]
    if any(mine[source] != theirs[source] for source in compared):
        raise _mismatch(run)
    if len(compared) < len(mine):
        warn(f"{run.path} keeps no checksums, so its corpus was checked against its ledger and report alone.")


def _as_reported(run: RunFolder, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """The restored text must have the size that the report counted, and the passages that it quotes."""
    report, size = run.report(), 0
    quoted: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for pool in ("random", "surest", "doubtful"):
        for sample in report["tally"]["samples"].get(f"steps/0/{pool}", ()):
            if sample.get("whole", True):
                passage = sample.get("lead", "") + sample["text"] + sample.get("trail", "")
                quoted[sample["source"]].add((sample["row"], passage))
    for chunk in chunks:
        texts = dict(zip(chunk.rows.tolist(), chunk.texts.fill_null("").to_pylist(), strict=True))
        size += sum(len(text.encode()) for text in texts.values())
        if any(row in texts and _bare(own) not in _bare(texts[row]) for row, own in quoted[chunk.source]):
            raise _mismatch(run)
        yield chunk
    if size != report["corpus"]["before"]["bytes"]:
        raise _mismatch(run)


def _input_digests(run: RunFolder) -> dict[str, tuple[int, bytes]]:
    """None if the input is gone, changed or remote, or a dump, whose markup each release strips otherwise."""
    sources, inputs = run.manifest.sources, run.manifest.inputs
    if not any(map(is_remote, inputs)) and all(source["format"] != "mediawiki" for source in sources):
        with suppress(CurateError):
            return _digests(reopen_input(run).chunks())
    return {}


def _bare(text: str) -> bytes:
    """Its ASCII letters and digits, which no encoding or quoting changes."""
    return text.encode(errors="ignore").translate(None, _NOT_ALPHANUMERIC)


def _digests(chunks: Iterable[Chunk]) -> dict[str, tuple[int, bytes]]:
    """Each source's number of rows, and a hash of their texts."""
    found = {}
    for source, own in groupby(chunks, lambda chunk: chunk.source):
        rows, digest = 0, hashlib.sha256()
        for chunk in own:
            rows += len(chunk)
            for text in chunk.texts.to_pylist():
                digest.update(_bare(text or "") + b"\n")
        found[source] = rows, digest.digest()
    return found


def _restored(run: RunFolder) -> Iterator[Chunk]:
    output = _Rows(run, _tables(run))
    for part in run.manifest.parts:
        yield from _restored_part(run, part, output)
    output.expect_end()


def _restored_part(run: RunFolder, part: Part, output: "_Rows") -> Iterator[Chunk]:
    layout = Layout.from_json(run.manifest.layout)
    ledgers = defaultdict(LEDGER_SCHEMA.empty_table, by_source(run.entries(part)))
    size = sum(piece.end_row - piece.first_row for piece in part.pieces) // part.chunks + 1
    removed = _Rows(run, (pa.table(batch) for batch in run.batches(part, REMOVED, size)))
    fields = _Rows(run, (pa.table(batch) for batch in run.batches(part, FIELDS, size)))
    # With the other fields at hand, only the text comes from the output, whatever its format.
    schema = pa.schema({layout.text_column: pa.large_string()}) if FIELDS in part.folders else layout.schema
    for source, window in _windows(part, size):
        entries = rows_between(ledgers[source], window[0], window[-1])
        dropped = np.isin(window, rows_with(entries, "drop_row"))
        repeats = 1 - dropped.astype(np.int64) + np.isin(window, rows_with(entries, "copy_row"))
        kept = output.pieces(int(repeats.sum()))
        table = _merged(_as_one(kept, schema, run), removed, dropped, repeats, run)
        if FIELDS in part.folders:
            chunk = chunk_from(fields.take(len(window)), layout)
            if not run.manifest.checksums:
                _check_fields(kept, chunk, dropped, repeats, run)
        else:
            chunk = Chunk.of(table, layout)
        texts = as_strings(table[layout.text_column]).to_pylist()
        for row, own in by_row(entries):
            doc = int(np.searchsorted(window, row))
            if own[0]["id"] not in (None, chunk.ids[doc], copy_id(chunk.ids[doc])):
                raise _mismatch(run)
            if not dropped[doc]:
                texts[doc] = _reverted(texts[doc] or "", own, run)
        chunk = with_texts(chunk, pa.array(texts, pa.large_string()))
        chunk.source, chunk.rows = source, window
        yield chunk


def _windows(part: Part, size: int) -> Iterator[tuple[str, np.ndarray]]:
    for piece in part.pieces:
        rows = np.setdiff1d(np.arange(piece.first_row, piece.end_row), piece.rejected_rows)
        yield from ((piece.source, rows[start : start + size]) for start in range(0, len(rows), size))


def _check_fields(
    kept: list[pa.Table], fields: Chunk, dropped: np.ndarray, repeats: np.ndarray, run: RunFolder
) -> None:
    """The corpus's plain strings and whole numbers must be those of the rows that should stand there."""
    places = (np.cumsum(repeats) - repeats)[~dropped].tolist()
    for field in fields.layout.schema:
        is_plain = field.type in (pa.string(), pa.large_string()) or pa.types.is_integer(field.type)
        if not is_plain or field.name in (fields.layout.text_column, *fields.layout.json_fields):
            continue
        if all(field.name in table.column_names and not is_json(table.field(field.name)) for table in kept):
            found = [value for table in kept for value in table[field.name].to_pylist()]
            wanted = compress(fields.table[field.name].to_pylist(), ~dropped)
            if any(
                value is not None and str(found[place]) != str(value)
                for place, value in zip(places, wanted, strict=True)
            ):
                raise _mismatch(run)


def _merged(
    kept: pa.Table, removed: "_Rows", dropped: np.ndarray, repeats: np.ndarray, run: RunFolder
) -> pa.Table:
    """The output's rows less the copies, with the dropped rows back in their places."""
    lost = _as_one(removed.pieces(int(dropped.sum())), kept.schema, run)
    places = np.where(dropped, len(kept) + np.cumsum(dropped) - 1, np.cumsum(repeats) - repeats)
    return take(pa.concat_tables([kept, lost]), places)


def _reverted(text: str, entries: Sequence[Entry], run: RunFolder) -> str:
    for own in reversed(by_step(entries)):
        if any(entry["op"] == "copy_row" for entry in own):
            continue  # This step edited the copy, and `text` is the original.
        replacements, shift = [], 0
        for entry in own:
            start = entry["start"] + shift
            end = start + len(entry["after"])
            if end > len(text) or text[start:end] != entry["after"]:
                raise _mismatch(run)
            replacements.append((start, end, entry["before"]))
            shift += len(entry["after"]) - len(entry["before"])
        text = splice(text, replacements)
    return text


def _tables(run: RunFolder) -> Iterator[pa.Table]:
    manifest = run.manifest
    for number, file in enumerate(run.corpus_files()):
        encoding = quoting = None
        # A mirror is saved as its input was, though its edited text may suggest another quoting.
        if manifest.output.kind == "mirror":
            encoding, quoted = manifest.settings.get("encoding"), manifest.sources[number].get("quoted")
            quoting = manifest.settings.get("quoting") if quoted is None else "csv" if quoted else "none"
        with run.reading_as_it_did():
            corpus = open_corpus([file], text_column=manifest.text_column, encoding=encoding, quoting=quoting)
        yield from (chunk.table for chunk in corpus.chunks())


def _as_one(tables: list[pa.Table], schema: pa.Schema, run: RunFolder) -> pa.Table:
    try:
        cast = [table.select(schema.names).cast(schema) for table in tables]
    except (KeyError, ValueError, pa.ArrowException) as error:
        raise _mismatch(run) from error
    return pa.concat_tables([schema.empty_table(), *cast])


class _Rows:
    """Tables, handed out by the number of rows."""

    def __init__(self, run: RunFolder, tables: Iterable[pa.Table]) -> None:
        self._run, self._tables = run, iter(tables)
        self._held = pa.table({})

    def pieces(self, count: int) -> list[pa.Table]:
        pieces = []
        while count:
            if not len(self._held):
                self._held = next(self._tables, None)
                if self._held is None:
                    raise _mismatch(self._run)
            pieces.append(self._held.slice(0, min(count, len(self._held))))
            self._held, count = self._held.slice(len(pieces[-1])), count - len(pieces[-1])
        return pieces

    def take(self, count: int) -> pa.Table:
        return pa.concat_tables(self.pieces(count))

    def expect_end(self) -> None:
        if len(self._held) or any(map(len, self._tables)):
            raise _mismatch(self._run)


def _mismatch(run: RunFolder) -> CurateError:
    return CurateError(
        f"The corpus of {run.path} has changed since the run, and does not match its ledger. "
        "Restore its files, or make the run again with --overwrite."
    )
