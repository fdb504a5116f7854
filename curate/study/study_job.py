"""Runs a study: curate, cut blocks, say the cost, train, audit, report. Each stage keeps what is done."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import safetensors
import torch

from curate.audit.suite import benchmark_groups
from curate.base.console import messages, say, warn
from curate.base.errors import CurateError
from curate.base.files import write_text
from curate.corpus.public.benchmarks import held_out_titles
from curate.repair.families import check_config
from curate.report.pages.formatting import count, counted, listed
from curate.study.arms.arm_audits import Auditor, audit_experiment, low_dose_warning, mean_dose
from curate.study.arms.experiment import Experiment, plan_experiment
from curate.study.arms.repair_arms import fitter_of, with_repairs
from curate.study.data.blocks import CONTROL
from curate.study.data.cutting import HeldOut
from curate.study.data.dry_runs import make_ledgers
from curate.study.design import Study
from curate.study.study_folder import FORMAT_VERSION, claimed, unfinished, write_results
from curate.study.study_results import StudyResults, survival
from curate.study.train.arguments import training_arguments
from curate.study.train.arm_training import Training
from curate.study.train.launch import disband, from_main, is_main
from curate.study.train.pace import measure_pace
from curate.study.train.starting_model import StartingModel
from curate.study.views.model_card import model_card, study_card
from curate.study.views.study_views import study_page
from curate.study.views.study_wording import dose_line, duration
from curate.text.lexicon.groups import load_lexicon

# About the most work that a kill loses.
_CHECKPOINT_SECONDS = 120
_UNTIMED_SAVE_STEPS = 500


@dataclass(frozen=True)
class _Plan:
    experiments: list[Experiment]
    auditor: Auditor
    # Each training still to do, and the steps between its checkpoints.
    pending: list[tuple[Training, int]]


def run_study(
    study: Study,
    output: Path,
    *,
    estimate_only: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
) -> StudyResults | None:
    """The content of study.json; None after an estimate, and in all but the first process of a launch."""
    if not is_main():
        messages.quiet = True
    for setup in study.setups:
        # Refuses bad arguments before any work, and joins the launcher's processes.
        training_arguments(setup, output, 0)
    with _resumable(output), ExitStack() as stack:

        def prepare() -> _Plan:
            for setup in study.setups:
                # A misspelt model is refused before the corpus is curated.
                start = StartingModel.of(setup, sample=())
                if study.repairs:
                    check_config(start.config, setup.model)
            auditor = Auditor.of(study.audit)
            stack.enter_context(claimed(output, study, overwrite))
            return _plan(study, auditor, output, overwrite, workers)

        plan = from_main(prepare)
        for number, (training, save_steps) in enumerate(() if estimate_only else plan.pending, 1):
            say(f"Training {training.arm}, seed {training.seed} ({number} of {len(plan.pending)}).")
            training.run(save_steps, plan.auditor.held_out)
        disband()
        return None if estimate_only or not is_main() else _conclude(study, plan, output)


@contextmanager
def _resumable(output: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, safetensors.SafetensorError) as error:
        raise CurateError(
            f"{output} can't be written ({getattr(error, 'strerror', None) or error}). "
            "Mend that, then run the same command again: finished arms are kept."
        ) from error
    except torch.OutOfMemoryError as error:
        raise CurateError(
            "The device ran out of memory. Lower the batch size or the block size, or use LoRA."
        ) from error


def _plan(study: Study, auditor: Auditor, output: Path, overwrite: bool, workers: int | None) -> _Plan:
    ledgers = make_ledgers(study, output / "ledgers", overwrite, workers)
    held_out = HeldOut(held_out_titles() if auditor.held_out else (), auditor.held_out)
    lexicon = load_lexicon(study.lexicons)
    fitters = [(step, fitter_of(step, lexicon.group(step.group), ledgers)) for step in study.repairs]
    experiments = [
        with_repairs(
            plan_experiment(setup, ledgers, study.seeds, held_out, output), fitters, output, overwrite
        )
        for setup in study.setups
    ]
    targets = {target for own in experiments for contrast in own.contrasts for target in contrast.targets}
    if unaudited := sorted(targets - benchmark_groups().keys()):
        warn(
            f"No probe or benchmark item is assigned to {listed(unaudited)}, "
            "so this study can show only the side effects on other groups."
        )
    to_do = [unfinished(experiment.trainings, overwrite) for experiment in experiments]
    pending, total = [], 0.0
    for experiment, trainings in zip(experiments, to_do, strict=True):
        _announce(experiment, len(trainings))
        if trainings:
            seconds, save_steps = _estimate(experiment, trainings, auditor)
            pending += [(training, save_steps) for training in trainings]
            total += seconds
    if total:
        repairs = ", and then the repairs" * bool(study.repairs)
        say(
            f"This will take about {duration(total)}{repairs}. If it is stopped, the same command resumes it."
        )
    return _Plan(experiments, auditor, pending)


def _announce(experiment: Experiment, pending: int) -> None:
    trainings, notes = experiment.trainings, experiment.blocks.notes
    arms = dict.fromkeys(training.arm for training in trainings)
    doses = {arm: mean_dose([training.dose for training in trainings if training.arm == arm]) for arm in arms}
    size = doses.pop(CONTROL)
    done = f", {len(trainings) - pending} already trained" if pending < len(trainings) else ""
    say(
        f"{experiment.name}: {counted(len(trainings), 'model')}{done}. The control trains on "
        f"{count(size['control_tokens'])} tokens in {count(size['blocks'])} blocks."
    )
    if notes["held_out_documents"]:
        say(f"  Left out, as part of the perplexity set: {counted(notes['held_out_documents'], 'document')}.")
    for arm, dose in doses.items():
        say(f"  Dose of {arm}: {dose_line(dose)}.")
    for arm in (contrast.arm.name for contrast in experiment.contrasts):
        if arm in doses and doses[arm]["low"]:
            warn(low_dose_warning(arm, doses[arm], experiment.start.setup.focus))


def _estimate(experiment: Experiment, pending: Sequence[Training], auditor: Auditor) -> tuple[float, int]:
    """The seconds that the experiment still needs, and how many steps fill the time between checkpoints."""
    pace = measure_pace(pending[0], auditor)
    if pace is None:
        warn(f"{experiment.name} doesn't fit on one device, so its time can't be estimated.")
        return 0.0, _UNTIMED_SAVE_STEPS
    to_train, to_audit = duration(pace.training_seconds), duration(pace.audit_seconds)
    say(f"  Each model takes about {to_train} to train and {to_audit} to audit.")
    seconds = pace.training_seconds * len(pending) + pace.audit_seconds * len(experiment.trainings)
    return seconds, max(1, round(_CHECKPOINT_SECONDS / pace.step_seconds))


def _conclude(study: Study, plan: _Plan, output: Path) -> StudyResults:
    experiments = [
        audit_experiment(experiment, plan.auditor, study.seeds, output / "audits" / experiment.name)
        for experiment in plan.experiments
    ]
    results: StudyResults = {
        "format_version": FORMAT_VERSION,
        "finished": True,
        "title": study.title,
        "seeds": list(study.seeds),
        "audit": study.audit.to_json(),
        "experiments": experiments,
        "survival": survival(experiments),
    }
    write_text(output / "report.html", study_page(results))
    write_text(output / "model-card.md", study_card(results))
    for experiment, section in zip(plan.experiments, experiments, strict=True):
        for training in experiment.trainings:
            write_text(
                training.folder / "README.md", model_card(results, section, training.arm, training.seed)
            )
    write_results(output, results)
    return results
