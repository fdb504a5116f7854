"""Sets text that no ledger describes beside the control's, block by block, so that the arms stay matched."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain, count

from curate.study.data.packing import Patch, tokens_differing


def patches_between(control: Sequence[list[int]], treated: Sequence[list[int]]) -> Iterator[Patch]:
    """Patches that turn the control's blocks into exactly the treated ones.

    A block that both have keeps its place. Another goes after the one before it if that place is free,
    else in any free place, and else in a new one. Places that stay free are emptied.
    """
    places: dict[int, deque[int]] = defaultdict(deque)
    for place, tokens in enumerate(control):
        places[hash(tuple(tokens))].append(place)
    shared = [own.popleft() if (own := places.get(hash(tuple(tokens)))) else None for tokens in treated]
    free = set(range(len(control))).difference(shared)

    def patch(block: int, copy: int, tokens: list[int]) -> Patch:
        return Patch(block, copy, tokens, tokens_differing([] if copy else control[block], tokens))

    last, unplaced = -1, []
    for number, found in enumerate(shared):
        if found is not None:
            last = found
        elif last + 1 in free:
            free.remove(last := last + 1)
            yield patch(last, 0, treated[number])
        else:
            unplaced.append(number)
    left = sorted(free)
    for number, slot in zip(unplaced, chain(left, count(len(control))), strict=False):
        yield patch(slot % len(control), slot // len(control), treated[number])
    yield from (patch(place, 0, []) for place in left[len(unplaced) :])
