import random

import numpy as np
import pyarrow.parquet as pq
import pytest

from curate.base.errors import CurateError
from curate.methods.dedup import PLAN, Deduplicate
from curate.text.batch import Batch


def document(seed, changed=0):
    """204 words, and so 200 shingles, with the last `changed` words its own."""
    words = [f"w{number}" for number in random.Random(seed).sample(range(10**6), 204)]
    return " ".join(words[: 204 - changed] + [f"new{changed}x{n}" for n in range(changed)])


@pytest.fixture
def dropped(tmp_path):
    def run(*batches, **settings):
        method = Deduplicate(**settings)
        surveys = [tmp_path / f"{index}.parquet" for index in range(len(batches))]
        for batch, path in zip(batches, surveys, strict=True):
            pq.write_table(method.survey(batch), path)
        method.plan(surveys, tmp_path)
        method.follow(tmp_path)
        return [
            (b.source, edit.doc, edit.reason, edit.score) for b in batches for edit in method.edits(b).edits
        ]

    return run


def test_the_first_stays_and_later_ones_go_across_sources(dropped, tmp_path):
    first = Batch([document(1), document(2), "!!"], source="a")
    second = Batch([document(3), document(1), document(2, changed=10).upper(), "!!", "??"], source="b")
    assert dropped(first, second) == [
        ("b", 1, "exact duplicate", 1.0),
        ("b", 2, "near duplicate", 190 / 210),
        ("b", 3, "exact duplicate", 1.0),
    ]
    assert pq.read_table(tmp_path / PLAN)["original_row"].to_pylist() == [0, 1, 2]


def test_a_candidate_just_below_the_threshold_is_kept(dropped):
    def pairs(changed):
        return Batch([document(seed, own) for seed in range(20) for own in (0, changed)])

    assert len(dropped(pairs(22))) == 20  # 178 / 222 = 0.802
    assert dropped(pairs(23)) == []  # 177 / 223 = 0.794


def test_a_threshold_of_one_drops_identical_texts_alone(dropped):
    batch = Batch(["Rain fell.", "rain fell", "Rain fell."])
    assert dropped(batch, threshold=1.0) == [("", 2, "exact duplicate", 1.0)]


def test_a_document_is_compared_with_one_that_stays(dropped):
    words = document(1).split() + document(2).split()
    sliding = Batch([" ".join(words[start : start + 204]) for start in (0, 15, 30)])
    assert [doc for _, doc, *_ in dropped(sliding)] == [1]


def test_duplicates_are_found_in_a_crowd_that_shares_a_template(dropped):
    template = document(0).split()[:175]
    crowd = [" ".join(template + document(seed).split()[:29]) for seed in range(1, 301)]  # Any two: 0.75.
    copies = [f"{text} again" for text in crowd[::30]]
    assert [doc for _, doc, *_ in dropped(Batch(crowd + copies))] == list(range(300, 310))


def test_blank_documents_and_empty_corpora_pass(dropped):
    assert dropped(Batch([None, None, "", "", " ", " "]), Batch([])) == []
    assert dropped() == []


def test_a_copy_is_told_from_its_original(dropped):
    assert [doc for _, doc, *_ in dropped(Batch(["a b", "a b", "c"], rows=np.array([0, 0, 1])))] == [1]


def test_a_threshold_of_zero_is_refused():
    with pytest.raises(CurateError, match="--threshold"):
        Deduplicate(threshold=0)
