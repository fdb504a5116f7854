"""One JSON array of objects, streamed."""

import codecs
import json
import re
from collections.abc import Iterator

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.decoding import KEEP_BAD_BYTES
from curate.corpus.formats.common.records import Block, RecordFormat
from curate.corpus.formats.format import Request, Writer
from curate.corpus.formats.jsonl_file import JsonLines, blocks_of, json_encoding
from curate.corpus.sizes import CHUNK_BYTES, MAX_DEPTH, MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Span, Style
from curate.corpus.streams import Opened, head

_NOT_SPACE = re.compile(r"[^ \t\r\n]")
# A string can't hold a raw line break, so these all lie between tokens.
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")
# Only finds where a value ends; its numbers are read later, with the row.
_SKIMMER = json.JSONDecoder(parse_int=str)


class _Cursor:
    """A window that moves along the decoded file."""

    def __init__(self, file: Opened, source: Source) -> None:
        self._data, self._name = file.data, source.name
        self._decoder = codecs.getincrementaldecoder(source.style.encoding)(KEEP_BAD_BYTES)
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self.advance(len(self._text) - self._at)
            if not self._read_more():
                return ""
        self.advance(found.start() - self._at)
        return found.group()

    def advance(self, count: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + count)
        self._at += count

    def expect(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            raise self.broken(f"expected {' or '.join(allowed)}" if found else "the file ends early")
        self.advance(1)
        return found

    def value(self) -> str:
        while True:
            try:
                length = _SKIMMER.raw_decode(self._text, self._at)[1] - self._at
                # A number could go on past the window.
                if (
                    self._text[self._at] in '{["'
                    or len(self._text) - self._at > length + 2
                    or not self._read_more()
                ):
                    break
            except RecursionError:
                raise self.broken(f"it nests deeper than the limit of {MAX_DEPTH} levels") from None
            except json.JSONDecodeError as error:
                at_edge = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if len(self._text) - self._at > MAX_ROW_BYTES:
                    raise too_large(f"{self._name}, line {self.line}") from None
                if not (at_edge and self._read_more()):
                    self.line += error.doc.count("\n", self._at, error.pos)
                    raise self.broken(error.msg.removesuffix(" at").removesuffix(" starting")) from None
        if length > MAX_ROW_BYTES:
            raise too_large(f"{self._name}, line {self.line}")
        text = self._text[self._at : self._at + length]
        self.advance(length)
        if length > CHUNK_BYTES:  # Let go of the window that grew to hold it.
            self._text, self._at = self._text[self._at :], 0
        return text

    def broken(self, cause: str) -> CurateError:
        return CurateError(
            f"{self._name}, line {self.line} is not part of a whole JSON array ({cause}). "
            "Fix it or, if the file is cut short, copy it again."
        )

    def _read_more(self) -> bool:
        # Doubling keeps the time linear in the length of a long value.
        data = self._data.read(max(CHUNK_BYTES, len(self._text) - self._at))
        more = self._decoder.decode(data, final=not data)
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(data or more)


def _elements(cursor: _Cursor) -> Iterator[tuple[int, str]]:
    """Each element on one line, with the line where it starts."""
    cursor.expect("[")
    if cursor.peek() == "]":
        cursor.advance(1)
    else:
        while True:
            cursor.peek()
            yield cursor.line, _LINE_BREAK.sub("", cursor.value())
            if cursor.expect(",]") == "]":
                break
    if cursor.peek():
        raise cursor.broken("more follows its end")


class JsonArrayWriter(Writer):
    def start(self) -> None:
        self.file.write(b"[")
        self._separator = b"\n"

    def write(self, chunk: Chunk) -> None:
        for line in self.lines_of(chunk):
            self.file.write(self._separator)
            self.file.write(line.rstrip())
            self._separator = b",\n"

    def finish(self) -> None:
        self.file.write(b"\n]\n")


class JsonArray(RecordFormat):
    suffixes = ("json",)
    writer = JsonArrayWriter

    def recognises(self, suffix: str, start: str) -> bool:
        """An array is often named as JSON Lines, and the other way round."""
        if suffix in self.suffixes:
            return start.startswith("[")
        return suffix in ("", *JsonLines.suffixes) and bool(re.match(r"\[\s*[{\]]", start))

    def style(self, source: Source, request: Request) -> Style:
        return Style(json_encoding(head(source.location, 4), request, source.name))

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        return blocks_of(_elements(_Cursor(file, source)), source.style.encoding)
