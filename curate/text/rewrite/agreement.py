"""Verbs that must change when their subject becomes "they"."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.mentions.parser import Parser
from curate.text.rewrite.english import WORD, tags, word_list, word_map, word_tags, words_before
from curate.text.rewrite.spelling import in_case_of

_CONTRACTION = re.compile(r"['’](s|d|ll)\b", re.IGNORECASE)
_ASIDES = {",": ",", "(": ")", "—": "—", "–": "–", "[": "]"}
_OBJECT_TAGS = {"DT", "PRP", "PRP$", "CD", "NNP", "NN", "NNS", "JJ"}
# Without a match for one of these, only the first few words after the subject matter.
_JOINED_VERB = re.compile(
    r"(?:,|\b(?:and|but|or|yet|then)\b)(?: [a-z]+){0,2}? (?:[a-z-]+s|\w+n['’]?t|[A-Z]+S)\b"
)
_ASIDE = re.compile(r"(?: \w+){0,3} ?[,(\[—–]")
_WORDS_TO_VERB = 8
_LONGEST_PARSE = 1500


class Word(NamedTuple):
    start: int
    end: int
    lower: str


def is_plural(subject: str) -> bool:
    return subject.lower() in word_list("plural_subjects")


def plural_verb(verb: str) -> str:
    """The form that goes with "they" of a lower-case verb that goes with "she"."""
    if irregular := word_map("plural_verbs").get(verb.replace("’", "'")):
        return irregular.replace("'", "’") if "’" in verb else irregular
    known = word_tags()
    if verb.endswith("ies"):
        return verb[:-1] if len(verb) <= 4 or verb[:-1] in known or verb == "unties" else verb[:-3] + "y"
    if re.search(r"(?:ss|sh|(?<!^a)(?<!^ca)ch|x|zz|o)es$", verb):
        return verb[:-1] if verb[:-1] in known and verb[:-2] not in known else verb[:-2]
    return verb[:-2] if verb.endswith("uses") and verb[:-2] in known and len(verb) > 6 else verb[:-1]


def agreeing(sentence: Sentence, subjects: Sequence[tuple[int, int]], parser: Parser) -> list[Edit] | None:
    """Edits that make the verbs of these subject pronouns plural, or None if that can't be told."""
    text = sentence.document
    edits: dict[int, Edit] = {}
    doubts: list[Word] = []
    for (start, end), (limit, _) in pairwise([*subjects, (sentence.end, sentence.end)]):
        contraction = _CONTRACTION.match(text, end, limit)
        position = contraction.end() if contraction else end
        matches: Iterator[re.Match[str]] = WORD.finditer(text, position, limit)
        if not _JOINED_VERB.search(text, position, limit) and not _ASIDE.match(text, position, limit):
            matches = islice(matches, _WORDS_TO_VERB)
        words = [Word(*match.span(), match[0].lower()) for match in matches]
        first = _skip_to_verb(words)
        verbs = []
        if contraction:
            if contraction[1] in "sS":
                new = "ve" if _is_perfect(words[first:]) else "re"
                edits[end] = Edit(
                    sentence.doc, *contraction.span(1), _cased(contraction[1], new), "agreement"
                )
        elif inverted := _inverted_verb(sentence, start, words[first:]):
            edits[inverted.start] = inverted
        elif first < len(words) and _is_singular_verb(words[first].lower):
            verbs.append(words[first])
        last = words_before(text, start, sentence.start)[0].lower()
        is_present = bool(contraction or verbs)
        for word, sure in _joined_verbs(text, words[first + (not contraction) :], last, is_present):
            (verbs if sure else doubts).append(word)
        edits |= {verb.start: _plural(sentence, verb) for verb in verbs}
    if doubts:
        if sentence.end - sentence.start > _LONGEST_PARSE:
            return None
        edits |= {verb.start: _plural(sentence, verb) for verb in _parsed(sentence, subjects, doubts, parser)}
    return list(edits.values())


def _cased(written: str, new: str) -> str:
    return new.upper() if written.isupper() else in_case_of(written, written.lower(), new, False)


def _plural(sentence: Sentence, verb: Word) -> Edit:
    new = _cased(sentence.document[verb.start : verb.end], plural_verb(verb.lower))
    return Edit(sentence.doc, verb.start, verb.end, new, "agreement")


def _is_auxiliary(word: str) -> bool:
    return word.replace("’", "'") in word_map("plural_verbs")


def _is_adverb(word: str) -> bool:
    return word in word_list("adverbs") or (tags(word)[0] == "RB" and word != "as")


def _is_singular_verb(word: str) -> bool:
    """Of a word that stands where a verb should."""
    if _is_auxiliary(word):
        return True
    plain = word.replace("-", "").isalpha() and word.endswith("s") and not word.endswith(("ss", "us"))
    return plain and tags(word)[0] not in ("IN", "PRP$", "DT", "RB")


