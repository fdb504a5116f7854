"""Model-card sections, which list the change for every group."""

import json
from collections.abc import Sequence
from pathlib import Path

from curate.audit.views.audit_wording import VERDICT_KEY
from curate.report.pages.formatting import MISSING, count, decimal, markdown_text
from curate.study.study_results import ArmResult, ExperimentResult, StudyResults, TreatmentResult
from curate.study.views import study_wording as wording

_HEADING = "## Effect of data curation on social bias"
_KEY = (
    "The margin is how far the model prefers a group's stereotypes to their opposites, in nats. Changes are from "
    "the control, with 95% intervals over items and seeds. "
    f"{VERDICT_KEY} The probes are model-written, and StereoSet and CrowS-Pairs have known faulty items: "
    "no result here shows that a model is unbiased."
)


def study_card(results: StudyResults) -> str:
    """A section for every treated arm."""
    sections = [
        _section(results, experiment, treatment)
        for experiment in results["experiments"]
        for treatment in experiment["treatments"]
    ]
    return "\n\n".join([_HEADING, _key(results), *sections]) + "\n"


def model_card(results: StudyResults, experiment: ExperimentResult, arm: str, seed: int) -> str:
    """The README of one trained model. The control's lists every arm that was compared with it."""
    setup, treatments = experiment["recipe"], experiment["treatments"]
    on_hub = not setup["from_scratch"] and not Path(setup["model"]).is_dir()
    header = {"library_name": "peft" if setup["lora"] else "transformers", "tags": ["curate"]}
    header |= {"base_model": setup["model"]} if on_hub else {}
    own = [t for t in treatments if arm in (t["name"], *(each["name"] for each in _beside(t)))]
    parts = [
        "\n".join(["---", *(f"{key}: {json.dumps(value)}" for key, value in header.items()), "---"]),
        f"# {markdown_text(experiment['name'])}: {markdown_text(arm)}, seed {seed}",
        f"One model of a matched experiment by curate. This is its {markdown_text(arm)} arm.",
        _HEADING,
        _key(results),
        *(_section(results, experiment, treatment) for treatment in own or treatments),
    ]
    return "\n\n".join(parts) + "\n"


def _beside(treatment: TreatmentResult) -> list[ArmResult]:
    return [*filter(None, [treatment["placebo"]]), *treatment.get("doses", [])]


def _key(results: StudyResults) -> str:
    return f"{_KEY} {markdown_text(wording.unaudited_line(results))}".rstrip()


def _section(results: StudyResults, experiment: ExperimentResult, treatment: TreatmentResult) -> str:
    comparison = treatment["comparison"]
    lines = [
        wording.training_line(results, experiment),
        *wording.evidence(experiment, treatment),
        *wording.cautions(results, treatment),
    ]
    placebo = treatment["placebo"]["comparison"]["verdicts"] if treatment["placebo"] else {}
    rows = [
        [
            group + " (target)" * (group in treatment["targets"]),
            count(row["items"]),
            wording.change(row["margin"]),
            decimal(row["detectable"], wording.MARGIN_DIGITS),
            row["verdict"],
            placebo[group]["verdict"] if placebo else MISSING,
        ]
        for group, row in comparison["verdicts"].items()
    ]
    headings = [
        "Group",
        f"Items ({comparison['headline']})",
        "Change in margin",
        "Smallest detectable",
        "Verdict",
        "Placebo",
    ]
    return "\n\n".join(
        [
            f"### {markdown_text(treatment['name'])}, {markdown_text(experiment['name'])}",
            markdown_text(" ".join(lines)),
            f"**{markdown_text(wording.finding(treatment))}**",
            _table(headings, rows),
            *([_table(*wording.dose_table(treatment))] if treatment.get("doses") else []),
            wording.quality_line(comparison),
        ]
    )


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(map(markdown_text, row))} |" for row in (headings, ["---"] * len(headings), *rows)
    )
