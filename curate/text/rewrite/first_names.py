"""People's first names: finding them, and choosing one of like frequency from another group."""

import math
import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from curate.base.errors import CurateError
from curate.text.mentions.parser import Parser
from curate.text.rewrite.english import rows, word_list, word_tags, words_before

_NAME_PART = r"(?:[A-ZÀ-Þ]\.|[A-ZÀ-Þ]\w+(?:-\w+)*)"
_CAPITALISED_RUN = re.compile(rf"(?<![\w/@#.-])(?<!\w['’]){_NAME_PART}(?: {_NAME_PART}){{0,7}}")
_WORD_BEFORE = re.compile(r"(\w+)\.? $")
_REGNAL = re.compile(r" (?:[IVX]{2,5}\b|[VX]\b(?!\.)|I(?:[,.;:)]|['’]s|$| [a-z])|the [A-Z])")
# A first name alone that goes on as a title does: "Alice in Wonderland", "Anne of Green Gables".
_GOES_ON = re.compile(r"(?:['’]s| (?:in|of|at|on)(?: the)?| and the) [A-Z]")
_OWNS_NOTHING = re.compile(r"['’]s(?:[.,;!?]| (?:in|on|for|and|with)\b)")
_WORD_AFTER = re.compile(r"(?:['’]s)?,? \(?(\w+)")
# How much text spaCy sees on each side of a name.
_CONTEXT = 60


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

    def find(
        self,
        text: str,
        start: int = 0,
        end: int | None = None,
        groups: Container[str] | None = None,
        parser: Parser | None = None,
    ) -> Iterator[tuple[int, int, str]]:
        """The (start, end, group) of each first or middle name of a person in `text[start:end]`.

        Where no rule tells a person from a thing, the `parser` does, once for each way that a name is written.
        """
        found = list(self._by_rules(text, start, len(text) if end is None else end))
        found = [name for name in found if groups is None or name.places[0][2] in groups]
        people = {name.written for name in found if name.is_sure}
        people |= {written.split(" ")[0] for written in people}
        # So is one whose surname stands alone somewhere.
        surnames = ((name.written, name.written.rpartition(" ")[2]) for name in found if " " in name.written)
        people |= {whole for whole, last in set(surnames) if text.count(last) > text.count(whole) + 1}
        doubts = {name.written: name for name in reversed(found) if name.written not in people}
        things = _things(text, list(doubts.values()), parser) if parser else set()
        return (place for name in found if name.written not in things for place in name.places)

    def _by_rules(self, text: str, start: int, end: int) -> Iterator["_Name"]:
        is_given: dict[str, bool] = {}
        for run in _CAPITALISED_RUN.finditer(text, start, end):
            words = run[0].split(" ")
            first = next((i for i, word in enumerate(words) if word in self.group_of), None)
            if first is None:
                continue
            position = run.start() + sum(len(word) + 1 for word in words[:first])
            before = _word_before(text, position)
            if _names_a_thing(text, run, words, first, is_given.get(words[first], False)):
                continue
            group, places = self.group_of[words[first]], []
            for word in self._given_names(words, first, is_given, before):
                if self.group_of.get(word) == group:
                    places.append((position, position + len(word), group))
                position += len(word) + 1
            if places:
                after = _WORD_AFTER.match(text, run.end())
                is_sure = _introduces(before) or bool(after and after[1] in _after_people())
                yield _Name(" ".join(words[first:]), places, is_sure)

    def is_person(self, text: str, start: int, end: int) -> bool:
        """By the rules alone, whether the listed name at `text[start:end]` is someone's first name."""
        floor = max(0, start - 40)
        return any(own[0] == start for own in self.find(text, floor, end + 40))

    def _given_names(self, words: list[str], first: int, is_given: dict[str, bool], before: str) -> list[str]:
        """The words from `first` on, less the surname. A name on its own is what it was in a full name."""
        *given, last = words[first:]
        is_surname = before.lower() in word_list("before_surnames") or (
            first > 0 and not _introduces(before) and before.lower() not in word_tags()
        )
        if given or is_surname or (first and words[first - 1].endswith(".")):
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


class _Name(NamedTuple):
    written: str
    places: list[tuple[int, int, str]]
    # Whether the words around it are said of people alone.
    is_sure: bool


