"""The recipe for the fast detector: a trained one is pruned, and learns again what that cost it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.labels import Row
from curate.detect.pretrained import Weights, pretrained_file, pretrained_weights
from curate.detect.pruning import narrowed, unread_pieces
from curate.detect.stored import Settings, StoredWeights, read_detector
from curate.detect.tokens import WordPieces
from curate.detect.training.examples import Examples
from curate.detect.training.fit_encoder import Schedule
from curate.detect.training.network import Network
from curate.detect.training.prune import choose_pruning
from curate.detect.training.recast import recast_answers
from curate.detect.training.recipe import Splits, write_calibrated
from curate.detect.training.stages import Stages, mean_weights
from curate.detect.training.teacher import taught
from curate.text.lexicon import Lexicon

# One long round does worse on the validation split than these short ones, of which the last few are averaged.
ROUNDS = (
    [Schedule(1, 7e-4, negatives=1.5, written=0.2, recast=0.5, seed=seed) for seed in (7, 8)],
    [Schedule(1, 7e-4, negatives=2.0, written=0.2, recast=0.3, seed=seed) for seed in (9, 10)],
    [Schedule(1, 7e-4, negatives=2.5, written=0.2, recast=0.2, omitted=0.1, seed=seed) for seed in (11, 12)],
    [Schedule(1, 7e-4, negatives=2.5, written=0.2, recast=0.2, omitted=0.1, seed=seed) for seed in (13, 14)],
)
AVERAGED_ROUNDS = 3
# On the validation split this drops half as many denials as the default's 0.1, at the same F1.
DENIAL_CHANCE = 0.07


def make_fast(start: Path, folder: Path, lexicon: Lexicon, own: Sequence[Row] = (), seed: int = 0) -> None:
    settings, whole = read_detector(start)
    if whole.part("pruning"):
        raise CurateError(f"The detector in {start} is pruned already. Give --start one that is not.")
    splits, base, groups = Splits.read(), pretrained_weights(), settings.groups
    labelled = [*splits.training, *splits.written, *own]
    _check_groups(start, settings, labelled)

    pieces = WordPieces(pretrained_file("tokenizer.json"))
    network = Network(base, len(groups))
    network.load(whole.part("encoder"))
    examples = taught(Examples(labelled, groups, pieces), splits.training)
    pruning = choose_pruning(network.eval(), examples, pieces, seed)

    pieces, recast = WordPieces(pretrained_file("tokenizer.json"), unread_pieces(pruning)), recast_answers()
    examples = taught(Examples([*labelled, *recast], groups, pieces), splits.training, recast=recast)
    pruned = Network(narrowed(base, pruning), len(groups)).quickened()
    pruned.load(narrowed(whole.part("encoder"), pruning))
    encoder = _retrained(Stages(pruned, f"{whole.sha256}, seed {seed}"), examples, seed)

    # The recast rows make the screen no better, so it stays.
    weights = StoredWeights.of(screen=whole.part("screen"), encoder=encoder, pruning=pruning)
    trained_on = dict(Counter(row.stratum for row in examples.rows))
    write_calibrated(folder, weights, groups, trained_on, DENIAL_CHANCE, splits, lexicon)


def _check_groups(start: Path, settings: Settings, rows: Sequence[Row]) -> None:
    known, given = set(settings.groups), {row.group for row in rows}
    if new := sorted(given - known):
        raise CurateError(
            f"The detector in {start} was never trained on {new[0]}. "
            "Train it on your rows without --fast first, and give that folder as --start."
        )
    if missing := sorted(known - given):
        raise CurateError(
            f"The detector in {start} would forget {missing[0]}, for which there are no rows. "
            "Give the files that it learned from."
        )


def _retrained(stages: Stages, examples: Examples, seed: int) -> Weights:
    trained = []
    for branches in ROUNDS:
        stages.average(examples, [replace(branch, seed=branch.seed + seed) for branch in branches])
        trained.append(stages.weights())
    return mean_weights(trained[-AVERAGED_ROUNDS:])
