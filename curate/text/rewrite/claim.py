"""Whether a sentence would say the same true thing without its references. In doubt, it would not."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from curate.text.batch import Sentence
from curate.text.lexicon.groups import Group
from curate.text.mentions.finder import Mention
from curate.text.rewrite.english import FOLDER, WORD, tags, word_list
from curate.text.rewrite.forms import modifies_noun
from curate.text.rewrite.guards import sensitive
from curate.text.rewrite.reference import (
    AMBIGUOUS,
    CONTRAST,
    IN_COMPOUND,
    IN_NAME,
    NO_WORD,
    THE_POINT,
    NoCleanRewrite,
    Reference,
)

# Terms of these kinds say nothing but the group.
_BARE_KINDS = ("person", "follower", "denomination", "nation", "nationality")
_LETTERS = re.compile(r"[^\W\d_]+|[%?]")
_NEGATED = re.compile(r"n['’]t\b")
_TWO_NAMES = re.compile(r"[A-Z][a-z]+,? and (?:\w+ ){0,2}?[A-Z][a-z]+")
_QUOTES = frozenset("\"“”'‘’")
_LONGEST_PHRASE, _LONGEST_CLAUSE, _NEARBY = 90, 200, 3000
_LONG_NAME = re.compile(r"\.?(?: [A-Z]\w*){4}")
_ENDS_AS_PROSE = re.compile(r"[.!?:…]\W*(?:\[\w+\])*$")


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "claims.toml").read_text("utf-8"))


@cache
def listed(name: str) -> frozenset[str]:
    own = _file()["words"]
    return frozenset(own[name].split()) if name in own else word_list(name)


@cache
def _telling_words() -> frozenset[str]:
    """Words of strife or of faith, beside which someone's group is no mere description."""
    lists = sensitive.listed("closed")
    return lists["persecution"] | listed("telling")


