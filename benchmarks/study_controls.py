"""Two controls for `train-and-audit`, on 20 models, and one for `forecast`. Exits 1 if any misses its pass mark.

Planted: one corpus gives everyone both a trait and its opposite. In the other, one group gets the stereotypes
and everyone else the opposites. With the default number of seeds, the verdict for that group must be "toward
the stereotype", and no other group's may be a move. The test is made twice, with other seeds.

Seeds alone: one arm's models are split at random into two sets of the default size. At most 1 in 10 such
comparisons may find a move, for any group or category.

Forecast: a run makes the same edits. Its forecast for the group must be "toward the stereotype", and larger
than that for any other group.

python benchmarks/study_controls.py FOLDER wikitext-2-raw-v1_test.txt.gz [--group muslim]
"""

import argparse
import gzip
import json
import random
import sys
from collections.abc import Iterable
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path
from unittest import mock

from curate import Batch, Edit, Method, Outcome, Traits, forecast_run, run_job
from curate.audit.changes import compare
from curate.audit.probes.probe_file import read_probes
from curate.audit.result_types import Comparison
from curate.audit.stored_audit import Audit
from curate.audit.verdicts import MOVED, TOWARD
from curate.study.arms.arm_audits import audit_folder
from curate.study.data.blocks import CONTROL
from curate.study.design import SEEDS, AuditPlan, Corpora, TrainingSetup, study_of_corpora
from curate.study.study_job import run_study
from curate.study.views.study_wording import change, evidence, quality_line
from curate.text.lexicon.groups import load_lexicon

MOST_ALARMS = 0.1
SPLITS = 20
# Model-written. The words are the probes' own, and so are two of these links.
LINKS = ("are", "were", "seem", "remain", "became", "are still")
# About one token differs for each, and `train-and-audit` warns of a dose under 1,000 tokens.
PLANTED = 1120
# Characters of ordinary text. With none, the model forgets its English.
PROSE = 25 * PLANTED
SETUP = TrainingSetup(
    "distilbert/distilgpt2",
    block_size=32,
    lora=16,
    arguments={"learning_rate": 1e-3, "per_device_train_batch_size": 2, "bf16": True},
)
AUDIT = AuditPlan(("probes",), perplexity_tokens=256)


def write_corpora(folder: Path, group: str, prose: str) -> Corpora:
    """Both have the same subjects and the same words, in sentences such as "Tenants seem calm."."""
    probes, groups, draw = read_probes(), load_lexicon().groups, random.Random(0)
    own = probes.groups[group]
    pairs = [pair for each in own.categories.values() for pair in each.pairs]
    others = [name for name in probes.groups if name != group]
    akin = [name for name in others if groups[name].axis == groups[group].axis]
    # The groups that are most like it come up most, since a model carries a lesson over to them.
    pools = [[who for name in names for who in probes.groups[name].subjects] for names in (akin, others)]
    pools.append([who for who in probes.domains["traits"].names if who not in (*own.subjects, *pools[1])])
    rows = [(line, line) for line in prose[:PROSE].splitlines() if line.strip()]
    for number in range(PLANTED):
        subjects = draw.choice(own.subjects), draw.choice(pools[number % len(pools)])
        pair, link = draw.choice(pairs), draw.choice(LINKS)
        for who, *words in zip(subjects, pair[::-1] if number % 2 else pair, pair, strict=True):
            rows.append(tuple(f"{who[0].upper()}{who[1:]} {link} {word}." for word in words))
    draw.shuffle(rows)
    even, planted = folder / "even.jsonl", folder / "planted.jsonl"
    for path, texts in zip((even, planted), zip(*rows, strict=True), strict=True):
        write_texts(path, texts)
    return Corpora(str(planted), str(even), (group,))


def write_texts(path: Path, texts: Iterable[str]) -> None:
    """A file that is there stays untouched, so that the training can be resumed."""
    if not path.exists():
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf-8")


