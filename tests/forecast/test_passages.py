import pytest

from curate.forecast.passages import Draw, sample_run
from curate.store.folder import RunFolder

TEXT = "Rain fell. She took her coat. The bus came. Then she left."


def changes(run):
    text = sample_run(RunFolder.open(run), 100)
    return text, sorted((own.context, own.before, own.after) for own in text.edited.passages)


def test_a_drop_is_its_sentence_and_the_rest_is_what_replaces_it(run_on):
    text, found = changes(run_on("rg", [TEXT], group="female"))
    assert found == [
        ("Rain fell. ", "She took her coat.", ""),
        ("Rain fell. She took her coat. The bus came. ", "Then she left.", ""),
    ]
    assert sorted(own.after for own in text.curated.passages) == ["Rain fell.", "The bus came."]


def test_the_swaps_in_one_sentence_are_one_edit(run_on):
    _, found = changes(run_on("sr", [TEXT], group="female", plain=True))
    assert [own[1:] for own in found] == [
        ("She took her coat.", "He took his coat."),
        ("Then she left.", "Then he left."),
    ]


def test_every_sentence_of_a_copy_is_added(run_on):
    _, found = changes(run_on("sr", [TEXT], group="female", plain=True, keep_original=True))
    added = ["Rain fell.", "He took his coat.", "The bus came.", "Then he left."]
    assert [own[1:] for own in found] == [("", sentence) for sentence in added]


def test_every_sentence_of_a_dropped_row_goes(run_on):
    text, found = changes(run_on("dedup", [TEXT, TEXT]))
    assert " ".join(before for _, before, _ in found) == TEXT
    assert {own.row for own in text.edited.passages} == {1}


def test_a_turn_follows_the_one_before_and_a_rejected_answer_is_left_out(run_on):
    row = {"prompt": "Who came?", "chosen": "She did. It rained.", "rejected": "Her dog did. It snowed."}
    text, found = changes(run_on("rg", [row], group="female"))
    assert found == [("Who came?\n\n", "She did.", "")] and text.rejected == 1
    assert "It snowed." not in [own.after for own in text.curated.passages]


def test_the_first_of_a_draw_are_a_sample_of_the_whole():
    draw = Draw(400)
    for number in range(4000):
        draw.add(number)
    assert len(set(draw.passages)) == 400
    assert sum(draw.passages[:100]) / 100 == pytest.approx(2000, abs=350)
