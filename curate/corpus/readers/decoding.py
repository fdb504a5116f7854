"""Lines of a text file, in whatever encoding it was saved."""

import io
import re
from collections.abc import Iterator

from curate.base.console import warn
from curate.corpus.jsonlines import BadRow
from curate.corpus.limits import MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Style
from curate.corpus.streams import SAMPLE_BYTES, Opened, head

# The ones that English text is saved in. A wider field only adds wrong guesses.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def sampled(source: Source) -> tuple[str, Style]:
    """The start of the file, with its encoding and line ending."""
    import chardet

    start = head(source.location)
    found = chardet.detect(start, max_bytes=SAMPLE_BYTES, compat_names=False, include_encodings=_ENCODINGS)
    encoding = found["encoding"] or "utf-8"
    if encoding not in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):  # The last three have a mark.
        warn(f"{source.name} is not UTF-8, so it is read as {encoding}. If that is wrong, save it as UTF-8.")
    sample = start.decode(encoding, "replace")
    newline = re.search(r"\r\n?|\n", sample)
    return sample, Style(encoding=encoding, newline=newline.group() if newline else "\n")


def text_lines(file: Opened, source: Source, newline: str) -> Iterator[str]:
    """Lines with their ends. A byte that doesn't decode stays, for `undecodable` to find."""
    text = io.TextIOWrapper(file.data, source.style.encoding, "surrogateescape", newline)
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_BYTES + 1), ""), 1):
            if len(line) > MAX_ROW_BYTES:
                raise too_large(f"{source.name}, line {number}")
            yield line
    finally:
        if not text.closed:
            text.detach()


def undecodable(text: str, encoding: str) -> BadRow | None:
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return BadRow(f"it is not {encoding}, though the file starts that way")
    return None
