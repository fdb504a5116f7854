"""Runs of format 1, which recorded neither checksums nor how their text files were saved.

The release that wrote them guessed each file's encoding and quoting from its start. Its guesses are made
again here, and where they are in doubt, the size of the text in the run's report decides.
"""

import codecs
import csv
import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby, product
from typing import TYPE_CHECKING, Any

import pyarrow.compute as pc

from curate.base.console import warn
from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.formats.recognise import split_name
from curate.corpus.formats.table import format_named
from curate.corpus.locate.inputs import find_sources
from curate.corpus.streams import head, is_remote, reading
from curate.store.restore import Reading, chunks_in, mismatch, restored_rows

if TYPE_CHECKING:
    from curate.store.folder import RunFolder

_GUESSED_FORMATS = ("text", "csv", "json", "jsonl", "wikiextractor")
_GUESSED_FROM_BYTES = 1 << 20
_NOT_ALPHANUMERIC = bytes(code for code in range(256) if not bytes([code]).isalnum())


def input_sources(run: "RunFolder") -> list[dict[str, Any]]:
    """The manifest's sources, each with the encoding and quoting that the run read it in."""
    records = run.manifest.sources
    if not any(record["format"] in _GUESSED_FORMATS for record in records):
        return records

    def with_readings(readings: list[Reading]) -> list[dict[str, Any]]:
        return [record | own for record, own in zip(records, readings, strict=True)]

    files = [source.location for source in find_sources(run.inputs(), records).sources]
    return with_readings(
        _confirmed(run, files, "before", lambda readings: run.open_input(with_readings(readings)).chunks())
    )


def mirror_readings(run: "RunFolder") -> list[Reading]:
    """How each file of a mirror was saved, which is as its input was read."""
    files, column = run.corpus_files(), run.manifest.text_column

    def chunks(readings: list[Reading]) -> Iterator[Chunk]:
        for file, own in zip(files, readings, strict=True):
            yield from chunks_in(file, column, own)

    return _confirmed(run, list(map(str, files)), "after", chunks)


def _confirmed(
    run: "RunFolder", files: list[str], side: str, read: Callable[[list[Reading]], Iterable[Chunk]]
) -> list[Reading]:
    """The likeliest way to read all the files that gives as much text as the report counted."""
    options = [
        _readings(file, record["format"]) for file, record in zip(files, run.manifest.sources, strict=True)
    ]
    ways: list[list[Reading]] = []
    for way in map(list, zip(*options, strict=True)):
        if way not in ways:
            ways.append(way)
    if len(ways) > 1:
        counted = run.report()["corpus"][side]["bytes"]
        for way in ways:
            with suppress(CurateError):
                if sum(pc.sum(pc.binary_length(chunk.texts)).as_py() or 0 for chunk in read(way)) == counted:
                    return way
    # The checks of the ledger against each row come next, and name the row that differs.
    return ways[0]


def _readings(file: str, format: str) -> list[Reading]:
    """The release's own guess, then its alternatives. Every file has as many, in the same order."""
    encodings: tuple[str | None, ...] = (None,) * 3
    quotings: tuple[str | None, ...] = (None,) * 3
    if format in _GUESSED_FORMATS:
        with reading(file):
            start = head(file, _GUESSED_FROM_BYTES)
        encodings = _encodings(start) if format in ("text", "csv") else (json.detect_encoding(start),) * 3
        if format == "csv":
            quotings = _quotings(file, start.decode(encodings[0] or "utf-8", "replace"))
    return [
        {
            name: value
            for name, value in (("encoding", encoding), ("quoting", quoting))
            if value and value != "utf-8"
        }
        for encoding, quoting in product(encodings, quotings)
    ]


def _encodings(start: bytes) -> tuple[str, str, str]:
    marked = json.detect_encoding(start)
    if marked in ("utf-8-sig", "utf-16", "utf-32"):
        return marked, marked, marked
    # In UTF-16, English has a NUL in each letter.
    if start and 4 * start.count(0) >= len(start):
        wide = "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
        return wide, wide, wide
    is_whole = len(start) < _GUESSED_FROM_BYTES
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252", "cp1252", "cp1252"
    if is_whole:
        return "utf-8", "utf-8", "utf-8"
    # A file that began in plain ASCII was taken for Windows-1252. Edits may have moved a mirror's start.
    return "cp1252" if start.isascii() else "utf-8", "utf-8", "cp1252"


