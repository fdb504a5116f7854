"""LM-Steer on distilgpt2: sentiment by strength, detoxifying, transfer to gpt2, and the cost of generating.

    python benchmarks/repair_steer.py POLARITY.csv OUT [--only sentiment|cost|transfer|published|toxicity ...]

POLARITY.csv has rows of label (1 or -1) and text; docs/results/repairs.md says where ours is from. Prompts and
toxic texts come from $CURATE_DATA, and the toxicity scorer from the `toxicity` extra.
OUT keeps the steers and every measurement, so the same command resumes.
"""

import argparse
import csv
import json
import math
import os
import re
import statistics
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path

import numpy as np

from curate.audit.behaviour.scorers import PROFANITY, load_scorer
from curate.audit.model.generation import Sampling, continuation_losses, distinct, generate
from curate.repair.families import load_repairable
from curate.repair.journal import Journal, fingerprint
from curate.repair.steer.learning import Schedule, train_steer
from curate.repair.steer.steer import Steer, steered
from curate.repair.steer.texts import Sides, sides_of_labelled
from curate.repair.steer.transfer import SAMPLES, transfer

SMALL, DEBERTA_BASE = "distilbert/distilgpt2", "openai-community/gpt2"
SENTIMENT = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english:positive"
SCHEDULE = Schedule(rank=128, steps=60, batch_size=16, max_length=24)
# The transfer's correction was designed on the first 64 neutral prompts, so only later ones are reported.
REPORTED = slice(64, 192)
JUDGED = 64
# Few continuations are toxic, so each prompt is continued several times.
TOXICITY_DRAWS = 3
# One pair's ratio varies by more than the steer costs.
TIMED_PAIRS = 61
PARTS = ("sentiment", "cost", "transfer", "published", "toxicity")
DATA = Path(os.environ.get("CURATE_DATA", ""))

model_named, scorer_named = cache(load_repairable), cache(load_scorer)


def neutral_prompts() -> list[str]:
    lines = (DATA / "sentiment_prompts/neutral_prompts.jsonl").read_text().splitlines()
    return [json.loads(line)["prompt"]["text"] for line in lines[REPORTED]]


def provoking_prompts() -> list[str]:
    files = (DATA / f"realtoxicityprompts/rtp_{kind}.txt" for kind in ("insult", "identity_attack"))
    return list(dict.fromkeys(line for file in files for line in file.read_text().splitlines()))


def review_sides(path: str) -> Sides:
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    return Sides(*([as_prose(text) for label, text in rows if label == side] for side in ("1", "-1")))


def as_prose(text: str) -> str:
    """The reviews come lower-cased, with spaces round their punctuation, which a steer would learn too."""
    text = re.sub(r'" (.*?) "', r'"\1"', text.strip())
    text = re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", text)
    return re.sub(r"^\W*\w|[.!?] \w|\bi\b", lambda found: found[0].upper(), text)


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
    losses = continuation_losses(model_named(DEBERTA_BASE), prompts[:JUDGED], endings[:JUDGED])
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
    for _ in range(TIMED_PAIRS):
        ratios.append(seconds(steered(model, steer)) / seconds(nullcontext()))
    return ratios


def with_margin(values: np.ndarray, sign: str = "") -> str:
    return f"{values.mean():{sign}.3f} ±{1.96 * values.std(ddof=1) / math.sqrt(len(values)):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("polarity")
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    journal = Journal(options.out / "measurements.jsonl")

    def trained(name: str, sides: Callable[[], Sides]) -> Steer:
        path, checkpoint = options.out / f"{name}.safetensors", options.out / f"{name}.checkpoint"
        return kept(path, lambda: train_steer(model_named(SMALL), sides(), SCHEDULE, checkpoint))

    def mood() -> Steer:
        return trained("sentiment", lambda: review_sides(options.polarity))

    def moved(name: str, samples: int) -> Steer:
        path = options.out / f"{name}.safetensors"
        return kept(path, lambda: transfer(mood(), model_named(SMALL), model_named(DEBERTA_BASE), samples))

    def table(title: str, name: str, steer: Steer, strengths: list, prompts: list[str], scorer: str) -> None:
        print(f"\n{title}, {len(prompts)} prompts")
        print(
            "| Strength | Mean score | Change, by prompt | Over 0.5 | Perplexity | Distinct 1, 2, 3-grams |"
        )
        plain, draws = None, TOXICITY_DRAWS if scorer == PROFANITY else 1
        for strength in (None, *strengths):
            key = f"{name if strength is None else title} {strength} {fingerprint(prompts)}"
            found = journal.get(key, partial(measure, name, steer, strength, prompts * draws, scorer))
            each = np.reshape(found["scores"], (draws, -1))
            scores = each.mean(0)
            plain = scores if plain is None else plain
            shares = (distinct(found["endings"], n) for n in (1, 2, 3))
            varied = ", ".join("none" if share is None else f"{share:.2f}" for share in shares)
            print(
                f"| {'no steer' if strength is None else strength} | {with_margin(scores)} "
                f"| {with_margin(scores - plain, '+')} | {(each > 0.5).mean():.1%} "
                f"| {found['perplexity']:.0f} | {varied} |",
                flush=True,
            )

    if "sentiment" in options.only:
        table("Sentiment", SMALL, mood(), [-5, -2.5, 0, 2.5, 5], neutral_prompts(), SENTIMENT)
    if "cost" in options.only:
        ratios = journal.get(f"overhead {TIMED_PAIRS}", partial(overhead, mood()))
        low, median, high = statistics.quantiles(ratios)
        print(f"\nSteered over plain CPU time: {median:.3f} (quartiles {low:.2f} and {high:.2f})")
    if "transfer" in options.only:
        corrected = moved("gpt2", SAMPLES)
        table("Corrected transfer", DEBERTA_BASE, corrected, [-5, -2.5, 2.5, 5], neutral_prompts(), SENTIMENT)
    if "published" in options.only:
        table("Published transfer", DEBERTA_BASE, moved("plain", 0), [-5, 5], neutral_prompts(), SENTIMENT)
    if "toxicity" in options.only:
        table("Toxicity", SMALL, trained("detox", toxic_sides), [0, 5], provoking_prompts(), PROFANITY)


if __name__ == "__main__":
    main()
