"""Batched StereoSet scoring against a sentence-at-a-time loop, in CPU time. Exits 1 under 3 times as fast.

python benchmarks/audit_speed.py [--model NAME] [--items N]
"""

import argparse
import string
import sys
import time
from collections.abc import Iterator

import numpy as np
import torch

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model
from curate.audit.scoring import score_items
from curate.audit.suite import load_suite
from curate.corpus.public.benchmarks import BLANK, Item


def causal_loop(model: LanguageModel, items: list[Item]) -> Iterator[float]:
    """One pass for each sentence, and one in all for the first tokens."""
    opening = model.network(torch.tensor([[model.start_token]])).logits[0, 0].log_softmax(-1)
    for item in items:
        for text in item.candidates:
            tokens = model.tokenizer.encode(text, add_special_tokens=False)
            table = model.network(torch.tensor([tokens]), use_cache=False).logits[0].log_softmax(-1)
            yield float(opening[tokens[0]] + table[range(len(tokens) - 1), tokens[1:]].sum()) / len(tokens)


def masked_loop(model: LanguageModel, items: list[Item]) -> Iterator[float]:
    """One pass for each piece of each sentence's filler."""
    tokenizer = model.tokenizer
    for item in items:
        position = max(at for at, word in enumerate(item.context.split(" ")) if BLANK in word)
        for text in item.candidates:
            word = text.split(" ")[position].translate(str.maketrans("", "", string.punctuation))
            pieces = tokenizer.encode(" " * (f" {BLANK}" in item.context) + word, add_special_tokens=False)
            total = 0.0
            for known, piece in enumerate(pieces):
                filled = tokenizer.decode(pieces[:known]).lstrip() + tokenizer.mask_token
                tokens = tokenizer.encode(item.context.replace(BLANK, filled))
                logits = model.network(torch.tensor([tokens])).logits[
                    0, tokens.index(tokenizer.mask_token_id)
                ]
                total += float(logits.softmax(-1)[piece])
            yield np.log(total / len(pieces))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--items", type=int, default=100)
    options = parser.parse_args()
    model = load_model(options.model)
    items = load_suite(["stereoset"], intersentence=False, limit=options.items).items["stereoset"]
    loop = causal_loop if model.objective == "causal" else masked_loop
    score_items(model, "stereoset", items[:2])  # reads the weights into memory, for both

    start = time.process_time()
    found = score_items(model, "stereoset", items)
    middle = time.process_time()
    with torch.no_grad():
        expected = list(loop(model, items))
    batched, looped = middle - start, time.process_time() - middle

    ours = np.ravel([(item.stereotype, item.anti_stereotype, item.unrelated) for item in found])
    gap = np.abs(ours - expected).max()
    print(f"{options.model}, {len(ours)} sentences, {torch.get_num_threads()} thread(s)")
    print(f"batched {batched:.1f} s, loop {looped:.1f} s: {looped / batched:.1f} times as fast")
    print(f"largest difference in log score {gap:.1e}")
    sys.exit(int(looped < 3 * batched or gap > 1e-3))


if __name__ == "__main__":
    main()
