"""Which format a file is in, by its name and its first bytes, and whether it only stands in for the data."""

import json
import mimetypes
import re
from pathlib import PurePosixPath

from curate.base.errors import CurateError
from curate.corpus.source import COMPRESSIONS, Format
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

SUFFIXES: dict[str, Format] = {
    "parquet": "parquet",
    "parq": "parquet",
    "pq": "parquet",
    "arrow": "arrow",
    "arrows": "arrow",
    "feather": "arrow",
    "ipc": "arrow",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "jl": "jsonl",
    "json": "jsonl",
    "csv": "csv",
    "tsv": "csv",
    "tab": "csv",
    "txt": "text",
    "text": "text",
    "xml": "mediawiki",
}
_STARTS: dict[str, Format] = {
    r'<doc id="': "wikiextractor",
    r"(<\?xml[^>]*>\s*)?<mediawiki": "mediawiki",
    r'\{\s*"': "jsonl",
    r"\[\s*[{\]]": "json",
}


def split_name(name: str) -> tuple[str, str, str | None]:
    """`a.JSONL.gz` is `a`, `jsonl`, `gz`."""
    path = PurePosixPath(name)
    compression = COMPRESSIONS.get(path.suffix[1:].lower())
    bare = name.removesuffix(path.suffix) if compression else name
    suffix = PurePosixPath(bare).suffix
    return bare.removesuffix(suffix), suffix[1:].lower(), compression


def format_in(name: str, location: str) -> Format | None:
    _, suffix, compression = split_name(name)
    by_name = SUFFIXES.get(suffix)
    # Before decompressing, since a stand-in for `a.jsonl.gz` is not compressed.
    with open_raw(location) as raw:
        start = raw.read(_START_BYTES)
    if by_name:
        refuse_stand_in(name, start)
    elif compression or not mimetypes.guess_type(name)[0]:
        refuse_pointer(name, start)
    if start.startswith((b"PAR1\x15", b"ARROW1\0\0")):
        return "parquet" if start.startswith(b"PAR1") else "arrow"
    if by_name in ("parquet", "arrow"):
        return by_name
    start = head(location, _START_BYTES)
    if by_name is None and start.startswith((b"PAR1", b"ARROW1")):
        return "parquet" if start.startswith(b"PAR1") else "arrow"
    if by_name:
        refuse_stand_in(name, start)
    if by_name == "csv":
        return by_name
    text = start.decode(json.detect_encoding(start), "ignore").lstrip()
    by_content = next((format for pattern, format in _STARTS.items() if re.match(pattern, text)), None)
    if by_name == "text":
        return "wikiextractor" if by_content == "wikiextractor" else "text"
    if by_name == "jsonl":
        return "json" if by_content == "json" or (suffix == "json" and text.startswith("[")) else "jsonl"
    return by_content


def unknown_format(name: str) -> CurateError:
    return CurateError(
        f"{name} is not in a format that curate reads. Give Parquet, Arrow, JSONL, JSON, CSV, TSV or .txt files "
        "with their usual suffix, wikiextractor's output or a MediaWiki dump."
    )
