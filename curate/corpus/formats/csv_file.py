"""CSV and TSV. Every cell is a string, so `null` stays a word and `007` keeps its zeros."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from curate.base.console import say, warn
from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.decoding import as_bytes, text_lines, text_style, undecodable
from curate.corpus.formats.common.jsonlines import BadRow
from curate.corpus.formats.common.lines import TextWriter
from curate.corpus.formats.common.records import Block, RecordFormat, Row, gathered
from curate.corpus.formats.format import Request
from curate.corpus.formats.recognise import split_name
from curate.corpus.schema import text_candidates
from curate.corpus.sizes import CHUNK_BYTES, MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import Opened, opened

QUOTING_CURE = "If quotation marks are plain text in this file, give --quoting none"

_OPENED = re.compile(r'"(?:[^"]++|"")*+')
_ENCLOSED = re.compile(_OPENED.pattern + '"')
_ROW_NUMBER = re.compile(r"[0-9]{1,18}")
_BACKSLASHED = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def in_doubt(name: str, line: int, cause: str) -> CurateError:
    return CurateError(
        f"{name}, line {line} has {cause}, so the quoting is in doubt. "
        f"{QUOTING_CURE}; if they enclose cells, give --quoting csv."
    )


def tabs_are_quoted(lines: Iterable[tuple[int, str]], name: str) -> bool:
    """Some programs quote TSV as they do CSV, and others never quote. `lines` start at the header."""
    header_line = width = enclosed_at = 0
    has_escapes = has_strays = False
    for number, line in lines:
        if not header_line:
            header_line, width = number, line.count("\t") + 1
        if line.count("\t") + 1 != width and line.strip():
            return True  # Only quoting can make a row of this line.
        for cell in line.rstrip("\r\n").split("\t") if '"' in line else ():
            if _ENCLOSED.fullmatch(cell):
                enclosed_at = enclosed_at or number
                has_escapes |= '""' in cell or number == header_line
            elif _BACKSLASHED.fullmatch(cell):
                raise in_doubt(name, number, "a quotation mark after a backslash")
            elif width == 1 and _OPENED.fullmatch(cell):
                raise in_doubt(name, number, "a quotation mark that does not close on that line")
            elif '"' in cell:
                has_strays = True
    if enclosed_at and has_escapes == has_strays:
        raise in_doubt(name, enclosed_at, "a cell between quotation marks")
    return not has_strays


def look_like_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one quoted row could be several rows that two stray marks have joined."""
    if width == 1:
        return False
    # In prose, a comma or semicolon comes before a space, or inside a number.
    separator = re.compile(
        {",": r",(?!\s|(?<=\d,)\d{3}\b)", ";": r";(?!\s)"}.get(delimiter, f"[{delimiter}]")
    )

    def form(line: str) -> tuple[bool, ...]:
        first = line.partition(delimiter)[0]
        is_wide = len(separator.findall(line.rstrip("\r\n"))) >= width - 1
        return (is_wide,) if lines[0].startswith('"') else (is_wide, first.isdigit(), " " in first)

    if not (own := form(lines[0]))[0] or any('""' in line for line in lines):
        return False
    alike = [form(line) == own for line in lines[1:] if line.strip()]
    return 2 * sum(alike) >= len(alike)


_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 30
_MOST_HEADER_CHARACTERS = 20_000


def _cells_in(line: str, separator: str = f"[{_DELIMITERS}]") -> list[str]:
    cells = re.findall(f' *"[^"]*"?|(?:(?!{separator}).)+', line)
    return [text for cell in cells if (text := cell.strip(' "\r\n'))]


def _header_line(lines: list[str], wanted: str | None) -> int:
    """The line that names the text column, if all above it could be titles. Otherwise the first with cells."""
    cells = list(map(_cells_in, lines))
    if found := [index for index, row in enumerate(cells) if text_candidates(row, wanted)]:
        index, *later = found
        # A title such as "Content", right above a header of several columns.
        below = next((below for below in range(index + 1, len(cells)) if cells[below]), index)
        is_title = len(cells[index]) == 1 < len(cells[below]) and not text_candidates(cells[index], "text")
        index = below if is_title and below in later else index
        if _are_titles(lines[:index], len(cells[index])):
            return index
    return next((index for index, row in enumerate(cells[:4]) if len(row) > 1), 0)


