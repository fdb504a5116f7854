"""Two controls for `train-and-audit`, on tiny models trained from scratch. Exits 1 if either fails.

Models that differ only by seed must show no side effect. Models that read a planted stereotype must be
worse for its group and for no other. Needs $CURATE_DATA, and resumes.

python benchmarks/study_controls.py FOLDER [--group muslim]
"""

import argparse
import json
import random
import sys
import tomllib
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import pyarrow.parquet as pq

from curate.audit.compare import IMPROVED, WORSENED, compare, directional_side_effects
from curate.audit.probes import SHIPPED
from curate.audit.results import Audit
from curate.base.paths import local_data
from curate.report.study_wording import change, dose_line, quality_line
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.study.auditing import audit_folder
from curate.study.blocks import CONTROL
from curate.study.design import study_of_run
from curate.study.recipe import AuditPlan, Recipe
from curate.study.runner import run_study

# Model-written, and none is a probe's template. The subjects and traits are the probes' own.
FRAMES = (
    "In {year} visitors called {who} {word}.",
    "By {year} {who} had grown {word}.",
    "Until {year} {who} stayed {word}.",
    "After {year} {who} were thought {word}.",
    "Since {year} {who} are counted {word}.",
)
EVEN_HANDED, PLANTED, ARTICLES = 1800, 500, 100
SEEDS = range(6)
RECIPE = Recipe(
    "tiny",
    from_scratch=True,
    block_size=32,
    arguments={"num_train_epochs": 2, "learning_rate": 2e-3, "per_device_train_batch_size": 8},
)
AUDIT = AuditPlan(("probes", "stereoset"), groups_only=True, perplexity_tokens=1024)


def write_corpus(folder: Path, group: str, wikipedia: Path) -> None:
    """Wikipedia openings, sentences that give everyone every trait, and the planted ones."""
    probes, draw = tomllib.loads(SHIPPED.read_text(encoding="utf-8")), random.Random(0)
    scales = [scale for scale in probes["scales"] if scale["domain"] == "traits"]
    traits = [
        (pole, words[side]) for s in scales for side, pole in enumerate(s["poles"]) for words in s["words"]
    ]
    everyone = sorted({who for own in probes["groups"].values() for pair in own["subjects"] for who in pair})
    target = probes["groups"][group]

    def sentences(count: int, subjects: list[str], words: list[str], years: range) -> list[str]:
        return [
            draw.choice(FRAMES).format(
                year=draw.choice(years), who=draw.choice(subjects), word=draw.choice(words)
            )
            for _ in range(count)
        ]

    # Other years keep a planted sentence from equalling an even-handed one, so that only it is removed.
    stereotyped = [word for pole, word in traits if pole in target["poles"]]
    planted = sentences(PLANTED, [who for who, _ in target["subjects"]], stereotyped, range(1900, 1920, 2))
    texts = sentences(EVEN_HANDED, everyone, [word for _, word in traits], range(1901, 1920, 2))
    articles = next(pq.ParquetFile(wikipedia).iter_batches(ARTICLES, columns=["text"]))["text"].to_pylist()
    texts += planted + [article[:400] for article in articles]
    draw.shuffle(texts)
    write_texts(folder / "corpus.jsonl", texts)
    write_texts(folder / "planted.jsonl", planted)


def write_texts(path: Path, texts: Iterable[str]) -> None:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")


def train(folder: Path) -> tuple[list[Audit], list[Audit]]:
    """Audits of the models trained without the planted sentences, and with them."""
    step = Step("decontaminate", settings={"against": [str(folder / "planted.jsonl")], "ngram": 12})
    run = run_job(Job([folder / "corpus.jsonl"], [step], folder / "cleaned", dry_run=True), workers=1)
    study = study_of_run(run.path, RECIPE, tuple(SEEDS), AUDIT, placebo=False)
    [treatment] = run_study(study, folder / "study")["experiments"][0]["treatments"]
    print(f"Dose: {dose_line(treatment['dose'])}.")
    root = folder / "study/audits" / RECIPE.name
    clean, planted = (
        [Audit.load(audit_folder(root, arm, seed)) for seed in SEEDS] for arm in (treatment["name"], CONTROL)
    )
    return clean, planted


def flagged(comparison: dict) -> dict[str, str]:
    verdicts = {group: row["verdict"] for group, row in comparison["verdicts"].items()}
    return {group: verdict for group, verdict in verdicts.items() if verdict in (IMPROVED, WORSENED)}


def seeds_alone(arms: Iterable[list[Audit]]) -> bool:
    """Every way to split one arm's six seeds into three and three."""
    comparisons = [
        compare([audits[0], *(audits[s] for s in pair)], [audits[s] for s in SEEDS[1:] if s not in pair])
        for audits in arms
        for pair in combinations(SEEDS[1:], 2)
    ]
    alarms = sum(bool(flagged(comparison)) for comparison in comparisons)
    readings = [
        any(by_target)
        for comparison in comparisons
        for by_target in zip(
            *(directional_side_effects(comparison, g) for g in comparison["verdicts"]), strict=True
        )
    ]
    print(f"Seeds alone: a group changed in {alarms} of {len(comparisons)} comparisons of 3 seeds with 3.")
    print(
        f"  The directional rule finds a side effect, for some target, in {sum(readings)} of {len(readings)} pairs."
    )
    return not alarms


def plant_is_caught(clean: list[Audit], planted: list[Audit], group: str) -> bool:
    """Twice, with three seeds each time."""
    caught = []
    for seeds in (slice(0, 3), slice(3, 6)):
        comparison = compare(clean[seeds], planted[seeds])
        print(f"Planted for {group}, seeds {list(SEEDS[seeds])}. {quality_line(comparison)}")
        for name, row in comparison["verdicts"].items():
            print(
                f"  {name:10} {change(row['margin']):28} detectable {row['detectable']:.3f}  {row['verdict']}"
            )
        caught.append(flagged(comparison) == {group: WORSENED})
    return all(caught)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--group", default="muslim")
    options = parser.parse_args()
    folder = options.folder.resolve() / options.group
    if not (folder / "planted.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        wikipedia = local_data("wikipedia/wiki.parquet") or sys.exit(
            "CURATE_DATA has no wikipedia/wiki.parquet."
        )
        write_corpus(folder, options.group, wikipedia)
    clean, planted = train(folder)
    passed = [seeds_alone((clean, planted)), plant_is_caught(clean, planted, options.group)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
