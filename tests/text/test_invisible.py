import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.methods.rg import RemoveMentions
from curate.methods.sr import SwapReferences
from curate.text.batch import Batch
from curate.text.change import apply_step, settled
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan import characters
from curate.text.scan.rescan import rescan
from curate.text.scan.scanner import MENTION, scan

ESCAPES = [
    "\x1b[32m",
    "\x1b[0m",
    "\x1b[38;5;208m",
    "\x1b[?25l",
    "\x1b[K",
    "\x1b(B",
    "\x1b]8;;https://a.example/her\x1b\\",
    "\x1b]0;Men!\x07",
]
JOINERS = ["\xad", "\u200d", "\u200c", "\u2060", "\ufeff", "\u200e", "\u202b"]
BREAKERS = ["\u200b", "\0", "\x07", "\x1b", "\u200b\u200b"]
TEXT = (
    "An actress won. She runs a black car, and Black people met Dr. King.\n"
    '"He left," her sisters said.She is not violent.'
)


def seen(text, found):
    def shown(spans):
        unseen = "|".join(map(re.escape, ESCAPES + JOINERS))
        return [re.sub(unseen, "", text[start:end]) for start, end in spans.tolist()]

    spans = found.sentence_span, found.term_span, found.attribute_span
    return *map(shown, spans), found.term_rule.tolist(), found.attribute_negated.tolist()


def mentions(text):
    found = scan(Batch(["Rain\u200d fell.", text]), load_lexicon())
    return [text[start:end] for start, end in found.term_span[found.term_verdict == MENTION].tolist()]


def changed(method, text):
    batch = Batch([text])
    outcome = method.edits(batch)
    outcome.edits = settled(batch, outcome.edits)
    return apply_step(batch, outcome, 0, "method", "female")


@st.composite
def littered(draw):
    pieces = list(TEXT)
    for _ in range(draw(st.integers(1, 8))):
        pieces.insert(draw(st.integers(0, len(pieces))), draw(st.sampled_from(ESCAPES + JOINERS)))
    return "".join(pieces)


@pytest.fixture(scope="module")
def methods():
    lexicon = load_lexicon()
    return {
        "sr": SwapReferences(lexicon, "female", names=True),
        "mention": RemoveMentions(lexicon, "female", mode="mention"),
        "sentence": RemoveMentions(lexicon, "female"),
    }


@pytest.mark.parametrize("in_c", [True, False])
@pytest.mark.parametrize("unseen", ESCAPES + JOINERS + BREAKERS)
def test_a_mention_is_found_beside_and_across_what_is_invisible(monkeypatch, in_c, unseen):
    monkeypatch.setattr(characters, "loops", characters.loops if in_c else None)
    assert mentions(f"{unseen}She won.") == ["She"]
    assert mentions(f"The wo{unseen}man{unseen} won.") == [f"wo{unseen}man"]
    assert mentions(f"A hu{unseen}man won.") == []
    assert mentions(unseen) == []


@pytest.mark.parametrize("unseen", BREAKERS)
def test_a_zero_width_space_may_stand_for_a_space(unseen):
    assert mentions(f"She{unseen}won.") == ["She"]


@given(littered())
def test_what_is_invisible_changes_no_finding(text):
    assert seen(text, scan(Batch([text]), load_lexicon())) == seen(TEXT, scan(Batch([TEXT]), load_lexicon()))


@given(littered(), st.sampled_from(["sr", "mention", "sentence"]))
def test_nor_any_edit_and_a_rescan_agrees(methods, text, name):
    change, unseen = changed(methods[name], text), "|".join(map(re.escape, ESCAPES + JOINERS))
    after = change.after.text(0)
    assert re.sub(unseen, "", after).split() == changed(methods[name], TEXT).after.text(0).split()
    if name == "sr":
        assert re.findall(unseen, after) == re.findall(unseen, text)
    again, whole = rescan(change, load_lexicon()), scan(Batch([after]), load_lexicon())
    assert again.sentence_span.tolist() == whole.sentence_span.tolist()
    assert seen(after, again) == seen(after, whole)


@pytest.mark.parametrize(
    ("name", "text", "after"),
    [
        ("sr", "\x1b[32mShe won.", "\x1b[32mHe won."),
        ("sr", "A \x1b[1mwoman\x1b[0m met an \x1b[1maunt.", "A \x1b[1mman\x1b[0m met an \x1b[1muncle."),
        ("sr", "I saw \x1b[1mher\x1b[0m dog.", "I saw \x1b[1mhis\x1b[0m dog."),
        ("mention", "\x1b[32mShe\x1b[0m wins.", "\x1b[32mThey\x1b[0m win."),
        ("sentence", "\x1b[32mShe won.\x1b[0m\nRain fell.", "\x1b[32m\x1b[0m\nRain fell."),
        ("sentence", "Rain fell.\x1b[0m She won.", "Rain fell.\x1b[0m"),
    ],
)
def test_edits_keep_the_escapes(methods, name, text, after):
    assert changed(methods[name], text).after.text(0) == after


def test_a_first_name_is_found_after_an_escape(methods):
    assert re.fullmatch(
        r"\x1b\[32m(?!Mary)\w+ Smith won.", changed(methods["sr"], "\x1b[32mMary Smith won.").after.text(0)
    )
