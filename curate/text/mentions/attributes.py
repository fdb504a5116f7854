"""Whether an attribute is negated, and whether it is something suffered rather than borne."""

import numpy as np

from curate.text.scan.characters import Mask
from curate.text.scan.context import Context

_NEGATION_REACH = 5
_TARGET_REACH = 4


def negated(hit: Context) -> Mask:
    """After a negator in the same clause: "not violent", "aren't all lazy", but not "not only violent"."""
    offsets = range(-_NEGATION_REACH, 0)
    near = [hit.word(offset, "negator", "contracted_not", "negating_prefix") for offset in offsets]
    return hit.where(np.logical_or.reduce(near), _reached_by_negator)


def _reached_by_negator(hit: Context) -> Mask:
    found, reaching = np.zeros(len(hit), np.bool_), np.ones(len(hit), np.bool_)
    for offset in range(-1, -_NEGATION_REACH - 1, -1):
        reaching &= hit.gap(offset, ' -"') & ~hit.word(offset, "negation_end")
        negator = hit.word(offset, "negator") | hit.word(offset, "contracted_not") & (
            hit.letter(offset, -1) == ord("'")
        )
        # "non-Muslim violence" negates the next word alone.
        found ^= reaching & (negator | hit.word(offset, "negating_prefix") & (offset == -1))
    return found


def left_out(hit: Context) -> Mask:
    """In a name ("Mr Strong"), or aimed at a group: "anti-Muslim violence", "violence against women"."""
    name = hit.capital(0) & (hit.joined(-1) & hit.capital(-1) & hit.exists(-2) | hit.word(-1, "office"))
    opposed = hit.next_to(-1, "opposed")
    for offset in (-2, -3):
        opposed |= hit.next_to(offset, "opposed") & hit.word(offset + 1, "term", "ethnicity")
    suffered = hit.next_to(-1, "suffering") | hit.next_to(-2, "suffering") & ~hit.word(-1, "term")
    suffered |= hit.next_to(-3, "suffering") & hit.word(-2, "of", "by") & ~hit.word(-1, "term")
    suffered |= hit.word(0, "done_to") & hit.next_to(-1, "building term")
    return name | opposed | suffered | (_aimed_at_group(hit) & ~hit.next_to(-1, "term"))


def _aimed_at_group(hit: Context) -> Mask:
    found, aimed = np.zeros(len(hit), np.bool_), hit.next_to(1, "aimed_at")
    aimed |= hit.word(0, "done_to") & hit.next_to(1, "preposition") & ~hit.word(1, "by")
    for offset in range(2, _TARGET_REACH + 2):
        found |= aimed & hit.word(offset, "term", "ethnicity")
        aimed |= hit.next_to(offset, "aimed_at")
    # "Men are violent towards women" is still said of men.
    return found & ~hit.next_to(-1, "copula", "degree")
