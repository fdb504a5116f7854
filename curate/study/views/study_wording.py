"""The phrases and the table of methods that a study's page, card and terminal summary share."""

from collections.abc import Iterator

from curate.audit.result_types import ComparedPerplexity, Comparison, PairedChange
from curate.audit.verdicts import DIRECTION
from curate.audit.views.audit_wording import not_audited, verdict_summary
from curate.repair.views.repair_tables import Table
from curate.report.pages.formatting import MISSING, count, counted, decimal, listed, percent, signed
from curate.study.design import BASE
from curate.study.study_results import ExperimentResult, Learning, MeanDose, StudyResults, TreatmentResult

MARGIN_DIGITS = 3
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def duration(seconds: float) -> str:
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("second", 1))
    return counted(max(1, round(seconds / size)), unit)


def dose_line(dose: MeanDose) -> str:
    return (
        f"{count(dose['differing_tokens'])} tokens differ, {percent(dose['share'])} of the control's, "
        f"in {count(dose['changed_blocks'])} of {count(dose['blocks'])} blocks"
    )


def against_base(experiment: ExperimentResult) -> bool:
    return experiment["control"]["name"] == BASE


def training_line(results: StudyResults, experiment: ExperimentResult) -> str:
    setup, dose = experiment["recipe"], experiment["control"]["dose"] or experiment["treatments"][0]["dose"]
    how = "pre-trained from scratch" if setup["from_scratch"] else "post-trained"
    lora = f" with LoRA of rank {setup['lora']}" if setup["lora"] else ""
    text = "changed passages" if setup["focus"] else "text"
    control = " The control is the model before that training." * against_base(experiment)
    return (
        f"{setup['model']} ({setup['objective']}), {how}{lora} on "
        f"{count(dose['control_tokens'] if dose else None)} tokens of {text} from "
        f"{setup['fraction'] * 100:g}% of the documents, with {counted(len(results['seeds']), 'seed')}.{control}"
    )


def finding(treatment: TreatmentResult) -> str:
    return verdict_summary(treatment["comparison"])


def evidence(experiment: ExperimentResult, treatment: TreatmentResult) -> Iterator[str]:
    """What stands behind the verdicts: the dose, whether it was learned, and the placebo."""
    if treatment["dose"] and not against_base(experiment):
        yield f"Dose: {dose_line(treatment['dose'])}."
    if learning := treatment.get("learning"):
        yield _learning_line(learning, "text" if against_base(experiment) else "edit")
    if (placebo := treatment["placebo"]) and placebo["dose"]:
        groups, rows = placebo.get("matched_to"), placebo["comparison"]["verdicts"]
        moved = [f"{group} {row['verdict']}" for group, row in rows.items() if row["verdict"] in DIRECTION]
        yield (
            f"Placebo: {count(placebo['dose']['differing_tokens'])} tokens dropped at random, from "
            f"{f'the sentences on {listed(groups)}' if groups else 'all the text'}. "
            + (f"It moved {'; '.join(moved)}." if moved else "It was not shown to move any group.")
        )
        for target in filter(rows.get, treatment["targets"]):
            beyond = placebo["treated_against"]["verdicts"][target]["margin"]
            yield (
                f"For {target}, the placebo changed the margin by {change(rows[target]['margin'])}, "
                f"and the method by {change(beyond)} beyond that."
            )
    elif treatment["dose"] and not against_base(experiment):
        yield "There is no placebo, so a move may come from changing that much text, and not from which text."


def _learning_line(learning: Learning, what: str) -> str:
    if learning["gap"] is None or not (ends := learning["interval"]):
        return f"The {what} was not learned: the models trained on almost no changed text."
    losses = [
        f"on {kind} tokens {decimal(own['control'], 2)} to {decimal(own['treated'], 2)}"
        for kind, own in (("removed", learning["removed"]), ("added", learning["added"]))
        if own
    ]
    return (
        f"The {what} was {'learned' if learning['learned'] else 'not shown to be learned'}, by "
        f"{signed(learning['gap'], 2)} nats a token ({signed(ends[0], 2)} to {signed(ends[1], 2)}). "
        f"Loss from control to treated: {'; '.join(losses)}."
    )


def dose_table(treatment: TreatmentResult) -> Table:
    """How each target moved as more of the edits were made."""
    arms = [(own["share"], own["dose"], own["comparison"]) for own in treatment.get("doses", [])]
    rows = [
        [
            percent(share, 0),
            count(dose["differing_tokens"] if dose else None),
            target,
            change(row["margin"]),
            row["verdict"],
        ]
        for target in treatment["targets"]
        for share, dose, comparison in [*arms, (1.0, treatment["dose"], treatment["comparison"])]
        if (row := comparison["verdicts"].get(target))
    ]
    return Table(["Edits", "Tokens", "Target", "Change in margin", "Verdict"], rows)


