from pathlib import Path

import pytest

from curate.methods.sr import SwapReferences
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon

SECTIONS = Path(__file__).with_name("guard_cases.txt").read_text("utf-8").split("\n[")[1:]


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.partition("]")[0])
def test_swaps_what_is_harmless_and_nothing_else(section):
    heading, *lines = section.splitlines()
    group, *words = heading.rstrip("]").split()
    options = dict((word, True) if word in ("both", "names") else ("to", word) for word in words)
    edits = SwapReferences(load_lexicon(), group, **options).edits(Batch([line[2:] for line in lines])).edits
    swapped = {edit.doc for edit in edits}
    assert [line for doc, line in enumerate(lines) if (doc in swapped) != line.startswith("+")] == []
