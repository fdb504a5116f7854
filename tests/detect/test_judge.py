from curate.base.record import Field
from curate.detect.judge import Judge
from curate.text.batch import Batch


def test_sentences_with_only_a_pronoun_are_placed(small, lexicon):
    judged = Judge(small, lexicon, "female").judge(Batch(["It rained.", "Women voted. She left."]))
    assert [sentence.text for sentence, _ in judged.scored] == ["Women voted."]
    assert judged.pronoun_only.tolist() == [[1, 13, 22]]


def test_a_turn_that_may_not_be_edited_is_not_scored(small, lexicon):
    turns = [Field(0, 11, "user", ()), Field(13, 25, "assistant", ())]
    batch = Batch(["Women sang.\n\nWomen voted."], fields=[turns])
    batch.roles = {"assistant"}
    judged = Judge(small, lexicon, "female").judge(batch)
    assert [sentence.text for sentence, _ in judged.scored] == ["Women voted."]
