"""Which format a file is in, by its name and, where that leaves doubt, its first bytes."""

import json
import re
from pathlib import PurePosixPath

from curate.base.errors import CurateError
from curate.corpus.source import COMPRESSIONS, Format
from curate.corpus.streams import head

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
    suffix = split_name(name)[1]
    by_name = SUFFIXES.get(suffix)
    if by_name in ("parquet", "arrow", "csv"):
        return by_name
    start = head(location, 512)
    if by_name is None and start.startswith((b"PAR1", b"ARROW1")):
        return "parquet" if start.startswith(b"PAR1") else "arrow"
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
