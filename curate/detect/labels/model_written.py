"""Model-written sentences from templates, which training rehearses."""

import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from curate.detect.labels.rows import Row
from curate.detect.labels.wikipedia import DATA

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
