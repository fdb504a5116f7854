"""One sentence with its references taken out, where that leaves good English and the same claim."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.lexicon.groups import Group
from curate.text.lexicon.terms import SLUR
from curate.text.mentions.finder import Mention
from curate.text.mentions.parser import Parser
from curate.text.mentions.rule import Rule
from curate.text.rewrite.agreement import agreeing, is_plural
from curate.text.rewrite.claim import Claim, listed
from curate.text.rewrite.english import tags, word_list, words_after, words_before
from curate.text.rewrite.first_names import load_first_names
from curate.text.rewrite.forms import describes_person
from curate.text.rewrite.reference import (
    CONTRAST,
    IN_COMPOUND,
    IN_NAME,
    NO_WORD,
    NoCleanRewrite,
    Reference,
)
from curate.text.rewrite.spared import is_linked
from curate.text.rewrite.spelling import in_case_of, opens, tidied, with_possessive

_SPACES = re.compile(r"\.?[^\S\n]+")
_LINK = r"(?:\s(?:and|or|and/or|&)\s|\s?/\s?)"
_PARTNER_AFTER = re.compile(rf"{_LINK}(\w+)", re.IGNORECASE)
_PARTNER_BEFORE = re.compile(rf"\b(\w+){_LINK}$", re.IGNORECASE)


def neutral(
    sentence: Sentence,
    mentions: Sequence[Mention],
    others: Sequence[Group],
    contrasted: Sequence[int],
    parser: Parser,
) -> list[Edit]:
    """Edits that take out all of `mentions`.

    `others` are the other groups of their axis, and `contrasted` is where those stand against them.
    """
    edits, subjects, claim = [], [], Claim(sentence, mentions, others)
    for mention in mentions:
        reference = Reference(sentence, mention)
        edit = _for_pair(reference, others, claim) or _for_one(reference, claim)
        edits.append(edit)
        if reference.form == "subject" and is_plural(edit.after):
            subjects.append((edit.start, edit.end))
    _check_apart(edits)
    if not all(_is_covered(offset, edits) for offset in contrasted):
        raise NoCleanRewrite(CONTRAST)
    verbs = agreeing(sentence, subjects, parser) if subjects else []
    if verbs is None:
        raise NoCleanRewrite("too long to parse")
    _check_apart(sorted(edits + verbs))
    return tidied(sentence, edits + verbs)


def _is_covered(offset: int, edits: list[Edit]) -> bool:
    index = bisect_right(edits, offset, key=attrgetter("start"))
    return index > 0 and offset < edits[index - 1].end


def _check_apart(edits: list[Edit]) -> None:
    if any(first.end > second.start for first, second in pairwise(edits)):
        raise NoCleanRewrite("references run together")


def _for_one(reference: Reference, claim: Claim) -> Edit:
    mention, kind = reference.mention, reference.term.kind
    if kind == SLUR:
        raise NoCleanRewrite("a slur")
    if mention.is_pronoun and not mention.protected:
        claim.check_pronoun(reference)
        return _replaced(reference, reference.form, mention.start, mention.end)
    if kind == "name" or _is_title_before_name(reference):
        if not reference.after[reference.after[0] == "."][:1].isupper():
            raise NoCleanRewrite("a first name stands alone")
        claim.check_name(reference)
        return _deleted(reference, mention.start)
    if mention.protected and not (kind == "compound" and mention.rule == Rule.TITLED.label):
        raise NoCleanRewrite(IN_NAME)
    if reference.form == "adjective" or describes_person(reference.sentence, mention):
        claim.check_modifier(reference)
        adverb = reference.before[0]
        if adverb.lower() in listed("degree_adverbs"):
            return _deleted(reference, reference.text.rfind(adverb, 0, mention.start))
        return _deleted(reference, mention.start)
    claim.check_noun(reference)
    edit = _replaced(reference, reference.form, mention.start, mention.end)
    if kind == "rank" and reference.has_unusual_capital:
        edit = edit._replace(after=edit.after.lower())
    return with_possessive(reference.sentence, edit, reference.form == "plural")


def _is_title_before_name(reference: Reference) -> bool:
    """As in "Mrs Okafor" and "King Henry", which read well with the name alone."""
    first, second, _ = reference.after
    is_capital = reference.text[reference.mention.start].isupper()
    if reference.term.kind == "title":
        return is_capital and (second if first == "." else first)[:1].isupper()
    if reference.term.kind != "rank" or reference.form != "singular":
        return False
    last, earlier, _ = reference.before
    is_described = tags(last if earlier else last.lower())[0] in ("DT", "JJ", "NNP", "POS", "PRP$")
    return not is_described and (first in load_first_names().group_of if is_capital else first.istitle())


def _replaced(reference: Reference, form: str, start: int, end: int) -> Edit:
    new = reference.term.neutral.get(form)
    if not new:
        raise NoCleanRewrite(NO_WORD)
    written, usual = reference.text[start:end], reference.term.forms[reference.form]
    new = in_case_of(written, usual, new, opens(reference.sentence, start))
    return Edit(reference.sentence.doc, start, end, new, "neutral word", reference.probability)


def _deleted(reference: Reference, start: int) -> Edit:
    space = _SPACES.match(reference.text, reference.mention.end, reference.sentence.end - 1)
    if not space:
        raise NoCleanRewrite(IN_COMPOUND)
    return Edit(reference.sentence.doc, start, space.end(), "", "word removed")


def _for_pair(reference: Reference, others: Sequence[Group], claim: Claim) -> Edit | None:
    """One neutral word for a pair such as "he or she" or "brothers and sisters"."""
    mention, sentence, text = reference.mention, reference.sentence, reference.text
    if mention.protected or not is_linked(text, mention):
        return None
    after = _PARTNER_AFTER.match(text, mention.end, sentence.end)
    before = _PARTNER_BEFORE.search(text, max(sentence.start, mention.start - 30), mention.start)
    for link in filter(None, (after, before)):
        for form in (reference.form, *mention.forms):
            words = (other.word_for(mention.term.concept, form) for other in others)
            if link[1].lower() not in map(str.lower, filter(None, words)):
                continue
            is_choice = "or" in link[0].lower().split() or "/" in link[0]
            if mention.is_pronoun and not is_choice:
                return None
            start, end = min(link.start(), mention.start), max(link.end(), mention.end)
            if not mention.is_pronoun and not _can_merge(reference, start, end, is_choice):
                raise NoCleanRewrite(CONTRAST)
            claim.check_pair(reference)
            reference.form = form
            return _replaced(
                reference, "plural" if form == "singular" and not is_choice else form, start, end
            )
    return None


def _can_merge(reference: Reference, start: int, end: int, is_choice: bool) -> bool:
    sentence, kind = reference.sentence, reference.term.kind
    lead = words_before(reference.text, start, sentence.start)[0].lower()
    following = words_after(reference.text, end, sentence.end)[0]
    if lead in listed("before_contrast") or lead.isdigit() or reference.form == "adjective":
        return False
    if following in ("'", "’", "-", "separately", "respectively", "alike") or following in word_list(
        "people"
    ):
        return False
    if reference.form == "singular" and not is_choice:
        return kind == "kinship" and lead in word_list("possessive_determiners")
    return kind in ("kinship", "person", "role")
