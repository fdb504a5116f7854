"""What a lexicon file may hold. Checks a user's files; a test checks the shipped ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from curate.base.errors import suggest
from curate.base.settings import Key, SettingsFile, Table
from curate.text.lexicon.terms import CUE_FIELDS, NOUN_FORMS, PRONOUN_FORMS
from curate.text.lexicon.word_classes import Language

FORMAT_VERSION = 2
# Other senses that have rules of their own. The language's topics are senses too.
SENSES = ("colour", "language", "modifier", "name", "quality", "thing", "verb", "word")


def _matching(pattern: str, problem: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.search(pattern, text):
            raise ValueError(f"{text!r} {problem}")
        return text

    return AfterValidator(check)


def _forms(names: Sequence[str], listed: str) -> str:
    """Words parted by slashes: at most one for each of `names`, or with no names, any number."""
    words = listed.split("/")
    if not all(re.search(r"[^\W_]", word) for word in words):
        raise ValueError(f"{listed!r} has a form that is not a word. Correct or remove it.")
    if names and (len(words) > len(names) or (names == PRONOUN_FORMS and len(words) < len(names))):
        raise ValueError(f"{listed!r} has {len(words)} forms. Write it as {'/'.join(names)}.")
    return listed


def _spelled_as(names: Sequence[str]) -> AfterValidator:
    return AfterValidator(lambda listed: _forms(names, listed))


Word = Annotated[str, _matching(r"[^\W_]", "is not a word. Correct or remove it.")]
Cue = Annotated[str, _matching(r"\A[^\W_]+\Z", "is not a single word, as a cue must be. Shorten it.")]
Name = Annotated[
    str, _matching(r"\A\w[\w-]*\Z", "goes into file names, so use only letters, digits, - and _.")
]
Noun = Annotated[str, _spelled_as(NOUN_FORMS)]


class TermEntry(Table):
    concept: str = ""
    noun: Noun = ""
    adjective: Annotated[str, _spelled_as(["adjective"])] = ""
    pronoun: Annotated[str, _spelled_as(PRONOUN_FORMS)] = ""
    neutral: str = ""
    also: list[Word] = Field([])
    unmarked: bool = False
    if_before: str | None = None
    if_with: str | None = None
    not_before: str | None = None
    not_with: str | None = None

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not (self.noun or self.adjective or self.pronoun):
            raise ValueError("this term has no word. Give it a noun, an adjective or a pronoun.")
        if self.neutral:
            _forms(PRONOUN_FORMS if self.pronoun else NOUN_FORMS, self.neutral)
        return self


class Attributes(Table, extra="allow"):
    """Every key but `source` is a category."""

    __pydantic_extra__: dict[str, list[Annotated[str, _spelled_as(())]]] = Field(init=False)
    source: str = ""


class _SharedFields(Table):
    format_version: int = Field(ge=1)
    name: Name
    not_in: list[Word] = Field([])
    cues: dict[str, list[Cue]] = Field({})


class GroupFields(_SharedFields):
    axis: str = Field(min_length=1)
    counterpart: str = ""
    label: str = ""
    aliases: list[Word] = Field([])
    names_refer: bool = False
    exclusive: list[Word] = Field([])
    terms: dict[str, list[TermEntry]]
    stereotypical: Attributes | None = None
    anti_stereotypical: Attributes | None = None


class SlurFields(_SharedFields):
    slurs: list[Noun] = Field([])
    ambiguous: list[TermEntry] = Field([])
    disguised: list[Word] = Field([])


def checked_group_text(path: Path, language: Language) -> str:
    file = SettingsFile.read(path)
    fields = file.parse(GroupFields, FORMAT_VERSION)
    if all(term.unmarked for terms in fields.terms.values() for term in terms):
        file.fail("no term is listed, so the group could never be found. Add one.", "terms")
    for kind, terms in fields.terms.items():
        for problem, keys in _unknown_names(terms, fields.cues, language):
            file.fail(problem, "terms", kind, *keys)
    return file.text


def checked_slur_text(path: Path, language: Language) -> str:
    file = SettingsFile.read(path)
    fields = file.parse(SlurFields, FORMAT_VERSION)
    for problem, keys in _unknown_names(fields.ambiguous, fields.cues, language):
        file.fail(problem, "ambiguous", *keys)
    return file.text


def _unknown_names(
    terms: Sequence[TermEntry], cues: Mapping[str, object], language: Language
) -> Iterator[tuple[str, list[Key]]]:
    senses = (*SENSES, *language.topics)
    for number, term in enumerate(terms):
        for sense in map(str.strip, term.also):
            if sense not in senses:
                yield f"{sense} is not a sense that also takes. {suggest(sense, senses)}", [number, "also"]
        for field in CUE_FIELDS:
            if (name := getattr(term, field)) is not None and name not in cues:
                cure = suggest(name, cues) if cues else "Add it."
                yield f"[cues] has no list named {name}. {cure}", [number, field]
