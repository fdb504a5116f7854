from hypothesis import given
from hypothesis import strategies as st

from curate.study.data.packing import Packer
from curate.text.batch import Batch, Sentence
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.scan.sentences import split

END = ord("¶")


def pack(texts, *steps, room=24):
    """With a token for each character. A step is a function from a batch to its edits."""
    batch = current = Batch(texts)
    changes = []
    for number, step in enumerate(steps):
        changes.append(apply_step(current, Outcome(settled(current, step(current))), number, "rg", None))
        current = changes[-1].after
    packer = Packer(lambda texts: [list(map(ord, text)) for text in texts], room, [END])
    blocks, patches = packer.pack(batch, range(len(batch)), {"arm": changes})
    found = {(patch.block, patch.copy): (spelled(patch.tokens), patch.differing) for patch in patches["arm"]}
    return list(map(spelled, blocks)), found, current


def spelled(tokens):
    return "".join(map(chr, tokens))


def dropping(word):
    return lambda batch: [
        Edit.drop(sentence, "test")
        for doc in range(len(batch))
        for span in split(batch.text(doc))
        if word in (sentence := Sentence(doc, *span, batch.text(doc))).text
    ]


def test_a_dropped_sentence_changes_its_own_block_alone():
    blocks, patches, _ = pack(
        ["Rain fell. She ran. Boats came in. Tea was hot. Night came."], dropping("She")
    )
    assert blocks == ["Rain fell. She ran.", " Boats came in.", " Tea was hot.", " Night came.¶"]
    assert patches == {(0, 0): ("Rain fell.", 9)}


def test_the_block_after_a_dropped_opening_keeps_its_first_token():
    blocks, patches, _ = pack(["Go on.\nShe ran far away. Boats came in."], dropping("She"))
    assert blocks[1] == " Boats came in.¶"
    assert patches == {(0, 0): ("Go on.", 18)}


def test_a_line_break_outlives_the_sentence_after_it():
    _, patches, _ = pack(["Go on.\nShe ran. It set."], dropping("She"))
    assert patches[0, 0][0] == "Go on.\nIt set.¶"


def test_short_documents_share_a_block_and_a_dropped_row_leaves_it():
    blocks, patches, _ = pack(["One.", "Two.", "Six."], lambda batch: [Edit.drop_row(1, "test")])
    assert blocks == ["One.¶Two.¶Six.¶"]
    assert patches == {(0, 0): ("One.¶Six.¶", 5)}


def test_a_swap_counts_only_the_tokens_that_differ():
    _, patches, _ = pack(["A cat sat."], lambda batch: [Edit(0, 2, 5, "cow", "test")])
    assert patches == {(0, 0): ("A cow sat.¶", 2)}


def test_a_copy_gets_blocks_of_its_own_and_later_steps_reach_it():
    def copy(batch):
        return [Edit.copy_row(0, "test"), Edit(0, 0, 2, "She", "test")]

    text = "He ran to the old gate. Rain fell."
    _, patches, _ = pack([text], copy)
    assert patches == {(0, 1): ("She ran to the old gate.", 24), (1, 1): (" Rain fell.¶", 12)}
    _, patches, _ = pack([text], copy, dropping("She"))
    assert patches == {(1, 1): (" Rain fell.¶", 12)}


def test_a_sentence_longer_than_a_block_is_cut_and_dropped_whole():
    text = "She " + "ran and " * 20 + "x" * 70
    blocks, patches, _ = pack([text], dropping("She"))
    assert "".join(blocks) == text + "¶"
    assert max(map(len, blocks)) <= 24
    assert "".join(patches.get((n, 0), [block])[0] for n, block in enumerate(blocks)) == ""


WORDS = st.sampled_from(["She", "ran", "İ", "😀", "far.", "Go!", " ", "  ", "\n", "\n\n", "x" * 30])
TEXTS = st.lists(
    st.lists(WORDS, min_size=1, max_size=25).map(" ".join).filter(str.strip), min_size=1, max_size=3
)


@given(TEXTS, st.data())
def test_blocks_spell_the_input_and_patched_blocks_the_output(texts, data):
    def replacing(batch):
        edits = []
        for doc in range(len(batch)):
            ends = sorted(data.draw(st.sets(st.integers(0, len(batch.text(doc))), max_size=6)))
            spans = zip(ends[::2], ends[1::2], strict=False)
            edits += [
                Edit(doc, *span, data.draw(st.sampled_from(["", "Q", "Q. Z"])), "test") for span in spans
            ]
        return edits

    def bare(pieces):
        return "".join("".join(pieces).split())

    blocks, patches, after = pack(texts, dropping("She"), replacing)
    assert bare(blocks) == bare(text + "¶" for text in texts)
    treated = [patches.get((number, 0), [block])[0] for number, block in enumerate(blocks)]
    assert bare(treated) == bare(text + "¶" for text in map(after.text, range(len(after))) if text.strip())
