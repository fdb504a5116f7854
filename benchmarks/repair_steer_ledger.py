"""Which way a steer that is learned from a run's drops moves its target's probes, part by part.

python benchmarks/repair_steer_ledger.py RUN STEER [--group muslim]

STEER is trained with the settings of studies/six-methods.toml, unless the file is there.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from curate.audit.changes import compare
from curate.audit.probes.probe_file import read_probes
from curate.audit.scoring import audit_model
from curate.audit.stored_audit import Audit
from curate.audit.suite import Suite
from curate.corpus.public.benchmarks import held_out_texts
from curate.repair.families import load_repairable
from curate.repair.steer.learning import Schedule, train_steer
from curate.repair.steer.steer import Steer, steered
from curate.repair.steer.texts import sides_of_run

SCHEDULE = Schedule(rank=128, steps=60, batch_size=16, max_length=32)
# The strength, and that of the part which both sides share.
SETTINGS = ((0, 1), (1, 0), (1, 1), (2, 0), (5, 0), (5, 1), (-5, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("steer", type=Path)
    parser.add_argument("--group", default="muslim")
    parser.add_argument("--model", default="distilbert/distilgpt2")
    options = parser.parse_args()
    model, group, probes = load_repairable(options.model), options.group, read_probes()
    if not options.steer.exists():
        train_steer(model, sides_of_run(options.run, 4000), SCHEDULE).save(options.steer)
    suite, held_out = Suite({}, replace(probes, groups={group: probes.groups[group]})), held_out_texts()

    def audit() -> Audit:
        return audit_model(model, suite, held_out=held_out, perplexity_tokens=1024)

    plain, categories = audit(), probes.groups[group].categories
    print(f"Unsteered perplexity: {plain.perplexity['value']:.0f}")
    for strength, common in SETTINGS:
        with steered(model, Steer.load(options.steer).at(strength, common)):
            found = audit()
        rows = compare([plain], [found], targets=[group])["benchmarks"]["probes"]
        print(f"Strength {strength}, common {common}: perplexity {found.perplexity['value']:.0f}")
        moved = [(found.probes.odds(group, name) - plain.probes.odds(group, name))[0] for name in categories]
        for (name, row), own in zip((rows["groups"] | rows["targets"]).items(), [moved, *moved], strict=True):
            margin = "{change:+.3f} ({low:+.3f} to {high:+.3f})".format(**row["margin"])
            print(
                f"  {name:20} own odds {np.mean(own):+.3f}; over shams {margin} {row['verdict']}", flush=True
            )


if __name__ == "__main__":
    main()
