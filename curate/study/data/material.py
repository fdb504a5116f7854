"""What a study's arms are made from, whichever model they train: ledgers of one input, or whole corpora."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from curate.store.folder import RunFolder
from curate.study.data.blocks import drawn_for
from curate.study.data.dry_runs import Ledgers
from curate.study.data.texts import PartialDose, Text, weighs
from curate.study.design import Corpora, Study, Treatment
from curate.study.study_results import WhatWasDone


@dataclass(frozen=True)
class Compared:
    """A treatment, and the names of the arms that go with it."""

    treatment: Treatment
    targets: tuple[str, ...]
    about: WhatWasDone
    placebo: str | None = None
    # The groups from whose sentences the placebo draws. With none, it draws from all the text.
    matched_to: tuple[str, ...] = ()
    doses: dict[str, float] = field(default_factory=dict)

    @property
    def arms(self) -> list[str]:
        return [self.treatment.name, *filter(None, [self.placebo]), *self.doses]


@dataclass(frozen=True)
class Material:
    text: Text
    compared: list[Compared]
    # The treated corpus, where it is not made from `text`.
    other: Text | None = None

    @property
    def alone(self) -> bool:
        """Whether one corpus is trained on, and its control is the untrained model."""
        return not (self.text.runs or self.other)

    @property
    def arms(self) -> list[str]:
        return [arm for own in self.compared for arm in own.arms]


def material_of_corpora(study: Study, corpora: Corpora) -> Material:
    treated = Text.of_corpus(corpora.treated, study.text_column, corpora.weights)
    about: WhatWasDone = {"steps": [], "corpus": None}
    compared = [Compared(study.treatments[0], corpora.targets, about)]
    if corpora.control is None:
        return Material(treated, compared)
    return Material(Text.of_corpus(corpora.control, study.text_column, corpora.weights), compared, treated)


def material_of_ledgers(ledgers: Sequence[Ledgers], seeds: Sequence[int]) -> Material:
    partial: dict[str, PartialDose] = {}
    runs: dict[str, RunFolder] = {}
    compared = []
    for own in ledgers:
        name = own.treatment.name
        doses = {f"{name}-dose-{100 * share:g}": share for share in own.treatment.doses}
        # Each seed rounds the weights by its own lots.
        tables = [drawn_for(name, seed) for seed in seeds if weighs(own.treated)] or [name]
        runs |= dict.fromkeys(tables, own.treated)
        runs |= {drawn_for(own.placebo_name, seed): run for seed, run in own.placebos.items()}
        partial |= {
            drawn_for(arm, seed): PartialDose(name if name in runs else drawn_for(name, seed), share, seed)
            for arm, share in doses.items()
            for seed in seeds
        }
        placebo = own.placebo_name if own.has_placebo else None
        compared.append(Compared(own.treatment, own.targets, own.about(), placebo, own.matched_to, doses))
    return Material(Text.of_runs(runs, partial), compared)
