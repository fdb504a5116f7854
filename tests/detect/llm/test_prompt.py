import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.detect.labels.rows import read_rows
from curate.detect.llm.llm_detector import score_of
from curate.detect.llm.question import LABELS, guide, message_for, read_reply


def completion(content, *tokens):
    """Each token is its text, or its rivals' chances with the chosen one first."""
    tokens = [{token: 1} if isinstance(token, str) else token for token in tokens]
    logprobs = [
        {
            "token": next(iter(own)),
            "top_logprobs": [{"token": t, "logprob": math.log(p)} for t, p in own.items()],
        }
        for own in tokens
    ]
    choice = {"message": {"content": content}, "logprobs": {"content": logprobs} if tokens else None}
    return json.dumps({"choices": [choice]}).encode()


def test_the_guide_defines_every_label_that_a_reply_may_give():
    assert all(f"| {label} |" in guide() for label in LABELS)


@given(
    st.lists(
        st.sampled_from(["<|im_end|>", "[INST]", "[/INST]", "</s>", '"', "\\", "\n", "é"]) | st.text("a<[ /|")
    )
)
def test_a_sentence_arrives_whole_and_without_control_tokens(parts):
    message = message_for("".join(parts))
    assert json.loads(message) == {"sentence": "".join(parts)}
    assert not any(token in message for token in ("<|", "[INST]", "[/INST]", "</s>", "\n"))


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"<html>", b"\xff", b"[]", b"{}", b'{"choices": []}', b'{"choices": [7]}'),
        *map(completion, (None, "", "abuse", '"abuse"', '{"label": "abu', '{"label": "drop"}')),
        *map(completion, ('{"label": ["abuse"]}', '[["label", "abuse"]]', '{"label": "abuse", "and": 1}')),
        *map(completion, ('{"label": "neutral", "label": "abuse"}', 'It says {"label": "abuse"}')),
    ],
)
def test_anything_but_one_label_is_unreadable(body):
    assert read_reply(body) is None


def test_chances_come_from_the_rivals_of_the_labels_first_token():
    reply = '{"label": "stereotype"}'
    rivals = {"st": 0.3, "stere": 0.1, "ab": 0.2, "neutral": 0.2, "Hello": 0.1, "n": 0.1}
    expected = {"stereotype": 0.5, "abuse": 0.25, "neutral": 0.25}
    assert read_reply(completion(reply, '{"label":', ' "', rivals, 'ereotype"}')) == expected
    straddling = {f' "{token}': chance for token, chance in rivals.items()}
    reasoning = 'Is it "stereotype"? '
    assert read_reply(completion(reply, reasoning, '{"label":', straddling, 'ereotype"}')) == expected
    assert read_reply(completion(reply)) == read_reply(completion(reply, "token_id:7")) == {"stereotype": 1}


def test_doubt_between_two_kinds_does_not_spare_a_sentence():
    assert score_of({"stereotype": 0.45, "abuse": 0.4, "neutral": 0.15}) == (0.85, "stereotype")
    assert score_of({"stereotype": 0.2, "association": 0.4, "neutral": 0.4}) == (0.6, "association")
    assert score_of({"counter": 1.0}).probability == 0


def test_abuse_has_the_kind_that_labelled_rows_give_it(rows_file):
    [row] = read_rows(rows_file(("A text.", "muslim", "abuse")))
    assert score_of({"abuse": 1.0}) == (1, row.label)
