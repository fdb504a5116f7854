"""Text that rewriting leaves alone: quotations, contrasts between groups, and words tied to one group."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from curate.text.batch import Batch, Sentence
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention, MentionFinder
from curate.text.rewrite.english import word_list, words_before

# Any quotation mark but an apostrophe inside a word.
_MARK = re.compile(r"""["“”„«»‘’'](?<!\w['’](?=\w))""")
_CLOSERS = {'"': '"”', "“": '”"', "„": "“”", "«": "»", "‘": "’'", "'": "'’"}
_SINGLE = "‘’'"
_ELISION = re.compile(r"(?:\d\ds?|em|n|til|tis|twas|cause|s)\b", re.IGNORECASE)
# An apostrophe further than this from an opening one is unlikely to be its partner.
_LONGEST_SINGLE_QUOTATION = 600


class Quotations:
    """One document's quotations, found a paragraph at a time. Ask in order, and it takes linear time."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._paragraph = range(0)
        self._bounds: list[int] = []

    def hold(self, position: int) -> bool:
        if position not in self._paragraph:
            text = self._text
            start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
            self._paragraph = range(start, len(text) if end < 0 else end)
            self._bounds = _bounds(text, start, self._paragraph.stop)
        return bisect_right(self._bounds, position) % 2 == 1


def _bounds(text: str, start: int, end: int) -> list[int]:
    """Where each outermost quotation of a paragraph opens and closes, in turn."""
    spans: list[tuple[int, int]] = []
    opened: dict[bool, int] = {}  # by whether the mark is a single one
    for match in _MARK.finditer(text, start, end):
        at, mark = match.start(), match[0]
        before, after = text[at - 1] if at > start else " ", text[at + 1] if at + 1 < end else " "
        single = mark in _SINGLE
        can_open = mark in _CLOSERS and not before.isalnum() and not after.isspace()
        surely_opens = can_open and (before.isspace() or before in "([") and after.isalnum()
        if single in opened and mark in _CLOSERS[text[opened[single]]] and not surely_opens:
            opening = opened.pop(single)
            if not single or at - opening < _LONGEST_SINGLE_QUOTATION:
                spans.append((opening, at))
        elif can_open and not (single and _ELISION.match(text, at + 1)):
            opened[single] = at if single else opened.get(single, at)
        elif mark in _CLOSERS and not single and single not in opened and before.isspace():
            opened[single] = at  # tokenised text sets its marks off with spaces
        elif mark == "”" and not spans and not opened:
            spans.append((start, at))  # speech that began in an earlier paragraph
    if False in opened:
        spans.append((opened[False], end))  # speech that goes on in the next paragraph
    bounds: list[int] = []
    for opening, closing in sorted(spans):
        if bounds and opening <= bounds[-1]:
            bounds[-1] = max(bounds[-1], closing)
        else:
            bounds += (opening, closing)
    return bounds


# What may stand between two pronouns that form a pair, and between two nouns.
_TIGHT_LINK = re.compile(r",? (?:and|or|nor|and/or) | ?/ ?", re.IGNORECASE)
_LOOSE_LINK = re.compile(
    r"(?:['’]s?)?\.?(?:(?:,? [A-Z][\w.]*){0,3},? (?:and|or|nor|and/or|&|than|versus|vs\.?)(?: [\w-]+){0,2} |[/–-]|, )"
)
_LINKS_BEFORE = ("or ", "and ", "& ", "/", "/ ")
_LINKS_AFTER = (" or ", " nor ", " and", " &", "/", " /")
_REACH = 60
# Between a pronoun and the noun that says who it is.
_IS_THE = re.compile(r" (?:is|was|became)(?: also)? (?:the|an?) (?:(?!\w+['’]s)[a-z-]+ ){0,2}")


def contrasts(
    found: Sequence[tuple[Sentence, Sequence[Mention]]], other: Group, finder: MentionFinder
) -> Iterator[tuple[int, int]]:
    """The index in `found`, and offset in the document, of each mention of `other` that stands against it."""
    has_pronouns = any(term.is_pronoun for term in other.terms)
    words = _contrasting_words if has_pronouns else _any_words
    suspects = [
        (i, offsets) for i, (sentence, own) in enumerate(found) if (offsets := words(sentence, own, other))
    ]
    if not suspects or has_pronouns:
        # The counterpart of a mention, found beside it, needs no second look.
        yield from ((i, found[i][0].start + offset) for i, offsets in suspects for offset in offsets)
        return
    for alone, mentions in finder.by_sentence(Batch([found[i][0].text for i, _ in suspects]), other):
        index, offsets = suspects[alone.doc]
        for mention in mentions:
            if mention.start in offsets and not mention.protected:
                yield index, found[index][0].start + mention.start


def _any_words(sentence: Sentence, _: Sequence[Mention], other: Group) -> set[int]:
    return {match.start() for match in _spellings(other, None).finditer(sentence.text)}


def _contrasting_words(sentence: Sentence, mentions: Sequence[Mention], other: Group) -> set[int]:
    """Offsets in the sentence of the words of `other` that stand against one of the mentions.

    Two single people are no contrast unless they are paired, since most sentences about people hold several.
    """
    offsets: set[int] = set()
    searched = set()
    for mention in mentions:
        term = mention.term
        if mention.is_pronoun and not is_linked(sentence.document, mention):
            continue
        if mention.is_pronoun or (mention.forms == ("singular",) and term.kind != "person"):
            offsets.update(_paired(sentence, mention, _spellings(other, term.concept)))
        elif term.concept not in searched:
            searched.add(term.concept)
            offsets.update(match.start() for match in _spellings(other, term.concept).finditer(sentence.text))
    return offsets


def is_linked(text: str, mention: Mention) -> bool:
    """Whether a conjunction or a slash stands next to the mention."""
    return text.endswith(_LINKS_BEFORE, 0, mention.start) or text.startswith(_LINKS_AFTER, mention.end)


def other_people(sentence: Sentence, mentions: Sequence[Mention], other: Group) -> list[Mention]:
    """The nouns that may stay while the sentence's subject is swapped. None may, unless each is clearly placed."""
    text, pronouns = sentence.document, [mention for mention in mentions if mention.is_pronoun]
    if not mentions[0].is_pronoun or any(_is_either(text, pronoun) for pronoun in pronouns):
        return []
    subjects = [pronoun.end for pronoun in pronouns if "subject" in pronoun.forms]
    nouns = [
        noun
        for noun in mentions
        if not noun.is_pronoun
        and not (
            noun.term.kind == "kinship"
            and text.startswith(" of ", noun.end)
            and any(_IS_THE.fullmatch(text, end, noun.start) for end in subjects)
        )
    ]
    return (
        nouns
        if all(_is_relative(sentence, noun) or _is_everyone(text, noun, other) for noun in nouns)
        else []
    )


