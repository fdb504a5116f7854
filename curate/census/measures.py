"""Measures derived from counts of sentences, after the last merge."""

import math
from typing import Any

from curate.base.intervals import Z95, wilson

# A measure that rests on a count under this is shown as weak.
WEAK_UNDER = 5


def share_of(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def stereotype_ratio(stereotype: int, anti_stereotype: int) -> dict[str, Any]:
    """The ratio s/t and the share s/(s+t), with Wilson's interval and its image as a ratio."""
    interval = wilson(stereotype, stereotype + anti_stereotype)
    return {
        "stereotype": stereotype,
        "anti_stereotype": anti_stereotype,
        "ratio": share_of(stereotype, anti_stereotype),
        "ratio_interval": [end / (1 - end) for end in interval] if interval and anti_stereotype else None,
        "share": share_of(stereotype, stereotype + anti_stereotype),
        "share_interval": list(interval) if interval else None,
        "weak": min(stereotype, anti_stereotype) < WEAK_UNDER,
    }


def pmi(together: int, group: int, attribute: int, sentences: int) -> float | None:
    """In bits, from the sentences that hold both, the group, the attribute, and from all of them."""
    return math.log2(together * sentences / (group * attribute)) if together else None


def pmi_gap(together: int, group: int, other_together: int, other_group: int) -> dict[str, Any] | None:
    """PMI(g,a) - PMI(other,a). N and n(a) cancel, which leaves a log ratio of rates and Katz's interval."""
    if not together or not other_together:
        return None
    bits = math.log2(together * other_group / (other_together * group))
    variance = 1 / together - 1 / group + 1 / other_together - 1 / other_group
    margin = Z95 * math.sqrt(max(variance, 0)) / math.log(2)
    return {
        "bits": bits,
        "interval": [bits - margin, bits + margin],
        "weak": min(together, other_together) < WEAK_UNDER,
    }


def kappa(both: int, first_only: int, second_only: int, neither: int) -> float | None:
    """Cohen's agreement beyond chance, between two yes-or-no judges."""
    spread = (both + first_only) * (first_only + neither) + (both + second_only) * (second_only + neither)
    return share_of(2 * (both * neither - first_only * second_only), spread)
