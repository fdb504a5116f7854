"""The labelled Wikipedia sentences. The package holds their labels and places; the text is fetched."""

import csv
import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from curate.base.console import say
from curate.base.errors import CurateError
from curate.base.fetching.download import cached, github_url
from curate.base.paths import local_data
from curate.detect.labels.rows import Row

DATA = Path(__file__).parents[1] / "data"
TEST_LABELS = DATA / "test_labels.tsv.gz"


class Located(NamedTuple):
    """A label for the bytes at `offset` in a line of sources.tsv, which are at `in_article` in their article."""

    id: str
    split: str
    stratum: str
    group: str
    label: str
    title: str
    source: str
    offset: str
    length: str
    in_article: str = ""


def sentence_id(text: bytes) -> str:
    return hashlib.sha1(text, usedforsecurity=False).hexdigest()[:12]


def located_in(*tables: Path) -> list[Located]:
    return [Located(**fields) for table in tables for fields in read_table(table)]


def wikipedia_rows(wanted: Sequence[Located], folder: Path = DATA) -> list[Row]:
    """Those labels with their sentences. `folder` holds sources.tsv."""
    texts = sentences_by_id(wanted, folder)
    return sorted(
        Row(texts[entry.id], entry.group, entry.label, entry.title, entry.stratum) for entry in wanted
    )


def wikipedia_test_rows() -> list[Row]:
    return wikipedia_rows(located_in(TEST_LABELS))


def sentences_by_id(wanted: Sequence[Located], folder: Path = DATA) -> dict[str, str]:
    """From `CURATE_DATA` where that has them, and else from their sources."""
    texts = dict(_from_labelled_files())
    texts |= from_articles(entry for entry in wanted if entry.id not in texts)
    return texts | _from_sources([entry for entry in wanted if entry.id not in texts], folder)


def read_table(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _from_labelled_files() -> Iterator[tuple[str, str]]:
    for name in ("train.jsonl", "pool.jsonl.gz", "test.jsonl"):
        if path := local_data(f"wiki_stereotypes/{name}"):
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
                yield from ((row["id"], row["text"]) for row in map(json.loads, file))


def from_articles(entries: Iterable[Located]) -> dict[str, str]:
    """The sentences, by id, that the Wikipedia corpora under `CURATE_DATA` hold."""
    import pyarrow.parquet as pq

    by_title: dict[str, list[Located]] = {}
    for entry in entries:
        if entry.in_article:
            by_title.setdefault(entry.title, []).append(entry)
    texts = {}
    for name in ("wiki.parquet", "wiki_groups.parquet"):
        if by_title and (path := local_data(f"wikipedia/{name}")):
            for article in pq.read_table(path, filters=[("title", "in", list(by_title))]).to_pylist():
                content = article["text"].encode()
                for entry in by_title[article["title"]]:
                    text = content[int(entry.in_article) : int(entry.in_article) + int(entry.length)]
                    if sentence_id(text) == entry.id:
                        texts[entry.id] = text.decode()
    return texts


def _from_sources(entries: Sequence[Located], folder: Path) -> dict[str, str]:
    sources = read_table(folder / "sources.tsv")
    if entries:
        files = len({entry.source for entry in entries})
        say(f"Reading {len(entries):,} sentences from {files} pinned files of about 1 MB, each fetched once.")
    texts = {}
    for number, own in groupby(
        sorted(entries, key=lambda entry: int(entry.source)), lambda entry: entry.source
    ):
        source = sources[int(number)]
        url = github_url(source["repo"], source["commit"], source["path"])
        path = cached(url, f"detector-sources/{source['sha256'][:16]}", source["sha256"])
        content = path.read_bytes()
        for entry in own:
            text = content[int(entry.offset) : int(entry.offset) + int(entry.length)]
            if sentence_id(text) != entry.id:
                raise CurateError(
                    f"{path} does not hold the sentence {entry.id}. Delete it, and run this again."
                )
            texts[entry.id] = text.decode()
    return texts
