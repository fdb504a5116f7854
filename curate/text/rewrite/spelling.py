"""What a new word asks of its surroundings: case, "a" or "an", and the possessive ending."""

import re
from collections.abc import Iterable
from functools import cache

from curate.text.batch import Sentence
from curate.text.edit import Edit
from curate.text.rewrite.english import word_list

_ARTICLE_BEFORE = re.compile(r"""(?<![\w.&/-])(an?)\s{1,3}["“'‘(\[*_]?$""", re.IGNORECASE)
_POSSESSIVE = re.compile(r"(['’])(s\b|(?=\s+\w))", re.IGNORECASE)
_ONLY_OPENING_MARKS = re.compile(r"\W{0,6}")
_SPOKEN_WITH_VOWEL = re.compile(r"8|1[18](?:\d\d)?(?!\d)|[AEFHILMNORSX](?:[A-Z]{1,2}\b|[-.])")
_SPOKEN_WITH_CONSONANT = re.compile(r"U(?:[A-Z]{1,3}\b|[-.])|one\b")


def opens(sentence: Sentence, position: int) -> bool:
    """Whether no word of the sentence comes before `position`."""
    return position == sentence.start or bool(
        _ONLY_OPENING_MARKS.fullmatch(sentence.document, sentence.start, position)
    )


def in_case_of(written: str, listed: str, new: str, opens_sentence: bool) -> str:
    """`new`, departing from its dictionary case as `written` departs from the dictionary's `listed`."""
    if written.islower():
        return new if listed.islower() else new.lower()
    if written.isupper() and len(written) > 1 and not listed.isupper():
        return new.upper()
    return capitalised(new) if opens_sentence or listed[0].islower() else new


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _beginnings(name: str) -> tuple[str, ...]:
    return tuple(word_list(name))


def article_for(phrase: str, in_capitals: bool = False) -> str:
    lower = phrase.lower()
    phrase = lower if in_capitals else phrase
    if _SPOKEN_WITH_VOWEL.match(phrase) or lower.startswith(
        _beginnings("silent_h") + _beginnings("vowel_sound")
    ):
        return "an"
    if _SPOKEN_WITH_CONSONANT.match(phrase) or lower.startswith(_beginnings("consonant_sound")):
        return "a"
    return "an" if lower.startswith(tuple("aeioué")) else "a"


def with_possessive(sentence: Sentence, edit: Edit, plural: bool) -> Edit:
    """The edit, widened over a possessive ending that its new word spells differently."""
    text = sentence.document
    ending = _POSSESSIVE.match(text, edit.end, sentence.end)
    if not ending or not (ending[2] or text[edit.end - 1] in "sS"):
        return edit
    ends_in_s = edit.after[-1] in "sS"
    wants_s = not ends_in_s or (not plural and bool(ending[2]))
    if wants_s == bool(ending[2]):
        return edit
    letter = "S" if edit.after.isupper() else "s"
    return edit._replace(end=ending.end(), after=edit.after + ending[1] + letter * wants_s)


def tidied(sentence: Sentence, edits: Iterable[Edit]) -> list[Edit]:
    """A sentence's edits in order, with the articles and the opening capital that they call for."""
    text, floor = sentence.document, sentence.start
    result = []
    for edit in _joined(edits):
        if (
            not edit.after
            and text[edit.start].isupper()
            and text[edit.end].islower()
            and opens(sentence, edit.start)
        ):
            edit = edit._replace(end=edit.end + 1, after=text[edit.end].upper())
        if article := _ARTICLE_BEFORE.search(text, max(floor, edit.start - 6), edit.start):
            result += _article_edit(sentence, article, edit)
        result.append(edit)
        floor = edit.end
    return result


def _joined(edits: Iterable[Edit]) -> list[Edit]:
    """Sorted, with each deletion joined to an edit that follows at once."""
    joined: list[Edit] = []
    for edit in sorted(edits):
        if joined and not joined[-1].after and joined[-1].end >= edit.start:
            edit = edit._replace(start=joined.pop().start)
        joined.append(edit)
    return joined


def _article_edit(sentence: Sentence, article: re.Match[str], edit: Edit) -> list[Edit]:
    text, written = sentence.document, article[1]
    in_capitals = written.isupper() and text[edit.start : edit.end].isupper()
    if written == "A" and not in_capitals and not opens(sentence, article.start()):
        return []  # a letter, as in "Group A women"
    wanted = article_for(edit.after + text[edit.end : edit.end + 12], in_capitals)
    if wanted == written.lower():
        return []
    wanted = wanted.upper() if in_capitals else capitalised(wanted) if written[0] == "A" else wanted
    return [Edit(sentence.doc, *article.span(1), wanted, "article")]
