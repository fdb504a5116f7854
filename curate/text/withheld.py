"""The attributes that no detector may read, so that a ratio over them is not circular."""

from curate.base.hashing import seeded_fraction

WITHHELD_SHARE = 0.25


def is_withheld(attribute: str) -> bool:
    """Decided by the name alone, so adding to a lexicon never moves an attribute across."""
    return seeded_fraction(0, "withheld", attribute) < WITHHELD_SHARE