def _quotings(file: str, start: str) -> tuple[str, str, str]:
    """Only a TSV file was read as unquoted, and only if text followed a closing quotation mark."""
    has_tabs = split_name(file)[1] != "csv" or "\t" in start.lstrip().partition("\n")[0]
    if not has_tabs:
        return "csv", "csv", "csv"
    try:
        list(csv.reader(io.StringIO(start, newline=""), delimiter="\t", strict=True))
    except csv.Error as error:
        if "expected after" in str(error):
            return "none", "csv", "none"
    return "csv", "csv", "none"


def check_not_garbled(run: "RunFolder") -> None:
    """For a job that would copy the run's reading of its input into a new corpus."""
    suspects = _read_as_cp1252(run) if run.manifest.format_version == 1 else set()
    if suspects and (names := _garbled(suspects, run.open_input().chunks())):
        raise CurateError(
            f"{names[0]} is UTF-8, but the curate that made {run.path} read it as Windows-1252 and garbled "
            "its accented letters, so that run's edits don't fit the true text. Make the run again."
        )


def warn_if_garbled(run: "RunFolder") -> None:
    """For showing or undoing a run, which need not have its input."""
    if run.manifest.format_version > 1:
        return
    suspects = {own["name"] for own in run.manifest.sources if own["format"] in ("text", "csv")}
    verb = "seems to be"
    if suspects and not any(map(is_remote, run.manifest.inputs)):
        with suppress(CurateError):
            suspects, verb = _read_as_cp1252(run), "is"
    if suspects:
        for name in _garbled(
            suspects, restored_rows(run) if run.corpus_files() else run.open_input().chunks()
        ):
            warn(
                f"{name} {verb} UTF-8, but the curate that made {run.path} read it as Windows-1252, "
                "so its accented letters are garbled here. Make the run again from that file."
            )


def _read_as_cp1252(run: "RunFolder") -> set[str]:
    return {own["name"] for own in run.sources if own.get("encoding") == "cp1252"}


def _garbled(sources: set[str], chunks: Iterable[Chunk]) -> list[str]:
    """Those whose text holds more than ASCII and, turned back into bytes, is all valid UTF-8."""
    suspects, found = set(sources), set()
    for chunk in chunks:
        if chunk.source in suspects:
            text = "\n".join(filter(None, chunk.texts.to_pylist()))
            try:
                if not text.encode("cp1252").decode().isascii():
                    found.add(chunk.source)
            except UnicodeError:
                suspects.remove(chunk.source)
    return sorted(found & suspects)


def check_without_checksums(run: "RunFolder") -> None:
    """Restoring checks the ids, fields and rewrites; the report and the input check the rest."""
    mine, theirs = _digests(_as_reported(run, restored_rows(run))), _input_digests(run)
    # With another number of rows, a file is read otherwise now, and says nothing of the corpus.
    compared = [source for source in mine if source in theirs and theirs[source][0] == mine[source][0]]
    if any(mine[source] != theirs[source] for source in compared):
        raise mismatch(run)
    if len(compared) < len(mine):
        warn(f"{run.path} keeps no checksums, so its corpus was checked against its ledger and report alone.")


def _as_reported(run: "RunFolder", chunks: Iterable[Chunk]) -> Iterator[Chunk]:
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
            raise mismatch(run)
        yield chunk
    if size != report["corpus"]["before"]["bytes"]:
        raise mismatch(run)


def _input_digests(run: "RunFolder") -> dict[str, tuple[int, bytes]]:
    """None if the input is gone, changed or remote, or a dump, whose markup each release strips otherwise."""
    sources, inputs = run.manifest.sources, run.manifest.inputs
    with suppress(CurateError):
        if not any(map(is_remote, inputs)) and not any(
            format_named(own["format"]).strips_markup for own in sources
        ):
            return _digests(run.open_input().chunks())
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
