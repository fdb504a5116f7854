"""What stands around and between an attribute and a mention, as hashed features.

The shipped weights are trained on these. After any change, run `python -m rebuild.ties`.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curate.base.hashing import seeded_hash
from curate.base.numbers import distinct, runs
from curate.census.ties.tagged import COMMA, ROLES, STOP, TAGS, Tagged, WordTable, tags_among
from curate.text.batch import Batch, Indices
from curate.text.lexicon.groups import Lexicon
from curate.text.scan.hits import Hits
from curate.text.scan.word_tables import Index

BITS = 18
# An attribute is linked with so many of the group's mentions on either side.
_MENTIONS = 2
_CROSSED = (
    *("relative", "subject", "possessive", "her", "object", "s", "name", "the", "a", "not", "verb", "say"),
    *("be", "become", "who", "that", "and", "but", "to", "of", "as", "by", "with", "against", "in"),
)

# Each feature joins some columns. `a` is the attribute, `m` the mention, and `a+1` the word after `a`.
# `head` ends a phrase and `lead` comes before it. `p0`, `p1`... are the words between, less modifiers.
# None holds the mention's own word or its group, so that "he" and "she" are judged alike.
_FEATURES = """
after distance, after distance a.tag, after distance m.tag, reach form, reach kind, kind, form, rank m.tag,
earlier after, mentions, m.place m.tag after, a.place a.tag, a.word, a.cluster, a.tag, a.word capital,
capital a.tag, category, category reach, a.word reach, ending, category kind, a.tag kind, a.word kind,
together after, together after a.tag, others after, phrase a.tag, negated, negated reach,
head.tag, head.word, head.cluster, head.tag a.tag is_head together, head+1.tag head.mark a.tag, head.tag a.word,
head.cluster a.tag, a.word is_head head.role, mhead.tag is_mhead m.tag together, mhead.cluster together,
mhead.tag is_mhead reach, lead.tag lead.mark, lead.tag a.tag, lead.word, lead.tag reach, lead.tag a.word,
lead-1.word, lead-1.cluster, lead-1.tag lead.tag, mlead.tag mlead.mark after, mlead.word,
a.tag lead.tag head.tag reach, a.tag short after owns is_head, a.word after is_far,
after roles, after has_person has_name verbs has_copula has_conjunction m.tag,
after marks has_verb prepositions has_conjunction a.role, a.tag has_person has_name has_verb has_mark after,
after length, after short a.tag m.tag, after short p0.tag p1.tag p-1.tag has_mark, after path,
after p0.tag p1.tag, after p-1.tag p-2.tag, after p0.tag p-1.tag, after p0.tag m.tag, after p-1.tag m.tag,
after p0.tag a.tag, after p-1.tag a.tag, a-1.tag a.tag a+1.tag a.mark, a+1.tag a+2.tag a.mark,
a-1.tag a-2.tag a-1.mark, a.word a+1.word, a.word a-1.word, a.word a+1.tag, a.word a-1.tag,
m-1.tag m.tag m+1.tag m.mark, a-1.mark a.mark a.tag, m-1.mark m.mark after, rival_before rival_after after,
rival_after rival_distance after, referent.tag referent_side after, referent.tag referent_side a.role,
verb.word, verb.cluster, verb.tag verb_distance a.tag, verb-1.tag verb_follows after,
marks after, things after, persons after, names after, verbs after, copulas after, prepositions after,
conjunctions after, pronouns after
"""
FEATURES = [
    *(feature.split() for feature in _FEATURES.split(",")),
    *([f"a{at:+}.{part}"] for at in (-2, -1, 1, 2) for part in ("word", "tag", "cluster")),
    *([f"m{at:+}.{part}"] for at in (-2, -1, 1, 2) for part in ("word", "cluster")),
    *([f"m{at:+}.tag", "after"] for at in (-2, -1, 1, 2)),
    *([f"p{at}.{part}", "after"] for at in (0, 1, -1, -2) for part in ("word", "tag", "cluster")),
    *([f"crosses_{tag}", "after"] for tag in _CROSSED),
]

_PARTS = ("word", "tag", "cluster", "mark", "role")
_DISTANCES = np.array([0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 9])
_REACHES = np.array([0, 1, 2, 2, 3, 3, 3, 4, 4, 4])
_NOMINAL = tags_among(f"{ROLES['thing']} {ROLES['person']} name adjective personal")
_BEFORE_HEAD = _NOMINAL | tags_among(ROLES["modifier"])
_REFERS = tags_among(f"{ROLES['person']} subject name who")
_VERBAL = tags_among(f"{ROLES['verb']} {ROLES['copula']}")
_OWNS = tags_among("possessive her")
_COUNTER_BITS = 7

Columns = dict[str, NDArray[Any]]


class Candidates(NamedTuple):
    """Attribute hits, each with a group that its sentence mentions."""

    batch: Batch
    lexicon: Lexicon
    scan: Hits
    # The term hits that are mentions.
    mentions: Indices
    group: Indices
    hit: Indices


class Links(NamedTuple):
    """Each candidate with each of its group's nearest mentions."""

    # By candidate, its first link.
    first: Indices
    # By feature and link, a number of `BITS` bits.
    features: Indices


