"""The two encoders' rounds: what each learns from, and how fast."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

from curate.base.console import say
from curate.detect.finetune.adapt import widened
from curate.detect.finetune.networks import DebertaNetwork, Network
from curate.detect.neural.deberta import DEBERTA_BASE
from curate.detect.neural.detector_files import StoredWeights
from curate.detect.neural.minilm import Weights, pretrained_file, pretrained_weights
from curate.detect.neural.tokens import DebertaPieces, WordPieces
from rebuild.detector import fit_screen
from rebuild.detector.figures import Sample
from rebuild.detector.labelled import GROUPS, Example, reread
from rebuild.detector.learner import Learner
from rebuild.detector.rounds import Answers, Round, drawn_rows, run_round, training_rows
from rebuild.detector.stages import stage

# Quotas are of drops, associations, denials and clean rows.
CONFIRMING_ROUNDS = (
    Round(
        labels=1,
        quotas={
            "web": (2000, 700, 400, 2600),
            "forum": (900, 60, 130, 500),
            "wikipedia": (450, 450, 80, 900),
            "prose": (100, 30, 60, 60),
            "template": (40, 0, 40, 20),
        },
        rate=4e-4,
        seed=1,
    ),
    # Real rows hold few slurs, and few blunt sentences about things (white wine). Written ones bring them.
    Round(
        labels=2,
        quotas={
            "web": (1300, 650, 370, 3900),
            "forum": (600, 40, 80, 450),
            "wikipedia": (700, 550, 130, 1500),
            "written": (1200, 40, 330, 850),
            "recast": (250, 0, 50, 400),
            "prose": (100, 30, 40, 60),
        },
        rate=4e-4,
        seed=2,
    ),
)

# The small encoder learns the labels blended with the confirming one's answers.
SMALL_ROUNDS = tuple(
    Round(
        labels=2,
        quotas={
            "web": (1300, 1300, 370, 6000),
            "forum": (1110, 100, 130, 800),
            "wikipedia": (900, 1100, 200, 2500),
            "written": (1200, 40, 450, 800),
            "recast": (300, 0, 80, 600),
            "prose": (300, 100, 150, 250),
            "template": (150, 0, 150, 50),
        },
        rate=rate,
        seed=seed,
        taught=0.4,
    )
    for seed, rate in ((11, 1e-3), (12, 8e-4))
)
# A second pass over the real positives starts to learn them by heart, and wears away what the starting weights
# knew of associations. So this round goes on from the mean of all the weights so far, slowly, on softer targets.
LAST_ROUND = Round(
    labels=2,
    quotas={
        "web": (600, 300, 250, 1400),
        "forum": (250, 20, 50, 150),
        "wikipedia": (350, 550, 130, 1100),
        "written": (900, 20, 250, 650),
        "recast": (80, 0, 30, 100),
        "prose": (120, 50, 100, 80),
    },
    rate=2e-4,
    seed=3,
    taught=0.3,
)
# The small encoder still misses slurs and blunt sentences that the confirming one catches. Each slur had come up
# about four times, and the teacher answered before it knew them. So the templates are filled more often, untaught.
SMALL_LAST_ROUND = Round(
    labels=3,
    quotas={
        "web": (900, 400, 250, 1800),
        "forum": (900, 30, 100, 400),
        "wikipedia": (400, 450, 100, 1000),
        "written": (5000, 100, 1500, 2200),
        "recast": (150, 0, 40, 150),
        "prose": (500, 100, 150, 300),
    },
    rate=6e-4,
    seed=13,
)
# The fourth lot holds the detector's own near misses in real documents, second readings, slurs in plain
# sentences, and harmless sentences that look like drops. The confirming encoder also gains its early exit.
MINED_ROUND = Round(
    labels=4,
    quotas={
        "mined": (500, 120, 80, 700),
        "contrast": (1200, 0, 220, 1020),
        "slurred": (250, 0, 0, 0),
        "web": (380, 250, 150, 500),
        "forum": (330, 20, 40, 180),
        "wikipedia": (220, 300, 70, 380),
        "written": (100, 20, 150, 150),
        "recast": (20, 0, 10, 100),
        "prose": (30, 30, 40, 30),
    },
    rate=2.5e-4,
    seed=4,
)
SMALL_MINED_ROUND = Round(
    labels=4,
    quotas={
        "mined": (600, 200, 100, 1300),
        "contrast": (1750, 0, 220, 1020),
        "slurred": (600, 0, 0, 0),
        "web": (900, 450, 200, 1500),
        "forum": (550, 30, 60, 250),
        "wikipedia": (600, 500, 80, 900),
        "written": (500, 40, 400, 300),
        "recast": (60, 0, 30, 200),
        "prose": (100, 50, 80, 80),
    },
    rate=5e-4,
    seed=14,
    taught=0.4,
)
# The weights go this share of the way to that round's, which keeps more of what they knew.
MINED_SHARE = 0.6
# The early exit is fitted on rows like those that reach the confirming encoder.
EARLY_ROWS = Round(
    labels=4,
    quotas={
        "mined": (250, 40, 20, 600),
        "web": (250, 60, 60, 350),
        "wikipedia": (150, 60, 30, 300),
        "forum": (150, 0, 20, 40),
        "contrast": (250, 0, 40, 150),
        "written": (150, 0, 30, 50),
        "slurred": (80, 0, 0, 0),
    },
    rate=0,
    seed=5,
)
START = Path(__file__).with_name("start")


def trained(
    rows: Sequence[Example], earlier: tuple[StoredWeights, StoredWeights] | None = None
) -> tuple[StoredWeights, StoredWeights]:
    """The small detector's weights, and the confirming encoder's. `earlier` are those of the first rounds."""
    first_small, first_large = earlier or _first_rounds(rows)
    large, small = first_large.part(DEBERTA_BASE.part), first_small.part("encoder")
    rows = [reread(row) for row in rows]
    large["early_head"] = np.zeros_like(large["head"])
    confirmer = confirming_learner(early=True)
    mined, teacher = run_round(confirmer, large, rows, MINED_ROUND, {}, {})
    small_mined, _ = run_round(small_learner(), small, rows, SMALL_MINED_ROUND, teacher, teacher)
    large, small = _between(large, mined), _between(small, small_mined)
    large["early_head"] = _early_head(confirmer, large, rows)
    return StoredWeights.of(screen=trained_screen(rows), encoder=small), StoredWeights.of(large=large)


def _between(before: Weights, after: Weights) -> dict[str, NDArray[np.float32]]:
    return {name: own + MINED_SHARE * (after[name] - own) for name, own in before.items()}


def _early_head(learner: Learner, weights: Weights, rows: Sequence[Example]) -> NDArray[np.float32]:
    """Fitted to the last exit's logits, since one slow round teaches a new head too little."""
    early, last = learner.features(weights, drawn_rows(rows, EARLY_ROWS, {}))
    ridge = RidgeCV(np.logspace(0, 3, 7), fit_intercept=False).fit(early, last @ weights["head"])
    return ridge.coef_.T


