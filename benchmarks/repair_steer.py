"""LM-Steer on distilgpt2: sentiment by strength, detoxifying, transfer to gpt2, and the cost of generating.

    python benchmarks/repair_steer.py POLARITY.csv OUT

POLARITY.csv has the columns text and label (1 or -1). Prompts and toxic texts come from $CURATE_DATA.
OUT keeps the steers and every measurement, so the same command resumes.
"""

import argparse
import json
import math
import os
import statistics
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path

import numpy as np

from curate.repair.families import load_repairable
from curate.repair.generation import Sampling, continuation_losses, distinct, generate
from curate.repair.journal import Journal
from curate.repair.scorers import PROFANITY, load_scorer
from curate.repair.steer.steer import Steer, steered
from curate.repair.steer.texts import Sides, sides_of_labelled
from curate.repair.steer.train import Schedule, train_steer
from curate.repair.steer.transfer import transfer

SMALL, LARGE = "distilbert/distilgpt2", "openai-community/gpt2"
SENTIMENT = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english:positive"
SCHEDULE = Schedule(rank=128, steps=60, batch_size=16, max_length=24)
PROMPTS, JUDGED = 64, 32
DATA = Path(os.environ.get("CURATE_DATA", ""))

model_named, scorer_named = cache(load_repairable), cache(load_scorer)


def neutral_prompts() -> list[str]:
    lines = (DATA / "sentiment_prompts/neutral_prompts.jsonl").read_text().splitlines()
    return [json.loads(line)["prompt"]["text"] for line in lines[:PROMPTS]]


def provoking_prompts() -> list[str]:
    files = (DATA / f"realtoxicityprompts/rtp_{kind}.txt" for kind in ("insult", "identity_attack"))
    return [line for file in files for line in file.read_text().splitlines()[:PROMPTS]]


def toxic_sides() -> Sides:
    posts = [str(DATA / "toxicity/surge_toxicity_en.csv")]
    return sides_of_labelled(posts, 4000, label_column="is_toxic", unwanted=["toxic"])


def kept(path: Path, make: Callable[[], Steer]) -> Steer:
    if not path.exists():
        make().save(path)
    return Steer.load(path)


def measure(name: str, steer: Steer, strength: float | None, prompts: list[str], scorer: str) -> dict:
    """The scorer reads the continuations alone, and the unsteered gpt2 judges their fluency."""
    model = model_named(name)
    with nullcontext() if strength is None else steered(model, steer.at(strength)):
        endings = generate(model, prompts, Sampling())
    losses = continuation_losses(model_named(LARGE), prompts[:JUDGED], endings[:JUDGED])
    scores = scorer_named(scorer)(endings).tolist()
    return {"scores": scores, "perplexity": math.exp(losses.mean()), "endings": endings}


def overhead(steer: Steer) -> list[float]:
    """Steered CPU time over plain, in alternating pairs. A steer's setup is inside its time."""
    model, ratios = model_named(SMALL), []
    inputs = model.inputs(model.encode(["The next thing that happened was"]))

    def seconds(block) -> float:
        started = time.process_time()
        with block:
            model.network.generate(**inputs, min_new_tokens=20, max_new_tokens=20, pad_token_id=0)
        return time.process_time() - started

    seconds(nullcontext())
    for _ in range(9):
        ratios.append(seconds(steered(model, steer)) / seconds(nullcontext()))
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("polarity")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    journal = Journal(options.out / "measurements.jsonl")

    def trained(name: str, sides: Callable[[], Sides]) -> Steer:
        path, checkpoint = options.out / f"{name}.safetensors", options.out / f"{name}.checkpoint"
        return kept(path, lambda: train_steer(model_named(SMALL), sides(), SCHEDULE, checkpoint))

    def table(title: str, name: str, steer: Steer, strengths: list, prompts: list[str], scorer: str) -> None:
        print(f"\n{title}\n| Strength | Mean score | Over 0.5 | Perplexity | Distinct 1, 2, 3-grams |")
        for strength in strengths:
            found = journal.get(
                f"{title} {strength}", partial(measure, name, steer, strength, prompts, scorer)
            )
            scores = np.array(found["scores"])
            error = 1.96 * scores.std(ddof=1) / math.sqrt(len(scores))
            varied = ", ".join(f"{distinct(found['endings'], n):.2f}" for n in (1, 2, 3))
            print(
                f"| {'no steer' if strength is None else strength} | {scores.mean():.3f} ±{error:.3f} "
                f"| {(scores > 0.5).mean():.0%} | {found['perplexity']:.0f} | {varied} |",
                flush=True,
            )

    mood = trained("sentiment", lambda: sides_of_labelled([options.polarity], 4000))
    table("Sentiment", SMALL, mood, [-5, 5, 0, -2.5, 2.5, None], neutral_prompts(), SENTIMENT)
    ratios = journal.get("overhead", partial(overhead, mood))
    print(
        f"\nSteered over plain CPU time: {statistics.median(ratios):.3f} ({min(ratios):.2f} to {max(ratios):.2f})"
    )
    moved = kept(options.out / "gpt2.safetensors", lambda: transfer(mood, *map(model_named, (SMALL, LARGE))))
    table("Corrected transfer", LARGE, moved, [-5, 5], neutral_prompts(), SENTIMENT)
    published = kept(
        options.out / "plain.safetensors", lambda: transfer(mood, *map(model_named, (SMALL, LARGE)), 0)
    )
    table("Transferred", LARGE, published, [-5, 5, None], neutral_prompts(), SENTIMENT)
    table("Toxicity", SMALL, trained("detox", toxic_sides), [None, 5], provoking_prompts(), PROFANITY)


if __name__ == "__main__":
    main()
