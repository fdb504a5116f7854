"""Which format a file is in, by its name and, where that leaves doubt, its first bytes."""

import json
import mimetypes
import re
from pathlib import PurePosixPath

from curate.base.errors import CurateError
from curate.corpus.source import COMPRESSIONS, Format
from curate.corpus.stand_ins import refuse_pointer, refuse_stand_in
from curate.corpus.streams import head, open_raw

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