def _are_titles(lines: list[str], width: int) -> bool:
    """As opposed to a header and rows, above a row that happens to hold the word "text"."""
    if not lines or not _cells_in(lines[-1]):
        return width > 1 or len(lines) < 5
    others = [line for line in lines if not line.startswith(("#", "sep="))]
    return all(len(_cells_in(line, f"[{_DELIMITERS}](?! )")) < width for line in others)


def _names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


class CsvWriter(TextWriter):
    def start(self) -> None:
        super().start()
        self._write_rows([self.layout.schema.names])

    def write(self, chunk: Chunk) -> None:
        self._write_rows(row.values() for row in self.rows_of(chunk))

    def _write_rows(self, rows: Iterable[Iterable[object]]) -> None:
        """Quotes as `csv.writer` does, which would hold a long cell twice more, at four bytes a character."""
        style = self.style
        special = re.compile(f'["\r\n{style.delimiter}]')
        for row in rows:
            cells = ["" if cell is None else str(cell) for cell in row]
            for number, cell in enumerate(cells, 1):
                mark = '"' if style.quoted and (special.search(cell) or cells == [""]) else ""
                self.write_text(mark)
                for start in range(0, len(cell), CHUNK_BYTES):
                    self.write_text(cell[start : start + CHUNK_BYTES].replace('"', '"' + mark))
                self.write_text(mark + (style.delimiter if number < len(cells) else style.newline))


class Csv(RecordFormat):
    suffixes = ("csv", "tsv", "tab")
    writer = CsvWriter

    def style(self, source: Source, request: Request) -> Style:
        import clevercsv

        style = text_style(source, request.encoding)
        with opened(source.location) as file:
            start = islice(text_lines(file.data, source.name, style.encoding), _MOST_TITLE_LINES)
            lines = [line[:_MOST_HEADER_CHARACTERS] for line in start] or [""]
        preamble = _header_line(lines, request.text_column)
        for number, line in enumerate(lines[: preamble + 1], 1):
            if fault := undecodable(line, style.encoding):
                raise CurateError(f"{source.name}, line {number} can't be read: {fault}.")
        if any(map(_cells_in, lines[:preamble])):
            say(
                f"{source.name}: line {preamble + 1} is read as the header, and what stands above it as a title."
            )
        header = lines[preamble].strip("\r\n")
        # The header alone, since prose is full of the characters that could be separators.
        dialect = clevercsv.Sniffer().sniff(header[:2000] or "text", delimiters=_DELIMITERS)
        delimiter = (dialect and dialect.delimiter) or ("," if split_name(source.name)[1] == "csv" else "\t")
        spaced = 0 < header.count(delimiter) == header.count(f"{delimiter} ")
        style = replace(
            style, delimiter=delimiter, preamble=preamble, spaced=spaced, mirrored=request.mirrored
        )
        quoted = request.quoting == "csv" if request.quoting else _is_quoted(replace(source, style=style))
        return replace(style, quoted=quoted)

    def header(self, source: Source, request: Request) -> list[str]:
        with opened(source.location) as file:
            return _names(next(_rows(file, source), _NO_ROW).cells)

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        return gathered(_records(file, source))


class _Row(NamedTuple):
    cells: list[str]
    # The line where it starts.
    line: int
    written: list[str]


_NO_ROW = _Row([], 0, [])


def _lines(file: Opened, source: Source) -> Iterator[str]:
    lines = text_lines(file.data, source.name, source.style.encoding)
    return islice(lines, source.style.preamble, None)


def _rows(file: Opened, source: Source) -> Iterator[_Row]:
    """Each row that is not a blank line."""
    style, line = source.style, source.style.preamble + 1
    written: list[str] = []

    def noted(text: str) -> str:
        written.append(text)
        return text

    csv.field_size_limit(max(MAX_ROW_BYTES, csv.field_size_limit()))
    quoting: Any = csv.QUOTE_MINIMAL if style.quoted else csv.QUOTE_NONE
    lines = map(noted, _lines(file, source))
    new_reader = partial(
        csv.reader,
        lines,
        delimiter=style.delimiter,
        quoting=quoting,
        skipinitialspace=style.spaced,
        strict=True,
    )
    reader = new_reader()
    try:
        while (cells := next(reader, None)) is not None:
            if sum(map(len, written)) > CHUNK_BYTES:
                reader = (
                    new_reader()
                )  # A reader keeps a buffer of four bytes for each character of its longest cell.
            row, line, written = _Row(cells, line, written), line + len(written), []
            if cells:
                yield row
            elif style.mirrored:
                yield row._replace(cells=[""])
    except csv.Error as error:
        if "field limit" in str(error) and len(written) == 1:
            raise too_large(f"{source.name}, line {line}") from None
        # No row can be set aside here, since there is no telling where this one ends.
        raise CurateError(
            f"{source.name}, line {line} has a quotation mark that is not closed or not doubled "
            f"({error}). {QUOTING_CURE}; otherwise fix it or, if it is cut short, copy it again."
        ) from None


