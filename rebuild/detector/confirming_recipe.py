"""The recipe for the accurate detector: two large encoders, trained and calibrated on top of a small detector."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from curate.base.console import progress, say
from curate.detect.finetune.examples import Examples
from curate.detect.finetune.fit import Schedule, Stages
from curate.detect.finetune.networks import DebertaNetwork
from curate.detect.labels.evaluation import evaluate, headline
from curate.detect.labels.rows import Row
from curate.detect.neural.cascade import Cascade, verdict_of
from curate.detect.neural.confirmed import Confirmed, as_screen, log_odds_of
from curate.detect.neural.confirming_encoder import ConfirmingEncoder
from curate.detect.neural.deberta import DEBERTA_BASE, DEBERTA_LARGE, Deberta
from curate.detect.neural.detector_files import (
    ConfirmingSettings,
    SecondReading,
    Stage,
    StoredWeights,
    read_detector,
    write_confirming,
    write_detector,
)
from curate.detect.neural.minilm import Weights
from curate.detect.neural.small_encoder import flag_logit
from curate.detect.neural.tokens import DebertaPieces
from curate.text.lexicon.groups import Lexicon
from rebuild.detector.calibrate import DENIAL_CHANCE, logistic_fit, thresholds_for
from rebuild.detector.small_recipe import Splits

SCHEDULE = Schedule(epochs=3, learning_rate=5e-4, negatives=1.3, written=0.12)
LARGER_LEARNING_RATE = 4e-4
# These pass a quarter of the validation rows to the large encoder; passing a third adds under 0.005 to F1.
SCREEN_GATE, SMALL_GATE = 0.02, 0.04
# This passes two fifths of those on to the larger one; passing more adds nothing to F1.
LARGE_GATE = 0.15
# Set for precision on news and web rows, by benchmarks/detector_web.py.
LOWEST_THRESHOLD = 0.6


def add_confirming(
    start: Path, folder: Path, lexicon: Lexicon, own: Sequence[Row] = (), seed: int = 0
) -> None:
    settings, small_weights = read_detector(start)
    small = Cascade(str(start), as_screen(settings, SCREEN_GATE), small_weights)
    for row in own:
        small.check_group(row.group)
    splits, tokenizer = Splits.read(), DebertaPieces(DEBERTA_BASE.tokenizer_file())

    examples = Examples([*splits.training, *splits.written, *own], settings.groups, tokenizer)
    schedule, groups = replace(SCHEDULE, seed=seed), len(settings.groups)
    weights = StoredWeights.of(
        large=_tuned(DEBERTA_BASE, examples, groups, schedule),
        larger=_tuned(DEBERTA_LARGE, examples, groups, replace(schedule, learning_rate=LARGER_LEARNING_RATE)),
    )

    say(f"Calibrating on {len(splits.validation):,} validation rows")
    large = _calibrated(small, weights, Examples(splits.validation, settings.groups, tokenizer))
    tested = evaluate(Confirmed(str(folder), (settings, small_weights), large, weights), splits.test, lexicon)
    write_confirming(folder, replace(large, measured=headline(tested)), weights)
    write_detector(folder, settings, small_weights)


def _tuned(deberta: Deberta, examples: Examples, groups: int, schedule: Schedule) -> Weights:
    torch.manual_seed(schedule.seed)
    network = DebertaNetwork(deberta.weights(), deberta.heads, groups).quickened()
    stages = Stages(network, f"{deberta.repo}, seed {schedule.seed}")
    stages.run(examples, schedule)
    return stages.weights()


def _calibrated(small: Cascade, weights: StoredWeights, validation: Examples) -> ConfirmingSettings:
    groups = small.settings.groups
    log_odds = np.array([small.verdicts([row.text], row.group)[0].log_odds for row in validation.rows])
    large, log_odds = _fit_rereading(
        ConfirmingEncoder(DEBERTA_BASE, weights), SMALL_GATE, log_odds, validation, groups
    )
    larger, log_odds = _fit_rereading(
        ConfirmingEncoder(DEBERTA_LARGE, weights), LARGE_GATE, log_odds, validation, groups
    )
    thresholds = thresholds_for(expit(log_odds), validation, groups, LOWEST_THRESHOLD)
    return ConfirmingSettings(
        SCREEN_GATE,
        None,
        SMALL_GATE,
        SMALL_GATE,
        *large,
        thresholds,
        DENIAL_CHANCE,
        larger=SecondReading(LARGE_GATE, *larger),
    )


def _fit_rereading(
    encoder: ConfirmingEncoder,
    gate: float,
    log_odds: NDArray[np.float64],
    validation: Examples,
    groups: Sequence[str],
) -> tuple[tuple[float, float, dict[str, float]], NDArray[np.float64]]:
    """How to join the encoder's answers to `log_odds`, and the log-odds once they are joined."""
    rows, reread, logits = validation.rows, np.flatnonzero(log_odds >= log_odds_of(gate)).tolist(), []
    with progress("Scoring", len(reread)) as advance:
        for number in reread:
            logits.append(encoder.logits(rows[number].text, rows[number].group)[validation.groups[number]])
            advance(1)
    outputs = np.column_stack([log_odds[reread], list(map(flag_logit, logits))])
    fit = logistic_fit(outputs, validation.groups[reread], validation.positive[reread], groups)
    stage, updated = Stage(*fit), log_odds.copy()
    for number, both, answer in zip(reread, outputs, logits, strict=True):
        updated[number] = verdict_of(stage.log_odds(rows[number].group, *both), answer).log_odds
    return fit, updated
