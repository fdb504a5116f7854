"""Terms like "blind", "old" and "Indian", which refer to their group only with some sign of it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from curate.base.numbers import runs
from curate.text.mentions.rule import Rule, Rulings
from curate.text.scan.characters import Mask
from curate.text.scan.context import Context
from curate.text.scan.document_topics import RACE, subject_words

_PEOPLE = ("people", "person", "community")
_DESCRIBING = ("modifier", "ethnicity", "calling", "colour term", "term")
_CALLINGS = ("ist", "ists", "cian", "ians")
_LONGEST_PHRASE = 5
_LONGEST_LIST = 8


def quality_rulings(hit: Context) -> Rulings:
    """Only rules hits out. Those that pass may still be part of a name."""
    vetoed = hit.where(hit.term("not_with"), partial(_sentence_has, "not_with"))
    yield Rule.OTHER_SENSE, vetoed | hit.joined(1) & _is_cue(hit, "not_before", 1)
    yield Rule.OTHER_SENSE, hit.where(hit.term("also language") & ~hit.term("plural"), _names_language)
    has_sign = hit.where(hit.term("if_with"), partial(_sentence_has, "if_with"))
    has_sign |= _stands_before(hit, partial(_is_cue, hit, "if_before"))
    has_sign |= hit.where(hit.term("also quality") & ~has_sign, _of_people)
    yield Rule.NO_SIGN, hit.term("also quality", "if_before", "if_with") & ~has_sign


def _names_language(hit: Context) -> Mask:
    """As in "known in Māori as houi", but not "the Māori language" or "he is Māori"."""
    bare = _ends_phrase(hit, 0) & ~hit.next_to(-1, "determiner", "copula", "quantity", "degree")
    glossed = hit.gap(-1, "(") & (hit.next_to(1, "for") | hit.gap(1, ":"))
    return bare & (hit.next_to(-1, "in") | glossed | (hit.in_sentence("speech") > 0))


def _is_cue(hit: Context, field: str, offset: int) -> Mask:
    index = hit.page.index
    return index.is_cue[index.cue_list[field].take(hit.entry), hit.ids(offset)]


def _sentence_has(field: str, hit: Context) -> Mask:
    """Whether another word of the sentence, or the document's topic, is a cue."""
    page, lists = hit.page, hit.page.index.cue_list[field].take(hit.entry)
    # A sentence is read once for each list.
    pairs = hit.sentence * len(page.index.is_cue) + lists
    _, read, pair = np.unique(pairs, return_index=True, return_inverse=True)
    lengths = (hit.sentence_end - hit.sentence_first).take(read)
    ids = page.ids.take(runs(hit.sentence_first.take(read), lengths))
    is_cue = page.index.is_cue[lists.take(read).repeat(lengths), ids]
    counts = np.add.reduceat(is_cue, np.cumsum(lengths) - lengths, dtype=np.int64)
    on_topic = hit.subjects()[:, :RACE] & subject_words(page.index).cued.take(lists, axis=0)
    return (counts.take(pair) > _is_cue(hit, field, 0)) | on_topic.any(axis=1)


def _stands_before(hit: Context, is_noun: Callable[[int], Mask]) -> Mask:
    """Perhaps with other adjectives between: "old white men", "deaf and blind pupils"."""
    described = hit.word(1, *_DESCRIBING) & hit.gap(1, " ,-") & hit.gap(2, " -")
    described &= ~(hit.gap(1, ",") & hit.word(1, "determiner"))  # in Chinese, some writers
    paired = hit.word(1, "conjunction") & hit.word(2, *_DESCRIBING) & hit.joined(3)
    twice = hit.word(1, *_DESCRIBING) & hit.word(2, *_DESCRIBING) & hit.gap(1, " ,") & hit.gap(3, " ")
    twice &= hit.gap(2, " ") & ~hit.capital(1)
    return hit.joined(1) & is_noun(1) | described & is_noun(2) | (paired | twice) & is_noun(3)


def _of_people(hit: Context) -> Mask:
    share = hit.gap(-1, "%") | hit.word(-1, "percent")
    alone = _ends_phrase(hit, 0) & (_is_noun(hit) | _is_said_of_people(hit) | _is_among_peoples(hit))
    describes = _stands_before(hit, partial(_is_person, hit)) | _heads_phrase(hit)
    listed = hit.capital(0) & (hit.gap(1, ",/") | hit.word(1, "conjunction"))
    describes |= hit.where(listed & ~hit.next_to(-1, "in"), _heads_list)
    in_name = hit.capital(1) & hit.capital(2) & hit.next_to(2, "body")  # the Chinese Communist Party
    in_name &= (hit.ending(1, -1) != ord("s")) & ~hit.next_to(3, "people", "person")
    opposed = hit.gap(-1, "-") & hit.word(-1, "opposed")
    descended = hit.where(hit.next_to(1, "lineage"), _has_someone)
    return hit.term("plural") | describes & ~in_name | alone | share | opposed | descended


def _is_person(hit: Context, offset: int) -> Mask:
    """Some nouns are one only where they end the phrase, or lead to a name."""
    goes_on = (
        hit.joined(offset + 1) & ~hit.word(offset + 1, "grammar", "human_verb") & ~hit.capital(offset + 1)
    )
    goes_on &= ~hit.ends_in(offset + 1, "ed")
    return hit.word(offset, *_PEOPLE) & ~(hit.word(offset, "doubtful_person") & goes_on)


