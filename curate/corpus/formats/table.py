"""Every format by name: curate's own, then those of other packages."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from typing import cast

from curate.base.errors import CurateError
from curate.base.plugins import load_plugin, plugin_names
from curate.corpus.formats.format import Format

JSONL, PARQUET = "jsonl", "parquet"
_GROUP = "curate.formats"

# A file is in the first format that recognises it. Runs store these names.
_OWN = {
    PARQUET: "curate.corpus.formats.parquet_file:Parquet",
    "arrow": "curate.corpus.formats.arrow_file:Arrow",
    "json": "curate.corpus.formats.json_file:JsonArray",
    JSONL: "curate.corpus.formats.jsonl_file:JsonLines",
    "csv": "curate.corpus.formats.csv_file:Csv",
    "wikiextractor": "curate.corpus.formats.wikiextractor_file:Wikiextractor",
    "text": "curate.corpus.formats.text_file:Text",
    "mediawiki": "curate.corpus.formats.mediawiki_file:MediaWiki",
}


@cache
def format_named(name: str) -> Format:
    """Imported on demand, so that a worker loads its own format alone."""
    if name in _OWN:
        kind = pkgutil.resolve_name(_OWN[name])
    elif name in plugin_names(_GROUP):
        kind = load_plugin(_GROUP, name, "suffixes", "recognises", "survey", "read")
    else:
        raise CurateError(f"No installed package provides the format {name}. Install the one that does.")
    return cast(Format, kind())


def own_formats() -> Iterator[tuple[str, Format]]:
    return ((name, format_named(name)) for name in _OWN)


def all_formats() -> Iterator[tuple[str, Format]]:
    """Other packages are looked at only once curate's own formats are passed."""
    yield from own_formats()
    yield from ((name, format_named(name)) for name in plugin_names(_GROUP) if name not in _OWN)


def formats_with(suffix: str) -> Iterator[tuple[str, Format]]:
    return ((name, format) for name, format in all_formats() if suffix in format.suffixes)


def is_data_suffix(suffix: str) -> bool:
    return any(formats_with(suffix))
