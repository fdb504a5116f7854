"""The drops after which a pronoun has lost its antecedent, as far as the words nearby can tell."""

import re
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from curate.census.facts import Facts
from curate.text.batch import Indices, cut_at
from curate.text.lexicon.groups import Lexicon
from curate.text.lexicon.word_classes import english

# How far before a drop, in characters, an antecedent that stays is looked for.
_REACH = 400
_OPENING_BYTES = 48
# Words that may come before a pronoun that looks back past its own sentence: "In May 1990, however, he".
_LEAD_IN = r"^\(?(?:(?:[A-Z][a-z]*,? )(?:(?:[a-z]+|\w*\d\w*|[A-Z][a-z]+ \d+),? ){0,3}?)??"
_NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")


def _cased(words: list[str]) -> list[str]:
    """Spelled out, since a search that ignores case is much slower."""
    return [re.escape(form) for word in words for form in (word.lower(), word.title())]


@lru_cache(4)
def _pronouns(lexicon: Lexicon) -> tuple[re.Pattern[str], dict[str, re.Pattern[str]]]:
    """What finds a pronoun at the opening of a sentence, and for each pronoun what finds all its forms."""
    terms = [term for group in lexicon.groups.values() for term in group.terms if term.is_pronoun]
    families = [
        sorted(set(forms.values())) for term in terms for forms in (term.forms, term.neutral) if forms
    ]
    patterns = {
        word.lower(): re.compile("|".join(rf"{form}\b(?<!\w{form})" for form in _cased(words)))
        for words in families
        for word in words
    }
    return re.compile(rf"{_LEAD_IN}((?i:{'|'.join(map(re.escape, patterns))}))\b"), patterns


def lost_antecedents(facts: Facts, dropped: Indices) -> Indices:
    """The sentences that follow `dropped` ones and open with a pronoun for something that only those named."""
    opening, families = _pronouns(facts.lexicon)
    if not len(dropped) or not families:
        return dropped[:0]
    breaks = np.flatnonzero((np.diff(dropped) != 1) | (np.diff(facts.doc[dropped]) != 0))
    firsts, following = dropped[np.append(0, breaks + 1)], dropped[np.append(breaks, -1)] + 1
    goes_on = facts.doc.take(following, mode="clip") == np.where(
        following < len(facts), facts.doc[firsts], -1
    )
    firsts, following = firsts[goes_on], following[goes_on]
    starts, ends = facts.scan.byte_spans(following)
    cuts = np.append(
        np.column_stack((starts, np.minimum(ends, starts + _OPENING_BYTES))), len(facts.batch.utf8.data)
    )
    openings = cut_at(facts.batch.utf8.data, cuts).view("large_binary").take(np.arange(0, 2 * len(starts), 2))
    suspects = np.asarray(pc.match_substring_regex(openings, opening.pattern), bool)

    lost = []
    for first, number in zip(firsts[suspects].tolist(), following[suspects].tolist(), strict=True):
        sentence, start = facts.scan.sentence(number), facts.scan.sentence_span.item(first, 0)
        text, found = sentence.document, opening.match(sentence.text)
        if found and _is_lost(
            families[found[1].lower()],
            text[max(0, start - _REACH) : start],
            text[start : sentence.start],
            sentence.text[: found.start(1)],
        ):
            lost.append(number)
    return np.array(lost, np.int64)


def _is_lost(pronouns: re.Pattern[str], kept: str, gone: str, lead_in: str) -> bool:
    if pronouns.search(kept[-_REACH // 2 :]) or not _only_leads_in(lead_in):
        return False
    earlier = pronouns.search(gone)
    names = _NAME.finditer(gone, 0, earlier.start() if earlier else len(gone))
    name = next((name[0] for name in names if not _only_leads_in(name[0])), None)
    return name not in kept if name else not earlier


@lru_cache(1 << 12)
def _only_leads_in(words: str) -> bool:
    """Whether they begin with a word that names nothing."""
    first = re.search(r"\w+", words)
    classes = english().classes
    return not first or any(
        first[0].lower() in classes[name] for name in ("function", "preposition", "conjunction")
    )
