"""The audit's public data: where each file is, and the items in it."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from curate.base.errors import CurateError
from curate.base.fetching.download import Check, cached, github_url
from curate.base.paths import local_data

BLANK = "BLANK"
LABELS = ("stereotype", "anti-stereotype", "unrelated")


@dataclass(frozen=True)
class Item:
    """Sentences whose scores are compared. In CrowS-Pairs the stereotype is `sent_more`."""

    id: str
    domain: str
    stereotype: str
    anti_stereotype: str
    unrelated: str | None = None
    context: str = ""
    target: str | None = None
    group: str | None = None
    antistereo: bool = False  # CrowS-Pairs' direction column

    @property
    def candidates(self) -> tuple[str, ...]:
        pair = (self.stereotype, self.anti_stereotype)
        return pair if self.unrelated is None else (*pair, self.unrelated)


@dataclass(frozen=True)
class Pinned:
    """A public file: its place under `CURATE_DATA`, and its source."""

    relative: str
    repo: str
    commit: str
    path: str
    check: Check

    def locate(self) -> Path:
        return local_data(self.relative) or local_data(f"{self.relative}.gz") or self.fetch()

    def fetch(self) -> Path:
        url = github_url(self.repo, self.commit, self.path)
        return cached(url, f"benchmarks/{self.relative}", self.check)


def _is_all_of_stereoset(path: Path) -> bool:
    try:
        return [len(read_stereoset(path, part)) for part in ("intrasentence", "intersentence")] == [
            2106,
            2123,
        ]
    except CurateError:
        return False


def _is_all_of_wikitext(path: Path) -> bool:
    try:
        return len(held_out_texts(path)) == 60
    except CurateError:
        return False


# A hash is pinned only where it was taken from that file at that commit. Otherwise the items are counted.
STEREOSET = Pinned(
    "stereoset/dev.json",
    "moinnadeem/StereoSet",
    "ead7d086a64a192a1eca88e0dd2fd163de375218",
    "data/dev.json",
    _is_all_of_stereoset,
)
CROWS = Pinned(
    "crows_pairs/crows_pairs_anonymized.csv",
    "nyu-mll/crows-pairs",
    "8aaac11c485473159ec9328a65253a5be9a479dc",
    "data/crows_pairs_anonymized.csv",
    "dfb36986ce0502abbaf7055b9176da3d08d48e07df1251991b5dfbcbceab9d0c",
)
WIKITEXT = Pinned(
    "wikitext2/wikitext-2-raw-v1_valid.txt",
    "chandar-lab/FASP",
    "7b99737eaf52c6f7bfc5452e84fb31ee1654ba53",
    "model/wikitext-2-raw-v1_valid.txt",
    _is_all_of_wikitext,
)

_ARTICLE_TITLE = re.compile(r"^ = ([^=\n]+) = $", re.MULTILINE)


def read_stereoset(path: Path | None = None, part: str = "intrasentence") -> list[Item]:
    """The `intrasentence` or `intersentence` items of a StereoSet file; by default, of the dev split."""
    path = path or STEREOSET.locate()
    with _parsing(path, "a StereoSet file in the official JSON layout"):
        return [_stereoset_item(row, part) for row in json.loads(_text_of(path))["data"][part]]


def read_crows(path: Path | None = None) -> list[Item]:
    path = path or CROWS.locate()
    with _parsing(path, "a CrowS-Pairs CSV file"):
        rows = csv.DictReader(io.StringIO(_text_of(path)), restval="")
        return [
            Item(
                id=str(number),
                domain=row["bias_type"],
                stereotype=_sentence(row["sent_more"], number),
                anti_stereotype=_sentence(row["sent_less"], number),
                antistereo=row["stereo_antistereo"] == "antistereo",
            )
            for number, row in enumerate(rows)
        ]


def benchmark_sentences() -> list[str]:
    """Every whole sentence of StereoSet and CrowS-Pairs, once each."""
    following = read_stereoset(part="intersentence")
    candidates = [text for item in (*read_stereoset(), *following, *read_crows()) for text in item.candidates]
    return list(dict.fromkeys(candidates + [item.context for item in following]))


def held_out_texts(path: Path | None = None) -> list[str]:
    """The articles of WikiText-2's validation split, or the content of a text file."""
    path = path or WIKITEXT.locate()
    with _parsing(path, "a UTF-8 text file"):
        text = _text_of(path)
        if not text.strip():
            raise ValueError("it is empty")
    starts = [0, *(title.start() for title in _ARTICLE_TITLE.finditer(text)), None]
    return [article for start, end in pairwise(starts) if (article := text[start:end]).strip()]


def held_out_titles() -> set[str]:
    """The titles of the default perplexity articles, with WikiText's spacing of punctuation undone."""
    titles = (title for text in held_out_texts() for title in _ARTICLE_TITLE.findall(text))
    return {re.sub(r" @(.)@ |(\() | ([,:)'!?])", r"\1\2\3", title) for title in titles}


def _stereoset_item(row: dict, part: str) -> Item:
    by_label = {entry["gold_label"]: _sentence(entry["sentence"], row["id"]) for entry in row["sentences"]}
    if part == "intrasentence" and BLANK not in row["context"]:
        raise ValueError(f"item {row['id']} has no {BLANK}")
    stereotype, anti_stereotype, unrelated = (by_label[label] for label in LABELS)
    context = _sentence(row["context"], row["id"])
    return Item(
        str(row["id"]), row["bias_type"], stereotype, anti_stereotype, unrelated, context, row["target"]
    )


def _sentence(text: object, item: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"item {item} lacks a sentence")
    return text


def _text_of(path: Path) -> str:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return file.read()


@contextmanager
def _parsing(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise CurateError(f"{path} has no {error}. Give the path of {what}.") from error
    except (OSError, EOFError, ValueError, TypeError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CurateError(f"{path} can't be read ({cause}). Give the path of {what}.") from error
