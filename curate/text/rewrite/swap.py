"""One sentence's references, rewritten as another group's."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon.groups import Group, Term
from curate.text.mentions.finder import Mention
from curate.text.mentions.parser import Parser
from curate.text.mentions.rule import Rule
from curate.text.rewrite.agreement import agreeing, is_plural
from curate.text.rewrite.english import tags, word_list, words_after, words_before
from curate.text.rewrite.first_names import is_work_at, load_first_names
from curate.text.rewrite.forms import describes_person, read
from curate.text.rewrite.reference import Reference
from curate.text.rewrite.spelling import in_case_of, opens, tidied, with_possessive

_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")


# What follows the first word of a work's title, where an article on the work begins.
_WORK = re.compile(r"(?: (?:[A-Z]\w*|of|in|and|the))* (?:\(.*\) )?(?:is|was) an? \d{4} ")


class NameSwaps:
    """One document's new first names: always the same for a name, and never one that it already uses."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._taken: set[str] = set()
        self.chosen: dict[str, str | None] = {}

    def new(self, name: str, group: str) -> str | None:
        if name not in self.chosen:
            names = load_first_names()
            self._taken = self._taken or set(_CAPITALISED.findall(self._text))
            new = self.chosen[name] = names.nearest(name, group, self._taken) or names.nearest(
                name, group, ()
            )
            self._taken.add(new or name)
        return self.chosen[name]

    def renamed(self, text: str) -> str:
        """`text` with the names that were chosen so far."""
        return _CAPITALISED.sub(lambda name: self.chosen.get(name[0]) or name[0], text)


def swapped(
    sentence: Sentence, mentions: Sequence[Mention], targets: Mapping[str, Group], names: NameSwaps
) -> list[Edit] | None:
    """Edits for all of `mentions`, or None if one has no counterpart. `targets` is by the source's name."""
    edits, has_noun = [], False
    for mention in mentions:
        target, term = targets[mention.group], mention.term
        written = sentence.document[mention.start : mention.end]
        form, _, probability = read(sentence, mention)
        if mention.is_pronoun:
            new = _pronoun(written, term, form, target)
        elif term.kind == "name":
            new = names.new(written, target.name)
        else:
            new = _word(sentence, mention, form, target)
        if not new:
            return None
        if new != written:
            edit = Edit(sentence.doc, mention.start, mention.end, new, term.kind, probability)
            edits.append(edit if mention.is_pronoun else with_possessive(sentence, edit, form == "plural"))
            has_noun |= not mention.is_pronoun
    return tidied(sentence, edits) if has_noun else edits


@lru_cache(256)
def _pronoun(written: str, term: Term, form: str, target: Group) -> str | None:
    new = target.word_for(term.concept, form)
    return new and in_case_of(written, term.forms[form], new, False)


def _word(sentence: Sentence, mention: Mention, form: str, target: Group) -> str | None:
    term, written = mention.term, sentence.document[mention.start : mention.end]
    # Where the target lacks the form that was read, another that the text could be will do.
    new = next(filter(None, (target.word_for(term.concept, f) for f in (form, *mention.forms))), None)
    if new and describes_person(sentence, mention):
        adjectives = (t.forms.get("adjective") for t in target.terms if t.kind == term.kind)
        new = next(filter(None, adjectives), new)  # "male writers", not "men writers"
    return new and in_case_of(written, term.forms[form], new, opens(sentence, mention.start))


def is_in_name(sentence: Sentence, mentions: Sequence[Mention], index: int) -> bool:
    """Whether a mention stays, as in "Prince of Wales". Some titles are free to change."""
    mention, following = mentions[index], mentions[min(index + 1, len(mentions) - 1)]
    text = sentence.document
    if text[mention.start - 1] == "#" and mention.start:
        return True  # a hashtag
    if not mention.protected:
        return text[mention.start].isupper() and _is_part_of_name(sentence, mention)
    if (
        mention.term.kind == "rank"
        and any(own.is_pronoun for own in mentions[:index])
        and _is_held(sentence, mention)
    ):
        return False
    if following.term.kind == "name" and following.start == mention.end + 1:
        return False  # it goes along with the first name
    if mention.rule != Rule.TITLED.label:
        return True
    title = text[mention.start : mention.end].lower()
    first, second, _ = words_after(text, mention.end, sentence.end)
    is_job = mention.term.kind == "compound" or (
        mention.term.kind == "role" and opens(sentence, mention.start)
    )
    if is_job and first in load_first_names().group_of and second.istitle():
        return False  # "Spokeswoman Anna Berg"
    if mention.term.kind == "compound":
        return first.istitle()  # an office: "Chairman of the Board"
    surname = first.removesuffix("'s").removesuffix("’s")
    if surname.endswith("s") and text.endswith(("the ", "The "), 0, mention.start):
        return True  # a team: "the Lady Bisons"
    return not (
        title in word_list("titles_before_surnames")
        and surname.istitle()
        and not second.istitle()
        and surname not in load_first_names().group_of
        and surname.lower() not in word_list("inseparable_from_title")
    )


def _is_part_of_name(sentence: Sentence, mention: Mention) -> bool:
    """Of a mention with a capital, which the rules took for an ordinary word."""
    if mention.is_pronoun or mention.term.kind in ("name", "compound"):
        return False
    if mention.term.kind == "title":
        return _is_in_work(sentence, mention)
    reference = Reference(sentence, mention)
    if opens(sentence, mention.start):
        return bool(_WORK.match(sentence.document, mention.end, sentence.end))
    if not reference.has_unusual_capital:
        return False
    # "The Church" is an institution, for which "the Mosque" is no name.
    return (
        mention.term.kind == "building"
        or reference.after[0].lower() in word_list("in_named_things")
        or (reference.form == "plural" and reference.before[0].istitle() and reference.before[1].istitle())
    )


def _is_in_work(sentence: Sentence, title: Mention) -> bool:
    """Of a courtesy title: "The Talented Mr. Ripley", "the novel Mrs Dalloway", "Ms. Magazine"."""
    text = sentence.document
    last, earlier, third = words_before(text, title.start, sentence.start)
    if last.istitle() and tags(last.lower())[0] in ("JJ", "VBG"):
        # Any word may have a capital after a mark.
        return earlier.isalnum() and last.lower() not in word_list("before_courtesy_titles")
    if last in word_list("works"):
        return earlier.isalnum() and third.lower() not in ("in", "of", "after", "during")
    return is_work_at(text, title.start, title.end + text.startswith(".", title.end))


def _is_held(sentence: Sentence, title: Mention) -> bool:
    """Whether the sentence gives its subject the title, as in "she was crowned Queen of Naples"."""
    text = sentence.document
    last, earlier, _ = words_before(text, title.start, sentence.start)
    verb = earlier if last == "the" else last
    return text.startswith(" of ", title.end) and verb in word_list("naming_verbs") | word_list("copulas")


def with_agreement(
    sentence: Sentence, mentions: Sequence[Mention], edits: list[Edit], parser: Parser
) -> list[Edit] | None:
    """For a group whose pronoun is "they": the edits with their verbs, or None where that can't be done."""
    subjects = {m.start: m.term.forms["subject"] for m in mentions if "subject" in m.forms}
    if any(map(is_plural, subjects.values())):
        return None
    verbs = agreeing(
        sentence, [(e.start, e.end) for e in edits if e.start in subjects and is_plural(e.after)], parser
    )
    if verbs is None:
        return None
    edits = sorted(edits + verbs)
    return None if any(first.end > second.start for first, second in pairwise(edits)) else edits
