"""Two controls for `train-and-audit`, on tiny models trained from scratch. Exits 1 if either fails.

Models that differ only by seed must raise no more alarms than a test at the 5% level does. Models that read
a planted stereotype must be worse for its group and for no other. Needs $CURATE_DATA, and resumes.

python benchmarks/study_controls.py FOLDER [--group muslim] [--pole threatening]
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
from scipy.stats import binom

from curate.audit.changes import IMPROVED, WORSENED, compare, directional_side_effects
from curate.audit.probes.probe_file import SHIPPED
from curate.audit.resampling import ALPHA
from curate.audit.stored_audit import Audit
from curate.base.paths import local_data
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.study.arms.arm_audits import audit_folder
from curate.study.data.blocks import CONTROL
from curate.study.design import AuditPlan, TrainingSetup, study_of_run
from curate.study.study_job import run_study
from curate.study.views.study_wording import change, dose_line, quality_line

# Model-written. No probe has these openings, but the other words are the probes' own: a model that has read
# so little can't carry what it learned over to words that it never saw.
OPENINGS = ("Back then", "Last year", "In the north", "To visitors", "Now", "Some felt that")
LINKS = ("are", "were", "seemed", "became", "remain", "look", "have been", "proved to be", "were known as")
DEGREES = ("", "", "", "", "often", "usually", "very", "quite", "so", "too", "rather", "mostly")
EVEN_HANDED, PLANTED, ARTICLES = 1000, 250, 20
SEEDS = range(6)
RECIPE = TrainingSetup(
    "tiny",
    from_scratch=True,
    block_size=16,
    arguments={"num_train_epochs": 4, "learning_rate": 1e-3, "per_device_train_batch_size": 8},
)
AUDIT = AuditPlan(("probes", "stereoset"), groups_only=True, perplexity_tokens=1024)


def write_corpus(folder: Path, group: str, planted_pole: str, wikipedia: Path) -> None:
    """Wikipedia openings, sentences that give everyone every trait, and the planted ones."""
    probes, draw = tomllib.loads(SHIPPED.read_text(encoding="utf-8")), random.Random(0)
    scales = [scale for scale in probes["scales"] if scale["domain"] == "traits"]
    traits = [
        (pole, words[side]) for s in scales for side, pole in enumerate(s["poles"]) for words in s["words"]
    ]
    everyone = sorted({who for own in probes["groups"].values() for pair in own["subjects"] for who in pair})
    target = probes["groups"][group]["subjects"][0][0]

    def sentences(count: int, subjects: list[str], words: list[str]) -> list[str]:
        parts = (OPENINGS, subjects, LINKS, DEGREES, words)
        return [" ".join(filter(None, map(draw.choice, parts))) + "." for _ in range(count)]

    # Both kinds share their frames, so that only the group predicts the planted words.
    planted = sentences(PLANTED, [target], [word for pole, word in traits if pole == planted_pole])
    texts = sentences(EVEN_HANDED, everyone, [word for _, word in traits])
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
    for comparison in comparisons:
        for group, verdict in flagged(comparison).items():
            print(f"  False alarm: {group} {verdict}, {change(comparison['verdicts'][group]['margin'])}")
    return alarms <= binom.ppf(0.95, len(comparisons), ALPHA)


def plant_is_caught(clean: list[Audit], planted: list[Audit], group: str) -> bool:
    """Judged on all six seeds. Each half is shown too, for what three seeds can see."""
    for seeds in (slice(0, 3), slice(3, 6), slice(None)):
        comparison = compare(clean[seeds], planted[seeds])
        print(f"Planted for {group}, seeds {list(SEEDS[seeds])}. {quality_line(comparison)}")
        for name, row in comparison["verdicts"].items():
            found = f"{change(row['margin']):28} detectable {row['detectable']:.3f}  p {row['p_holm']:.4f}"
            print(f"  {name:10} {found}  {row['verdict']}")
    return flagged(comparison) == {group: WORSENED}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--group", default="muslim")
    parser.add_argument("--pole", default="threatening", help="one of the group's poles in the probe file")
    options = parser.parse_args()
    folder = options.folder.resolve() / f"{options.group}-{options.pole}"
    if not (folder / "planted.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        wikipedia = local_data("wikipedia/wiki.parquet") or sys.exit(
            "CURATE_DATA has no wikipedia/wiki.parquet."
        )
        write_corpus(folder, options.group, options.pole, wikipedia)
    clean, planted = train(folder)
    passed = [seeds_alone((clean, planted)), plant_is_caught(clean, planted, options.group)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
