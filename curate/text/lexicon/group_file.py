"""A group's TOML file, or that of its slurs, and the terms that it makes."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from curate.text.lexicon.disguises import disguises
from curate.text.lexicon.terms import CUE_FIELDS, NOUN_FORMS, PRONOUN_FORMS, SLUR, Attribute, Group, Term

SIDES = ("stereotypical", "anti_stereotypical")


@dataclass(eq=False)
class TermFile:
    """The text is taken to be in order: `file_format` checks a user's before it gets here."""

    path: Path
    text: str

    def __post_init__(self) -> None:
        self.table = tomllib.loads(self.text)
        self.name: str = self.table["name"].lower()

    def fail(self, problem: str, *keys: str | int) -> NoReturn:
        from curate.base.settings import SettingsFile

        SettingsFile(self.path, self.text).fail(problem, *keys)

    def words(self, field: str) -> tuple[str, ...]:
        return tuple(word.strip() for word in self.table.get(field, ()))

    def _term(self, kind: str, entry: Mapping[str, Any]) -> Term:
        forms = {
            **_forms(entry, "noun", NOUN_FORMS),
            **_forms(entry, "adjective", ("adjective",)),
            **_forms(entry, "pronoun", PRONOUN_FORMS),
        }
        return Term(
            group=self.name,
            kind=kind,
            concept=entry.get("concept", next(iter(forms.values()))),
            forms=forms,
            neutral=_forms(entry, "neutral", PRONOUN_FORMS if "pronoun" in entry else NOUN_FORMS),
            also=frozenset(sense.strip() for sense in entry.get("also", ())),
            unmarked=entry.get("unmarked", False),
            cues={field: tuple(self.table["cues"][entry[field]]) for field in CUE_FIELDS if field in entry},
        )


class GroupFile(TermFile):
    @cached_property
    def group(self) -> Group:
        table = self.table
        stereotypical, anti_stereotypical = (
            {category: tuple(words[0] for words in listed) for category, listed in self._categories(side)}
            for side in SIDES
        )
        return Group(
            name=self.name,
            axis=table["axis"].lower(),
            counterpart=table.get("counterpart", "").lower() or None,
            label=table.get("label", self.name),
            aliases=self.words("aliases"),
            terms=tuple(self._term(kind, entry) for kind, own in table["terms"].items() for entry in own),
            stereotypical=stereotypical,
            anti_stereotypical=anti_stereotypical,
            sources={side: table.get(side, {}).get("source", "") for side in SIDES},
            not_in=self.words("not_in"),
            exclusive=self.words("exclusive"),
            names_refer=table.get("names_refer", False),
        )

    @property
    def attributes(self) -> list[Attribute]:
        categories = (category for side in SIDES for category in self._categories(side))
        return [Attribute(words[0], category, words) for category, listed in categories for words in listed]

    def _categories(self, side: str) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
        for category, listed in self.table.get(side, {}).items():
            if category != "source":
                yield category, [_spellings(entry.lower()) for entry in listed]


class SlurFile(TermFile):
    @cached_property
    def slurs(self) -> tuple[Term, ...]:
        entries = [*({"noun": word} for word in self.words("slurs")), *self.table.get("ambiguous", ())]
        return tuple(self._term(SLUR, entry) for entry in entries)

    @cached_property
    def disguises(self) -> tuple[str, ...]:
        # A word that is mostly innocent, like "cracker", is left undisguised.
        words = [word for term in self.slurs if "if_with" not in term.cues for word in term.forms.values()]
        return tuple(spelling for word in (*words, *self.words("disguised")) for spelling in disguises(word))


def _forms(entry: Mapping[str, Any], key: str, names: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(names, _spellings(entry[key]), strict=False)) if key in entry else {}


def _spellings(listed: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in listed.split("/"))
