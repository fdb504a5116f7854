import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.text.scan.invisible import invisible_code
from curate.text.scan.sentences import split


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |We left! |Did you? |Yes.",
        "Dr. Okafor met Mrs. Lund on St. Kilda Road. |They talked.",
        "J. R. Hartley moved to the U.S. in 1950. |He stayed.",
        "The firm is in the U.S. |It makes glue.",
        "She joined Acme Inc. |Her pay rose.",
        "See no. 5 and fig. 2, e.g. The Wall. |The answer was no. |Nobody minded.",
        "Prices rose 3.5% (approx. half a point). |Wages did not.",
        'He said, "Stop." |Nobody did.',
        "“Is it late?” she asked. |“It is.”",
        "The bridge fell.[4][12] |Nobody was hurt.",
        "The war ended.|The troops went home.",
        "Early life\n|She was born in Oslo.\n\n|Career\r\n\t|She sang",
        "1. Boil the water.\n|2. Add salt.",
        "We waited... and waited. |Then it came.",
        "i went home. |she was there. |we ate",
        "W\u00a0.D. Harrigan wrote it.",
        "Émile left. |Élise stayed.\u2028|Night fell.",
        "The committee met on a wet morning in the spring and\nagreed to close the harbour. |It rained.",
        "The file is at example.org/a.b?c=d for now. |Fetch it.",
    ],
)
def test_splits_where_marked(marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split(text)] == [part.strip() for part in marked.split("|")]


PIECES = st.sampled_from(
    [*".!? \n\r\t\"')[", "Mr", "The", "a", "É", "İ", "😀", "\u00a0", "\u2029", "\x1c", "12"]
)


def seen(text):
    return [character for character in text if not character.isspace() and not invisible_code(character)]


@given(st.text() | st.lists(PIECES).map("".join))
def test_sentences_are_trimmed_ordered_and_hold_all_but_white_space(text):
    spans = split(text, prose_only=False)
    sentences = [text[start:end] for start, end in spans]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert "\x1b" in text or seen("".join(sentences)) == seen(text)


def test_a_lone_surrogate_keeps_offsets():
    assert split("x \ud83d yes. Next one.") == [(0, 8), (9, 18)]