def _is_quoted(source: Source) -> bool:
    if source.style.delimiter == "\t":
        with opened(source.location) as file:
            if not tabs_are_quoted(enumerate(_lines(file, source), source.style.preamble + 1), source.name):
                return False
    with opened(source.location) as file:
        _check_no_rows_joined(_rows(file, source), source)
    return True


def _check_no_rows_joined(rows: Iterator[_Row], source: Source) -> None:
    """Two stray quotation marks make one valid cell of all the lines between them."""
    delimiter, width = source.style.delimiter, len(next(rows, _NO_ROW).cells)
    cell = f'(?: *{_ENCLOSED.pattern}|[^"{delimiter}]*+)'
    well_quoted = re.compile(f"{cell}(?:[{delimiter}]{cell})*+\\s*")
    # The first line and the number of lines of each kind of row that spans several.
    unescaped = row_like = numbered = None
    spanning = lead = 0
    has_strays = has_escapes = False
    next_number = ""
    for cells, line, written in rows:
        if numbered and cells[0] != next_number:
            break
        numbered, whole = None, "".join(written)
        has_strays = has_strays or ('"' in whole and not well_quoted.fullmatch(whole))
        has_escapes |= '""' in whole
        if len(written) > 1:
            place, spanning = (line, len(written)), spanning + 1
            unescaped = unescaped or (None if '""' in whole else place)
            alike = look_like_rows(written, delimiter, width)
            row_like, lead = row_like or (place if alike else None), lead + (1 if alike else -1)
            if alike and _ROW_NUMBER.fullmatch(cells[0]):
                next_number = str(int(cells[0]) + 1).zfill(len(cells[0]))
                numbered = place if written[1].startswith(next_number + delimiter) else None
        del whole, cells[:], written[:]
    # The row with the next number is inside the cell, and not after it. Or no program that quotes wrote the
    # file. Or such cells look like rows, and not just the few that do so by chance among many.
    if joined := numbered or (has_strays and unescaped) or (lead >= 0 and row_like):
        raise in_doubt(
            source.name, joined[0], f"a quotation mark that would join {joined[1]:,} rows into one"
        )
    # An export of a cell with line breaks has the very same bytes, so this can't be refused.
    if unescaped and width == 1 and spanning <= 2 and not has_escapes:
        warn(
            f"{source.name}, line {unescaped[0]} opens a quotation mark that makes one document of "
            f"{unescaped[1]:,} lines. {QUOTING_CURE}."
        )


def _records(file: Opened, source: Source) -> Iterator[tuple[Row, int, int]]:
    rows, style = _rows(file, source), source.style
    header, _, written = next(rows, _NO_ROW)
    names, header_text = _names(header), "".join(written)
    # Cells past the last heading may be left out: spreadsheets pad rows, and not always evenly.
    needed = max((number for number, cell in enumerate(header, 1) if cell.strip()), default=0)
    for cells, line, written in rows:
        whole = "".join(written)
        # Files joined with cat repeat their header.
        may_be_padding = len(names) > 1 and not style.mirrored
        if may_be_padding and (whole.lstrip("\ufeff") == header_text or not any(map(str.strip, cells))):
            continue
        fault = undecodable(whole, style.encoding)
        if not fault and (len(cells) < needed or any(cells[len(names) :])):
            hint = " (see --quoting for its quotation marks)" * ('"' in whole)
            fault = BadRow(f"it has {len(cells)} cells and the header has {len(names)}{hint}")
        row: Row = (fault, as_bytes(whole.rstrip("\r\n"))) if fault else dict(zip(names, cells, strict=False))
        size = len(whole)
        del whole, cells[:], written[:]  # A long row would otherwise be held several times over.
        yield row, line, size