def _first_rounds(rows: Sequence[Example]) -> tuple[StoredWeights, StoredWeights]:
    """Both encoders after the first three lots, rounded as they are stored."""
    sample, confirmer, finder = (
        Sample([row for row in rows if row.since == 1]),
        confirming_learner(),
        small_learner(),
    )
    large = widened(starting_weights("confirming").part(DEBERTA_BASE.part), len(GROUPS))
    small = widened(starting_weights("small").part("encoder"), len(GROUPS))
    teacher: Answers = {}
    pupil: Answers = {}

    def report(learner: Learner, weights: Weights) -> None:
        say(
            f"The {learner.name} encoder on validation rows: {sample.figures(learner.answer(weights, sample.rows))}"
        )

    report(confirmer, large)
    so_far = [large]
    for own in CONFIRMING_ROUNDS:
        large, answers = run_round(confirmer, large, rows, own, teacher, teacher)
        teacher |= answers
        so_far.append(large)
        report(confirmer, large)
    report(finder, small)
    for own in SMALL_ROUNDS:
        small, answers = run_round(finder, small, rows, own, teacher | pupil, teacher)
        pupil |= answers
        report(finder, small)
    mean = {name: np.mean([own[name] for own in so_far], axis=0) for name in large}
    large, _ = run_round(confirmer, mean, rows, LAST_ROUND, pupil | teacher, teacher)
    report(confirmer, large)
    small, _ = run_round(finder, small, rows, SMALL_LAST_ROUND, teacher | pupil, teacher)
    report(finder, small)
    return StoredWeights.of(encoder=small), StoredWeights.of(large=large)


def starting_weights(encoder: str) -> StoredWeights:
    """The six-group weights of the first release."""
    return StoredWeights((START / f"{encoder}.safetensors").read_bytes())


def confirming_learner(early: bool = False) -> Learner:
    tokenizer = DebertaPieces(DEBERTA_BASE.tokenizer_file())
    return Learner(
        "confirming",
        lambda: DebertaNetwork(DEBERTA_BASE.weights(), DEBERTA_BASE.heads, len(GROUPS), early),
        tokenizer,
        16,
    )


def small_learner() -> Learner:
    tokenizer = WordPieces(pretrained_file("tokenizer.json"))
    return Learner("small", lambda: Network(pretrained_weights(), len(GROUPS)), tokenizer, 32)


def trained_screen(rows: Sequence[Example]) -> Weights:
    own, start = training_rows(rows, SMALL_MINED_ROUND.labels), starting_weights("small").part("screen")
    tokenizer = WordPieces(pretrained_file("tokenizer.json"))
    inputs = (start, own, fit_screen.SETTINGS)
    return stage(
        "screen", inputs, lambda: fit_screen.fit_screen(own, tokenizer, pretrained_weights()["words"], start)
    )