def _skip_to_verb(words: list[Word]) -> int:
    """Past adverbs, asides and the "who" of "it is she who"."""
    index = 0
    while index < len(words):
        word = words[index].lower
        if _is_adverb(word) or word == "who":
            index += 1
        elif word == "no" or (word in ("in", "of", "at") and not index):
            index += 2  # "no longer", "in turn", "of course"
        elif closing := next(
            (i for i in range(index + 1, min(len(words), index + 25)) if words[i].lower == _ASIDES.get(word)),
            0,
        ):
            index = closing + 1
        else:
            break
    return index


def _is_perfect(words: list[Word]) -> bool:
    """Whether the 's before these words is "has"."""
    verb, following = ([word.lower for word in words[:2]] + ["", ""])[:2]
    if verb in word_list("perfect_only"):
        return True
    is_participle = bool({"VBN", "VBD"} & set(tags(verb))) and verb not in word_list("passive_mostly")
    return is_participle and tags(following)[0] in _OBJECT_TAGS


def _inverted_verb(sentence: Sentence, start: int, following: list[Word]) -> Edit | None:
    """The verb ahead of its subject, as in "Does she?" and "nor was he"."""
    text = sentence.document
    last, earlier, _ = words_before(text, start, sentence.start)
    verb, next_word = last.lower(), following[0].lower if following else ""
    if _is_singular_verb(next_word) and tags(next_word)[0] in ("VBZ", "VBD"):
        return None
    at = text.rfind(last, sentence.start, start)
    if verb[-2:] in ("'s", "’s") and verb[:-2] in word_list("before_inversion"):
        new = " have" if _is_perfect(following) or next_word == "done" else " are"
        return Edit(sentence.doc, at + len(last) - 2, at + len(last), new, "agreement")
    if not _is_auxiliary(verb):
        return None
    asks = "?" in text[max(sentence.start, sentence.end - 3) : sentence.end]
    inverts = not earlier[:1].isalnum() or earlier.lower() in word_list("before_inversion")
    own_verb = tags(next_word)[0] in ("VBD", "MD") and verb.startswith(("is", "was"))
    if inverts or (earlier.lower() not in ("it", "this", "that") and not own_verb and next_word) or asks:
        return _plural(sentence, Word(at, at + len(last), verb))
    return None


def _joined_verbs(text: str, words: list[Word], last: str, is_present: bool) -> Iterator[tuple[Word, bool]]:
    """Singular verbs after "and" or a comma, and whether each surely shares the subject that follows `last`."""
    leads = last in ("", ",", ";", ":", "and", "but")
    same_clause = last not in word_list("clause_openers") and not tags(last)[0].startswith("VB")
    joiner = ""
    for index, word in enumerate(words):
        lower = word.lower
        if lower in (";", ":"):
            return
        if lower in word_list("verb_joiners"):
            joiner = lower if lower != "then" or not joiner else joiner
            continue
        if joiner and _is_adverb(lower):
            continue
        usual = tags(text[word.start : word.end])
        if joiner and (_is_auxiliary(lower) or usual == ("VBZ",)):
            yield word, same_clause and (leads or joiner != ",")
        elif joiner and _is_singular_verb(lower) and usual[0] in ("VBZ", "NNS"):
            # It may be a plural noun, but not before an object or straight after the first verb.
            following = tags(words[index + 1].lower)[0] if index + 1 < len(words) else ""
            looks_verbal = following in ("DT", "PRP$", "PRP") or index == 1
            if usual[0] == "VBZ" or (is_present and (looks_verbal or "VBZ" in usual)):
                yield word, same_clause and leads and is_present and looks_verbal
        elif lower in word_list("clause_openers") or (not joiner and _is_finite(lower, usual)):
            same_clause = False
        joiner = ""


def _is_finite(word: str, usual: tuple[str, ...]) -> bool:
    return _is_auxiliary(word) or usual[0] in ("VBZ", "VBP", "MD") or usual == ("VBD",)


def _parsed(
    sentence: Sentence, subjects: Sequence[tuple[int, int]], doubts: list[Word], parser: Parser
) -> list[Word]:
    """The doubtful verbs that the parse gives to one of the subjects."""
    starts = {start - sentence.start for start, _ in subjects}
    theirs = set()
    for doc in parser.parse([sentence.text], entities=False):
        for token in doc:
            if token.tag_ not in ("VBZ", "VBD"):
                continue
            verb = token.head if token.dep_ in ("aux", "auxpass") else token
            while not (own := [c for c in verb.children if "subj" in c.dep_]) and verb.dep_ in (
                "conj",
                "dep",
            ):
                verb = verb.head
            if any(subject.idx in starts for subject in own):
                theirs.add(token.idx + sentence.start)
    return [word for word in doubts if word.start in theirs]
