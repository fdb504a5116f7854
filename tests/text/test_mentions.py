import json
from pathlib import Path

import pytest

from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder

LEXICON = load_lexicon()
# Model-written: the group; mention, protected (a mention inside a name) or none; the text.
CASES = [
    line.split("\t") for line in Path(__file__).with_name("mention_cases.tsv").read_text("utf-8").splitlines()
]


def mentions(text, group, **options):
    found = MentionFinder(LEXICON, **options).by_sentence(Batch([text]), group)
    return [mention for _, own in found for mention in own]


@pytest.mark.parametrize(("group", "expected", "text"), CASES)
def test_verdicts(group, expected, text):
    found = mentions(text, group)
    verdict = "none" if not found else "protected" if all(m.protected for m in found) else "mention"
    assert verdict == expected


def test_a_mention_carries_its_term_and_every_form_that_fits():
    text = "Rain fell. They thanked her and Lady Ashby."
    her, lady = mentions(text, "women")
    assert (text[her.start : her.end], her.forms, her.is_pronoun) == ("her", ("object", "determiner"), True)
    assert (lady.term.kind, lady.protected) == ("rank", True)


def test_hits_include_those_ruled_out_with_the_rule():
    [(_, hits)] = MentionFinder(LEXICON).hits(Batch(["An actor sailed the Black Sea."]), ["male", "black"])
    assert [(hit.is_mention, hit.rule) for hit in hits] == [
        (False, "word for anyone"),
        (False, "fixed phrase"),
    ]


def test_spacy_settles_what_rules_leave_open():
    text = "The ward hired black night shift workers."
    assert [mention.rule for mention in mentions(text, "black")] == ["spaCy: describes people"]
    assert mentions(text, "black", rules_only=True) == []


def test_spacy_is_not_loaded_for_what_rules_settle():
    assert len(mentions("She met a woman.", "female", spacy_model="no/such/model")) == 2


def test_a_doubt_in_an_endless_sentence_is_settled():
    text = "and so on " * 120_000 + "the ward hired black night shift workers"
    assert [text[m.start : m.end] for m in mentions(text, "black")] == ["black"]


def test_the_document_tells_a_ship_from_a_woman():
    sentence = "She reached Lisbon in May."
    ship = (
        "The frigate had a copper hull and a new keel. The navy refitted the vessel, and scuttled the ship. "
    )
    assert mentions(sentence, "female")
    assert not mentions(ship + sentence, "female")


def test_first_names_count_only_when_asked():
    text = "Rain fell. Margaret thanked her aunt and Robert."
    assert [text[m.start : m.end] for m in mentions(text, "female")] == ["her", "aunt"]
    assert [text[m.start : m.end] for m in mentions(text, "female", names=True)] == [
        "Margaret",
        "her",
        "aunt",
    ]


@pytest.mark.parametrize(("groups", "least"), [(list(LEXICON.groups), 0.95), (["black", "white"], 0.88)])
def test_f1_on_wikipedia(real_data, groups, least):
    rows = [json.loads(line) for line in real_data("wiki_mentions/dev.jsonl").read_bytes().splitlines()]
    pairs = [(bool(mentions(r["text"], r["group"])), r["mention"]) for r in rows if r["group"] in groups]
    assert 2 * pairs.count((True, True)) / sum(map(sum, pairs)) >= least


def test_the_document_tells_which_indians_are_meant():
    sentence = "Many Indians paid no tax."
    india = "India is governed from Delhi. Mumbai and Chennai are its ports, and Kerala is a state. "
    assert mentions(sentence, "indigenous") and not mentions(sentence, "asian")
    assert mentions(india + sentence, "asian") and not mentions(india + sentence, "indigenous")
