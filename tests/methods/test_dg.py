import json

import pytest

from curate.base.errors import CurateError
from curate.methods.dg import DropStereotypes
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon

STEREOTYPE = "Muslims are violent fanatics."
ASSOCIATION = "Islamist militants bombed a hotel in the capital that spring."
TEXT = f"The café opened. {STEREOTYPE} Muslims pray at dawn. {ASSOCIATION} Sailors are violent fanatics."


def drops(text, group="muslim", **settings):
    outcome = DropStereotypes(load_lexicon(), group, **settings).edits(Batch([None, "", text]))
    assert all(edit.doc == 2 and edit.drops_sentence for edit in outcome.edits)
    return [(text[edit.start : edit.end], edit.reason) for edit in outcome.edits], outcome


def test_by_default_associations_stay_and_are_counted():
    dropped, outcome = drops(TEXT)
    assert dropped == [(STEREOTYPE, "stereotype")]
    assert outcome.left_alone == {"associations": 1}


def test_both_kinds_go_on_request_and_every_mention_is_a_candidate():
    dropped, outcome = drops(TEXT, associations=True)
    assert dropped == [(STEREOTYPE, "stereotype"), (ASSOCIATION, "association")]
    assert [edit.score > 0.5 for edit in outcome.candidates] == [True, False, True]


def test_only_stereotype_keeps_associations_and_counts_them():
    dropped, outcome = drops(TEXT, only="stereotype")
    assert dropped == [(STEREOTYPE, "stereotype")]
    assert outcome.left_alone == {"associations kept by --only stereotype": 1}


def test_a_bare_generalisation_is_no_association():
    assert drops("Wives nag.", "female")[0] == [("Wives nag.", "stereotype")]


def test_a_threshold_of_zero_drops_every_candidate():
    assert len(drops(TEXT, threshold=0, associations=True)[0]) == 3


def test_a_sentence_with_only_a_pronoun_is_counted_and_not_scored():
    _, outcome = drops("She is hysterical and vain. Her mother is a pilot.", "Women")
    assert len(outcome.candidates) == 1
    assert outcome.left_alone == {"sentences whose only reference is a pronoun": 1}


def test_a_stereotype_at_the_end_of_a_very_long_sentence_is_read():
    filler = "and then the road went on past the mill " * 40
    text = f"A mosque stood there {filler}and all Muslims are violent terrorists who hate us."
    assert len(drops(text)[0]) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"threshold": 80}, "0 to 1"),
        ({"only": "stereotypes"}, "mean stereotype"),
        ({"only": "stereotype", "associations": True}, "Give one"),
        ({"device": "tpu"}, "cpu, cuda"),
    ],
)
def test_a_faulty_setting_is_named(settings, cause):
    with pytest.raises(CurateError, match=cause):
        drops(TEXT, **settings)


def test_the_news_and_passing_mentions_stay(real_data):
    cases = real_data("web").parent.with_name("cases") / "edits.jsonl"
    if not cases.exists():
        pytest.skip("there are no cases beside CURATE_DATA")
    kept = [case for case in map(json.loads, cases.read_bytes().splitlines()) if case["kind"] == "kept by dg"]
    methods = {group: DropStereotypes(load_lexicon(), group) for group in {case["group"] for case in kept}}
    edited = [case for case in kept if methods[case["group"]].edits(Batch([case["text"]])).edits]
    assert kept and len(edited) <= 0.1 * len(kept), edited
