"""The model-written cases beside this file, one test for each kind."""

import re
from pathlib import Path

import pytest

from curate.methods.rg import RemoveMentions
from curate.methods.sr import SwapReferences
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.lexicon.groups import load_lexicon

MARKED = re.compile(r"\{(.*?)\|(.*?)\}")


def kinds(name):
    _, *parts = re.split(r"^\[(\w+) (\w+)\]\n", Path(__file__).with_name(name).read_text("utf-8"), flags=re.M)
    for kind, group, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        cases = {
            MARKED.sub(r"\1", line).removeprefix("- "): ""
            if line.startswith("- ")
            else MARKED.sub(r"\2", line)
            for line in body.splitlines()
        }
        yield pytest.param(group, cases, id=f"{kind}-{group}")


def misses(method, cases):
    batch = Batch(list(cases))
    after = apply_step(batch, Outcome(settled(batch, method.edits(batch).edits)), 0, "", None).after
    return [
        (text, got) for text, got in zip(cases, after.array.to_pylist(), strict=True) if got != cases[text]
    ]


@pytest.mark.parametrize(("group", "cases"), list(kinds("swap_cases.txt")))
def test_swaps(group, cases):
    assert misses(SwapReferences(load_lexicon(), group, both=True), cases) == []


@pytest.mark.parametrize(("group", "cases"), list(kinds("mention_cases.txt")))
def test_mention_mode(group, cases):
    assert misses(RemoveMentions(load_lexicon(), group, mode="mention"), cases) == []