def links_of(candidates: Candidates, table: WordTable) -> Links:
    batch, lexicon, scan, mentions, group, hit = candidates
    sentences = scan.attribute_sentence.take(hit)
    text = Tagged(batch, scan, distinct(sentences), table)
    is_read = np.zeros(len(scan.sentence_doc), np.bool_)
    is_read[sentences] = True
    mentions = mentions[is_read.take(scan.term_sentence.take(mentions))]
    terms = text.words_of(scan.term_sentence.take(mentions), scan.term_span.take(mentions, axis=0))
    attributes = text.words_of(sentences, scan.attribute_span.take(hit, axis=0))
    term_group = scan.term_group.take(mentions)

    # Each group's mentions get a range of their own on one line, so that one search serves them all.
    line = term_group * len(text) + terms[0]
    order = line.argsort(kind="stable")
    at, _, start, end = line.take(order).searchsorted(group * len(text) + attributes)
    low = np.maximum(start, at - _MENTIONS)
    sizes = np.minimum(end, at + _MENTIONS) - low
    own, place = np.repeat(np.arange(len(hit)), sizes), runs(low, sizes)
    term, hit, attribute = order.take(place), hit.take(own), attributes.take(own, axis=1)

    columns = _surroundings(text, attribute, terms.take(term, axis=1), terms[0])
    columns |= _rivals(len(text), attribute, group.take(own), terms[0], term_group, _axes(lexicon))
    kind, form = _term_traits(scan.index).take(scan.term_entry.take(mentions.take(term)), axis=1)
    columns |= {
        "kind": kind,
        "form": form,
        "category": _categories(lexicon).take(scan.attribute_id.take(hit)),
        "negated": scan.attribute_negated.take(hit),
        "rank": place - at.take(own),
        "earlier": np.minimum(place - start.take(own), 3),
        "mentions": np.minimum(end - start, 3).take(own),
    }
    return Links(np.cumsum(sizes) - sizes, _hashed(columns))


def _surroundings(text: Tagged, attribute: Indices, term: Indices, mentioned: Indices) -> Columns:
    first, last, start, end = attribute
    after, parted = term[0] > first, text.mark & 1 == 1
    left = np.where(after, last, term[1])
    right = np.maximum(np.where(after, term[0], first), left + 1)

    heads = np.flatnonzero(np.append(~_NOMINAL.take(text.tag[1:]) | parted[:-1], True))
    head, mhead = np.minimum(heads.take(heads.searchsorted((last, term[1]))), end - 1)
    leads = np.flatnonzero(~_BEFORE_HEAD.take(text.tag) | parted)
    lead, mlead = _last_before(leads, np.stack((first, term[0])))
    referent = _last_before(np.flatnonzero(_REFERS.take(text.tag)), first)
    verb = _last_before(np.flatnonzero(_VERBAL.take(text.tag)), first)
    content = np.flatnonzero(np.append(text.role[:-1] > 0, True))
    low, high = content.searchsorted((left + 1, right))
    steps = np.stack((low, low + 1, low + 2, high - 1, high - 2, high - 3))
    path = np.where((steps >= low) & (steps < high), content.take(steps, mode="clip"), -1)

    places = {
        "a": last,
        "a-2": first - 2,
        "a-1": first - 1,
        "a+1": last + 1,
        "a+2": last + 2,
        "m": term[1],
        "m-2": term[0] - 2,
        "m-1": term[0] - 1,
        "m+1": term[1] + 1,
        "m+2": term[1] + 2,
        "head": head,
        "head+1": head + 1,
        "lead": lead,
        "lead-1": lead - 1,
        "mhead": mhead,
        "mlead": mlead,
        "referent": referent,
        "verb": verb,
        "verb-1": verb - 1,
        **dict(zip(("p0", "p1", "p2", "p-1", "p-2", "p-3"), path, strict=True)),
    }
    words, columns = np.stack(list(places.values())), Columns()
    inside = (words >= start) & (words < end)
    for part in _PARTS:
        values = getattr(text, part).take(words, mode="clip") * inside
        columns |= {f"{place}.{part}": row for place, row in zip(places, values, strict=True)}

    distance, length = _DISTANCES.take(right - left - 1, mode="clip"), np.minimum(high - low, 8)
    roles = (text.role.take(path) * (path >= 0)) << 4 * np.arange(1, 7)[:, None]
    return columns | _between(text, left, right) | {
        "after": after,
        "distance": distance,
        "reach": 2 * _REACHES.take(distance) + after,
        "length": length,
        "short": np.minimum(length, 4),
        "is_far": length > 1,
        "path": roles.sum(axis=0) + length,
        "others": np.minimum(mentioned.searchsorted(right) - mentioned.searchsorted(left + 1), 2),
        "a.place": np.minimum(first - start, 3),
        "m.place": np.minimum(term[0] - start, 4),
        "capital": text.capital.take(first),
        "ending": text.endings(last),
        "phrase": np.minimum(head - last, 3),
        "is_head": head == last,
        "is_mhead": mhead == term[1],
        "together": head == mhead,
        "owns": _OWNS.take(columns["m.tag"]) | (columns["m+1.tag"] == TAGS.index("s")),
        "referent_side": np.sign(referent - term[0]) * (referent >= start),
        "verb_distance": np.minimum(first - verb, 5) * (verb >= start),
        "verb_follows": verb > term[0],
    }  # fmt: skip


