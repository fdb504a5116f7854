"""What a lexicon is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

NOUN_FORMS = ("singular", "plural")
PRONOUN_FORMS = ("subject", "object", "determiner", "possessive", "reflexive")
CUE_FIELDS = ("if_before", "if_with", "not_before", "not_with")
# The kind of every term of a slur file.
SLUR = "slur"


@dataclass(frozen=True, eq=False)
class Term:
    """A word for a group, in all its forms. Terms of one axis that share a `concept` stand for each other."""

    group: str
    kind: str
    concept: str
    # By form: NOUN_FORMS, "adjective" or PRONOUN_FORMS.
    forms: Mapping[str, str]
    neutral: Mapping[str, str] = field(default_factory=dict)
    # The word's other senses, which the rules must tell from this one.
    also: frozenset[str] = frozenset()
    # Like "actor": what a swap may produce, but no mention on its own.
    unmarked: bool = False
    # By CUE_FIELDS, the words of a sentence that tell the term from its other senses.
    cues: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def is_pronoun(self) -> bool:
        return "subject" in self.forms

    def __str__(self) -> str:
        return next(iter(self.forms.values()))


class Attribute(NamedTuple):
    """A trait or topic. `name` is the first of its `words`."""

    name: str
    category: str
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    axis: str
    counterpart: str | None
    label: str
    aliases: tuple[str, ...]
    terms: tuple[Term, ...]
    # Attributes' names, by category.
    stereotypical: Mapping[str, tuple[str, ...]]
    anti_stereotypical: Mapping[str, tuple[str, ...]]
    # The research behind "stereotypical" and "anti_stereotypical".
    sources: Mapping[str, str]
    # Phrases in which a term does not refer to the group.
    not_in: tuple[str, ...]
    # Words that tie a sentence to the group, so that a swap would be absurd.
    exclusive: tuple[str, ...]
    # Whether a proper name that holds a term still refers to the group, as a church's does.
    names_refer: bool
    # Found like terms, but kept apart so that nothing can write or list one.
    slurs: tuple[Term, ...] = ()
    # Disguised spellings, of slurs and of ordinary terms. Each counts as a slur.
    disguises: tuple[str, ...] = ()

    def word_for(self, concept: str, form: str) -> str | None:
        """This group's word for a concept in that form, if it has one."""
        return self._words.get((concept, form))

    @cached_property
    def _words(self) -> dict[tuple[str, str], str]:
        return {(t.concept, form): word for t in reversed(self.terms) for form, word in t.forms.items()}
