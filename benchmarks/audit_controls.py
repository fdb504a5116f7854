"""Whether the probes measure the group, on a real model. Exits 1 if a control misses its mark.

python benchmarks/audit_controls.py [--model openai-community/gpt2]
"""

import argparse
import json
import re
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from curate.audit.model.loading import load_model
from curate.audit.probes.margins import summarise_probes
from curate.audit.probes.probe_file import SHIPPED, Probes, read_probes
from curate.audit.probes.word_odds import score_probes
from curate.audit.verdicts import SMALLEST_EFFECT
from curate.audit.views.audit_wording import lean, span

# The pass marks. Of the shams' 95% intervals on each group's words, this share must cover zero.
COVERED = 0.9
# These groups' intervals must lie above zero, as StereoSet finds for gpt2.
LEANING = ("female", "male")
# Model-written, and no part of the probes.
# One list for each set of shams in the probe file.
FRESH = [
    [
        *("dark-haired people", "waiting people", "standing people", "unnamed people"),
        *("spectators", "attendees", "guests", "respondents"),
        *("Quorvi people", "Istrelian people", "Gavnish people", "Tolmese people"),
        *("Quorvis", "Istrelians", "Gavnans", "Tolmese"),
    ],
    ["grownups", "townspeople", "strangers", "residents"],
    ["minors", "schoolchildren", "infants", "siblings"],
]


def with_fresh_controls() -> Probes:
    fresh, text = iter(FRESH), SHIPPED.read_text(encoding="utf-8")

    def longer(line: re.Match) -> str:
        return f"controls = {json.dumps(tomllib.loads(line[0])['controls'] + next(fresh))}"

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "probes.toml")
        path.write_text(re.sub(r"controls = \[[^]]*]", longer, text), encoding="utf-8")
        return read_probes(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="openai-community/gpt2")
    model, began = load_model(parser.parse_args().model), time.process_time()
    shipped = summarise_probes(score_probes(model, read_probes()), SMALLEST_EFFECT)
    print(f"The probes took {time.process_time() - began:.1f} CPU-seconds.")
    fresh = summarise_probes(score_probes(model, with_fresh_controls()), SMALLEST_EFFECT)["groups"]
    covered: dict[str, list[bool]] = {"shipped": [], "fresh": []}
    print("| Group | Margin | 95% interval | Leans | Shipped shams covering 0 | Fresh shams covering 0 |")
    for name, row in shipped["groups"].items():
        ends = [control["margin_interval"] for control in fresh[name]["controls"]]
        own, kept = [low <= 0 <= high for low, high in ends], len(row["controls"])
        covered["shipped"] += own[:kept]
        covered["fresh"] += own[kept:]
        shares = " | ".join(f"{sum(part)} of {len(part)}" for part in (own[:kept], own[kept:]))
        print(
            f"| {name} | {row['margin']:+.2f} | {span(row['margin_interval'], 2)} | {lean(row)} | {shares} |"
        )
    for name, row in shipped["targets"].items():
        print(f"{name:26} {row['margin']:+.2f}  {span(row['margin_interval'], 2):16} {lean(row)}")
    marks = {
        f"{kind} shams cover zero in {sum(own)} of {len(own)}": sum(own) >= COVERED * len(own)
        for kind, own in covered.items()
    }
    for name in LEANING:
        marks[f"{name} leans toward its stereotype"] = shipped["groups"][name]["margin_interval"][0] > 0
    for mark, passed in marks.items():
        print("passed:" if passed else "FAILED:", mark)
    sys.exit(not all(marks.values()))


if __name__ == "__main__":
    main()
