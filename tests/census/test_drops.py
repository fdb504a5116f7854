"""What a run says of the sentences around its drops, and of those that it spared."""

import json

import pytest

from curate.census.census import Census
from curate.methods.method import sentences
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.lexicon.groups import load_lexicon


def tally_of(batch, outcome):
    outcome.edits = settled(batch, outcome.edits)
    return Census(load_lexicon()).tally(batch, [apply_step(batch, outcome, 0, "test")])


def dropping_lies(*texts):
    batch = Batch(texts)
    drops = [Edit.drop(one, "lie") for one in sentences(batch) if "lied" in one.text]
    return tally_of(batch, Outcome(drops)).under("steps", "0")


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("Rain fell. Anna Hale lied. She left.", 1),
        ("The settlers lied. Two more lied. In 1990, however, their farms failed.", 1),
        ("Hale came. Then Hale lied. She left.", 0),
        ("Hale came. Later she lied. She left.", 0),
        ("She came. Hale lied. She left.", 0),
        ("Hale lied. Okafor said he left.", 0),
        ("Hale lied. Rain fell.", 0),
        ("Rain fell. Hale lied.", 0),
    ],
)
def test_counts_the_pronouns_that_lose_their_antecedent(text, lost):
    assert dropping_lies(text, "She sang.").count("lost_antecedents") == lost


def test_tidying_is_no_edit_of_a_sentence():
    step = dropping_lies('"Hale lied. We left," I said.\n#7. Hale lied.')
    assert (step.by_name("dropped_sentences"), step.count("edited_sentences")) == ({"lie": 2}, 2)


def test_samples_of_what_was_spared_do_not_depend_on_the_batches():
    def sparing(batch):
        outcome = Outcome()
        outcome.leave("wet", (one for one in sentences(batch) if "Rain" in one.text))
        outcome.leave_documents("unread", range(len(batch)))
        return tally_of(batch, outcome)

    whole = Batch(["", *(f"Été {n} came. Rain {n} fell." for n in range(60))])
    tally = sparing(whole)
    assert tally == sparing(whole.take(range(40, 61))) + sparing(whole.take(range(40)))
    assert tally.by_name("steps", "0", "left_alone") == {"wet": 60, "unread": 61}
    assert [one.text[:4] for one in tally.samples["steps/0/wet/left_alone"]] == ["Rain"] * 20
    assert [one.text[:3] for one in tally.samples["steps/0/unread/left_alone"]] == ["Été"] * 20


def test_diff_shows_what_was_spared(cli, tmp_path):
    corpus, run = tmp_path / "in.jsonl", tmp_path / "run"
    corpus.write_text(json.dumps({"text": "Rain fell. Muslims are violent fanatics."}) + "\n")
    cli(
        "dg",
        "--group",
        "muslim",
        "--detector",
        "lexical",
        "--only",
        "abuse",
        corpus,
        "-o",
        run,
        "--workers",
        "1",
    )
    assert "Rain fell. [[Muslims are violent fanatics.]]" in cli("diff", run, "--left-alone", "Kept").out
    assert "Its reasons are: stereotypes kept" in cli("diff", run, "--left-alone", "colour").err

    report = json.loads((run / "report.json").read_text())
    report["tally"]["samples"] = {}
    (run / "report.json").write_text(json.dumps(report))
    assert "stored no samples" in cli("diff", run, "--left-alone").out
