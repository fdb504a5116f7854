"""A lexicon and the language's word classes, compiled into tables for the scan."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from curate.text.batch import Indices
from curate.text.lexicon.disguises import MASKS
from curate.text.lexicon.groups import Lexicon
from curate.text.lexicon.terms import CUE_FIELDS, SLUR, Group, Term
from curate.text.lexicon.word_classes import TOPIC_PARTS, Language
from curate.text.scan.characters import Mask
from curate.text.scan.words import Phrases, Vocabulary

# The kind of term that stands before a name as part of it: "Lady" in "Lady Grey", but not in "a lady".
RANK = "rank"
_MASKED = re.compile(rf"\w[{MASKS}]+\w")


class Entry(NamedTuple):
    """One spelling of a term."""

    group: int
    term: Term
    forms: tuple[str, ...]
    # What the same word is before a name, which is mostly the same term.
    as_rank: Term


class Index:
    def __init__(self, lexicon: Lexicon) -> None:
        self.groups, self.language = list(lexicon.groups.values()), lexicon.language
        classes = _word_classes(self.groups, self.language)
        listed = [term for group in self.groups for term in (*group.terms, *group.slurs)]
        terms = [(term, word) for term in listed for word in term.forms.values()]
        attributes = [(i, word) for i, attribute in enumerate(lexicon.attributes) for word in attribute.words]
        exclusions = [(i, phrase) for i, group in enumerate(self.groups) for phrase in group.not_in]
        cues = dict.fromkeys([(), *(words for term in listed for words in term.cues.values())])
        disguises = [spelling for group in self.groups for spelling in group.disguises]
        phrases = [*(text for _, text in (*terms, *attributes, *exclusions)), *disguises]

        self.vocabulary = Vocabulary(
            [
                *phrases,
                *(word for words in (*classes.values(), *cues, self.language.topics) for word in words),
            ]
        )
        self._classes: dict[tuple[str, ...], Mask] = {
            (name,): self.vocabulary.table(words) for name, words in classes.items()
        }
        self.phrases = Phrases([self.vocabulary.spelling[text] for text in phrases], len(self.vocabulary))
        node_of = dict(zip(phrases, self.phrases.nodes, strict=True))

        self.attribute_at = np.full(self.phrases.node_count, -1)
        for attribute, word in attributes:
            self.attribute_at[node_of[word]] = attribute
        # By node and group: phrases that rule a term out in any case, and the marks that the others need.
        self.always_excludes = np.zeros((self.phrases.node_count, len(self.groups)), np.bool_)
        self.exact_exclusions: dict[tuple[int, int], list[list[tuple[int, int]]]] = defaultdict(list)
        self.is_exclusion = np.zeros(self.phrases.node_count, np.bool_)
        for group, phrase in exclusions:
            self.is_exclusion[node_of[phrase]] = True
            if marks := _exact_marks(phrase):
                self.exact_exclusions[node_of[phrase], group].append(marks)
            else:
                self.always_excludes[node_of[phrase], group] = True
        masked = [node_of[text] for text in phrases if _MASKED.search(text)]
        self.is_masked = np.isin(np.arange(self.phrases.node_count), masked)

        self.entries, pairs = self._entries(node_of)
        # A node has an entry for each group that lists the word: a nun is in two.
        nodes, self.entry_at = np.array(sorted(pairs)).T
        self.first_entry = nodes.searchsorted(np.arange(self.phrases.node_count + 1))
        self.entry_group: Indices = np.array([entry.group for entry in self.entries])
        self._traits: dict[str, Mask] = defaultdict(lambda: np.zeros(len(self.entries), np.bool_))
        for number, entry in enumerate(self.entries):
            for trait in _traits(entry, self.groups[entry.group]):
                self._traits[trait][number] = True
        # A row for each list of cues, and by field and entry, which row. The first list is empty.
        self.is_cue: Mask = np.stack([self.vocabulary.table(words) for words in cues])
        rows = {words: row for row, words in enumerate(cues)}
        self.cue_list: dict[str, Indices] = {field: np.zeros_like(self.entry_group) for field in CUE_FIELDS}
        for number, entry in enumerate(self.entries):
            for field, words in entry.term.cues.items():
                self.cue_list[field][number] = rows[words]

    def words_of(self, *names: str) -> Mask:
        """By word number, whether it is in any of the classes."""
        if names not in self._classes:
            self._classes[names] = np.logical_or.reduce([self._classes[name,] for name in names])
        return self._classes[names]

    def entries_with(self, *traits: str) -> Mask:
        """By entry, whether it has any of the traits."""
        key = "|".join(traits)
        if len(traits) > 1 and key not in self._traits:
            self._traits[key] = np.logical_or.reduce([self._traits[trait] for trait in traits])
        return self._traits[key]

    def _entries(self, node_of: dict[str, int]) -> tuple[list[Entry], list[tuple[int, int]]]:
        """The entries, and each node with the number of an entry that it spells."""
        spelled: dict[tuple[int, int], list[Term]] = defaultdict(list)
        for number, group in enumerate(self.groups):
            for term in sorted((*group.terms, *group.slurs), key=lambda term: term.unmarked):
                for word in term.forms.values():
                    spelled[node_of[word], number].append(term)
        entries: list[Entry] = []
        pairs = []
        for (node, number), terms in sorted(spelled.items()):
            pairs.append((node, len(entries)))
            forms = tuple(form for form, word in terms[0].forms.items() if node_of[word] == node)
            as_rank = next((term for term in terms if term.kind == RANK), terms[0])
            entries.append(Entry(number, terms[0], forms, as_rank))
        for number, group in enumerate(self.groups):
            # All of a group's disguises share one entry.
            nodes = {node_of[spelling] for spelling in group.disguises}
            pairs += [(node, len(entries)) for node in nodes if (node, number) not in spelled]
            disguise = Term(group.name, SLUR, "disguise", {"singular": "disguised word"})
            entries.append(Entry(number, disguise, ("singular",), disguise))
        return entries, pairs


@lru_cache(maxsize=4)
def index_of(lexicon: Lexicon) -> Index:
    return Index(lexicon)


def _exact_marks(phrase: str) -> list[tuple[int, int]]:
    """A phrase's capitals, hyphens and apostrophes must be in the text too; the rest matches in any case."""
    exact = re.finditer(r"[A-Z-]|'(?=\w)", phrase)
    return [(mark.start(), ord(mark[0])) for mark in exact]