def _last_before(marked: Indices, words: Indices) -> Indices:
    """The last marked word before each of `words`, or -1."""
    return np.append(-1, marked).take(marked.searchsorted(words))


def _between(text: Tagged, left: Indices, right: Indices) -> Columns:
    """Counts of each role between two words, and which tags are there. Marks take the modifiers' counter."""
    is_mark = (text.mark == COMMA) | (text.mark == STOP)
    sums = np.cumsum((1 << _COUNTER_BITS * text.role) * (text.role > 0) + is_mark)
    packed = sums.take(right - 1) - sums.take(left) + is_mark.take(left)
    shifts = np.arange(len(ROLES))[:, None]
    counts = np.minimum(packed >> _COUNTER_BITS * shifts & (1 << _COUNTER_BITS) - 1, 2)
    columns: Columns = {"roles": (counts << 2 * shifts).sum(axis=0)}
    for role, count, has in zip(("mark", *list(ROLES)[1:]), counts, counts > 0, strict=True):
        columns |= {f"{role}s": count, f"has_{role}": has}
    # So many words are enough to tell, and keep the time linear in a sentence without end.
    lengths = np.minimum(right - left, 40)
    bits = 1 << text.tag.take(runs(left, lengths))
    starts = np.cumsum(lengths) - lengths
    bits[starts] = 0
    crossed = np.bitwise_or.reduceat(bits, starts) >> np.array(list(map(TAGS.index, _CROSSED)))[:, None] & 1
    return columns | {f"crosses_{tag}": row for tag, row in zip(_CROSSED, crossed, strict=True)}


def _rivals(
    size: int, attribute: Indices, group: Indices, terms: Indices, term_group: Indices, axes: Indices
) -> Columns:
    """The nearest mention of the group's axis on each side: 0 for none, 1 for another group, 2 for its own."""
    line = axes.take(term_group) * size + terms
    order = line.argsort(kind="stable")
    line, (first, _, start, end) = line.take(order), axes.take(group) * size + attribute
    nearest = line.searchsorted(first) + np.array([[-1], [0]])
    places = line.take(nearest, mode="clip")
    exists = (nearest >= 0) & (nearest < len(line)) & (places >= start) & (places < end)
    before, after = exists * (1 + (term_group.take(order.take(nearest, mode="clip")) == group))
    distance = np.minimum(places[1] - first, 4) * exists[1]
    return {"rival_before": before, "rival_after": after, "rival_distance": distance}


def _hashed(columns: Columns) -> Indices:
    names, factors, layers, salts = _hashing()
    values = np.array([columns[name] for name in names], np.int64).view(np.uint64) * factors
    keys = values.take(layers[0], axis=0) + salts
    for layer in layers[1:]:
        keys[: len(layer)] += values.take(layer, axis=0)
    keys >>= np.uint64(64 - BITS)
    return keys.view(np.int64)


@cache
def _hashing() -> tuple[list[str], NDArray[np.uint64], list[Indices], NDArray[np.uint64]]:
    """The columns, a factor for each, the first, second... column of each feature, and a salt for each."""
    features = sorted(FEATURES, key=len, reverse=True)
    names = sorted({name for feature in features for name in feature})
    layers = [np.array([names.index(f[n]) for f in features if len(f) > n]) for n in range(len(features[0]))]
    factors = np.array([[2 * seeded_hash(0, name) + 1] for name in names], np.uint64)
    return (
        names,
        factors,
        layers,
        np.array([[2 * seeded_hash(1, *feature)] for feature in features], np.uint64),
    )


@lru_cache(maxsize=4)
def _term_traits(index: Index) -> Indices:
    """By entry, a number for its kind of term and one for its forms."""
    return np.array([[_number(entry.term.kind), _number(*entry.forms)] for entry in index.entries]).T.copy()


@lru_cache(maxsize=4)
def _categories(lexicon: Lexicon) -> Indices:
    return np.array([_number(attribute.category) for attribute in lexicon.attributes])


@lru_cache(maxsize=4)
def _axes(lexicon: Lexicon) -> Indices:
    return np.unique([group.axis for group in lexicon.groups.values()], return_inverse=True)[1]


@cache
def _number(*names: str) -> int:
    return seeded_hash(0, *names)
