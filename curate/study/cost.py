"""Says what a study will train on and how long it will take, and how to make a long one cheaper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from curate.base.console import say, warn
from curate.report.pages.formatting import count, counted, percent
from curate.study.arms.arm_audits import Auditor, low_dose_warning, mean_dose
from curate.study.arms.experiment import Experiment
from curate.study.arms.learning import blocks_read
from curate.study.data.cutting import HeldOut, pilot
from curate.study.data.material import Material
from curate.study.design import AuditPlan, Study
from curate.study.study_results import Dose
from curate.study.train.arm_training import Training
from curate.study.train.pace import Pace, measure_pace
from curate.study.train.starting_model import StartingModel
from curate.study.views.study_wording import dose_line, duration

_HOUR = 3600
# A cheaper study aims well under the hour, since its own estimate will differ a little.
_CHEAPER_SECONDS = 2400
_CHEAPER_PERPLEXITY_TOKENS = 2048
_FEWEST_TOKENS = 4096
# About the most work that a kill loses.
_CHECKPOINT_SECONDS = 120
_UNTIMED_SAVE_STEPS = 500


class Cheaper(NamedTuple):
    max_tokens: int
    fraction: float
    audit: AuditPlan


def in_a_study_file(cheaper: Cheaper) -> str:
    benchmarks = ", ".join(f'"{name}"' for name in cheaper.audit.benchmarks)
    return (
        f"set fractions = [{cheaper.fraction:g}]; under [training], max_tokens = {cheaper.max_tokens}; under "
        f"[audit], benchmarks = [{benchmarks}] and perplexity_tokens = {cheaper.audit.perplexity_tokens}"
    )


class _Work(NamedTuple):
    """What one experiment still needs."""

    start: StartingModel
    pace: Pace
    blocks: float
    trainings: int
    audits: int
    # The arms that are checked for having learned their edit.
    checked: int
    cutting_seconds: float

    def seconds(self, audit: AuditPlan, blocks: float) -> float:
        # Two models each read a changed block, and in part its other version.
        block_size = self.start.setup.block_size
        checks = 3 * blocks_read(block_size) * block_size * self.checked * self.pace.token_seconds
        training = self.trainings * self.pace.training_seconds(blocks)
        return training + self.audits * self.pace.audit_seconds(audit) + checks


@dataclass
class Cost:
    """Adds up the experiments of a study. Each model is timed once."""

    study: Study
    auditor: Auditor
    advise: Callable[[Cheaper], str]
    _paces: dict[str, Pace | None] = field(default_factory=dict)
    _work: list[_Work] = field(default_factory=list)
    _advised: bool = False

    def add_roughly(self, start: StartingModel, material: Material, held_out: HeldOut) -> None:
        """From a sample of the corpus, before its placebos are drawn and its blocks are cut."""
        setup, seeds = start.setup, len(self.study.seeds)
        found = [pilot(start, text, held_out) for text in (material.text, material.other) if text]
        own = max(found, key=lambda each: each.blocks)
        blocks, tokens = own.blocks, own.tokens
        if setup.focus and material.text.runs:
            # A placebo changes about as many blocks as its method, and mostly others.
            more = sum(own.changed[each.treatment.name] for each in material.compared if each.placebo)
            blocks, tokens = blocks + more, tokens + more * tokens / max(1, blocks)
        drawn = min(1, (setup.max_tokens or float("inf")) / setup.block_size / max(1, blocks))
        trainings = (len(material.arms) + (not material.alone)) * seeds
        say(
            f"{setup.name}: {counted(trainings, 'model')}. Judging by the start of the corpus, each trains on "
            f"{'at most' if setup.focus and material.other else 'about'} {_rounded(tokens * drawn)} tokens."
        )
        for arm in material.text.runs:
            differing = own.differing[arm]
            say(
                f"  Dose of {arm}: about {_rounded(differing * drawn)} tokens, {percent(differing / max(1, tokens))}."
            )
            rough: Dose = {
                "blocks": 0,
                "changed_blocks": 0,
                "control_tokens": round(tokens * drawn),
                "differing_tokens": round(differing * drawn),
            }
            if (dose := mean_dose([rough]))["low"]:
                warn(low_dose_warning(arm, dose, setup.focus))
        audits, cutting = (len(material.arms) + 1) * seeds, sum(each.seconds for each in found)
        self._add(start, blocks * drawn, trainings, audits, len(material.compared), cutting)

    def add(self, experiment: Experiment, pending: Sequence[Training]) -> None:
        _announce(experiment, len(pending))
        if pending:
            audits = len(experiment.arms) * len(self.study.seeds)
            blocks = pending[0].dose["blocks"]
            self._add(experiment.start, blocks, len(pending), audits, len(experiment.contrasts), 0)

    def _add(
        self, start: StartingModel, blocks: float, trainings: int, audits: int, checked: int, cutting: float
    ) -> None:
        name = start.setup.name
        if name not in self._paces:
            self._paces[name] = measure_pace(start, self.auditor)
        if (pace := self._paces[name]) is None:
            warn(f"{name} doesn't fit on one device, so its time can't be estimated.")
            return
        to_train, to_audit = pace.training_seconds(blocks), pace.audit_seconds(self.study.audit)
        say(f"  Each model takes about {duration(to_train)} to train and {duration(to_audit)} to audit.")
        self._work.append(_Work(start, pace, blocks, trainings, audits, checked, cutting))

    def save_steps(self, start: StartingModel) -> int:
        pace = self._paces.get(start.setup.name)
        return max(1, round(_CHECKPOINT_SECONDS / pace.step_seconds)) if pace else _UNTIMED_SAVE_STEPS

    def tell(self) -> None:
        """Say the total of what was added since the last time."""
        work, self._work = self._work, []
        total = sum(own.seconds(self.study.audit, own.blocks) + own.cutting_seconds for own in work)
        if total:
            repairs = ", and then the repairs" * bool(self.study.repairs)
            say(
                f"This will take about {duration(total)}{repairs}. If it is stopped, the same command resumes it."
            )
        if total > _HOUR and not self._advised:
            self._advised = True
            cheaper, seconds = _cheaper(work, self.study.audit)
            if seconds < total * 0.9:
                say(f"For a rougher answer in about {duration(seconds)}: {self.advise(cheaper)}")
            if seconds > _HOUR:
                say("To get under an hour, choose a smaller model, or use a GPU.")


def _cheaper(work: Sequence[_Work], audit: AuditPlan) -> tuple[Cheaper, float]:
    """Halves the training text until the study fits. The seeds stay, since fewer would show nothing."""
    if sum(own.seconds(audit, 0) for own in work) > _CHEAPER_SECONDS / 3:
        kept = ("probes",) if "probes" in audit.benchmarks else audit.benchmarks
        perplexity_tokens = min(audit.perplexity_tokens, _CHEAPER_PERPLEXITY_TOKENS)
        audit = replace(audit, benchmarks=kept, perplexity_tokens=perplexity_tokens)
    positions = max(own.blocks * own.start.setup.block_size for own in work)
    cutting = sum(own.cutting_seconds for own in work)
    tokens = 1 << max(int(positions), _FEWEST_TOKENS).bit_length()
    while True:
        # Fewer documents are cut only where that takes long, and never so few that the budget goes unused.
        share = min(1, max(_CHEAPER_SECONDS / 8 / max(cutting, 1), 2 * tokens / max(positions, 1)))
        seconds = cutting * share + sum(
            own.seconds(audit, min(own.blocks, tokens / own.start.setup.block_size)) for own in work
        )
        if seconds <= _CHEAPER_SECONDS or tokens <= _FEWEST_TOKENS:
            fraction = min(own.start.setup.fraction for own in work) * share
            return Cheaper(tokens, float(f"{fraction:.2g}"), audit), seconds
        tokens //= 2


def _rounded(amount: float) -> str:
    return count(float(f"{amount:.2g}"))


def _announce(experiment: Experiment, pending: int) -> None:
    trainings, notes = experiment.trainings, experiment.blocks.notes
    arms = dict.fromkeys(training.arm for training in trainings)
    doses = {arm: mean_dose([training.dose for training in trainings if training.arm == arm]) for arm in arms}
    size = doses.pop(first := trainings[0].arm)
    done = f", {len(trainings) - pending} already trained" if pending < len(trainings) else ""
    say(
        f"{experiment.name}: {counted(len(trainings), 'model')}{done}. The {first} arm trains on "
        f"{count(size['control_tokens'])} tokens in {count(size['blocks'])} blocks."
    )
    if notes["held_out_documents"]:
        say(f"  Left out, as part of the perplexity set: {counted(notes['held_out_documents'], 'document')}.")
    if templated := notes.get("templated"):
        say(f"  Read through the model's chat template: {counted(templated, 'conversation')}.")
    if plain := notes.get("untemplated"):
        cause = (
            "its chat template refuses them"
            if experiment.start.tokenizer.chat_template
            else "it has no chat template"
        )
        warn(f"The model reads {counted(plain, 'conversation')} as plain text, since {cause}.")
    for arm, dose in doses.items():
        say(f"  Dose of {arm}: {dose_line(dose)}.")
    for arm in (contrast.arm.name for contrast in experiment.contrasts):
        if arm in doses and doses[arm]["low"]:
            warn(low_dose_warning(arm, doses[arm], experiment.start.setup.focus))
