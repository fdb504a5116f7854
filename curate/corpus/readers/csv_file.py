"""CSV and TSV. Every cell is a string, so `null` stays a word and `007` keeps its zeros."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import clevercsv

from curate.base.console import say
from curate.base.errors import CurateError
from curate.corpus.formats import split_name
from curate.corpus.jsonlines import BadRow
from curate.corpus.layout import text_candidates
from curate.corpus.limits import MAX_ROW_BYTES, too_large
from curate.corpus.readers.decoding import sampled, text_lines, undecodable
from curate.corpus.readers.reader import Request
from curate.corpus.readers.records import Block, RecordReader, Row, gathered
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import Opened, opened

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 30


def _cells_in(line: str, separator: str = f"[{_DELIMITERS}]") -> list[str]:
    return [text for cell in re.split(separator, line) if (text := cell.strip(' "\r\n'))]


def _header_line(lines: list[str], wanted: str | None) -> int:
    """The line that names the text column, if all above it could be titles. Otherwise the first with cells."""
    cells = list(map(_cells_in, lines))
    for name in (wanted or "text", wanted):
        index = next((index for index, row in enumerate(cells) if text_candidates(row, name)), None)
        if index is not None and _are_titles(lines[:index], len(cells[index])):
            return index
    return next((index for index, row in enumerate(cells[:4]) if len(row) > 1), 0)


def _are_titles(lines: list[str], width: int) -> bool:
    """As opposed to a header and rows, above a row that happens to hold the word "text"."""
    if not lines or not _cells_in(lines[-1]):
        return width > 1 or len(lines) < 5
    widest = max(len(_cells_in(line, f"[{_DELIMITERS}](?! )")) for line in lines)
    return widest < width or lines[0].startswith(("#", "sep="))


def _rows(lines: Iterable[str], style: Style) -> "csv._reader":  # type: ignore[name-defined]
    csv.field_size_limit(max(MAX_ROW_BYTES, csv.field_size_limit()))
    return csv.reader(
        islice(lines, style.preamble, None),
        delimiter=style.delimiter,
        quoting=csv.QUOTE_MINIMAL if style.quoted else csv.QUOTE_NONE,
        skipinitialspace=style.spaced,
        strict=True,
    )


def _quotes_are_text(sample: str, style: Style) -> bool:
    """Many programs write TSV with no quoting, so a cell may just begin with a quotation."""
    try:
        list(_rows(io.StringIO(sample, newline=""), style))
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip().encode(errors="replace").decode() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


class CsvReader(RecordReader):
    def style(self, source: Source, request: Request) -> Style:
        sample, style = sampled(source)
        lines = list(islice(io.StringIO(sample, newline=""), _MOST_TITLE_LINES)) or [""]
        preamble = _header_line(lines, request.text_column)
        if any(map(_cells_in, lines[:preamble])):
            say(
                f"{source.name}: line {preamble + 1} is read as the header, and what stands above it as a title."
            )
        header = lines[preamble].strip("\r\n")
        # The header alone, since prose is full of the characters that could be separators.
        dialect = clevercsv.Sniffer().sniff(header[:2000] or "text", delimiters=_DELIMITERS)
        delimiter = (dialect and dialect.delimiter) or ("," if split_name(source.name)[1] == "csv" else "\t")
        spaced = 0 < header.count(delimiter) == header.count(f"{delimiter} ")
        style = replace(style, delimiter=delimiter, preamble=preamble, spaced=spaced)
        return replace(style, quoted=not (delimiter == "\t" and _quotes_are_text(sample, style)))

    def header(self, source: Source, request: Request) -> list[str]:
        with opened(source.location) as file:
            return _names(next(_cells(file, source), (0, []))[1])

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        return gathered(_records(file, source))


def _cells(file: Opened, source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not a blank line, with the line where it starts."""
    rows = _rows(text_lines(file, source, newline=""), source.style)
    line = source.style.preamble + 1
    try:
        for cells in rows:
            if cells:
                yield line, cells
            line = source.style.preamble + rows.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_large(f"{source.name}, line {line}") from None
        # No row can be set aside here, since there is no telling where this one ends.
        raise CurateError(
            f"{source.name}, line {line} has a quotation mark that is not closed or not doubled "
            f"({error}). Fix it or, if the file is cut short, copy it again."
        ) from None


def _records(file: Opened, source: Source) -> Iterator[tuple[Row, int, int]]:
    rows, style = _cells(file, source), source.style
    header = next(rows, (0, []))[1]
    names = _names(header)
    # Cells past the last heading may be left out: spreadsheets pad rows, and not always evenly.
    needed = max((number for number, cell in enumerate(header, 1) if cell.strip()), default=0)
    for line, cells in rows:
        content = "".join(cells)
        if len(names) > 1 and not content.strip():
            continue
        row: Row = dict(zip(names, cells, strict=False))
        if len(cells) < needed or any(cells[len(names) :]):
            row = (
                BadRow(f"it has {len(cells)} cells and the header has {len(names)}"),
                _as_written(cells, style),
            )
        elif fault := undecodable(content, style.encoding):
            row = fault, _as_written(cells, style)
        yield row, line, len(content) + len(cells)


def _as_written(cells: list[str], style: Style) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=style.delimiter).writerow(cells)
    return line.getvalue()[:-2].encode(errors="surrogateescape")


READER = CsvReader()
