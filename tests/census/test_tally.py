import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.base.errors import CurateError
from curate.census.census import Census
from curate.census.samples import Shortlist
from curate.census.tally import POOL_SIZES, Tally
from curate.text.batch import Batch, Sentence
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.sentences import split

PIECES = [
    *("Muslims", "Muslim women", "Christians", "Black men", "She", "he", "her", "the mosque", "white people"),
    *("are violent", "are not violent", "were peaceful", "is emotional", "met a terrorist", "anti-Muslim"),
    *(". ", ". ", ".\n", "\n\n", " ", " ", ", ", "É", "İß", "😀", "Rain fell. "),
]
documents = st.lists(
    st.none() | st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map(" ".join), max_size=9
)


def edits_of(document, doc, step):
    """Every kind of edit, decided by the document alone."""
    kind = (len(document) + step) % 7
    if kind == 0:
        return [Edit.drop_row(doc, "row", len(document) % 10 / 10)]
    edits = []
    for start, end in split(document):
        if (end - start) % 3 == 0:
            edits.append(
                Edit.drop(Sentence(doc, start, end, document), "association", (end - start) % 11 / 10)
            )
        elif (at := document.find("She", start, end)) >= 0:
            edits.append(Edit(doc, at, at + 3, "He", "pronoun"))
    return [Edit.copy_row(doc, "copy"), *edits] if kind == 1 and edits else edits


def changes_to(batch, steps=2):
    changes = []
    for step in range(steps):
        edits = [edit for doc in range(len(batch)) for edit in edits_of(batch.text(doc), doc, step)]
        outcome = Outcome(settled(batch, edits), candidates=edits)
        changes.append(apply_step(batch, outcome, step, "dg", "muslim"))
        batch = changes[-1].after
    return changes


def tally_of(batch, shortlist=None):
    return Census(load_lexicon()).tally(batch, changes_to(batch), shortlist)


@given(documents, st.data())
def test_tallies_add_for_any_split_and_order(texts, data):
    whole = Batch(texts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(texts)), min_size=2, max_size=2)))
    parts = [whole.take(range(a, b)) for a, b in zip([0, *cuts], [*cuts, len(texts)], strict=True)]
    a, b, c = data.draw(st.permutations([tally_of(part) for part in parts]))
    assert (a + b) + c == a + (b + c) == Tally() + tally_of(whole)
    assert json.dumps((c + a + b).to_json()) == json.dumps(tally_of(whole).to_json())


@given(documents)
def test_after_counts_are_a_census_of_the_output(texts):
    batch = Batch(texts)
    changes = changes_to(batch)
    census = Census(load_lexicon())
    output = Batch(changes[-1].after.array)
    assert census.tally(batch, changes).table("after") == census.tally(output).table("before")


def large_batch():
    return Batch(
        [f"Muslims are violent, said {'a' * n}. She was {'very ' * (n % 5)}peaceful." for n in range(900)]
    )


@pytest.mark.parametrize("shared", [False, True])
def test_full_pools_keep_the_same_samples_for_any_batching(shared):
    whole, total, shortlist = large_batch(), Tally(), Shortlist() if shared else None
    for start in reversed(range(0, 900, 37)):
        total += tally_of(whole.take(range(start, min(start + 37, 900))), shortlist)
    assert total == tally_of(whole)
    for pool in ("before/muslim/stereotype", "steps/0/random", "steps/0/doubtful", "steps/0/articles"):
        assert len(total.samples[pool]) == POOL_SIZES[pool.rpartition("/")[2]]


def test_the_seed_picks_the_samples_and_leaves_the_counts():
    one, other = (Census(load_lexicon(), seed).tally(large_batch()) for seed in (0, 1))
    assert one.counts == other.counts
    assert one.samples != other.samples


def test_a_tally_survives_json_and_a_worker_pipe():
    tally = tally_of(large_batch())
    tally.add_rejected(3)
    assert (
        Tally.from_json(json.loads(json.dumps(tally.to_json()))) == tally == pickle.loads(pickle.dumps(tally))
    )


def test_adding_leaves_its_operands_alone():
    tally = tally_of(large_batch())
    stored, total = tally.to_json(), Tally()
    total += tally
    total += tally + tally
    assert tally.to_json() == stored
    assert total.table("before")["documents"] == 2700


def test_a_newer_tally_is_refused():
    with pytest.raises(CurateError, match="Upgrade"):
        Tally.from_json(Tally().to_json() | {"format_version": 99})
