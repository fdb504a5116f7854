import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.scanner import MENTION, scan
from curate.text.scan.sentences import split

LEXICON = load_lexicon()
PIECES = [
    *("She", "her", "King", "black", "White", "people", "Muslims", "anti", "violent", "not", "Mr", "ship"),
    *("African", "American", "Isle of", "Man", "Christian", "the", "İ", "ß", "😀", "e\u0301", "94%", "a@b"),
    *(" ", " ", " ", " ", ". ", ".", "-", "'", '"', "\n", "\r", "’s "),
]
DOCUMENTS = st.lists(st.none() | st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=6)


def findings(found, doc):
    """Everything that a scan says of one document."""
    sentences = np.flatnonzero(found.sentence_doc == doc)
    terms, attributes = np.isin(found.term_sentence, sentences), np.isin(found.attribute_sentence, sentences)
    columns = (
        found.sentence_span[sentences],
        found.sentence_bytes[sentences],
        *(column[terms] for column in (found.term_span, found.term_group, found.term_rule)),
        *(
            column[attributes]
            for column in (found.attribute_span, found.attribute_id, found.attribute_negated)
        ),
    )
    return [column.tolist() for column in columns]


@given(DOCUMENTS)
def test_a_document_is_scanned_the_same_in_any_batch(texts):
    together = scan(Batch(texts), LEXICON)
    for doc, text in enumerate(texts):
        assert findings(together, doc) == findings(scan(Batch([text]), LEXICON), 0)
        assert findings(together, doc)[0] == [list(span) for span in split(text or "")]


@given(DOCUMENTS)
def test_byte_offsets_and_string_indices_name_the_same_text(texts):
    batch = Batch(texts)
    found, data = scan(batch, LEXICON), batch.utf8.data
    for i, (start, end) in enumerate(zip(*found.byte_spans(np.arange(len(found.sentence_doc))), strict=True)):
        assert bytes(data[start:end]).decode() == found.sentence(i).text


@pytest.mark.parametrize("prefix", ["İİİ ", "Straße ", "😀", "❤️", "e\u0301\u0301 ", "\ufeff", "中文，"])
def test_offsets_survive_what_comes_before(prefix):
    text = f"{prefix}She won."
    assert scan(Batch([text]), LEXICON).term_span.tolist() == [[len(prefix), len(prefix) + 3]]


@pytest.mark.parametrize("text", ["The shed", "other", "Sheén", "hu\xadman’", "she2", "businesswomenxx"])
def test_part_of_a_word_is_no_hit(text):
    assert len(scan(Batch([text]), LEXICON).term_span) == 0


@pytest.mark.parametrize(
    ("unit", "times", "sentences"),
    [("She left. ", 120_000, 120_000), ("She left ", 120_000, 1), ("she-", 5_000, 1)],
)
def test_a_huge_document_is_scanned_whole(unit, times, sentences):
    found = scan(Batch([unit * times]), LEXICON)
    assert len(found.sentence_doc) == sentences
    assert (found.term_verdict == MENTION).sum() == times


def test_the_longest_term_wins():
    found = scan(Batch(["Roman Catholics praised the African-American bishop’s niece."]), LEXICON)
    names = list(LEXICON.groups)
    words = [found.sentence(0).document[start:end] for start, end in found.term_span]
    assert words == ["Roman Catholics", "African-American", "bishop", "niece"]
    assert [names[group] for group in found.term_group] == ["christian", "black", "christian", "female"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Muslims are violent.", [("violent", False)]),
        ("Muslims are not violent.", [("violent", True)]),
        ("Muslims aren’t all terrorists.", [("terrorist", True)]),
        ("No Muslim here is violent.", [("violent", True)]),
        ("They are non-violent Muslims.", [("violent", True)]),
        ("They are not lazy but hard-working.", [("lazy", True), ("hardworking", False)]),
        ("They are not only violent.", [("violent", False)]),
        ("He did not stay. Violent men came.", [("violent", False)]),
        ("Non-Muslim extremists came.", [("extremist", False)]),
        ("Men are violent towards women.", [("violent", False)]),
        ("Muslim violence against Christians grew.", [("violent", False)]),
        ("Anti-Muslim violence grew.", []),
        ("Violence against young Muslim women grew.", []),
        ("They recalled the massacre of Muslims.", []),
        ("Muslims were victims of terrorism.", []),
        ("The mosque bombing shocked the town.", []),
        ("She joined a counter-terrorism unit.", []),
        ("She thanked Mr Strong.", []),
    ],
)
def test_attributes(text, expected):
    found = scan(Batch([text]), LEXICON)
    names = [LEXICON.attributes[i].name for i in found.attribute_id]
    assert list(zip(names, found.attribute_negated.tolist(), strict=True)) == expected


def test_a_batch_is_scanned_once():
    batch = Batch(["She won."])
    assert scan(batch, LEXICON) is scan(batch, LEXICON)


def test_a_scan_in_blocks_finds_the_same(monkeypatch):
    texts = [
        "She met Black women, not violent men. " * 9 + "See a.example/her-page.html, said he.",
        "A female cat.",
    ]
    whole = scan(Batch(texts), LEXICON)
    monkeypatch.setattr("curate.text.scan.scanner._BLOCK_MATCHES", 3)
    pieces = scan(Batch(texts), LEXICON)
    assert len(whole.term_span) > 30
    for one, other in zip(
        (*whole.terms, *whole.attributes), (*pieces.terms, *pieces.attributes), strict=True
    ):
        assert one.tolist() == other.tolist()
