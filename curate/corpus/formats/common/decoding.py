"""Lines of a text file: in the encoding of its byte-order mark, or else in UTF-8 or the one given."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

from curate.base.errors import CurateError
from curate.corpus.formats.common.jsonlines import BadRow, not_decoded
from curate.corpus.sizes import MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Style
from curate.corpus.streams import head, opened

# An error handler like surrogateescape, which refuses the bytes below 0x80 that broken UTF-16 has.
KEEP_BAD_BYTES = "curate.keep-bad-bytes"
_BAD_BYTE = re.compile("[\udc00-\udcff]")


def _keep_bad_bytes(error: UnicodeError) -> tuple[str | bytes, int]:
    if isinstance(error, UnicodeDecodeError):
        return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end
    assert isinstance(error, UnicodeEncodeError)
    return bytes(ord(kept) & 0xFF for kept in error.object[error.start : error.end]), error.end


codecs.register_error(KEEP_BAD_BYTES, _keep_bad_bytes)


def encoding_of(start: bytes, given: str | None, name: str) -> str:
    marked = json.detect_encoding(start)
    if marked in ("utf-8-sig", "utf-16", "utf-32"):  # Its other answers rest on no mark.
        return marked
    if given in ("utf-16", "utf-32") and start:
        raise CurateError(f"{name} has no byte-order mark. Give --encoding {given}-le or {given}-be.")
    return given or "utf-8"


def text_style(source: Source, given: str | None) -> Style:
    """`newline` is the first line's, for writing the file back: any line end is read as one."""
    encoding = encoding_of(head(source.location, 4), given, source.name)
    with opened(source.location) as file:
        line = next(text_lines(file.data, source.name, encoding), "")
    return Style(encoding, next(filter(line.endswith, ("\r\n", "\r")), "\n"))


def text_lines(data: BinaryIO, name: str, encoding: str) -> Iterator[str]:
    """Lines with their ends. A byte that doesn't decode stays, for `undecodable` to find."""
    text = io.TextIOWrapper(data, encoding, KEEP_BAD_BYTES, newline="")

    def within_limit(number: int, line: str) -> str:
        if len(line) > MAX_ROW_BYTES:
            raise too_large(f"{name}, line {number}")
        return line

    try:
        # Unlike a loop's variable, map keeps no long line alive.
        yield from map(within_limit, count(1), iter(lambda: text.readline(MAX_ROW_BYTES + 1), ""))
    finally:
        if not text.closed:
            text.detach()


def undecodable(text: str, encoding: str) -> BadRow | None:
    if not text.isascii() and (kept := _BAD_BYTE.search(text)):
        return not_decoded(encoding, ord(kept[0]) & 0xFF)
    # Scraped text has a NUL here and there. UTF-16 has one in each letter.
    if "\0" in text and 4 * text.count("\0") >= len(text):
        return BadRow("it is full of NULs, as binary files are (for UTF-16 text, give --encoding utf-16-le)")
    return None


def as_bytes(text: str) -> bytes:
    """UTF-8, with the bytes that did not decode as they were."""
    return text.encode(errors=KEEP_BAD_BYTES)