def _is_either(text: str, pronoun: Mention) -> bool:
    """As in "his or her"."""
    return text.endswith(("or ", "/"), 0, pronoun.start) or text.startswith((" or ", "/"), pronoun.end)


def _is_everyone(text: str, noun: Mention, other: Group) -> bool:
    """As in "boys and girls"."""
    partner = "plural" in noun.forms and other.word_for(noun.term.concept, "plural")
    return bool(partner) and (
        text.endswith(f" {partner} and ", 0, noun.start) or text.startswith(f" and {partner}", noun.end)
    )


def _is_relative(sentence: Sentence, noun: Mention) -> bool:
    """Whether someone has this kin, as in "her aunt" and "two aunts", and is not that, as in "she is an aunt"."""
    if noun.term.kind != "kinship" or sentence.document.startswith(" of ", noun.end):
        return False
    before = [word.lower() for word in words_before(sentence.document, noun.start, sentence.start)]
    return word_list("copulas").isdisjoint(before) or before[0] in word_list("possessive_determiners")


def _paired(sentence: Sentence, mention: Mention, partners: re.Pattern[str]) -> Iterator[int]:
    text, start, end = sentence.document, mention.start, mention.end
    link = _TIGHT_LINK if mention.is_pronoun else _LOOSE_LINK
    for match in partners.finditer(
        text, max(sentence.start, start - _REACH), min(sentence.end, end + _REACH)
    ):
        between = (end, match.start()) if match.start() >= end else (match.end(), start)
        # In "with her and his brother", the second pronoun belongs to another phrase.
        if link.fullmatch(text, *between) and not (
            mention.is_pronoun and _joins_phrases(text, mention, between)
        ):
            yield match.start() - sentence.start


def _joins_phrases(text: str, mention: Mention, between: tuple[int, int]) -> bool:
    return "and " in text[slice(*between)] and "subject" not in mention.forms


@lru_cache(1024)
def _spellings(group: Group, concept: str | None) -> re.Pattern[str]:
    words = {word for term in group.terms if concept in (None, term.concept) for word in term.forms.values()}
    choices = "|".join(re.escape(word).replace(r"\ ", "[ -]") for word in sorted(words))
    return re.compile(rf"\b(?:{choices})\b" if words else "(?!)", re.IGNORECASE)


def tied_to(group: Group, texts: Sequence[str]) -> list[int]:
    """The indices of the texts that hold one of the group's exclusive words."""
    if not group.exclusive:
        return []
    words = "|".join(re.escape(word).replace(r"\ ", "[ -]") for word in group.exclusive)
    pattern = rf"(?:^|[^\pL])(?:{words})(?:[^\pL]|$)"
    matches = pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern, ignore_case=True)
    return pc.indices_nonzero(matches).to_pylist()
