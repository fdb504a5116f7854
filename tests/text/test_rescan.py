import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import Edit, splice
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.rescan import rescan
from curate.text.scan.scanner import scan

LEXICON = load_lexicon()
SHIP = "The ship was launched with a keel, a hull and a mast. "
WRAPPED = "a line that is as wide as those of wrapped prose are, and"
PIECES = [
    *(
        "She",
        "her",
        "King",
        "black",
        "Muslims",
        "violent",
        "not",
        "Mr",
        "etc",
        "the",
        "The",
        "J",
        "É😀",
        "www",
    ),
    *("She left. ", "Black voters came. ", "He came.", "she was old", "Racism and slavery. ", SHIP, WRAPPED),
    *(" ", " ", " ", ". ", ". ", ".", "? ", "_", '"', "[3]", "\n", "\n", "\n\n", "\r", "\u2028"),
    *("\n```\n", "`", "<b>", "</b>", "<p>", " = 1", ": female", "|"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def columns(found):
    return [
        column.tolist()
        for column in (found.sentence_doc, found.sentence_span, *found.terms, *found.attributes)
    ]


def check(batch, edits):
    change = apply_step(batch, Outcome(settled(batch, edits)), 0, "rg", None)
    assert columns(rescan(change, LEXICON)) == columns(scan(Batch(change.after.array), LEXICON))
    return change


def sentences_of(batch):
    found = scan(batch, LEXICON)
    return [found.sentence(i) for i in range(len(found.sentence_doc))]


@given(st.lists(st.none() | TEXTS, max_size=4), st.data())
def test_after_dropped_sentences(texts, data):
    batch = Batch(texts)
    check(batch, [Edit.drop(own, "") for own in sentences_of(batch) if data.draw(st.booleans())])


@given(st.lists(st.none() | TEXTS, max_size=4), st.data())
def test_after_any_edits(texts, data):
    edits, expected = [], []
    for doc, text in enumerate(texts):
        cuts = sorted(data.draw(st.lists(st.integers(0, len(text or "")), max_size=6 * bool(text))))
        new = [
            (*span, data.draw(st.sampled_from(["", *PIECES])))
            for span in zip(cuts[::2], cuts[1::2], strict=False)
        ]
        edits += [Edit(doc, *own, "") for own in new]
        edited = text and splice(text, new)
        match data.draw(st.sampled_from(["stays", "stays", "goes", "is copied"])):
            case "goes":
                edits.append(Edit.drop_row(doc, ""))
            case "is copied" if text:
                edits.append(Edit.copy_row(doc, ""))
                expected += [text, edited]
            case _:
                expected.append(edited)
    assert check(Batch(texts), edits).after.array.to_pylist() == expected


@pytest.mark.parametrize(
    "text",
    [
        f"{SHIP}\nIn June she was old.",  # the document loses its subject
        f"{'Very ' * 15}long. {WRAPPED}\nshe left.",  # the line becomes short enough to be wrapped
        "He left.She_came.",  # the next sentence was part of the same token
    ],
)
def test_a_drop_that_changes_what_other_sentences_hold(text):
    batch = Batch(["She won.", text, "He lost."])
    for sentence in sentences_of(batch):
        check(batch, [Edit.drop(sentence, "")])
