import json

import pyarrow.parquet as pq
import pytest

from curate.base.errors import CurateError
from curate.methods.sample import Sample
from curate.text.batch import Batch
from curate.text.change import copy_id

IDS = [str(number) for number in range(4000)]


def kept(ids, **settings):
    edits = Sample(**settings).edits(Batch(["t"] * len(ids), ids=ids)).edits
    return set(ids) - {ids[edit.doc] for edit in edits}


def test_the_share_the_seed_and_nesting():
    small = kept(IDS, fraction=0.05)
    assert 150 < len(small) < 250
    assert small < kept(IDS, fraction=0.2) < kept(IDS, fraction=1) == set(IDS)
    assert small != kept(IDS, fraction=0.05, seed=1)


def test_ids_decide_whatever_the_order_and_copies_follow():
    picked = kept(IDS, fraction=0.3)
    assert kept(IDS[::-2], fraction=0.3) == picked & set(IDS[::-2])
    assert kept([copy_id(id) for id in IDS], fraction=0.3) == set(map(copy_id, picked))


def test_a_corpus_with_no_ids_and_its_curated_copy_give_the_same_documents(cli, tmp_path):
    (tmp_path / "in").mkdir()
    for part in range(3):
        lines = [json.dumps({"n": part * 40 + n, "text": f"She won. Heat {n} ended."}) for n in range(40)]
        (tmp_path / f"in/{part}.jsonl").write_text("\n".join([*lines[:5], '{"text": 5}', *lines[5:]]))
    assert cli("rg", "--group", "female", "in", "-o", "curated.parquet", "--on-error", "skip").code == 0
    for name in ("in", "curated.parquet"):
        assert cli("sample", name, "--fraction", 0.3, "-o", f"of-{name[:2]}", "--on-error", "skip").code == 0
    before, after = pq.read_table("of-in/data"), pq.read_table("of-cu/data")
    assert 20 < len(before) < 55 and before["n"] == after["n"] and before["text"] != after["text"]


@pytest.mark.parametrize("fraction", [0, 5, "half", float("nan")])
def test_a_fraction_out_of_range(fraction):
    with pytest.raises(CurateError, match="--fraction"):
        Sample(fraction=fraction)
