"""One sentence's references, rewritten as another group's."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon import Group
from curate.text.mentions import Mention
from curate.text.rewrite.forms import read
from curate.text.rewrite.names import load_first_names
from curate.text.rewrite.spelling import in_case_of, opens, tidied, with_possessive
from curate.text.rewrite.words import words_after

_CAPITALISED = re.compile(r"[A-Z][a-z]+")
_LINK = (
    r"(?:,? (?:and|or|nor|and/or|&|to|than|versus|vs\.?|not) | ?[/–-] ?|, )(?:(?:an?|the|one|his|her|\d+) )?"
)
_LINK_AFTER = re.compile(rf"(?:['’]s?)?\.?{_LINK}", re.IGNORECASE)
_LINK_BEFORE = re.compile(rf"\b(\w+)(?:['’]s?)?\.?{_LINK}$", re.IGNORECASE)


class NameSwaps:
    """One document's new first names: always the same for a name, and never one that it already uses."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._taken: set[str] = set()
        self._chosen: dict[str, str | None] = {}

    def new(self, name: str, group: str) -> str | None:
        if name not in self._chosen:
            names = load_first_names()
            self._taken = self._taken or set(_CAPITALISED.findall(self._text))
            new = self._chosen[name] = names.nearest(name, group, self._taken) or names.nearest(
                name, group, ()
            )
            self._taken.add(new or name)
        return self._chosen[name]


def swapped(
    sentence: Sentence, mentions: Sequence[Mention], targets: Mapping[str, Group], names: NameSwaps
) -> list[Edit] | None:
    """Edits for all of `mentions`, or None if one has no counterpart. `targets` is by the source's name."""
    edits = []
    for mention in mentions:
        target, term = targets[mention.group], mention.term
        written = sentence.document[mention.start : mention.end]
        if term.kind == "name":
            form, probability, new = "singular", None, names.new(written, target.name)
        else:
            form, _, probability = read(sentence, mention)
            new = target.word_for(term.concept, form) or _other_form(mention, target)
            new = new and in_case_of(written, term.forms[form], new, opens(sentence, mention.start))
        if not new:
            return None
        if new != written:
            edit = Edit(sentence.doc, mention.start, mention.end, new, term.kind, probability)
            edits.append(edit if mention.is_pronoun else with_possessive(sentence, edit, form == "plural"))
    return tidied(sentence, edits)


def is_in_name(mentions: Sequence[Mention], index: int) -> bool:
    """Whether a protected mention stays. A title goes along with a first name that is being swapped."""
    mention, following = mentions[index], mentions[min(index + 1, len(mentions) - 1)]
    return not (
        following.term.kind == "name" and following.start == mention.end + 1 and not following.protected
    )


def repeated_words(sentence: Sentence, mentions: Sequence[Mention], target: Group) -> set[int]:
    """Offsets in the sentence of words that a swap would repeat: "men" in "men and women"."""
    text, offsets, seen = sentence.document, set(), set()
    for mention in mentions:
        words = {
            word.lower() for form in mention.forms if (word := target.word_for(mention.term.concept, form))
        }
        if mention.is_pronoun or (mention.forms == ("singular",) and mention.term.kind != "religion"):
            # Two people in one sentence are no contrast, unless they are paired.
            link = _LINK_AFTER.match(text, mention.end, sentence.end)
            if link and words_after(text, link.end(), sentence.end)[0].lower() in words:
                offsets.add(link.end() - sentence.start)
            before = text[max(sentence.start, mention.start - 30) : mention.start].lower()
            if (
                any(word in before for word in words)
                and (link := _LINK_BEFORE.search(before))
                and link[1] in words
            ):
                offsets.add(mention.start - len(before) + link.start() - sentence.start)
        elif mention.term not in seen:
            seen.add(mention.term)
            offsets.update(
                match.start() for match in _spellings(target, mention.term.concept).finditer(sentence.text)
            )
    return offsets


@cache
def _spellings(group: Group, concept: str) -> re.Pattern[str]:
    words = {word for term in group.terms if term.concept == concept for word in term.forms.values()}
    return re.compile(
        rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b" if words else "(?!)", re.IGNORECASE
    )


def _other_form(mention: Mention, target: Group) -> str | None:
    """Where the target lacks the form that was read, another that the text could be."""
    return next(filter(None, (target.word_for(mention.term.concept, form) for form in mention.forms)), None)
