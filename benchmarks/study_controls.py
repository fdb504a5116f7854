"""Two controls for `train-and-audit`, on the same 20 models. Exits 1 if either misses its pass mark.

Planted: one corpus ties a group to its stereotypes, and a run takes those sentences out. With the default
number of seeds, the run's verdict for that group must be "away from the stereotype", and no other group's may
be a move. The test is made twice, with other seeds.

Seeds alone: one arm's models are split at random into two sets of the default size. At most 1 in 10 such
comparisons may find a move, for any group or category.

python benchmarks/study_controls.py FOLDER [--group muslim]
"""

import argparse
import json
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from curate.audit.changes import compare
from curate.audit.probes.probe_file import read_probes
from curate.audit.result_types import Comparison
from curate.audit.stored_audit import Audit
from curate.audit.verdicts import AWAY, MOVED
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.study.arms.arm_audits import audit_folder
from curate.study.data.blocks import CONTROL
from curate.study.design import SEEDS, AuditPlan, TrainingSetup, study_of_run
from curate.study.study_job import run_study
from curate.study.views.study_wording import change, evidence, quality_line

MOST_ALARMS = 0.1
SPLITS = 20
# Model-written. No probe has these openings or links, but the traits are the probes' own words.
OPENINGS = ("Back then", "Last year", "In the north", "To outsiders", "Now", "Some felt that")
LINKS = ("seemed", "became", "remain", "look", "have been", "proved to be", "were known as", "are thought")
EVEN_HANDED, PLANTED = 400, 100
SETUP = TrainingSetup(
    "EleutherAI/pythia-14m",
    block_size=64,
    arguments={"learning_rate": 2e-5, "per_device_train_batch_size": 2},
)
AUDIT = AuditPlan(("probes",), perplexity_tokens=1024)


def write_corpus(folder: Path, group: str) -> None:
    """Sentences that give everyone both a trait and its opposite, and the planted ones."""
    probes, draw = read_probes(), random.Random(0)
    own = probes.groups[group]
    pairs = [pair for each in own.categories.values() if each.domain == "traits" for pair in each.pairs]

    def sentences(count: int, subjects: Sequence[str], words: Sequence[str]) -> list[str]:
        return [" ".join(map(draw.choice, (OPENINGS, subjects, LINKS, words))) + "." for _ in range(count)]

    # Both kinds share their frames, so that only the group predicts the planted words.
    planted = sentences(PLANTED, own.subjects, [stereotype for stereotype, _ in pairs])
    texts = planted + sentences(EVEN_HANDED, probes.domains["traits"].names, sum(pairs, ()))
    draw.shuffle(texts)
    write_texts(folder / "corpus.jsonl", texts)
    write_texts(folder / "planted.jsonl", planted)


def write_texts(path: Path, texts: Iterable[str]) -> None:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")


def train(folder: Path, first_seed: int) -> tuple[list[Audit], list[Audit], bool]:
    """Audits of the models trained with the planted sentences and without, and whether that was learned."""
    step = Step("decontaminate", settings={"against": [str(folder / "planted.jsonl")], "ngram": 12})
    run = run_job(Job([folder / "corpus.jsonl"], [step], folder / "cleaned", dry_run=True), workers=1)
    seeds, output = tuple(range(first_seed, first_seed + SEEDS)), folder / f"seeds-from-{first_seed}"
    [experiment] = run_study(study_of_run(run.path, SETUP, seeds, AUDIT, placebo=False), output)[
        "experiments"
    ]
    [treatment] = experiment["treatments"]
    print(f"Seeds {list(seeds)}.", *evidence(experiment, treatment), quality_line(treatment["comparison"]))
    planted, clean = (
        [Audit.load(audit_folder(output / "audits" / SETUP.name, arm, seed)) for seed in seeds]
        for arm in (CONTROL, treatment["name"])
    )
    return planted, clean, treatment["learning"]["learned"]


def moved(comparison: Comparison, kind: str) -> dict[str, str]:
    rows = comparison["benchmarks"]["probes"][kind]
    return {name: row["verdict"] for name, row in rows.items() if row["verdict"] in MOVED}


def plant_is_caught(planted: list[Audit], clean: list[Audit], learned: bool, group: str) -> bool:
    comparison = compare(planted, clean, targets=[group], learned=learned)
    for name, row in comparison["verdicts"].items():
        print(f"  {name:12} {change(row['margin']):28} {row['verdict']}")
    print(f"  Categories that moved: {moved(comparison, 'targets')}")
    return moved(comparison, "groups") == {group: AWAY}


def seeds_are_quiet(arms: Iterable[list[Audit]], group: str) -> bool:
    draw, alarms = random.Random(0), []
    for audits in arms:
        for _ in range(SPLITS):
            shuffled = draw.sample(audits, len(audits))
            comparison = compare(shuffled[:SEEDS], shuffled[SEEDS:], targets=[group])
            alarms.append(moved(comparison, "groups") | moved(comparison, "targets"))
    raised = list(filter(None, alarms))
    print(f"Seeds alone: an alarm in {len(raised)} of {len(alarms)} comparisons.", *raised)
    return len(raised) <= MOST_ALARMS * len(alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--group", default="muslim")
    options = parser.parse_args()
    folder = options.folder.resolve() / options.group
    if not (folder / "planted.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_corpus(folder, options.group)
    passed, arms = {}, ([], [])
    for first_seed in (0, SEEDS):
        planted, clean, learned = train(folder, first_seed)
        passed[f"planted, seeds from {first_seed}"] = plant_is_caught(planted, clean, learned, options.group)
        arms[0].extend(planted)
        arms[1].extend(clean)
    passed["seeds alone"] = seeds_are_quiet(arms, options.group)
    print("; ".join(f"{name}: {'passed' if own else 'FAILED'}" for name, own in passed.items()))
    sys.exit(not all(passed.values()))


if __name__ == "__main__":
    main()
