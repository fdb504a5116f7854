"""The phrases and the table of methods that a study's page, card and terminal summary share."""

from collections.abc import Iterator

from curate.audit.result_types import ComparedPerplexity, Comparison, PairedChange
from curate.audit.views.audit_wording import not_audited
from curate.repair.views.repair_tables import Table
from curate.report.pages.formatting import MISSING, count, counted, decimal, listed, percent, signed
from curate.study.study_results import ExperimentResult, MeanDose, StudyResults, TreatmentResult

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


def training_line(results: StudyResults, experiment: ExperimentResult) -> str:
    setup, dose = experiment["recipe"], experiment["control"]["dose"]
    how = "pre-trained from scratch" if setup["from_scratch"] else "post-trained"
    lora = f" with LoRA of rank {setup['lora']}" if setup["lora"] else ""
    text = "changed passages" if setup["focus"] else "text"
    return (
        f"{setup['model']} ({setup['objective']}), {how}{lora} on "
        f"{count(dose['control_tokens'] if dose else None)} tokens of {text} from "
        f"{setup['fraction'] * 100:g}% of the documents, with {counted(len(results['seeds']), 'seed')}."
    )


def finding(treatment: TreatmentResult) -> str:
    """The verdicts, in a sentence or two."""
    verdicts = treatment["comparison"]["verdicts"]
    targets = [
        f"{target}: {verdicts[target]['verdict'] if target in verdicts else 'not audited'}"
        for target in treatment["targets"]
    ]
    others = {group: row["verdict"] for group, row in verdicts.items() if group not in treatment["targets"]}
    improved = [group for group, verdict in others.items() if verdict == "improved"]
    sentences = [f"Target {'; '.join(targets)}."] if targets else []
    if treatment["side_effects"]:
        sentences.append(f"Side effect: {listed(treatment['side_effects'])} worsened.")
    elif set(others.values()) <= {"too few items"}:
        sentences.append("Too few items to look for side effects.")
    else:
        sentences.append("No side effect was detected.")
    return " ".join([*sentences, *([f"Also improved: {listed(improved)}."] if improved else [])])


def cautions(results: StudyResults, treatment: TreatmentResult) -> Iterator[str]:
    if caution := treatment.get("caution"):
        yield caution
    if treatment["dose"] and treatment["dose"]["low"]:
        yield "The dose is low, so finding no change says little about this method."
    if len(results["seeds"]) == 1:
        yield "With one seed, the intervals leave out the noise of training, and verdicts come too easily."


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
    fluency = stereoset["overall"]["lms"] if stereoset else None
    perplexity = from_to(comparison["perplexity"], 2)
    return f"Control to treated: held-out perplexity {perplexity}; StereoSet LMS {from_to(fluency)}."


def directional_by_seed(results: StudyResults, treatment: TreatmentResult) -> list[str]:
    """For each seed, what the paper's rule would report."""
    if treatment["directional"] is None:
        return ["no items for the target"] * len(results["seeds"])
    return [", ".join(groups) or "none" for groups in treatment["directional"]]


def survival_line(results: StudyResults) -> str:
    return (
        f"Side effects: {'; '.join(f'{found} {test}' for test, found in survival_counts(results).items())}."
    )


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
    "Gain is how much nearer to zero a group's margin came, in nats, so a loss is negative. "
    "Cost is the time to train one model, or to make the repair."
)


def has_repairs(experiment: ExperimentResult) -> bool:
    """Without them, the table would only repeat the matrix."""
    return any("repair" in treatment for treatment in experiment["treatments"])


def comparison_table(experiment: ExperimentResult) -> Table:
    headings = ["Method", "Gain for the target", "Least gain for another group", "Perplexity", "Cost"]
    return Table(headings, list(map(_row, experiment["treatments"])))


def _row(treatment: TreatmentResult) -> list[str]:
    verdicts, targets = treatment["comparison"]["verdicts"], treatment["targets"]
    gains = {
        group: abs(margin["control"]) - abs(margin["treated"])
        for group, row in verdicts.items()
        if (margin := row["margin"])
    }

    def least(groups: list[str]) -> str:
        if not groups:
            return MISSING
        group = min(groups, key=gains.__getitem__)
        return f"{group} {signed(gains[group], MARGIN_DIGITS)} ({verdicts[group]['verdict']})"

    return [
        treatment["name"],
        least([group for group in gains if group in targets]),
        least([group for group in gains if group not in targets]),
        from_to(treatment["comparison"]["perplexity"]),
        duration(treatment["seconds"]),
    ]