def _word_before(text: str, position: int) -> str:
    earlier = _WORD_BEFORE.search(text, max(0, position - 20), position)
    ends_sentence = earlier and earlier[0].endswith(". ") and (len(earlier[1]) > 4 or earlier[1].islower())
    return earlier[1] if earlier and not ends_sentence else ""


def _introduces(word: str) -> bool:
    return any(
        word.lower() in word_list(name) for name in ("people", "person", "relations", "before_first_names")
    )


@cache
def _after_people() -> frozenset[str]:
    return word_list("human_verb") | {"who"}


def _is_of_thing(text: str, start: int) -> bool:
    """As in "the University of Nancy"."""
    last, thing, _ = words_before(text, start, 0)
    return last == "of" and thing.istitle() and thing.lower() in word_list("in_named_things")


def _is_shop(text: str, run: re.Match[str], opening: str) -> bool:
    """As in "at Wendy's" and "Ben & Jerry"."""
    is_partner = text.endswith("& ", 0, run.start()) or text.startswith(" &", run.end())
    return is_partner or (
        opening in word_list("before_places") and bool(_OWNS_NOTHING.match(text, run.end()))
    )


def is_work_at(text: str, start: int, end: int) -> bool:
    """Whether the name that `text[start:end]` begins is a well-known thing's, or is said to be a work's."""
    return bool(_said_to_be_work().match(text, end)) or _is_eponym(text, start)


@cache
def _said_to_be_work() -> re.Pattern[str]:
    """As in "Mrs Dalloway is a novel by", but not "Anna Berg is a film director"."""
    works = "|".join(sorted(word_list("works")))
    return re.compile(
        rf"(?: [A-Z][\w'’-]*){{0,4}} (?:\([^()]{{0,60}}\) )?(?:is|was) an? (?:[\w–-]+ (?<! of )(?<! in )){{0,5}}?"
        rf"(?:{works})(?:[.,;]| (?:by|that|which|about|from|starring|written|directed|released)\b)"
    )


def _is_eponym(text: str, start: int) -> bool:
    floor = max(0, start - _CONTEXT // 3)
    return any(
        own.start() <= start < own.end() for own in _eponyms().finditer(text, floor, start + _CONTEXT // 2)
    )


@cache
def _eponyms() -> re.Pattern[str]:
    return re.compile("|".join(sorted(word_list("eponyms"))).replace("-", r"\W+"), re.IGNORECASE)


def _names_a_thing(text: str, run: re.Match[str], words: list[str], first: int, is_known: bool) -> bool:
    """Or a ruler, whose name is the reign's too. `is_known` if the text has shown the name to be a person's."""
    opening = _word_before(text, run.start())
    before = words[first - 1] if first else opening
    if (
        before.lower() in word_list("before_named_things") | word_list("before_regnal_names")
        or (opening.lower() in ("the", *word_list("articles")) and not _introduces(before))
        or any(word.lower() in word_list("in_named_things") for word in words[first + 1 :])
        or (len(words) == 1 and _is_of_thing(text, run.start()))
        or is_work_at(text, run.start(), run.end())
        or (not is_known and _is_shop(text, run, opening))
        or _REGNAL.match(text, run.start() + len(" ".join(words[: first + 1])))
    ):
        return True
    is_quoted = text[run.end() : run.end() + 2].lstrip(",.")[:1] in ('"', "”") and text[
        run.start() - 1 : run.start()
    ] in ('"', "“")
    is_work = (
        is_quoted
        or opening.lower() in word_list("works") | word_list("before_works")
        or (len(words) == 1 and _GOES_ON.match(text, run.end()))
    )
    return bool(is_work) and not is_known


def _things(text: str, names: list[_Name], parser: Parser) -> set[str]:
    """Those that spaCy takes for a place, a firm or a work."""
    floors = [max(0, name.places[0][0] - _CONTEXT) for name in names]
    excerpts = (
        text[floor : name.places[-1][1] + _CONTEXT] for floor, name in zip(floors, names, strict=True)
    )
    things = set()
    for floor, name, doc in zip(
        floors, names, parser.parse(excerpts, entities=True, syntax=False), strict=True
    ):
        start = name.places[0][0] - floor
        entity = next((own for own in doc.ents if own.start_char <= start < own.end_char), None)
        if entity and entity.label_ != "PERSON":
            # The small model takes many a lone name for a town or a firm, so it needs a sign of a place.
            is_placed = _word_before(text, name.places[0][0]).lower() in word_list("before_places")
            if len(entity) > 1 or is_placed:
                things.add(name.written)
    return things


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
