import pytest

from curate.text.batch import Sentence
from curate.text.edit import Edit, splice, with_spaces


def without(text, *sentences):
    edits = [
        Edit.drop(Sentence(0, text.index(one), text.index(one) + len(one), text), "test") for one in sentences
    ]
    return splice(text, ((edit.start, edit.end, edit.after) for edit in with_spaces(text, edits)))


@pytest.mark.parametrize(
    ("text", "dropped", "left"),
    [
        ("A. B. C.", ["B."], "A. C."),
        ("A. B. C.", ["A.", "B."], "C."),
        ("A. B. C.", ["B.", "C."], "A."),
        ("A. B. C.", ["A.", "C."], "B."),
        ("A.  B. \r\nC.", ["B."], "A.\r\nC."),
        ("A.\nB.\n\tC.", ["A.", "B."], "\n\n\tC."),
    ],
)
def test_a_dropped_sentence_takes_one_side_of_its_spacing(text, dropped, left):
    assert without(text, *dropped) == left


def test_overlapping_edits_are_a_bug():
    with pytest.raises(ValueError, match="overlaps"):
        splice("abcdef", [(0, 3, ""), (2, 4, "")])
