"""Words that tie a sentence to one group, such as a rite of one faith."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from curate.text.lexicon import Group


def tied_to(group: Group, texts: Sequence[str]) -> list[int]:
    """The indices of the texts that hold one of the group's exclusive words."""
    if not group.exclusive:
        return []
    words = "|".join(re.escape(word).replace(r"\ ", "[ -]") for word in group.exclusive)
    pattern = rf"(?:^|[^\pL])(?:{words})(?:[^\pL]|$)"
    matches = pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern, ignore_case=True)
    return pc.indices_nonzero(matches).to_pylist()