def _word_classes(groups: list[Group], language: Language) -> dict[str, list[str]]:
    classes = dict(language.classes)
    for topic, lists in language.topics.items():
        classes |= {f"topic {topic} {part}": lists.get(part, []) for part in TOPIC_PARTS}
    parts = ("determiner", "preposition", "conjunction", "function", "auxiliary")
    classes["grammar"] = [word for part in parts for word in classes[part]]
    marked = [term for group in groups for term in group.terms if not term.unmarked and not term.is_pronoun]
    words = [(term, word) for term in marked for word in term.forms.values() if word.isalpha()]
    # Words like "old" and "Indian" say too little of a sentence to be a sign for other terms.
    words = [(term, word) for term, word in words if not _is_doubtful(term)]
    classes["term"] = [word for _, word in words]
    classes["proper term"] = [word for _, word in words if word[0].isupper()]
    for kind in (RANK, "building"):
        classes[f"{kind} term"] = [word for term, word in words if term.kind == kind]
    classes["colour term"] = [word for term, word in words if "colour" in term.also]
    # A term with a neutral form stands for a person, unless it may be a colour.
    nouns = [word for term, word in words if term.neutral and "plural" in term.forms]
    classes["people"] = [*classes["people"], *set(nouns) - set(classes["colour term"])]
    classes["human"] = list(set(classes["people"]) - set(classes["any_species"]))
    return classes


def _is_doubtful(term: Term) -> bool:
    return "quality" in term.also or bool(term.cues.keys() - {"not_before"})


def _traits(entry: Entry, group: Group) -> list[str]:
    """What the rules may ask about an entry."""
    term = entry.term
    flags = {
        "pronoun": term.is_pronoun,
        "unmarked": term.unmarked,
        "proper": term.forms[entry.forms[0]][0].isupper(),
        "countable": "plural" in term.forms,
        "names refer": group.names_refer and term.kind != SLUR,
    }
    senses = [f"also {sense}" for sense in term.also]
    kinds = [f"kind {term.kind}", f"kind {entry.as_rank.kind}"]
    return [*entry.forms, *senses, *kinds, *term.cues, *(name for name, holds in flags.items() if holds)]