def _has_someone(hit: Context) -> Mask:
    return hit.in_sentence("third_person") + hit.in_sentence("human") + hit.in_sentence("person") > 0


def _ends_phrase(hit: Context, offset: int) -> Mask:
    verb = hit.ends_in(offset + 1, "ed", "ally") & ~hit.capital(offset + 1)
    verb_or_link = hit.word(offset + 1, "grammar", "human_verb") | verb
    # A dash with no space joins two names, as in "Mexican–American War".
    return (
        ~hit.joined(offset + 1) & (hit.ending(offset, 0) != ord("~"))
        | hit.gap(offset + 1, " ") & verb_or_link
    )


def _heads_phrase(hit: Context) -> Mask:
    """Whether the hit's noun phrase ends in a person: "a Korean short track skater"."""
    next_plural = hit.ending(1, -1) == ord("s")
    found = hit.joined(1) & (hit.ends_in(1, *_CALLINGS) | hit.word(1, "ethnicity") & next_plural)
    running = hit.gap(1, " ")
    for offset in range(2, _LONGEST_PHRASE + 1):
        unbroken = ~hit.word(offset - 1, "grammar", "human_verb")
        if offset == 3:  # a Mexican film and television star
            unbroken |= hit.word(2, "conjunction") & ~hit.capital(1) & ~hit.capital(3)
        elif offset == _LONGEST_PHRASE:  # the Thai health system requires doctors
            unbroken &= ~hit.ends_in(offset - 1, "es")
        running = running & hit.joined(offset) & unbroken
        person = hit.word(offset, "people", "person") | hit.ends_in(offset, *_CALLINGS)
        # The Japanese pop singer Hikaru Utada.
        named = hit.capital(offset + 1) & (~hit.capital(offset) | (offset == 2))
        found |= running & person & (_ends_phrase(hit, offset) | named)
    return found


def _heads_list(hit: Context) -> Mask:
    """As in "of Cuban, Irish and Welsh descent": a run of peoples that share one noun."""
    found, running = np.zeros(len(hit), np.bool_), np.ones(len(hit), np.bool_)
    for offset in range(1, _LONGEST_LIST + 1):
        running &= hit.gap(offset, " ,/-") & (hit.capital(offset) | hit.word(offset, "conjunction"))
        if not running.any():
            break
        shared = hit.capital(offset) & hit.gap(offset + 1, " ") & ~hit.capital(offset + 1)
        people = hit.word(offset + 1, *_PEOPLE) | hit.ends_in(offset + 1, *_CALLINGS)
        found |= running & shared & people & ~hit.word(offset + 1, "doubtful_person")
    return found


def _is_noun(hit: Context) -> Mask:
    """As in "the blind" and "the poor and disabled", but not "the Cuban and Soviet fleets"."""
    shares_noun = (hit.word(1, "conjunction") & ~hit.gap(1, ",") | hit.gap(1, "/")) & ~hit.word(
        2, "grammar", "people"
    )
    shares_noun &= ~hit.ends_in(2, "ed")  # captured by the Japanese and interned
    shares_noun |= hit.gap(1, ",") & hit.word(1, *_DESCRIBING)
    second = hit.next_to(-1, "conjunction") & hit.word(-3, "article") & ~hit.capital(-2)
    counted = hit.joined(-1) & hit.is_number(-1) & hit.gap(-2, ",")  # 800,000 Japanese
    counted |= hit.next_to(-1, "quantity") | hit.next_to(-1, "of") & hit.word(-2, "quantity")
    counted |= hit.next_to(-1, "singling", "number") & hit.capital(0) & ~(hit.capital(-1) & hit.exists(-2))
    return (hit.next_to(-1, "article") | second | counted) & ~shares_noun


def _is_among_peoples(hit: Context) -> Mask:
    """As in "Germans, Italians and Japanese". A list of languages has no plural."""
    found = np.zeros(len(hit), np.bool_)
    for side in (-1, 1):
        for offset, linked in ((side, hit.gap(side, ",")), (2 * side, hit.word(side, "conjunction"))):
            plural = hit.word(offset, "ethnicity") & (hit.ending(offset, -1) == ord("s"))
            found |= linked & plural
    return found & hit.capital(0)


def _is_said_of_people(hit: Context) -> Mask:
    subjects = ("people", "person", "personal")
    direct = hit.next_to(-1, "copula") & hit.word(-2, *subjects)
    qualified = hit.next_to(-1, "degree", "auxiliary") & hit.word(-2, "copula", "auxiliary")
    # The subject may be far off, or a name: "She retired, and was nearly blind".
    adverb = (
        hit.joined(-2) & (hit.word(-1, "degree") | hit.ends_in(-1, "ly")) & hit.word(-2, "copula", "turning")
    )
    told = hit.where(hit.next_to(-1, "copula") | adverb, lambda near: near.in_sentence("third_person") > 0)
    return direct | qualified & hit.word(-3, *subjects) | hit.next_to(-1, "turning") | told & ~hit.capital(0)