class Claim:
    """A sentence, with a check for each way of taking a reference out. `others` share the mentions' axis."""

    def __init__(self, sentence: Sentence, mentions: Sequence[Mention], others: Sequence[Group]) -> None:
        self._sentence, self._mentions, self._others = sentence, mentions, tuple(others)
        self._words = set(_LETTERS.findall(sentence.text.lower()))
        self._first_pronoun = next((mention for mention in mentions if mention.is_pronoun), None)
        if self._has("about_references"):
            raise NoCleanRewrite(THE_POINT)

    def check_pronoun(self, reference: Reference) -> None:
        """A plural pronoun must not be taken to mean someone else."""
        last, (following, second, _) = reference.before[0].lower(), reference.after
        is_cited = last in listed("before_cited_words") and reference.form == "subject"
        is_alone = not tags(following)[0].startswith(("VB", "MD", "RB", "NN", "JJ"))
        if is_cited or (is_alone and self._is_called(reference)):
            raise NoCleanRewrite(THE_POINT)
        is_joined = (reference.form == "subject" and following == "and") or (
            reference.form == "object" and following == "and" and second in listed("possessive_determiners")
        )
        if (
            is_joined
            or "/" in (last, following)
            or (reference.form == "subject" and self._ends_pair(reference))
        ):
            raise NoCleanRewrite(AMBIGUOUS)
        is_speaker = reference.form == "subject" and last in _QUOTES and len(self._mentions) == 1
        if is_speaker or reference.mention is not self._first_pronoun:
            return
        neutral = reference.term.neutral
        in_use = self._words.intersection(neutral.values())
        # "She has two dogs and walks them" stays clear.
        if in_use == {neutral.get("object")} and all("subject" in own.forms for own in self._mentions):
            in_use = set()
        earlier = self._before(reference)
        if (
            in_use
            or any(map(_names_several, _LETTERS.findall(earlier.lower())))
            or _TWO_NAMES.search(earlier)
        ):
            raise NoCleanRewrite(AMBIGUOUS)

    def _is_called(self, reference: Reference) -> bool:
        """As in "ships are called she" and "addressed as her"."""
        last = reference.before[0].lower()
        if last == "as":
            return self._has("addressing")
        return reference.form == "subject" and (last == "by" or last in listed("addressing"))

    def check_name(self, reference: Reference) -> None:
        """Without its title or first name, a name must still tell its bearer from others."""
        name, end = reference.after[reference.after[0] == "."], reference.mention.end
        is_stage_name = reference.term.kind == "title" and name.lower() in listed("inseparable_from_title")
        if is_stage_name or _LONG_NAME.match(reference.text, end, self._sentence.end):
            raise NoCleanRewrite(IN_NAME)
        nearby = reference.text[max(0, end - _NEARBY) : end + _NEARBY]
        titles = (str(term) for other in self._others for term in other.terms if term.kind == "title")
        has_namesake = any(f"{title}{stop} {name}" in nearby for title in titles for stop in ("", "."))
        if has_namesake or self._sentence.text.count(name) > 1 or self._ends_pair(reference):
            raise NoCleanRewrite(AMBIGUOUS)

    def check_pair(self, reference: Reference) -> None:
        """Two groups make everyone only where the axis has no third."""
        if not reference.mention.is_pronoun:
            self._check_word(reference)
            if len(self._others) > 1 or self._has("differing"):
                raise NoCleanRewrite(CONTRAST)

    def check_modifier(self, reference: Reference) -> None:
        """An adjective can go where it only describes someone, as in "a Muslim engineer designed it"."""
        mention, text = reference.mention, reference.text
        if "-" in (text[mention.start - 1 : mention.start], text[mention.end : mention.end + 1]):
            raise NoCleanRewrite(IN_COMPOUND)
        head, rest = _head(
            WORD.findall(text, mention.end, min(self._sentence.end, mention.end + _LONGEST_PHRASE))
        )
        determiner, lead = _opening(reference)
        if not head or determiner is None or not modifies_noun(self._sentence, mention):
            raise NoCleanRewrite(THE_POINT)
        following, is_plural = rest[0] if rest else "", tags(head)[0] == "NNS"
        is_named = following.istitle() and head not in listed("establishments")
        is_introduced = determiner in listed("articles") and lead in (",", "(", "is", "was") and not is_plural
        if is_named or is_introduced:
            is_relevant = lead not in ("is", "was") and any(map(self._has, ("standing", "race", "harm")))
            is_particular = not (is_relevant or self._is_ranked(reference) or "fellow" in reference.before)
        else:
            is_some = determiner in listed("numbers" if is_plural else "articles")
            is_subject = not lead and (is_some or (determiner == "the" and not is_plural))
            is_party = is_some and lead in listed("before_someone") and head not in listed("establishments")
            is_timeless = tags(following)[0] in ("VBZ", "VBP", "MD")
            # What is done to someone may be done because of the group.
            is_passive = following in listed("copulas") and any("VBN" in tags(word) for word in rest[1:3])
            is_particular = (
                (is_subject or is_party) and not (is_timeless or is_passive) and self._reports(reference)
            )
        if not is_particular or not self._words.isdisjoint(_telling_words()):
            raise NoCleanRewrite(THE_POINT)

    def check_noun(self, reference: Reference) -> None:
        """The neutral word must name the same people or thing, and say something of them."""
        kind, neutral = reference.term.kind, reference.term.neutral
        self._check_word(reference)
        if reference.has_unusual_capital and kind not in ("rank", "compound", "role"):
            raise NoCleanRewrite(IN_NAME)
        is_attributive = tags(reference.after[0]) in (("NN",), ("NNS",))
        if is_attributive and modifies_noun(self._sentence, reference.mention):
            raise NoCleanRewrite(IN_COMPOUND)
        if not self._words.isdisjoint(_counterparts(self._others, neutral.get("singular"))):
            raise NoCleanRewrite(CONTRAST)
        is_ranked = any(map(_ranks, reference.before)) and neutral[reference.form] not in listed(
            "uncounted_kin"
        )
        is_cited = reference.before[0] in _QUOTES and reference.after[0] in _QUOTES
        if is_ranked or is_cited or not self._is_particular(reference):
            raise NoCleanRewrite(THE_POINT)

    def _check_word(self, reference: Reference) -> None:
        neutral = next(iter(reference.term.neutral.values()), "")
        if not neutral or not listed("vague").isdisjoint(neutral.split()):
            raise NoCleanRewrite(NO_WORD)
        # A heading or a table's cell has little besides the word.
        is_label = len(self._words) < 3 or not _ENDS_AS_PROSE.search(self._sentence.text[-20:])
        if is_label or self._has("standing"):
            raise NoCleanRewrite(THE_POINT)

    def _is_particular(self, reference: Reference) -> bool:
        """Whether the noun stands for someone or something in particular, and not for a kind."""
        kind, is_plural, following = reference.term.kind, reference.form == "plural", reference.after[0]
        determiner, lead = _opening(reference)
        if kind == "kinship":
            return self._is_someones_kin(reference, determiner, lead)
        if kind in ("role", "compound"):
            is_bare = not determiner and not following.istitle() and following != "of" and lead != ","
            return (
                not is_plural
                and not is_bare
                and not (determiner in listed("articles") and (lead == "for" or self._is_general(reference)))
            )
        if kind == "rank":
            return (
                not is_plural
                and determiner == "the"
                and following != "of"
                and reference.text[reference.mention.end] != "-"
            )
        if is_plural and (kind not in _BARE_KINDS or determiner not in listed("numbers")):
            return False
        if kind in _BARE_KINDS:
            return (
                reference.term.concept in _file()["plain_concepts"]
                and (is_plural or determiner in ("a", "an", "one", "the"))
                and (not lead or lead in listed("before_someone"))
                and not reference.text.startswith(("'", "’"), reference.mention.end)
                and not any(map(self._has, ("firsts", "milestones", "ethnicity", "telling")))
                and not self._is_general(reference)
                and self._tells_event()
            )
        if not determiner or following == "of" or lead == "by":
            return False
        if kind == "building" and (lead in listed("before_buildings") or self._has("of_buildings")):
            return not (self._is_general(reference) or self._has("harm"))
        return determiner in ("a", "an", "one", "the") and kind != "building" and self._reports(reference)

    def _is_someones_kin(self, reference: Reference, determiner: str | None, lead: str) -> bool:
        is_owned = determiner in listed("possessive_determiners") or determiner in ("'s", "whose")
        following = reference.after[0]
        if reference.form == "plural":
            # "Two daughters" need not be all the children.
            return is_owned and not any(
                word.isdigit() or word in listed("numbers") for word in reference.before
            )
        if is_owned or following == "of" or following.istitle():
            return True
        is_someone = determiner in ("a", "an", "the") and lead not in listed("copulas") and lead != "of"
        return is_someone and not self._is_general(reference) and self._tells_event()

    def _is_ranked(self, reference: Reference) -> bool:
        return any(map(_ranks, WORD.findall(self._before(reference))[-5:]))

    def _reports(self, reference: Reference) -> bool:
        """Whether the sentence tells of something that happened, in which the group played no part."""
        return (
            self._tells_event()
            and sum(not mention.is_pronoun for mention in self._mentions) == 1
            and not any(map(self._has, ("standing", "harm", "race", "firsts", "milestones")))
            and not (self._is_general(reference) or self._is_ranked(reference))
        )

    def _is_general(self, reference: Reference) -> bool:
        """Whether the reference is in the reach of a denial, a supposition or a comparison."""
        near = " ".join((self._before(reference), *reference.after)).replace("May", "")
        return (
            not listed("general").isdisjoint(_LETTERS.findall(near.lower()))
            or bool(_NEGATED.search(near))
            or not self._words.isdisjoint(("?", "than"))
        )

    def _before(self, reference: Reference) -> str:
        start = reference.mention.start
        return reference.text[max(self._sentence.start, start - _LONGEST_CLAUSE) : start]

    def _tells_event(self) -> bool:
        return any(map(_is_past, self._words))

    def _ends_pair(self, reference: Reference) -> bool:
        """As in "Tom and she left"."""
        link, partner, _ = reference.before
        return link in ("and", "&") and (
            partner.istitle() or partner == "." or partner in listed("third_person")
        )

    def _has(self, name: str) -> bool:
        return not listed(name).isdisjoint(self._words)


