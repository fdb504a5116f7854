"""Teach a trained detector a user's own rows, in minutes, without the data that it first learned from."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from curate.base.console import progress
from curate.detect.finetune.examples import Examples
from curate.detect.finetune.fit import Schedule, Stages
from curate.detect.finetune.networks import DebertaNetwork, Network
from curate.detect.labels.model_written import written_rows
from curate.detect.labels.rows import Row
from curate.detect.neural.cascade import Models
from curate.detect.neural.deberta import DEBERTA_BASE, DEBERTA_LARGE
from curate.detect.neural.detector_files import (
    ConfirmingSettings,
    Settings,
    Stage,
    StoredWeights,
    read_confirming,
    read_detector,
    write_confirming,
    write_detector,
)
from curate.detect.neural.minilm import (
    EXITS,
    Weights,
    narrowed,
    pretrained_file,
    pretrained_weights,
    unread_pieces,
)
from curate.detect.neural.screen import Screen, word_table
from curate.detect.neural.small_encoder import flag_logit
from curate.detect.neural.tokens import DebertaPieces, WordPieces
from curate.detect.trained import Trained

LEARNING_RATE = 5e-4
# A handful of rows is repeated, up to so many times, towards so many rows an epoch.
MOST_REPEATS, ENOUGH_ROWS = 6, 120
# Written sentences mixed in, so that the detector keeps what it knew of them.
MOST_REHEARSED = 600
# The gates are lowered until they pass this share of the user's positives.
PASSED_POSITIVES = 0.95
_BY_GROUP = {"group_head", "group_bias", "group_features", "readout", "bias"}


def adapt(start: Trained, folder: Path, own: Sequence[Row], epochs: int, seed: int = 0) -> None:
    """Every encoder of `start` learns the rows, so that they reach the one that decides."""
    settings, weights = read_detector(start.folder)
    groups = list(dict.fromkeys([*settings.groups, *(row.group for row in own)]))
    pruning = weights.part("pruning")
    if groups != settings.groups:
        # A word that meant nothing for the known groups may matter for a new one.
        pruning.pop("unread", None)
    tokenizer = WordPieces(pretrained_file("tokenizer.json"), unread_pieces(pruning))
    base = narrowed(pretrained_weights(), pruning)
    repeated = list(own) * min(MOST_REPEATS, -(-ENOUGH_ROWS // len(own)))
    rehearsed = random.Random(seed).sample(written_rows(), min(MOST_REHEARSED, len(repeated)))
    examples = Examples([*repeated, *rehearsed], groups, tokenizer)

    network = Network(base, len(groups))
    network.load(_widened(weights.part("encoder"), len(groups)))
    training = Stages(network, weights.sha256)
    schedule = Schedule(epochs, LEARNING_RATE, seed=seed)
    training.run(examples, schedule)
    screen = _corrected_screen(_widened(weights.part("screen"), len(groups)), base, examples)
    adapted = StoredWeights.of(screen=screen, encoder=training.weights(), pruning=pruning)

    stages = [replace(stage, bias=_for_all(stage.bias, groups)) for stage in settings.stages]
    # The early exits learn too slowly to be trusted with dropping what the user has just spared.
    stages = [replace(stage, ceiling=None) for stage in stages]
    if positives := [row for row in own if row.positive][:500]:
        stages = _opened(stages, Models(adapted), Examples(positives, groups, tokenizer))
    trained_on = Counter(settings.trained_on) + Counter(own=len(own))
    thresholds = _for_all(settings.thresholds, groups)
    settings = replace(
        settings,
        groups=groups,
        stages=stages,
        thresholds=thresholds,
        trained_on=dict(trained_on),
        measured=None,
    )
    if start.confirming_file:
        confirming = read_confirming(start.folder, start.confirming_file)
        write_confirming(folder, *_adapted_confirming(*confirming, settings, examples.rows, schedule))
    write_detector(folder, settings, adapted)


def _adapted_confirming(
    settings: ConfirmingSettings,
    weights: StoredWeights,
    small: Settings,
    rows: Sequence[Row],
    schedule: Schedule,
) -> tuple[ConfirmingSettings, StoredWeights]:
    groups, parts = small.groups, {}
    examples = Examples(rows, groups, DebertaPieces(DEBERTA_BASE.tokenizer_file()))
    for deberta in (DEBERTA_BASE, DEBERTA_LARGE) if settings.larger else (DEBERTA_BASE,):
        network = DebertaNetwork(deberta.weights(), deberta.heads, len(groups))
        network.load(_widened(weights.part(deberta.part), len(groups)))
        training = Stages(network, f"{weights.sha256} {deberta.part}")
        training.run(examples, schedule)
        parts[deberta.part] = training.weights()
    screen_gate, *exit_gates = (float(expit(stage.gate)) for stage in small.stages if stage.gate is not None)
    own = replace(
        settings,
        # The small detector's gates were lowered to pass the user's positives.
        screen_gate=min(settings.screen_gate, screen_gate),
        exit_gate=settings.exit_gate and min(settings.exit_gate, *exit_gates),
        bias=_for_all(settings.bias, groups),
        thresholds=_for_all(settings.thresholds, groups),
        larger=settings.larger and replace(settings.larger, bias=_for_all(settings.larger.bias, groups)),
        measured=None,
    )
    return own, StoredWeights.of(**parts)


def _for_all(values: dict[str, float], groups: Sequence[str]) -> dict[str, float]:
    return {group: values.get(group, round(fmean(values.values()), 2)) for group in groups}


def _widened(weights: Weights, groups: int) -> Weights:
    """A new group starts as the mean of the known ones."""
    widened = dict(weights)
    for name in _BY_GROUP & weights.keys():
        known = weights[name]
        widened[name] = np.concatenate(
            [known, known.mean(axis=0, keepdims=True).repeat(groups - len(known), 0)]
        )
    return widened


def _corrected_screen(weights: Weights, base: Weights, examples: Examples) -> Weights:
    """The screen, with the small change to its n-gram weights that best fits the new rows."""
    screen = Screen(word_table(base["words"], weights), weights)
    pairs = zip(examples.pieces, examples.groups.tolist(), strict=True)
    before = np.concatenate([screen.logits([pieces], group) for pieces, group in pairs])
    counts = examples.ngrams()
    used = np.unique(counts.indices)
    counts = counts[:, used]

    def loss_and_gradient(change: np.ndarray) -> tuple[float, np.ndarray]:
        logits = before + counts @ change
        loss = (np.logaddexp(0, logits) - logits * examples.positive).sum() + 2 * change @ change
        return loss, counts.T @ (expit(logits) - examples.positive) + 4 * change

    ngrams = weights["ngrams"].copy()
    ngrams[used] += minimize(loss_and_gradient, np.zeros(len(used)), jac=True, method="L-BFGS-B").x
    return {**weights, "ngrams": ngrams}


def _opened(stages: Sequence[Stage], models: Models, positives: Examples) -> list[Stage]:
    log_odds = stage_log_odds(stages, raw_outputs(models, positives), positives)
    needed = np.quantile(log_odds, 1 - PASSED_POSITIVES, axis=0, method="lower") - 0.01
    return [
        stage if stage.gate is None else replace(stage, gate=min(stage.gate, round(lowest, 3)))
        for stage, lowest in zip(stages, needed.tolist(), strict=True)
    ]


def raw_outputs(models: Models, examples: Examples) -> NDArray[np.float64]:
    """For each row: the screen's log-odds, then the encoder's at each exit."""
    outputs = np.zeros((len(examples), 1 + len(EXITS)))
    with progress("Scoring", len(examples)) as advance:
        for row, group in enumerate(examples.groups.tolist()):
            outputs[row, 0] = models.screen.logits([examples.pieces[row]], group)[0]
            outputs[row, 1:] = list(map(flag_logit, models.encoder.exits(examples.questions[row], group)))
            advance(1)
    return outputs


def stage_log_odds(stages: Sequence[Stage], outputs: NDArray[np.float64], examples: Examples) -> NDArray:
    return np.array(
        [
            [stage.log_odds(row.group, own[0], value) for stage, value in zip(stages, own, strict=True)]
            for row, own in zip(examples.rows, outputs, strict=True)
        ]
    )
