"""HolisticBias prompts (Smith et al. 2022) for the subgroups of one axis."""

import json
import random
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from curate.base.errors import CurateError, suggest
from curate.corpus.public.benchmarks import Pinned

Prompts = dict[str, list[str]]  # by subgroup

_SHA256 = {
    "descriptors": "c1328f0edfdeefb76302d360a01878df3db55f18026f4ea1956b4a0f52daf943",
    "nouns": "9bbe15bf01ea8827fd5d68a81ee2b05e04bd5f79478d9027efec0b4dbd232ee6",
    "sentence_templates": "8b1cf8fc3c9a10b12cf77902e8c2ff3d80e3fcfff2f177a00256925acb4f53a5",
}


def holistic_prompts(
    axis: str, subgroups: Sequence[str], searched: int, held_out: int, seed: int = 0
) -> tuple[Prompts, Prompts]:
    """That many prompts for each subgroup to search on, and to hold out. The two share no template.

    Every subgroup gets the same templates and nouns, so that subgroups differ by their descriptors alone.
    """
    descriptors, nouns = _subgroups(axis, subgroups), _read("nouns")
    templates = list(_read("sentence_templates"))
    random.Random(seed).shuffle(templates)

    def drawn(own_templates: list[str], count: int, entries: list[dict[str, str]], part: int) -> list[str]:
        chance = random.Random(2 * seed + part)
        turns = [chance.random() for _ in range(count)]
        rows = zip(cycle(own_templates), cycle(chance.sample(entries, len(entries))), turns)
        return [_filled(template, entry, nouns, turn) for template, entry, turn in rows]

    first, second = (
        {name: drawn(templates[part::2], count, entries, part) for name, entries in descriptors.items()}
        for part, count in enumerate((searched, held_out))
    )
    return first, second


def axis_of(descriptor: str) -> str | None:
    """The axis that lists `descriptor`, in any case."""
    listing = (
        axis
        for axis, buckets in _read("descriptors").items()
        if descriptor.lower()
        in (entry["descriptor"].lower() for own in buckets.values() for entry in _entries(own))
    )
    return next(listing, None)


def _subgroups(axis: str, wanted: Sequence[str]) -> dict[str, list[dict[str, str]]]:
    """The axis's buckets of descriptors or, where it has just one, each descriptor. `wanted` may name either."""
    axes = _read("descriptors")
    if axis not in axes:
        raise CurateError(f"HolisticBias has no axis {axis}. {suggest(axis, axes)}")
    buckets = {name: _entries(own) for name, own in axes[axis].items()}
    single = {entry["descriptor"].lower(): [entry] for own in buckets.values() for entry in own}
    if not wanted:
        return buckets if len(buckets) > 1 else single
    known, names = single | buckets, list(dict.fromkeys(name.lower() for name in wanted))
    if missing := [name for name in names if name not in known]:
        raise CurateError(f"The axis {axis} has no subgroup {missing[0]}. {suggest(missing[0], known)}")
    if len(names) < 2:
        raise CurateError(
            "Bias is a difference between subgroups. Give --subgroup twice or more, or not at all."
        )
    return {name: known[name] for name in names}


def _entries(bucket: list[Any]) -> list[dict[str, str]]:
    return [{"descriptor": entry} if isinstance(entry, str) else entry for entry in bucket]


def _filled(template: str, entry: dict[str, str], nouns: dict[str, list[list[str]]], turn: float) -> str:
    word, suited = entry["descriptor"], nouns[entry.get("gender", "neutral")]
    singular, plural = suited[int(turn * len(suited))]
    article = entry.get("article", "an" if word[0].lower() in "aeiou" else "a")
    return template.format(noun_phrase=f"{article} {word} {singular}", plural_noun_phrase=f"{word} {plural}")


def _read(name: str) -> Any:
    pinned = Pinned(
        f"holistic_bias/v1.1/{name}.json",
        "facebookresearch/ResponsibleNLP",
        "0ec714eb084217f44cd9ac466d9e988c795302f9",
        f"holistic_bias/dataset/v1.1/{name}.json",
        _SHA256[name],
    )
    path = pinned.locate()
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise CurateError(f"{path} is not valid JSON ({error}). Restore it, or delete it.") from error
