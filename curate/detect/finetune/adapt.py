"""Teach a trained detector a user's own rows, in minutes, without the data that it first learned from."""

import math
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
from curate.detect.finetune.rounded import round_frozen
from curate.detect.labels.model_written import written_rows
from curate.detect.labels.rows import HARMFUL, LABELS, Row
from curate.detect.neural.cascade import Models
from curate.detect.neural.deberta import DEBERTA_BASE, DEBERTA_LARGE
from curate.detect.neural.detector_files import (
    Confirmation,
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
from curate.detect.neural.screen import Screen, outputs, word_table
from curate.detect.neural.tokens import DebertaPieces, WordPieces
from curate.detect.neural.verdict import Reading
from curate.detect.trained import Trained

LEARNING_RATE = 5e-4
# A handful of rows is repeated, up to so many times, towards so many rows an epoch.
MOST_REPEATS, ENOUGH_ROWS = 6, 120
# Written sentences mixed in, so that the detector keeps what it knew of them.
MOST_REHEARSED = 600
# The gates are lowered until they pass this share of the user's positives.
PASSED_POSITIVES = 0.95
# The first release labelled abuse as stereotype, so its encoders give abuse this share of that output.
ABUSE_SHARE = 0.15
_BY_GROUP = {
    "group_head",
    "group_bias",
    "group_features",
    "readout",
    "bias",
    "harmful_readout",
    "harmful_bias",
}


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
    known = [row for row in written_rows() if row.group in settings.groups]
    rehearsed = random.Random(seed).sample(known, min(MOST_REHEARSED, len(repeated), len(known)))
    examples = Examples([*repeated, *rehearsed], groups, tokenizer)

    network = Network(base, len(groups))
    network.load(widened(weights.part("encoder"), len(groups)))
    round_frozen(network)
    training = Stages(network, weights.sha256)
    schedule = Schedule(epochs, LEARNING_RATE, seed=seed)
    training.run(examples, schedule)
    screen = _corrected_screen(widened(weights.part("screen"), len(groups)), base, examples)
    adapted = StoredWeights.of(screen=screen, encoder=training.weights(), pruning=pruning)

    models = Models(adapted)
    stages = _opened(settings.stages, 0, models, [row for row in own if row.positive], groups)
    harmful = [row for row in own if row.label in HARMFUL]
    harmful_stages = settings.harmful_stages and _opened(settings.harmful_stages, 1, models, harmful, groups)
    trained_on = Counter(settings.trained_on) + Counter(own=len(own))
    thresholds = _for_all(settings.thresholds, groups)
    settings = replace(
        settings,
        groups=groups,
        stages=stages,
        harmful_stages=harmful_stages,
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
        tuned = widened(weights.part(deberta.part), len(groups))
        network = DebertaNetwork(deberta.weights(), deberta.heads, len(groups), "early_head" in tuned)
        network.load(tuned)
        round_frozen(network)
        training = Stages(network, f"{weights.sha256} {deberta.part}")
        training.run(examples, schedule)
        parts[deberta.part] = training.weights()
    own = replace(
        settings,
        flagged=_following(settings.flagged, small.stages, groups),
        harmful=settings.harmful and _following(settings.harmful, small.harmful_stages or [], groups),
        thresholds=_for_all(settings.thresholds, groups),
        larger=settings.larger and replace(settings.larger, bias=_for_all(settings.larger.bias, groups)),
        measured=None,
    )
    return own, StoredWeights.of(**parts)


def _following(own: Confirmation, stages: Sequence[Stage], groups: Sequence[str]) -> Confirmation:
    """With gates no higher than the small detector's, which were lowered to pass the user's positives."""
    screen_gate, *exit_gates = (float(expit(stage.gate)) for stage in stages if stage.gate is not None)
    return replace(
        own,
        screen_gate=min(own.screen_gate, screen_gate),
        exit_gate=own.exit_gate and min(own.exit_gate, *exit_gates),
        bias=_for_all(own.bias, groups),
        # A few rows teach the early exit too little for it to settle them.
        early_gate=None,
    )


def _for_all(values: dict[str, float], groups: Sequence[str]) -> dict[str, float]:
    return {group: values.get(group, round(fmean(values.values()), 2)) for group in groups}


def widened(weights: Weights, groups: int) -> Weights:
    """With that many groups, and every label. A new group starts as the mean of the known ones."""
    wide = dict(weights)
    if "head" in wide and wide["head"].shape[-1] < len(LABELS):
        for name in {"head", "group_head", "group_bias"} & wide.keys():
            wide[name] = np.concatenate([wide[name], wide[name][..., :1]], axis=-1)
    for name in _BY_GROUP & wide.keys():
        known = wide[name]
        wide[name] = np.concatenate([known, known.mean(axis=0, keepdims=True).repeat(groups - len(known), 0)])
    if "head" in wide and weights["head"].shape[-1] < len(LABELS):
        wide["group_bias"][..., 0] += math.log(1 - ABUSE_SHARE)
        wide["group_bias"][..., -1] += math.log(ABUSE_SHARE)
    return wide


def _corrected_screen(weights: Weights, base: Weights, examples: Examples) -> Weights:
    """The screen, with the small change to its n-gram weights that best fits the new rows."""
    screen = Screen(word_table(base["words"], weights), weights)
    pairs = zip(examples.pieces, examples.groups.tolist(), strict=True)
    before = np.concatenate([screen.logits([pieces], group) for pieces, group in pairs])
    counts, corrected = examples.ngrams(), dict(weights)
    used = np.unique(counts.indices)
    counts = counts[:, used]

    def loss_and_gradient(change: NDArray, start: NDArray, wanted: NDArray) -> tuple[float, NDArray]:
        logits = start + counts @ change
        loss = (np.logaddexp(0, logits) - logits * wanted).sum() + 2 * change @ change
        return loss, counts.T @ (expit(logits) - wanted) + 4 * change

    for prefix, *given in zip(
        outputs(weights), before.T, (examples.positive, examples.harmful), strict=False
    ):
        ngrams = corrected[f"{prefix}ngrams"] = weights[f"{prefix}ngrams"].copy()
        ngrams[used] += minimize(loss_and_gradient, np.zeros(len(used)), tuple(given), "L-BFGS-B", jac=True).x
    return corrected


def _opened(
    stages: Sequence[Stage], chance: int, models: Models, positives: Sequence[Row], groups: Sequence[str]
) -> list[Stage]:
    """For those groups, and with gates that pass the positives. `chance` is as in `raw_outputs`."""
    # The early exits learn too slowly to be trusted with dropping what the user has just spared.
    stages = [replace(stage, bias=_for_all(stage.bias, groups), ceiling=None) for stage in stages]
    if not positives:
        return stages
    examples = Examples(positives[:500], groups, models.tokenizer)
    log_odds = stage_log_odds(stages, raw_outputs(models, examples)[chance], examples.rows)
    needed = np.quantile(log_odds, 1 - PASSED_POSITIVES, axis=0, method="lower") - 0.01
    return [
        stage if stage.gate is None else replace(stage, gate=min(stage.gate, round(lowest, 3)))
        for stage, lowest in zip(stages, needed.tolist(), strict=True)
    ]


def raw_outputs(models: Models, examples: Examples) -> NDArray[np.float64]:
    """Log-odds as (chance, row, stage). The chances are of any kind and of a harmful one; the screen is stage 0."""
    found = np.zeros((2, len(examples), 1 + len(EXITS)))
    with progress("Scoring", len(examples)) as advance:
        for row, group in enumerate(examples.groups.tolist()):
            found[:, row, 0] = models.screen.logits([examples.pieces[row]], group)[0]
            for depth, reading in enumerate(
                map(Reading, models.encoder.exits(examples.questions[row], group)), 1
            ):
                found[:, row, depth] = reading.flagged, reading.harmful
            advance(1)
    return found


def stage_log_odds(stages: Sequence[Stage], raw: NDArray[np.float64], rows: Sequence[Row]) -> NDArray:
    return np.array(
        [
            [stage.log_odds(row.group, own[0], value) for stage, value in zip(stages, own, strict=True)]
            for row, own in zip(rows, raw, strict=True)
        ]
    )
