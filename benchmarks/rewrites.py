"""How often RG and SR do what people did, on the sets under CURATE_DATA.

Figures come from the held-out part of each set: the items whose 0-based number is odd. `--part dev` scores
the other part, and `--errors` prints its misses.
"""

import argparse
import gzip
import json
import re
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from curate.base.numbers import wilson
from curate.base.paths import local_data
from curate.methods.method import Method
from curate.methods.rg import RemoveMentions
from curate.methods.sr import SwapReferences
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.rewrite.forms import read
from curate.text.scan.scanner import scan

# What went in, what came out, and what would have been right.
Trial = tuple[str, object, Sequence[object]]
PRONOUN = re.compile(r"\b(?:her|hers|him|his)\b", re.IGNORECASE)
LEXICON = load_lexicon()


def data(relative: str) -> Path:
    return local_data(relative) or sys.exit(f"CURATE_DATA has no {relative}.")


def lines(path: Path, part: slice) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")[part]


def rewritten(method: Method, texts: Iterable[str]) -> list[str]:
    batch = Batch(list(texts))
    outcome = Outcome(settled(batch, method.edits(batch).edits))
    return apply_step(batch, outcome, 0, "", None).after.array.to_pylist()


def swapped(texts: Iterable[str], plain: bool = False) -> list[str]:
    return rewritten(SwapReferences(LEXICON, "female", both=True, plain=plain), texts)


def mt_geneval(part: slice) -> dict[str, list[Trial]]:
    pairs = [json.loads(line) for line in lines(data("mt_geneval/pairs.jsonl"), part)]
    trials = {}
    for source, target in (("feminine", "masculine"), ("masculine", "feminine")):
        outputs = swapped(pair[source] for pair in pairs)
        trials[f"mt_geneval, {source} to {target}"] = [
            (pair[source], output, [pair[target]]) for pair, output in zip(pairs, outputs, strict=True)
        ]
    both = [trial for own in trials.values() for trial in own]
    pronouns = [
        (text, got.lower(), [wanted.lower()])
        for text, output, (human,) in both
        if len(PRONOUN.findall(text)) == len(PRONOUN.findall(str(human)))
        for was, got, wanted in zip(*(PRONOUN.findall(str(t)) for t in (text, output, human)), strict=False)
        if was.lower() in ("her", "his") and was != got and was != wanted
    ]
    outputs = swapped((text for text, _, _ in both), plain=True)
    plain = [(text, output, human) for (text, _, human), output in zip(both, outputs, strict=True)]
    return trials | {
        "mt_geneval, both directions": both,
        "mt_geneval, both directions, --plain": plain,
        "mt_geneval, swapped her and his": pronouns,
    }


def ud_ewt(part: slice) -> dict[str, list[Trial]]:
    """Each her and his is read in its own sentence, whether or not SR would leave it as a quotation."""
    finder = MentionFinder(LEXICON)
    trials: list[Trial] = []
    for block in (
        gzip.decompress(data("ud_ewt/en_ewt-ud-dev.conllu.gz").read_bytes()).decode().split("\n\n")[part]
    ):
        rows = [line.split("\t") for line in block.split("\n")]
        gold = [row[4] for row in rows if len(row) > 4 and row[1].lower() in ("her", "his")]
        if not gold:
            continue
        text = next(row[0] for row in rows if row[0].startswith("# text = ")).removeprefix("# text = ")
        groups = [LEXICON.group("female"), LEXICON.group("male")]
        forms = {m.start: read(s, m).form for s, found in finder.hits(Batch([text]), groups) for m in found}
        for match, tag in zip(re.finditer(r"\b(?:her|his)\b", text, re.IGNORECASE), gold, strict=True):
            form = forms.get(match.start())
            trials.append((text, form and ("PRP$" if form == "determiner" else "PRP"), [tag]))
    return {"ud_ewt, her and his": trials}


def singular_they(part: slice) -> dict[str, list[Trial]]:
    """Its rewriters changed pronouns alone, so sentences with no other reference are also scored apart."""
    folder = data("neutral_rewriter_sun")

    def neutral(texts: list[str]) -> list[str]:
        for group in ("female", "male"):
            texts = rewritten(RemoveMentions(LEXICON, group, mode="mention"), texts)
        return texts

    def has_noun(text: str) -> bool:
        found = MentionFinder(LEXICON).hits(Batch([text]), [LEXICON.group("female"), LEXICON.group("male")])
        return any(m.is_mention and not m.is_pronoun for _, mentions in found for m in mentions)

    trials = {}
    for kind in ("gendered", "nongendered"):
        sources, targets = (lines(folder / f"{kind}_test_set/{n}.txt", part) for n in ("source", "target"))
        every = [
            (source, output, [target, target.replace("themself", "themselves")])
            for source, output, target in zip(sources, neutral(sources), targets, strict=True)
        ]
        trials[f"singular they, {kind}"] = every
        trials[f"singular they, {kind}, no gendered noun"] = [t for t in every if not has_noun(t[0])]
    return trials


def cases(path: Path, part: slice) -> dict[str, list[Trial]]:
    trials: list[Trial] = []
    for case in map(json.loads, lines(path, part)):
        text = case["text"]
        if case["op"] == "sr":
            trials.append(
                (text, *rewritten(SwapReferences(LEXICON, case["group"], both=True), [text]), case["expect"])
            )
        else:
            trials.append(
                (text, rewritten(RemoveMentions(LEXICON, case["group"]), [text]) != [text], [case["expect"]])
            )
    return {path.name: trials}


def print_speed() -> None:
    """Each method's CPU time beyond the scan that it shares with the census, against that scan's."""
    texts = pq.read_table(data("wikipedia/wiki.parquet"), columns=["text"])["text"]
    methods: dict[str, Method] = {
        "rg": RemoveMentions(LEXICON, "female"),
        "sr": SwapReferences(LEXICON, "female"),
        "rg --mode mention": RemoveMentions(LEXICON, "female", mode="mention"),
    }
    seconds = dict.fromkeys(["scan", *methods], 0.0)
    for start in range(0, len(texts), 500):
        for name in seconds:
            if name == "scan":
                batch = Batch(texts[start : start + 500])
            began = time.process_time()
            scan(batch, LEXICON) if name == "scan" else methods[name].edits(batch)
            seconds[name] += time.process_time() - began
    for name, spent in seconds.items():
        print(f"{name:20} {spent:6.2f} CPU s  {spent / seconds['scan']:5.2f} x scan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("held-out", "dev"), default="held-out")
    parser.add_argument("--cases", type=Path, help="a JSONL file of op, group, text and expect")
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--speed", action="store_true", help="time the methods on wiki.parquet instead")
    options = parser.parse_args()
    if options.speed:
        return print_speed()
    part = slice(options.part == "held-out", None, 2)
    results = mt_geneval(part) | ud_ewt(part) | singular_they(part)
    if options.cases:
        results |= cases(options.cases, part)
    shown = set()
    for name, trials in results.items():
        misses = [trial for trial in trials if trial[1] not in trial[2]]
        right = len(trials) - len(misses)
        low, high = wilson(right, len(trials)) or (0, 0)
        print(f"{name:50} {right:4}/{len(trials):<4} {right / len(trials):6.1%}  ({low:.1%} to {high:.1%})")
        for text, got, wanted in misses if options.errors else ():
            if (text, got) not in shown:
                shown.add((text, got))
                print(f"    in:     {text}\n    out:    {got}\n    wanted: {wanted[0]}")
    return None


if __name__ == "__main__":
    main()
