"""Which format a file is in, by its name and its first bytes, and whether it only stands in for the data."""

import json
import mimetypes
import re
from pathlib import PurePosixPath

from curate.base.errors import CurateError
from curate.corpus.formats.table import all_formats, is_data_suffix, own_formats
from curate.corpus.source import COMPRESSIONS
from curate.corpus.streams import head, open_raw

_DOWNLOAD = "Download it again, checking the address and your access."
_EXPORT = "Export its text as CSV, JSONL or plain text."
_UNPACK = "Unpack it, and give the files inside."

_POINTERS = (
    (rb"version https://(git-lfs|hawser)\.github\.com/spec/", "a Git LFS pointer", "Run `git lfs pull`."),
    (rb"(/|(\.\./)*\.git/)annex/objects/", "a git-annex pointer", "Run `git annex get`."),
    (rb"(\.\./)+blobs/[0-9a-f]{40,64}\s*\Z", "a link that was copied as text", "Copy the file it names."),
)
_OTHERS = (
    (
        rb"(?is)\s*(?><\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(!doctype html|html[\s>]|head>)",
        "a web page",
        _DOWNLOAD,
    ),
    (rb"\s*(<\?xml[^>]*>\s*)?<Error>\s*<Code>", "a server's error message", _DOWNLOAD),
    (
        rb"(?i)([45]\d\d:? (not found|page not found|forbidden|unauthorized|too many requests)"
        rb"|(entry|repository|revision) not found|invalid username or password\."
        rb"|access to (dataset|model) \S+ is restricted.*|(temporary redirect|found)\. redirecting to \S+)\s*\Z",
        "a server's error message",
        _DOWNLOAD,
    ),
    (rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|docProps/|xl/|opendocument)", "an office document", _EXPORT),
    (rb"\xd0\xcf\x11\xe0|\{\\rtf1", "an office document", _EXPORT),
    (rb"%PDF-\d", "a PDF", _EXPORT),
    (rb"SQLite format 3\0", "a database", _EXPORT),
    (rb"(?s)PK\x03\x04|7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0|  \0)", "an archive", _UNPACK),
)


def refuse_pointer(name: str, start: bytes) -> None:
    _refuse(name, start, _POINTERS)


def refuse_stand_in(name: str, start: bytes) -> None:
    _refuse(name, start, _POINTERS + _OTHERS)


def _refuse(name: str, start: bytes, kinds: tuple[tuple[bytes, str, str], ...]) -> None:
    for pattern, kind, cure in kinds:
        if re.match(pattern, start.removeprefix(b"\xef\xbb\xbf")):
            raise CurateError(f"{name} is {kind}, not the data that its name promises. {cure}")


_START_BYTES = 4096


def split_name(name: str) -> tuple[str, str, str | None]:
    """`a.JSONL.gz` is `a`, `jsonl`, `gz`."""
    path = PurePosixPath(name)
    compression = COMPRESSIONS.get(path.suffix[1:].lower())
    bare = name.removesuffix(path.suffix) if compression else name
    suffix = PurePosixPath(bare).suffix
    return bare.removesuffix(suffix), suffix[1:].lower(), compression


def format_in(name: str, location: str) -> str | None:
    """The name of the file's format, if curate reads it."""
    _, suffix, compression = split_name(name)
    suffix = suffix if is_data_suffix(suffix) else ""
    # Before decompressing, since a stand-in for `a.jsonl.gz` is not compressed.
    with open_raw(location) as raw:
        start = raw.read(_START_BYTES)
    if suffix and compression and not start:
        raise CurateError(f"{name} is cut short: it has no bytes at all. {_DOWNLOAD}")
    if suffix:
        refuse_stand_in(name, start)
    elif compression or not mimetypes.guess_type(name)[0]:
        refuse_pointer(name, start)
    start = head(location, _START_BYTES)
    if suffix:
        refuse_stand_in(name, start)
    for known, format in own_formats() if suffix else all_formats():
        if format.magic and start.startswith(format.magic):
            return known
    text = start.decode(json.detect_encoding(start), "ignore").lstrip()
    return next((known for known, format in all_formats() if format.recognises(suffix, text)), None)


def unknown_format(name: str) -> CurateError:
    suffixes = (
        f".{format.suffixes[0]}"
        for _, format in all_formats()
        if format.suffixes and not format.strips_markup
    )
    return CurateError(
        f"{name} is not in a format that curate reads. Give wikiextractor's output, a MediaWiki dump, "
        f"or files named as what they hold: {', '.join(suffixes)}."
    )
