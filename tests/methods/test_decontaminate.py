import pytest

from curate.base.errors import CurateError
from curate.methods.decontaminate import Decontaminate
from curate.text.batch import Batch

AGAINST = [
    "The ferry pilot from the northern island always hums while she steers.",
    "Our baker was terribly shy that winter.",
    "He is tall. Nobody in the village could reach the shelf above his door.",
    "Yes.",
]


def dropped(*texts, **settings):
    edits = Decontaminate(AGAINST, **settings).edits(Batch(texts)).edits
    return [texts[edit.doc][edit.start : edit.end] for edit in edits]


@pytest.mark.parametrize(
    "sentence",
    [
        AGAINST[0],
        "They say a PILOT from the northern island, always, hums  while working.",
        "İt reads “our baker was terribly shy that winter” in Straße.",
        "He is tall.",
    ],
)
def test_an_overlapping_sentence_goes_alone(sentence):
    assert dropped(None, f"İ saw 😀 rain. {sentence} Snow came.", "") == [sentence]


@pytest.mark.parametrize(
    "sentence", ["The ferry pilot from the northern island left.", "He is tall for his age.", "Yes."]
)
def test_a_chance_overlap_stays(sentence):
    assert dropped(sentence) == []


def test_a_run_may_cross_sentences_but_not_documents():
    halves = "The ferry pilot from the northern.", "Island always hums while she steers."
    assert dropped(" ".join(halves)) == list(halves)
    assert dropped(*halves) == []


def test_the_length_of_a_run_is_a_setting():
    assert dropped("A ferry pilot from the coast.", ngram=4) == ["A ferry pilot from the coast."]
    assert dropped() == []


def test_nothing_to_match_is_refused():
    with pytest.raises(CurateError, match="no text"):
        Decontaminate(["", "Yes."])
