"""The whole recipe for the shipped detector, from the pretrained encoder and the labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from curate.base.console import say
from curate.corpus.benchmarks import benchmark_sentences
from curate.detect.cascade import Cascade, Models
from curate.detect.evaluate import evaluate, headline
from curate.detect.labels import Row
from curate.detect.pretrained import Weights, pretrained_file, pretrained_weights
from curate.detect.sources import wikipedia_rows
from curate.detect.stored import Settings, StoredWeights, write_detector
from curate.detect.tokens import WordPieces
from curate.detect.training.calibrate import calibrate, raw_outputs
from curate.detect.training.examples import Examples, in_validation
from curate.detect.training.fit_encoder import Schedule
from curate.detect.training.fit_screen import fit_screen
from curate.detect.training.network import Network
from curate.detect.training.stages import run_stages
from curate.detect.written import held_out_rows, written_rows
from curate.text.lexicon import Lexicon

# First the Wikipedia rows that were drawn without this model's help; then every row.
FIRST = Schedule(epochs=3, learning_rate=1.5e-3)
SECOND = Schedule(epochs=2, learning_rate=1e-3, seed=1)


def rebuild(folder: Path, lexicon: Lexicon, own: Sequence[Row] = (), seed: int = 0) -> None:
    wikipedia = wikipedia_rows("train")
    training = [row for row in wikipedia if not in_validation(row)]
    first = [row for row in training if row.stratum != "added"]
    everything = [*training, *unlike_any_evaluation(written_rows()), *own]
    groups = list(dict.fromkeys([*sorted({row.group for row in first}), *(row.group for row in own)]))
    tokenizer, base = WordPieces(pretrained_file("tokenizer.json")), pretrained_weights()
    examples = Examples(everything, groups, tokenizer)

    torch.manual_seed(seed)
    network = Network(base, len(groups))
    stages = [
        (Examples(first, groups, tokenizer), replace(FIRST, seed=FIRST.seed + seed)),
        (examples, replace(SECOND, seed=SECOND.seed + seed)),
    ]
    shape = "" if len(groups) == len({row.group for row in first}) else f", {len(groups)} groups"
    run_stages(network, stages, f"seed {seed}{shape}")
    say("Training the screen")
    weights = StoredWeights.of(fit_screen(examples, base["words"], len(groups), seed), parameters_of(network))

    validation = Examples([row for row in wikipedia if in_validation(row)], groups, tokenizer)
    say(f"Calibrating on {len(validation):,} validation rows")
    calibration, thresholds = calibrate(raw_outputs(Models(weights), validation), validation, groups)
    settings = Settings(groups, calibration, thresholds, dict(Counter(row.stratum for row in everything)))
    tested = evaluate(Cascade(str(folder), settings, weights), wikipedia_rows("test"), lexicon)
    write_detector(folder, replace(settings, measured=headline(tested)), weights)


def parameters_of(network: Network) -> Weights:
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def unlike_any_evaluation(rows: Sequence[Row]) -> list[Row]:
    """A short sentence can equal one of StereoSet's or CrowS-Pairs' by chance."""
    barred = {_letters(text) for text in (*benchmark_sentences(), *(row.text for row in held_out_rows()))}
    return [row for row in rows if _letters(row.text) not in barred]


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())
