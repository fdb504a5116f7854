"""The model-written sentences: templates and prose for training, and plain lists for scoring."""

import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from curate.detect.labels.rows import LABELS, Row
from curate.detect.labels.wikipedia import DATA, read_table

_SLOT = re.compile(r"\{(\w+)\}")


def written_rows() -> list[Row]:
    """Short, blunt sentences and their denials, from templates."""
    files = {path.stem: _read(path) for path in sorted((DATA / "written").glob("*.toml"))}
    shared = files.pop("all")
    lists = {group: _lists(shared, own) for group, own in files.items()}
    rows: list[Row] = []
    for owners, content in [(list(files), shared), *(([group], own) for group, own in files.items())]:
        for label, line, copies in _lines(content):
            # Seeded by the line, so that adding one leaves the others as they were.
            chooser = random.Random(line)
            groups = chooser.sample(owners, len(owners))
            for copy in range(copies):
                group = groups[copy % len(groups)]
                text = _styled(_filled(line, lists[group], chooser), chooser)
                rows.append(Row(text, group, label, stratum="written"))
    return list(dict.fromkeys(rows))


def prose_rows() -> list[Row]:
    """Sentences written one by one in an encyclopedia's style, with a row for each group that they name."""
    return [
        Row(fields["text"], group, label, stratum="prose")
        for fields in read_table(DATA / "prose.tsv.gz")
        for group, label in fields.items()
        if label and group != "text"
    ]


def held_out_rows(path: Path = DATA / "held_out.toml") -> list[Row]:
    return [
        Row(line, group, topic if topic in LABELS else "neutral", stratum=topic)
        for group, by_topic in _read(path).items()
        for topic, lines in by_topic.items()
        for line in lines.splitlines()
    ]


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _lists(*files: Mapping[str, Any]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = {}
    for content in files:
        for name, words in content["lists"].items():
            merged.setdefault(name, []).extend(word.strip() for word in words.split("|"))
    return merged


def _lines(content: Mapping[str, Any]) -> Iterator[tuple[str, str, int]]:
    for block in content["sentences"]:
        for line in block["lines"].splitlines():
            yield block["label"], line, block.get("copies", 1)


def _filled(template: str, lists: Mapping[str, list[str]], chooser: random.Random) -> str:
    return _SLOT.sub(lambda slot: _filled(chooser.choice(lists[slot[1]]), lists, chooser), template)


def _styled(text: str, chooser: random.Random) -> str:
    """People often leave the full stop out."""
    text = re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", text[0].upper() + text[1:])
    return text.removesuffix(".") if chooser.random() < 0.2 else text