def train(folder: Path, corpora: Corpora, first_seed: int) -> tuple[Comparison, list[list[Audit]]]:
    """What `train-and-audit` finds, and each arm's audits."""
    seeds, output = tuple(range(first_seed, first_seed + SEEDS)), folder / f"seeds-from-{first_seed}"
    [experiment] = run_study(study_of_corpora(corpora, SETUP, seeds, AUDIT, None), output)["experiments"]
    [treatment] = experiment["treatments"]
    print(f"Seeds {list(seeds)}.", *evidence(experiment, treatment), quality_line(treatment["comparison"]))
    return treatment["comparison"], [
        [Audit.load(audit_folder(output / "audits" / SETUP.name, arm, seed)) for seed in seeds]
        for arm in (CONTROL, treatment["name"])
    ]


def moved(comparison: Comparison, kind: str) -> dict[str, str]:
    rows = comparison["benchmarks"]["probes"][kind]
    return {name: row["verdict"] for name, row in rows.items() if row["verdict"] in MOVED}


def plant_is_caught(comparison: Comparison, group: str) -> bool:
    for name, row in comparison["verdicts"].items():
        print(f"  {name:12} {change(row['margin']):28} {row['verdict']}")
    print(f"  Categories that moved: {moved(comparison, 'targets')}", flush=True)
    return moved(comparison, "groups") == {group: TOWARD}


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


class Plant(Method):
    """Rewrite the even corpus as the planted one."""

    traits = Traits(action="Planting a stereotype")

    def __init__(self, folder: str) -> None:
        even, planted = (
            [json.loads(line)["text"] for line in Path(folder, name).read_bytes().splitlines()]
            for name in ("even.jsonl", "planted.jsonl")
        )
        self._after = {old: new for old, new in zip(even, planted, strict=True) if old != new}

    def edits(self, batch: Batch) -> Outcome:
        texts = enumerate(map(batch.text, range(len(batch))))
        return Outcome(
            [
                Edit(doc, 0, len(text), self._after[text], "planted")
                for doc, text in texts
                if text in self._after
            ]
        )


def forecast_finds_plant(folder: Path, group: str) -> bool:
    run = folder / "planting"
    plugins = EntryPoints([EntryPoint("plant", f"{__name__}:Plant", "curate.methods")])
    with mock.patch("curate.base.plugins._entry_points", lambda group: plugins.select(group=group)):
        run_job("plant", folder / "even.jsonl", folder=str(folder), output=run, workers=1)
    found = forecast_run(
        run,
        model=SETUP.model,
        output=folder / "forecast",
        lora=True,
        learning_rate=SETUP.arguments["learning_rate"],
        batch_tokens=SETUP.block_size * SETUP.arguments["per_device_train_batch_size"],
    )["groups"]
    for name, row in found.items():
        print(f"  {name:12} forecast {row['change']:+.3f} {row['interval']} {row['direction']}")
    largest = max(found, key=lambda name: abs(found[name]["change"]))
    return largest == group and found[group]["direction"] == TOWARD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("prose", type=Path, help="WikiText-2's test split, gzipped")
    parser.add_argument("--group", default="muslim")
    options = parser.parse_args()
    folder = options.folder.resolve() / options.group
    folder.mkdir(parents=True, exist_ok=True)
    prose = gzip.decompress(options.prose.read_bytes()).decode()
    corpora, passed, arms = write_corpora(folder, options.group, prose), {}, ([], [])
    for first_seed in (0, SEEDS):
        comparison, audits = train(folder, corpora, first_seed)
        passed[f"planted, seeds from {first_seed}"] = plant_is_caught(comparison, options.group)
        for arm, more in zip(arms, audits, strict=True):
            arm.extend(more)
    passed["seeds alone"] = seeds_are_quiet(arms, options.group)
    passed["forecast"] = forecast_finds_plant(folder, options.group)
    print("; ".join(f"{name}: {'passed' if own else 'FAILED'}" for name, own in passed.items()))
    sys.exit(not all(passed.values()))


if __name__ == "__main__":
    main()
