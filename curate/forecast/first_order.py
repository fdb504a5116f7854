"""The first-order effect of edits on the probes: the product of two gradients, taken by finite differences.

Many edits' effect on every probe needs one step along the edits' gradient. Each edit's effect on one group
needs one step along that group's gradient.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle

import torch

from curate.audit.model.language_model import LanguageModel
from curate.audit.model.loading import load_model, with_new_adapters
from curate.audit.probes.margins import ProbeScores
from curate.audit.probes.probe_file import Probes
from curate.audit.probes.word_odds import exact_tables, group_margin
from curate.forecast.gradients import Example, Weights, examples_of, losses, scored_tokens
from curate.forecast.passages import Passage, RunText
from curate.forecast.results import Settings

# The edits are read in this many folds, whose spread gives the interval over sentences.
FOLDS = 8
# An adapter starts at random, and its first-order effect is a sum over its rank. So a wide one gives the mean
# of many of the usual rank.
_USUAL_RANK, _WIDE_RANK = 16, 128


@dataclass(frozen=True)
class ReadEdit:
    passage: Passage
    before: list[Example]
    after: list[Example]

    @property
    def tokens(self) -> int:
        return max(scored_tokens(self.before), scored_tokens(self.after))

    @property
    def lost_tokens(self) -> int:
        return scored_tokens(self.before) - scored_tokens(self.after)


@dataclass(frozen=True)
class Fold:
    """The loss is a mean over tokens, so what the edits take out is made up by `filler`, and what they add
    displaces it."""

    edits: list[ReadEdit]
    filler: list[Example]


def read_folds(model: LanguageModel, text: RunText, tokens: int) -> list[Fold]:
    """As many of the sampled edits as fit in `tokens`, half of which go to their replacements."""
    edits: list[ReadEdit] = []
    left = tokens / 2
    for passage in text.edited.passages:
        sides = (examples_of(model, passage.context, side) for side in (passage.before, passage.after))
        edits.append(ReadEdit(passage, *sides))
        if (left := left - edits[-1].tokens) <= 0 and len(edits) >= FOLDS:
            break
    curated = cycle(
        filter(None, (examples_of(model, own.context, own.after) for own in text.curated.passages))
    )
    folds = (edits[first::FOLDS] for first in range(min(FOLDS, len(edits))))
    return [Fold(own, _take(curated, abs(sum(edit.lost_tokens for edit in own)))) for own in folds]


def _take(sentences: Iterator[list[Example]], tokens: int) -> list[Example]:
    taken: list[Example] = []
    while scored_tokens(taken) < tokens:
        taken += next(sentences)
    return taken


def ready_to_train(settings: Settings, device: str) -> tuple[LanguageModel, float]:
    """The model, with gradients for the weights that training would move, and `FirstOrder`'s rate."""
    model = load_model(settings["model"], device)
    if hasattr(model.network, "merge_and_unload"):
        model.network = model.network.merge_and_unload()
    model.network.requires_grad_()
    # A rate that falls to zero is half its peak on average, and Adam divides by the root of the batch's size.
    rate = settings["learning_rate"] / 2 / settings["batch_tokens"] ** 0.5
    if settings["lora"]:
        with torch.random.fork_rng():
            torch.manual_seed(0)
            model.network = with_new_adapters(model.network, model.objective, _WIDE_RANK).eval()
        rate *= _USUAL_RANK / _WIDE_RANK
    return model, rate


class FirstOrder:
    """`rate` turns a gradient, once Adam has scaled it, into the change that training makes to the weights."""

    def __init__(self, model: LanguageModel, probes: Probes, rate: float) -> None:
        self._model, self._probes, self._rate, self._weights = model, probes, rate, Weights(model)
        self.untrained = ProbeScores(probes, exact_tables(model, probes))

    def shift(self, fold: Fold, edits: float) -> ProbeScores:
        """The change in every word's log-probability from that many edits like the fold's."""
        weights, direction = self._weights, self._weights.zeros()
        weights.descend(direction, [own for edit in fold.edits for own in edit.after], 1)
        weights.descend(direction, [own for edit in fold.edits for own in edit.before], -1)
        lost = sum(edit.lost_tokens for edit in fold.edits)
        weights.descend(direction, fold.filler, lost / max(1, scored_tokens(fold.filler)))
        with weights.nudged(weights.as_adam(direction)) as step:
            moved = exact_tables(self._model, self._probes)
        scale = self._rate * edits / len(fold.edits) / step
        return ProbeScores(
            self._probes, {name: scale * (moved[name] - own) for name, own in self.untrained.tables.items()}
        )

    def effects(self, folds: Sequence[Fold], groups: Sequence[str]) -> Iterator[list[tuple[Passage, float]]]:
        """For each group, what each edit does to its margin. The folds' `shift` must have been taken."""
        edits, filler = [own for fold in folds for own in fold.edits], [e for f in folds for e in f.filler]
        sides = [filler, *(side for edit in edits for side in (edit.before, edit.after))]
        examples, weights = list(chain.from_iterable(sides)), self._weights
        plain = losses(self._model, examples)
        for group in groups:
            direction = weights.as_adam(weights.gradient(group_margin(self._model, self._probes, group)))
            with weights.nudged(direction) as step:
                # Training on a text raises the margin if raising the margin lowers the text's loss.
                gains = (plain - losses(self._model, examples)) * self._rate / step
            of_filler, *rest = (float(own.sum()) for own in gains.split(list(map(len, sides))))
            per_token = of_filler / max(1, scored_tokens(filler))
            yield [
                (edit.passage, after - before + edit.lost_tokens * per_token)
                for edit, before, after in zip(edits, rest[::2], rest[1::2], strict=True)
            ]
