"""Which candidates for a pool of samples are worth building."""

import numpy as np
from numpy.typing import NDArray

from curate.census.tally import pool_size
from curate.text.batch import Indices

Ranks = NDArray[np.float64]


class Shortlist:
    """Remembers the best of each pool, since what they beat can't be in the merged tally of their corpus."""

    def __init__(self) -> None:
        self._best: dict[str, list[tuple[float, int]]] = {}

    def admit(self, pool: str, draws: Indices, ranks: Ranks | None = None) -> Indices:
        """Where the candidates are that may still be kept. A NaN rank keeps one out."""
        ranks = np.zeros(len(draws)) if ranks is None else ranks
        size, best = pool_size(pool), self._best.get(pool, [])
        rank, draw = best[-1] if len(best) == size else (np.inf, 0)
        places = np.flatnonzero((ranks < rank) | ((ranks == rank) & (draws <= draw)))
        if len(places):
            places = places[least(size, draws[places], ranks[places])]
            new = zip(ranks[places].tolist(), draws[places].tolist(), strict=True)
            self._best[pool] = sorted({*best, *new})[:size]
        return places


def least(size: int, draws: Indices, ranks: Ranks | None = None) -> Indices:
    """Where the `size` least are, by rank and then draw. Ties with the last stay, for the tally to settle."""
    if len(draws) <= size:
        return np.arange(len(draws))
    ranks = np.zeros(len(draws)) if ranks is None else ranks
    last_rank = np.partition(ranks, size - 1)[size - 1]
    ahead, level = ranks < last_rank, ranks == last_rank
    room = size - np.count_nonzero(ahead)
    return np.flatnonzero(ahead | (level & (draws <= np.partition(draws[level], room - 1)[room - 1])))
