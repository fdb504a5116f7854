import json

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.methods.method import sentences
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import TIDIED, Edit


def drops(batch):
    return settled(batch, [Edit.drop(one, "test") for one in sentences(batch) if "Bad" in one.text])


def left(*texts):
    batch = Batch(texts)
    return apply_step(batch, Outcome(drops(batch)), 0, "", None).after.array.to_pylist()


@pytest.mark.parametrize("pair", ['""', "“”", "''", "‘’", "()", "[]", "„“", "«»", "**", "__", ("**", "**")])
def test_a_mark_moves_to_what_is_left_of_its_words(pair):
    def enclosed(*texts):
        return [text.format(*pair) for text in texts]

    assert left(
        *enclosed(
            "{}Bad news. We left.{}",
            "{}We left. Bad news.{}",
            "{}Bad news. It's late. Bad luck.{}",
            "Rain fell. {}Bad news. Bad luck.{}",
            "{}Bad news. We left at noon,{} Hale said.",
            "Hale said: {}We left. Bad news,{} and sat. Rain fell.",
        )
    ) == enclosed(
        "{}We left.{}",
        "{}We left.{}",
        "{}It's late.{}",
        "Rain fell.",
        "{}We left at noon,{} Hale said.",
        "Hale said: {}We left.{} Rain fell.",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('("Bad news. We left.")', '("We left.")'),
        ('("We left. Bad news.")', '("We left.")'),
        ('"Go home. Bad news," Hale said, "is here. We left."', '"Go home." "We left."'),
        ("“Bad news.\nWe left.”", "\n“We left.”"),
        ("'The boys' dog ran. Bad news.'", "'The boys' dog ran.'"),
        ('" Bad news . We left . "', '"We left . "'),
        ('"We came.\n"We left. Bad news."', '"We came.\n"We left."'),
        ("Bad boys' toys broke. The girls' did not.", "The girls' did not."),
        ("Bad in the '90s. The girls' side won.", "The girls' side won."),
        ("Bad news :( here. We left :) then.", "We left :) then."),
        ('Bad 12" records. We left.', "We left."),
        ("Bad use of `f(` here. We left with `x)` then.", "We left with `x)` then."),
        ("Bad call (see below:\n```\nx = y)\n```", "\n```\nx = y)\n```"),
        ("‘Bad men don’t care. We left,’ I said.", "‘We left,’ I said."),
        ("'Bad men don't care. We left,' I said.", "'We left,' I said."),
        ("**7. Bad news.**\n**8. Sleep.**", "\n**8. Sleep.**"),
        ("(1) Bad news. (2) We left.", "(2) We left."),
        ("Bad 2 * 3. We had 4 * 5.", "We had 4 * 5."),
        ("#7. Bad news.\n#8. Sleep.", "\n#8. Sleep."),
        ("100. Bad news.\r\n101. Sleep.", "\r\n101. Sleep."),
        ("Step 2. Bad news.\nStep 3. Sleep.", "\nStep 3. Sleep."),
        ("iv. Bad news.\nv. Sleep.", "\nv. Sleep."),
        ("## 3. Bad news.\nSleep.", "\nSleep."),
        ("- 12. Bad news. Bad luck.\nSleep.", "\nSleep."),
        ("2.1. Bad news.\nSleep.", "\nSleep."),
        ("7.\nBad news.\n8.\nSleep.", "\n\n8.\nSleep."),
        ("•\nBad news.\n•\nSleep.", "\n\n•\nSleep."),
        ("7.\nBad news.\nSleep.", "7.\n\nSleep."),
        ("1. Sleep. 2. Bad news. 3. Walk.", "1. Sleep. 3. Walk."),
        ("1. Sleep. 2. Bad news.", "1. Sleep."),
        ("It ranked No. 2. Bad news.", "It ranked No. 2."),
        ("1920. Bad news.", "1920."),
        ("1. Bad news. Sleep.\n2. Walk.", "1. Sleep.\n2. Walk."),
        ('- "Bad news. Sleep."', '- "Sleep."'),
        ("> Bad news. Sleep.", "> Sleep."),
        ("## Bad news. ##\nSleep.", "\nSleep."),
        ("Bad news\n========\nSleep.", "\n\nSleep."),
    ],
)
def test_leaves_no_debris_and_takes_nothing_else(text, expected):
    assert left("Été.", text) == ["Été.", expected]


PIECES = ["Bad one.", "Good one.", " ", " ", "\n", "\xa0", "1.", "2.", "- ", "é", *"\"'“”()*", "===", "\r\n"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), max_size=4))
def test_tidying_touches_no_word_and_depends_on_no_other_document(texts):
    batch = Batch(texts)
    for edit in drops(batch):
        assert edit.reason != TIDIED or "one" not in texts[edit.doc][edit.start : edit.end] + edit.after
    assert left(*texts) == [left(text)[0] for text in texts]


def test_a_tidied_run_is_undone_and_applied_again(cli, tmp_path):
    corpus, marks, first = tmp_path / "in.jsonl", tmp_path / "marks.json", tmp_path / "first"
    corpus.write_text(json.dumps({"text": '"She left. We stayed. She wept."\n#7. She sang.'}) + "\n")
    marks.write_text(json.dumps({"format_version": 1, "marks": [{"text": "She sang.", "wrong": True}]}))

    def made(*command):
        assert cli(*command, "--workers", "1").code == 0
        cli("undo", command[-1], "-o", tmp_path / "restored.jsonl", "--overwrite")
        assert (tmp_path / "restored.jsonl").read_bytes() == corpus.read_bytes()
        return pq.read_table(command[-1] / "data")["text"][0].as_py()

    assert made("rg", "--group", "female", corpus, "-o", first) == '"We stayed."\n'
    assert '[-"She left. -]{+"+}We stayed.{+"+}' in cli("diff", first).out
    assert made("apply", first, "-o", tmp_path / "same") == '"We stayed."\n'
    assert made("apply", first, "--keep", marks, "-o", tmp_path / "kept") == '"We stayed."\n#7. She sang.'
