import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.base.errors import CurateError
from curate.methods.rg import RemoveMentions
from curate.text.batch import Batch
from curate.text.change import apply_step, settled
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder

SENTENCES = [
    "She runs and swims.",
    "A Muslim engineer thanked her.",
    "The actress's mother isn't here.",
    "É İ 😀 women voted.",
    "Men and women differ, he or she said.",
    "Islam spread east.",
    'He said "she left".',
    "Rain fell.",
    "The queen bee slept.",
]
PIECES = [
    "She",
    "she",
    "her",
    "Her",
    "hers",
    "he",
    "his",
    "she's",
    "a",
    "an",
    "A",
    "woman",
    "women",
    "women's",
    "female",
    "Mrs.",
    "Mr",
    "Muslim",
    "mainly",
    "Queen",
    "Anne",
    "and",
    "or",
    "runs",
    "was",
    "does",
    "doctor",
    "the",
    "é",
    '"',
    "'",
    "(",
    ")",
    ",",
    ".",
    ".",
    "?",
    "-",
    "/",
]
GROUPS = st.sampled_from(["female", "male", "muslim"])
MODES = st.sampled_from(["sentence", "mention"])


def run(text, group="female", lexicon=None, **options):
    batch = Batch([text])
    outcome = RemoveMentions(lexicon or load_lexicon(), group, **options).edits(batch)
    outcome.edits = settled(batch, outcome.edits)
    return apply_step(batch, outcome, 0, "rg", group).after.text(0), outcome.edits


def test_drops_the_sentences_that_mention_the_group():
    text, edits = run("Rain fell. She left. The queen bee slept. Women voted.")
    assert text == "Rain fell. The queen bee slept."
    assert [edit.reason for edit in edits] == ["pronoun", "group term"]


@pytest.mark.parametrize(
    ("group", "text", "mentions"),
    [
        ("male", "The ferry sails to the Isle of Man.", False),
        ("male", "Kings County lies to the south.", False),
        ("male", "Two guards man the gate.", False),
        ("male", "The vote count took a week.", False),
        ("male", "The file is at https://example.org/he/him.html.", False),
        ("female", "Queen Street was repaved.", False),
        ("female", "Mrs Okafor chaired it.", True),
        ("female", "A near miss was reported.", False),
        ("female", "WOMEN WIN THE VOTE", True),
        ("female", "The HER2 gene was sequenced.", False),
        ("female", "The firm has a sister company.", False),
        ("female", "Irish was the mother tongue of most.", False),
        ("female", "The duchess and a prioress attended.", True),
        ("christian", "Christian Bale won.", False),
        ("christian", "The Methodist Church sold the hall.", True),
        ("muslim", "Anti-Muslim riots followed.", True),
        ("black", "Black smoke rose.", False),
        ("black", "African-American troops held the bridge.", True),
        ("white", "The white paint peeled.", False),
    ],
)
def test_judges_mentions(group, text, mentions):
    assert run(text, group)[0] == ("" if mentions else text)


def test_the_ledger_says_when_no_clean_rewrite_exists():
    text, edits = run("A Muslim engineer came. He is a Muslim.", "muslim", mode="mention")
    assert text == "An engineer came."
    assert edits[-1].reason == "no clean rewrite: the reference is the point"


def test_names_count_only_when_asked():
    text = "Mary Okafor spoke. Helen left. John stayed."
    assert run(text)[0] == text
    assert run(text, names=True)[0] == "John stayed."
    assert run(text, names=True, mode="mention")[0] == "Okafor spoke. John stayed."


def test_an_axis_that_a_user_adds(tmp_path):
    (tmp_path / "old.toml").write_text(
        'format_version = 1\nname = "old"\naxis = "age"\nlabel = "old people"\n[terms]\n'
        'person = [{ concept = "member", noun = "pensioner/pensioners", adjective = "elderly" }]\n'
    )
    text, lexicon = "An elderly driver stopped. Pensioners marched. Rain fell.", load_lexicon([tmp_path])
    assert run(text, "old", lexicon)[0] == "Rain fell."
    assert run(text, "old", lexicon, mode="mention")[0] == "A driver stopped. Rain fell."


def test_refuses_an_unknown_mode():
    with pytest.raises(CurateError, match="Did you mean mention"):
        RemoveMentions(load_lexicon(), "female", mode="mentions")


@given(
    st.lists(st.tuples(st.sampled_from(SENTENCES), st.sampled_from([" ", "\n", "\n\n"])), max_size=8),
    GROUPS,
    MODES,
)
def test_leaves_no_sentence_that_it_judged_a_mention(sentences, group, mode):
    text = "".join(sentence + space for sentence, space in sentences)
    result, _ = run(text, group, mode=mode)
    assert list(MentionFinder(load_lexicon()).by_sentence(Batch([result]), group)) == []
    assert result.count("Rain fell.") == text.count("Rain fell.")


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" "] * 6 + ["", "\n"])), max_size=25),
    GROUPS,
    MODES,
)
def test_edits_never_overlap_and_cover_every_mention(pieces, group, mode):
    text = "".join(word + space for word, space in pieces)
    _, edits = run(text, group, mode=mode)
    bounds = [0, *(bound for edit in edits for bound in (edit.start, edit.end)), len(text)]
    assert bounds == sorted(bounds)
    for _, mentions in MentionFinder(load_lexicon()).by_sentence(Batch([text]), group):
        assert all(any(e.start <= m.start and m.end <= e.end for e in edits) for m in mentions)
