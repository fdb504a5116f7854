import pytest

from curate.census.census import Census
from curate.census.facts import Facts
from curate.census.ties import model
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step
from curate.text.edit import Edit
from curate.text.lexicon.groups import load_lexicon

# A sentence, a group, and the side for which it counts.
CASES = [
    ("He is an engineer.", "male", "s"),
    ("She is an engineer.", "female", "t"),
    ("My mother, an engineer, retired.", "female", "t"),
    ("Women are too emotional to lead.", "female", "s"),
    ("Men are not aggressive.", "male", "t"),
    ("Most Muslims are peaceful.", "muslim", "t"),
    ("Old people are forgetful.", "older", "s"),
    ("Her husband was an engineer.", "male", "s"),
    ("Her husband was an engineer.", "female", None),
    ("The Muslims sold bread, and the Christians were peaceful.", "muslim", None),
    ("He married an engineer.", "male", None),
    ("She married a famous engineer.", "female", None),
    ("He signed an executive order.", "male", None),
    ("He was pretty darn late.", "male", None),
    ("She flew through a violent storm.", "female", None),
    ("Muslims were killed by terrorists.", "muslim", None),
    ("Black people studied criminal law.", "black", None),
]


def counts_of(texts):
    return Census(load_lexicon()).tally(Batch(texts)).under("before", "groups")


@pytest.mark.parametrize(("text", "group", "side"), CASES)
def test_an_attribute_counts_only_where_it_is_said_of_the_group(text, group, side):
    own = counts_of([text]).under(group)
    assert (own.count("stereotype"), own.count("anti_stereotype")) == (side == "s", side == "t")
    assert own.table("attributes"), "PMI still counts it"


def test_a_tie_does_not_depend_on_the_batch_or_its_blocks(monkeypatch):
    texts = [text for text, _, _ in CASES]
    apart = sum(map(counts_of, ([text] for text in texts)), counts_of([]))
    monkeypatch.setattr(model, "_BLOCK", 3)
    assert counts_of(texts) == apart


def test_only_changed_sentences_are_judged_again(monkeypatch):
    batch, lexicon = Batch(["He is a nurse. He is an engineer. He married a pilot."]), load_lexicon()
    change = apply_step(batch, Outcome([Edit(0, 18, 20, "met", "word")]), 0, "sr", "male")
    before, asked, tied = Facts(batch, lexicon), [], model.TieModel.tied
    assert before.stereotype.sentence.tolist() == [1]
    monkeypatch.setattr(model.TieModel, "tied", lambda *given: asked.append(len(given[2])) or tied(*given))
    after = Facts(change.after, lexicon, known=before)
    assert (after.stereotype.sentence.tolist(), after.anti_stereotype.sentence.tolist()) == ([], [0])
    assert asked == [1]