def _opening(reference: Reference) -> tuple[str | None, str]:
    """The determiner of the reference's phrase and the word before the phrase, each "" if there is none.

    The determiner is None where the phrase has other parts that the reference belongs with.
    """
    start = reference.mention.start
    words = WORD.findall(reference.text, max(reference.sentence.start, start - _LONGEST_PHRASE), start)
    for _ in range(4):
        word = words.pop() if words else ""
        lower, usual = word.lower(), tags(word)[0]
        lead = words[-1].lower() if words else ""
        if usual == "POS" or (word in ("'", "’") and lead.endswith("s")):
            return "'s", lead
        if lower in listed("determiners") or lower in listed("numbers") or lower in ("one", "whose"):
            return lower, lead
        if lower in ("and", "or", ",", "/") and words and tags(words[-1])[0] == "JJ":
            break
        is_modifier = usual in ("JJ", "NNP") or word == "-" or lower in listed("degree_adverbs")
        if not (is_modifier or (usual in ("VBN", "VBG", "NN") and lead in listed("determiners"))):
            return "", lower
        if not words and tags(lower)[0] != "JJ" and lower not in listed("ethnicity"):
            return "", lower
    return None, ""


def _head(words: list[str]) -> tuple[str, list[str]]:
    """The calling or establishment that the next words name, if they do, and the words after it."""
    for place, word in enumerate(words[:4]):
        if _is_person(word) or word in listed("establishments"):
            rest = words[place + 1 :]
            if not rest or tags(rest[0])[0] not in ("NN", "NNS") or "VBZ" in tags(rest[0]):
                return word * listed("bare_people").isdisjoint((word, word.removesuffix("s"))), rest
        elif word.lower() not in listed("ethnicity") and (
            tags(word)[0] not in ("JJ", "NN") or (word in listed("society") and word not in listed("calling"))
        ):
            break
    return "", []


def _is_person(word: str) -> bool:
    return (
        word in listed("people")
        or word in listed("person")
        or word.endswith(("ologist", "ician", "ographer"))
    )


def _is_past(word: str) -> bool:
    return "VBD" in tags(word) or (tags(word) == ("VBN",) and word.endswith("ed"))


def _ranks(word: str) -> bool:
    lower = word.lower()
    is_ordinal = word[:1].isdigit() and word.endswith(("st", "nd", "rd", "th"))
    return (
        lower in listed("ranking")
        or lower in listed("firsts")
        or is_ordinal
        or tags(lower.partition("-")[0] or lower)[0] == "JJS"
    )


@lru_cache(1 << 14)
def _names_several(word: str) -> bool:
    return word in listed("collectives") or (_is_person(word) and tags(word)[0] == "NNS")


@lru_cache(1024)
def _counterparts(others: tuple[Group, ...], neutral: str | None) -> frozenset[str]:
    """The words of other groups that would come to the same neutral word."""
    terms = (term for other in others for term in other.terms if term.neutral.get("singular") == neutral)
    return frozenset(word.lower() for term in terms for word in term.forms.values() if not term.unmarked)
