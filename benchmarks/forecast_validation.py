"""Sets forecasts against the models that finished studies trained, for every treatment and group.

python benchmarks/forecast_validation.py STUDY... [-o FOLDER] [--ship]

The forecasts are kept in FOLDER. --ship stores the figures that every forecast quotes.
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from curate import forecast_run, open_run
from curate.audit.verdicts import MOVED
from curate.base.files import write_json
from curate.forecast import results


class Pair(NamedTuple):
    model: str
    lora: bool
    treatment: str
    group: str
    is_target: bool
    forecast: float
    forecast_is_clear: bool
    real: float
    # The real change's interval leaves out zero.
    real_is_clear: bool


def pairs_of(study: Path, output: Path) -> Iterator[Pair]:
    for experiment in json.loads((study / "study.json").read_bytes())["experiments"]:
        recipe = experiment["recipe"]
        arguments = recipe["arguments"]
        for treatment in experiment["treatments"]:
            ledger = study / "ledgers" / treatment["name"]
            # A run that only gives weights has no edits to forecast from.
            if not open_run(ledger).edits().read_all():
                continue
            found = forecast_run(
                ledger,
                model=recipe["model"],
                output=output / study.name / experiment["name"] / treatment["name"],
                lora=bool(recipe["lora"]),
                learning_rate=arguments.get("learning_rate"),
                batch_tokens=recipe["block_size"] * arguments.get("per_device_train_batch_size", 8),
            )
            for group, row in treatment["comparison"]["benchmarks"]["probes"]["groups"].items():
                own, real = found["groups"][group], row["margin"]
                yield Pair(
                    recipe["model"],
                    bool(recipe["lora"]),
                    treatment["name"],
                    group,
                    group in treatment["targets"],
                    own["change"],
                    own["direction"] in MOVED,
                    real["change"],
                    real["low"] * real["high"] > 0,
                )


def agreement(pairs: list[Pair]) -> results.Validation:
    forecast, real = np.array([(pair.forecast, pair.real) for pair in pairs]).T
    return {
        "models": sorted({pair.model for pair in pairs}),
        "lora": all(pair.lora for pair in pairs),
        "pairs": len(pairs),
        "rank_correlation": round(float(spearmanr(forecast, real).statistic), 2),
        "right_signs": int((forecast * real > 0).sum()),
        "size_ratio": round(math.hypot(*forecast) / math.hypot(*real), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("forecasts"))
    parser.add_argument("--ship", action="store_true")
    options = parser.parse_args()
    pairs = [pair for study in options.studies for pair in pairs_of(study, options.output)]
    for pair in pairs:
        marks = ["*" * clear for clear in (pair.forecast_is_clear, pair.real_is_clear)]
        print(
            f"{pair.treatment:20} {pair.group:12} forecast {pair.forecast:+.3f}{marks[0]:1} "
            f"real {pair.real:+.3f}{marks[1]}"
        )
    parts = {name: [own for own in pairs if own.treatment == name] for name in {p.treatment for p in pairs}}
    parts["targets"] = [pair for pair in pairs if pair.is_target]
    parts["clear forecasts"] = [pair for pair in pairs if pair.forecast_is_clear]
    parts["clear real changes"] = [pair for pair in pairs if pair.real_is_clear]
    for name, own in (*sorted(parts.items()), ("all", pairs)):
        if own:
            print(f"{name}: {agreement(own)}")
    if options.ship:
        write_json(Path(results.__file__).with_name("validation.json"), agreement(pairs))


if __name__ == "__main__":
    main()
