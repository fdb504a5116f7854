"""The recipe for the accurate detector: a large encoder, trained and calibrated on top of a small detector."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from curate.base.console import progress, say
from curate.detect.cascade import Cascade, verdict_of
from curate.detect.encoder import flag_logit
from curate.detect.evaluate import evaluate, headline
from curate.detect.labels import Row
from curate.detect.large.accurate import Accurate, log_odds_of, unhurried
from curate.detect.large.encoder import LargeEncoder
from curate.detect.large.pretrained import DEBERTA_LARGE
from curate.detect.large.stored import LargeSettings, write_large
from curate.detect.large.tokens import LargePieces
from curate.detect.stored import StoredWeights, read_detector, write_detector
from curate.detect.training.calibrate import logistic_fit, thresholds_for
from curate.detect.training.examples import Examples
from curate.detect.training.fit_encoder import Schedule
from curate.detect.training.large_network import LargeNetwork
from curate.detect.training.recipe import Splits
from curate.detect.training.stages import Stages
from curate.text.lexicon import Lexicon

BASE = DEBERTA_LARGE
SCHEDULE = Schedule(epochs=3, learning_rate=4e-4, negatives=1.3, written=0.12)
# These pass a sixth of the validation rows to the large encoder; passing twice as many adds 0.01 to F1.
SCREEN_GATE, SMALL_GATE = 0.02, 0.04
# F1 on the validation split is level from 0.25 to here, and precision is best at this end.
LOWEST_THRESHOLD = 0.4


def add_large(start: Path, folder: Path, lexicon: Lexicon, own: Sequence[Row] = (), seed: int = 0) -> None:
    settings, small_weights = read_detector(start)
    small = Cascade(str(start), unhurried(settings, SCREEN_GATE), small_weights)
    for row in own:
        small.check_group(row.group)
    splits, tokenizer = Splits.read(), LargePieces(BASE.tokenizer_file())

    torch.manual_seed(seed)
    network = LargeNetwork(BASE.weights(), BASE.heads, len(settings.groups)).quickened()
    stages = Stages(network, f"{BASE.repo}, seed {seed}")
    examples = Examples([*splits.training, *splits.written, *own], settings.groups, tokenizer)
    stages.run(examples, replace(SCHEDULE, seed=seed))
    weights = StoredWeights.of(large=stages.weights())

    say(f"Calibrating on {len(splits.validation):,} validation rows")
    validation = Examples(splits.validation, settings.groups, tokenizer)
    large = _calibrated(small, LargeEncoder(BASE, weights), validation)
    tested = evaluate(Accurate(str(folder), (settings, small_weights), large, weights), splits.test, lexicon)
    write_large(folder, replace(large, measured=headline(tested)), weights)
    write_detector(folder, settings, small_weights)


def _calibrated(small: Cascade, encoder: LargeEncoder, validation: Examples) -> LargeSettings:
    groups, rows = small.settings.groups, validation.rows
    log_odds = np.array([small.verdicts([row.text], row.group)[0].log_odds for row in rows])
    reread, logits = np.flatnonzero(log_odds >= log_odds_of(SMALL_GATE)).tolist(), []
    with progress("Scoring", len(reread)) as advance:
        for number in reread:
            logits.append(encoder.logits(rows[number].text, rows[number].group)[validation.groups[number]])
            advance(1)
    outputs = np.column_stack([log_odds[reread], list(map(flag_logit, logits))])
    fit = logistic_fit(outputs, validation.groups[reread], validation.positive[reread], groups)
    settings = LargeSettings(BASE, SCREEN_GATE, SMALL_GATE, *fit, thresholds={})
    for number, both, own in zip(reread, outputs, logits, strict=True):
        log_odds[number] = verdict_of(settings.log_odds(rows[number].group, *both), own).log_odds
    thresholds = thresholds_for(expit(log_odds), validation, groups, LOWEST_THRESHOLD)
    return replace(settings, thresholds=thresholds)
