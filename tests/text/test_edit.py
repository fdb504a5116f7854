import pytest

from curate.text.batch import Batch, Sentence
from curate.text.change import settled
from curate.text.edit import Edit, splice


def without(text, *sentences):
    edits = [
        Edit.drop(Sentence(0, text.index(one), text.index(one) + len(one), text), "test") for one in sentences
    ]
    return splice(text, ((edit.start, edit.end, edit.after) for edit in settled(Batch([text]), edits)))


@pytest.mark.parametrize(
    ("text", "dropped", "left"),
    [
        ("Ah. Bh. Ch.", ["Bh."], "Ah. Ch."),
        ("Ah. Bh. Ch.", ["Ah.", "Bh."], "Ch."),
        ("Ah. Bh. Ch.", ["Bh.", "Ch."], "Ah."),
        ("Ah. Bh. Ch.", ["Ah.", "Ch."], "Bh."),
        ("Ah.  Bh. \r\nCh.", ["Bh."], "Ah.\r\nCh."),
        ("Ah.\nBh.\n\tCh.", ["Ah.", "Bh."], "\n\n\tCh."),
    ],
)
def test_a_dropped_sentence_takes_one_side_of_its_spacing(text, dropped, left):
    assert without(text, *dropped) == left


def test_overlapping_edits_are_a_bug():
    with pytest.raises(ValueError, match="overlaps"):
        splice("abcdef", [(0, 3, ""), (2, 4, "")])