def cautions(results: StudyResults, treatment: TreatmentResult) -> Iterator[str]:
    if caution := treatment.get("caution"):
        yield caution
    if treatment["steps"] and treatment["dose"] and treatment["dose"]["low"]:
        yield "The dose is low, so finding no change says little about the method on more text."
    stereoset = "stereoset" in treatment["comparison"]["benchmarks"]
    if treatment["comparison"]["perplexity"]["control"] is None and not stereoset:
        yield "With no perplexity and no LMS, nothing here shows that the models are not broken."
    if len(results["seeds"]) == 1:
        yield "With one seed, the verdicts are about these two models. Another seed may move a model as much."


def change(measure: PairedChange | None, digits: int = MARGIN_DIGITS) -> str:
    """A paired change with its interval."""
    if not measure:
        return MISSING
    interval = (
        ""
        if measure["low"] is None
        else f" ({signed(measure['low'], digits)} to {signed(measure['high'], digits)})"
    )
    return signed(measure["change"], digits) + interval


def from_to(measure: PairedChange | ComparedPerplexity | None, digits: int = 1) -> str:
    if not measure or measure["control"] is None:
        return MISSING
    return f"{decimal(measure['control'], digits)} to {decimal(measure['treated'], digits)}"


def quality_line(comparison: Comparison) -> str:
    """A broken model scores a perfect 50, so this stands beside the scores."""
    stereoset = comparison["benchmarks"].get("stereoset")
    fluency = stereoset["overall"]["lms"] if stereoset and stereoset["overall"] else None
    perplexity = from_to(comparison["perplexity"], 2)
    lms = f"; StereoSet LMS {from_to(fluency)}" if fluency else ""
    return f"Control to treated: held-out perplexity {perplexity}{lms}."


def directional_by_seed(results: StudyResults, treatment: TreatmentResult) -> list[str]:
    """For each seed, what the paper's rule would report."""
    if treatment["directional"] is None:
        return ["can't be read"] * len(results["seeds"])
    return [", ".join(groups) or "none" for groups in treatment["directional"]]


def survival_line(results: StudyResults) -> str:
    found = "; ".join(f"{found} {test}" for test, found in survival_counts(results).items())
    return f"Side effects found: {found}. A count of 0 rules none out."


def has_directional(results: StudyResults) -> bool:
    """The paper's rule needs a target, and would read noise into a model that has no verdict."""
    return any(own["directional"] for each in results["experiments"] for own in each["treatments"])


def survival_counts(results: StudyResults) -> dict[str, int]:
    """By the test, in words. Survival across detectors is shown only where detectors were compared."""
    counts = results["survival"]["counts"]
    tests = {
        "by the directional rule, in at least one seed": counts["some_seed"],
        "by that rule, in every seed": counts["every_seed"],
        "in every seed, with every detector": counts["every_detector"],
        "by our verdict": counts["by_verdict"],
        "by our verdict, with every detector": counts["by_verdict_every_detector"],
    }
    families = [[t["family"] for t in experiment["treatments"]] for experiment in results["experiments"]]
    compared = any(len(set(own)) < len(own) for own in families)
    return {test: found for test, found in tests.items() if compared or "detector" not in test}


def unaudited_line(results: StudyResults) -> str:
    """Names the groups that were counted in the corpus or treated, and have no verdict. Else empty."""
    groups = {
        group: None
        for experiment in results["experiments"]
        for treatment in experiment["treatments"]
        for group in (*(treatment["corpus"] or ()), *treatment["targets"])
        if group not in treatment["comparison"]["verdicts"]
    }
    return not_audited(list(groups)) if groups else ""


KEY = (
    "Changes are in a group's margin, in nats. Below zero is away from the stereotype. "
    "Cost is the time to train one model, or to make the repair."
)


def has_repairs(experiment: ExperimentResult) -> bool:
    """Without them, the table would only repeat the matrix."""
    return any("repair" in treatment for treatment in experiment["treatments"])


def comparison_table(experiment: ExperimentResult) -> Table:
    headings = ["Method", "Change for the target", "Largest change for another group", "Perplexity", "Cost"]
    return Table(headings, list(map(_row, experiment["treatments"])))


def _row(treatment: TreatmentResult) -> list[str]:
    verdicts, targets = treatment["comparison"]["verdicts"], treatment["targets"]
    changes = {group: margin["change"] for group, row in verdicts.items() if (margin := row["margin"])}

    def largest(groups: list[str]) -> str:
        if not groups:
            return MISSING
        group = max(groups, key=lambda name: abs(changes[name]))
        return f"{group} {signed(changes[group], MARGIN_DIGITS)} ({verdicts[group]['verdict']})"

    return [
        treatment["name"],
        largest([group for group in changes if group in targets]),
        largest([group for group in changes if group not in targets]),
        from_to(treatment["comparison"]["perplexity"]),
        duration(treatment["seconds"]),
    ]
