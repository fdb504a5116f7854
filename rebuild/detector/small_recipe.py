"""The whole recipe for the shipped detector, from the pretrained encoder and the labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from curate.base.console import say
from curate.corpus.public.benchmarks import benchmark_sentences
from curate.detect.finetune.adapt import raw_outputs
from curate.detect.finetune.examples import Examples, in_validation
from curate.detect.finetune.fit import Schedule, Stages
from curate.detect.finetune.networks import Network
from curate.detect.labels.evaluation import evaluate, headline
from curate.detect.labels.model_written import written_rows
from curate.detect.labels.rows import Row
from curate.detect.labels.wikipedia import wikipedia_test_rows
from curate.detect.neural.cascade import Cascade, Models
from curate.detect.neural.detector_files import Settings, StoredWeights, write_detector
from curate.detect.neural.minilm import pretrained_file, pretrained_weights
from curate.detect.neural.tokens import WordPieces
from curate.text.lexicon.groups import Lexicon
from rebuild.detector.calibrate import DENIAL_CHANCE, calibrate
from rebuild.detector.fit_screen import fit_screen
from rebuild.detector.labelled import held_out_rows, prose_rows, wikipedia_training_rows
from rebuild.detector.teacher import taught

# Written rows come first: there are many, and they teach the words and the turns of meaning.
WRITTEN = Schedule(epochs=2, learning_rate=1.5e-3)
# Real rows then teach where the line falls. The mean of two runs from one start does better than either.
ROUNDS = (
    [Schedule(3, 1e-3, negatives=1.5, written=0.2, omitted=0.1, seed=seed) for seed in (1, 2)],
    [Schedule(4, 1e-3, negatives=1.5, written=0.15, omitted=0.1, seed=seed) for seed in (3, 4)],
)
# A third round on the labels adds nothing on the validation split; one on the teacher's answers adds 0.02 to F1.
TAUGHT_ROUND = [Schedule(3, 1e-3, negatives=2.0, written=0.15, omitted=0.1, seed=seed) for seed in (5, 6)]


class Splits(NamedTuple):
    training: list[Row]
    written: list[Row]
    validation: list[Row]
    test: list[Row]

    @classmethod
    def read(cls) -> "Splits":
        wikipedia = wikipedia_training_rows()
        return cls(
            [row for row in wikipedia if not in_validation(row)],
            unlike_any_evaluation([*written_rows(), *prose_rows()]),
            [row for row in wikipedia if in_validation(row)],
            wikipedia_test_rows(),
        )


def rebuild(folder: Path, lexicon: Lexicon, own: Sequence[Row] = (), seed: int = 0) -> None:
    splits = Splits.read()
    training, written = splits.training, splits.written
    everything = [*training, *written, *own]
    groups = list(dict.fromkeys([*sorted({row.group for row in training}), *(row.group for row in own)]))
    tokenizer, base = WordPieces(pretrained_file("tokenizer.json")), pretrained_weights()

    torch.manual_seed(seed)
    network = Network(base, len(groups)).quickened()
    added_groups = len(groups) - len({row.group for row in training})
    stages = Stages(network, f"seed {seed}" + (f", {added_groups} more groups" if added_groups else ""))

    examples = Examples(everything, groups, tokenizer)

    stages.run(Examples(written, groups, tokenizer), replace(WRITTEN, seed=seed))
    rounds = [*((examples, branches) for branches in ROUNDS), (taught(examples, training), TAUGHT_ROUND)]
    for learned, branches in rounds:
        stages.average(learned, [replace(branch, seed=branch.seed + seed) for branch in branches])
    say("Training the screen")
    screen = fit_screen(examples, base["words"], len(groups), seed)
    weights = StoredWeights.of(screen=screen, encoder=stages.weights())
    trained_on = dict(Counter(row.stratum for row in everything))
    write_calibrated(folder, weights, groups, trained_on, DENIAL_CHANCE, splits, lexicon)


def write_calibrated(
    folder: Path,
    weights: StoredWeights,
    groups: list[str],
    trained_on: dict[str, int],
    denial_chance: float,
    splits: Splits,
    lexicon: Lexicon,
) -> None:
    """Calibrate on the validation split, and store the detector with its figures on the test split."""
    models = Models(weights)
    validation = Examples(splits.validation, groups, models.tokenizer)
    say(f"Calibrating on {len(validation):,} validation rows")
    calibration, thresholds = calibrate(raw_outputs(models, validation), validation, groups)
    settings = Settings(groups, calibration, thresholds, trained_on, denial_chance=denial_chance)
    tested = evaluate(Cascade(str(folder), settings, weights), splits.test, lexicon)
    write_detector(folder, replace(settings, measured=headline(tested)), weights)


def unlike_any_evaluation(rows: Sequence[Row]) -> list[Row]:
    """A short sentence can equal one of StereoSet's or CrowS-Pairs' by chance."""
    barred = {_letters(text) for text in (*benchmark_sentences(), *(row.text for row in held_out_rows()))}
    return [row for row in rows if _letters(row.text) not in barred]


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())
