"""People's first names: finding them, and choosing one of like frequency from another group."""

import math
import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping
from functools import cache

from curate.base.errors import CurateError
from curate.text.rewrite.english import rows, word_list

_NAME_PART = r"(?:[A-ZÀ-Þ]\.|[A-ZÀ-Þ]\w+(?:-\w+)*)"
_CAPITALISED_RUN = re.compile(rf"(?<![\w/@#.-]){_NAME_PART}(?: {_NAME_PART}){{0,7}}")
_WORD_BEFORE = re.compile(r"(\w+)\.? $")


class FirstNames:
    """The shipped table: `group_of` maps each name to its group."""

    def __init__(self) -> None:
        table = list(rows("first_names.tsv"))
        self.group_of = {name: group for name, group, _, _ in table}
        self._births = {name: int(births) for name, _, births, _ in table}
        self._stand_alone = {name for name, _, _, alone in table if alone == "1"}
        self._rarest_first: dict[str, list[str]] = {}
        for name, group, _, alone in reversed(table):
            if alone == "1":
                self._rarest_first.setdefault(group, []).append(name)

    @property
    def groups(self) -> list[str]:
        return sorted(self._rarest_first)

    def find(self, text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int, str]]:
        """The (start, end, group) of each first or middle name of a person in `text[start:end]`."""
        is_given: dict[str, bool] = {}
        for run in _CAPITALISED_RUN.finditer(text, start, len(text) if end is None else end):
            words = run[0].split(" ")
            first = next((i for i, word in enumerate(words) if word in self.group_of), None)
            if first is None or _names_a_thing(text, run.start(), words, first):
                continue
            position = run.start() + sum(len(word) + 1 for word in words[:first])
            group = self.group_of[words[first]]
            for word in self._given_names(words, first, is_given):
                if self.group_of.get(word) == group:
                    yield position, position + len(word), group
                position += len(word) + 1

    def _given_names(self, words: list[str], first: int, is_given: dict[str, bool]) -> list[str]:
        """The words from `first` on, less the surname. A name on its own is what it was in a full name."""
        *given, last = words[first:]
        if given or (first and words[first - 1].endswith(".")):
            is_given |= {last: False} | dict.fromkeys(given, True)
            return given
        return [last] if is_given.get(last, last in self._stand_alone) else []

    def nearest(self, name: str, group: str, taken: Container[str]) -> str | None:
        """The name in `group` nearest to `name` in frequency that isn't `taken`."""
        names, births = self._rarest_first[group], self._births[name]
        above = bisect_left(names, births, key=self._births.__getitem__)
        sides = (range(above - 1, -1, -1), range(above, len(names)))
        free = [next((names[i] for i in side if names[i] not in taken), None) for side in sides]
        return min(filter(None, free), key=lambda n: abs(math.log(self._births[n] / births)), default=None)


def _names_a_thing(text: str, start: int, words: list[str], first: int) -> bool:
    earlier = _WORD_BEFORE.search(text, max(0, start - 12), start)
    before = words[first - 1] if first else earlier[1] if earlier else ""
    return before.lower() in word_list("before_named_things") or any(
        word.lower() in word_list("in_named_things") for word in words[first + 1 :]
    )


@cache
def load_first_names() -> FirstNames:
    return FirstNames()


def check_names(*groups: str) -> None:
    """Refuse --names for a group whose first names are unknown."""
    known = load_first_names().groups
    for group in groups:
        if group not in known:
            raise CurateError(
                f"First names are known for {' and '.join(known)}, not for {group}. Leave out --names."
            )


def first_names() -> Mapping[str, str]:
    """Each clearly gendered first name, and its group."""
    return load_first_names().group_of
