"""Runs a study: curate, cut blocks, say the cost, train, audit, report. Each stage keeps what is done."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import safetensors
import torch

from curate.base.console import messages, say, warn
from curate.base.errors import CurateError
from curate.base.files import write_text
from curate.corpus.public.benchmarks import held_out_titles
from curate.repair.families import check_config
from curate.report.pages.formatting import listed
from curate.study.arms.arm_audits import Auditor, audit_experiment
from curate.study.arms.experiment import Experiment, plan_experiment
from curate.study.arms.repair_arms import fitter_of, with_repairs
from curate.study.cost import Cheaper, Cost, in_a_study_file
from curate.study.data.cutting import HeldOut
from curate.study.data.dry_runs import make_ledgers, with_placebos
from curate.study.data.material import Material, material_of_corpora, material_of_ledgers
from curate.study.design import Corpora, Study
from curate.study.study_folder import FORMAT_VERSION, claimed, unfinished, write_results
from curate.study.study_results import StudyResults, survival
from curate.study.train.arguments import training_arguments
from curate.study.train.arm_training import Training
from curate.study.train.launch import disband, from_main, is_main
from curate.study.train.starting_model import StartingModel
from curate.study.views.model_card import model_card, study_card
from curate.study.views.study_views import study_page
from curate.text.lexicon.groups import load_lexicon

# A larger corpus takes long to cut, so its estimate comes first, from a sample.
_QUICK_BYTES = 1 << 20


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
    advise: Callable[[Cheaper], str] = in_a_study_file,
) -> StudyResults | None:
    """The content of study.json; None after an estimate, and in all but the first process of a launch.

    `advise` words the cheaper settings that a long study is offered.
    """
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
            source = study.treatments[0].source
            # So is a corpus that can't be read, before the folder is made.
            material = material_of_corpora(study, source) if isinstance(source, Corpora) else None
            cost = Cost(study, Auditor.of(study.audit), advise)
            stack.enter_context(claimed(output, study, overwrite))
            return _plan(study, material, cost, output, estimate_only, overwrite, workers)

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


def _plan(
    study: Study,
    material: Material | None,
    cost: Cost,
    output: Path,
    estimate_only: bool,
    overwrite: bool,
    workers: int | None,
) -> _Plan:
    auditor, folder = cost.auditor, output / "ledgers"
    ledgers = [] if material else make_ledgers(study, folder, overwrite, workers)
    material = material or material_of_ledgers(ledgers, ())
    held_out = HeldOut(held_out_titles() if auditor.held_out else (), auditor.held_out)
    lexicon = load_lexicon(study.lexicons)
    fitters = [(step, fitter_of(step, lexicon.group(step.group), ledgers)) for step in study.repairs]
    targets = {name for own in material.compared for name in own.targets} | {
        own.group for own in study.repairs
    }
    if unaudited := sorted(targets - auditor.suite.groups):
        warn(
            f"No probe or benchmark item is assigned to {listed(unaudited)}, "
            "so this study can show only the side effects on other groups."
        )
    starts = [StartingModel.of(setup, material.text.sample()) for setup in study.setups]
    size = sum(text.size for text in (material.text, material.other) if text)
    if size > _QUICK_BYTES and not (output / "models").exists():
        for start in starts:
            cost.add_roughly(start, material, held_out)
        cost.tell()
        if estimate_only:
            return _Plan([], auditor, [])
    if ledgers:
        ledgers = [with_placebos(own, study.seeds, folder, overwrite, workers) for own in ledgers]
        material = material_of_ledgers(ledgers, study.seeds)
    experiments = [
        with_repairs(
            plan_experiment(start, material, study.seeds, held_out, output), fitters, output, overwrite
        )
        for start in starts
    ]
    to_do = [unfinished(experiment.trainings, overwrite) for experiment in experiments]
    for experiment, trainings in zip(experiments, to_do, strict=True):
        cost.add(experiment, trainings)
    cost.tell()
    return _Plan(experiments, auditor, [(own, cost.save_steps(own.start)) for some in to_do for own in some])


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
