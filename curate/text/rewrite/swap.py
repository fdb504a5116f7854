"""One sentence's references, rewritten as another group's."""

import re
from collections.abc import Mapping, Sequence

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon import Group
from curate.text.mentions import Mention
from curate.text.rewrite.english import word_list
from curate.text.rewrite.forms import describes_person, read
from curate.text.rewrite.names import load_first_names
from curate.text.rewrite.reference import Reference
from curate.text.rewrite.spelling import in_case_of, opens, tidied, with_possessive
from curate.text.rewrite.words import words_after
from curate.text.rules.rule import Rule

_CAPITALISED = re.compile(r"[A-Z][a-z]+")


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
            if new and mention.term.kind == "person" and describes_person(sentence, mention):
                new = _as_adjective(target) or new  # "male writers", not "men writers"
            new = new and in_case_of(written, term.forms[form], new, opens(sentence, mention.start))
        if not new:
            return None
        if new != written:
            edit = Edit(sentence.doc, mention.start, mention.end, new, term.kind, probability)
            edits.append(edit if mention.is_pronoun else with_possessive(sentence, edit, form == "plural"))
    return tidied(sentence, edits)


def is_in_name(sentence: Sentence, mentions: Sequence[Mention], index: int) -> bool:
    """Whether a mention stays, as in "Prince of Wales". Some titles are free to change."""
    mention, following = mentions[index], mentions[min(index + 1, len(mentions) - 1)]
    if not mention.protected:
        # "The Church" is an institution, for which "the Mosque" is no name.
        return mention.term.kind == "building" and Reference(sentence, mention).has_unusual_capital
    if following.term.kind == "name" and following.start == mention.end + 1:
        return False  # it goes along with the first name
    if mention.rule != Rule.TITLED.label:
        return True
    title = sentence.document[mention.start : mention.end].lower()
    first, second, _ = words_after(sentence.document, mention.end, sentence.end)
    if mention.term.kind == "compound":
        return first.istitle()  # an office: "Chairman of the Board"
    surname = first.removesuffix("'s").removesuffix("’s")
    return not (
        title in word_list("titles_before_surnames")
        and surname.istitle()
        and not second.istitle()
        and surname not in load_first_names().group_of
        and surname.lower() not in word_list("inseparable_from_title")
    )


def _as_adjective(target: Group) -> str | None:
    return next(
        (t.forms["adjective"] for t in target.terms if t.kind == "person" and "adjective" in t.forms), None
    )


def _other_form(mention: Mention, target: Group) -> str | None:
    """Where the target lacks the form that was read, another that the text could be."""
    return next(filter(None, (target.word_for(mention.term.concept, form) for form in mention.forms)), None)
