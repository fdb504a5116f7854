"""The main counts again, with each document counted by its weight."""

import numpy as np
import pyarrow as pa

from curate.census.facts import Facts
from curate.census.tally import Counts

# A tally holds integers, so weights are counted in millionths.
UNIT = 1_000_000
_HEAVIEST = 1000


def weighted_counts(facts: Facts, column: "pa.Array | pa.ChunkedArray") -> Counts:
    """Nothing unless every value could be a sampling weight."""
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return {}
    values = column.to_numpy(zero_copy_only=False).astype(np.float64)
    if not ((values >= 0) & (values <= _HEAVIEST)).all():
        return {}
    weights = np.rint(values * UNIT).astype(np.int64)
    pairs = {
        "sentences": facts.mentions.nonzero(),
        "stereotype": facts.stereotype,
        "anti_stereotype": facts.anti_stereotype,
    }
    sums = {kind: np.zeros(len(facts.lexicon.groups), np.int64) for kind in pairs}
    for kind, (group, sentence) in pairs.items():
        np.add.at(sums[kind], group, weights[facts.doc[sentence]])
    return {
        "documents": len(weights),
        "lighter": int((weights < UNIT).sum()),
        "heavier": int((weights > UNIT).sum()),
        "sum": int(weights.sum()),
        "squares": int(np.rint(values**2 * UNIT).astype(np.int64).sum()),
        "groups": {
            name: {kind: own.item(number) for kind, own in sums.items()}
            for number, name in enumerate(facts.lexicon.groups)
        },
    }
