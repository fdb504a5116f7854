"""Rounds of training. Each draws its rows by what the earlier ones got wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from curate.detect.neural.minilm import Weights
from rebuild.detector.draw import Quotas, draw, guesses, priorities
from rebuild.detector.labelled import Example
from rebuild.detector.learner import ABUSE, ASSOCIATION, STEREOTYPE, Learner
from rebuild.detector.recast import recast, slurred

# The chances that an encoder gave each label, just before it learned the row.
Answers = dict[Example, NDArray[np.float32]]
# How much an encoder's answer counts beside the word model's, in telling how hard a row is.
ANSWER_SHARE = 0.8


class Round(NamedTuple):
    # It draws from the rows whose `since` is at most this.
    labels: int
    quotas: Quotas
    rate: float
    seed: int
    # How much of each row's target is the teacher's answer. Labels come from one pass, and some are wrong.
    taught: float = 0.0


def training_rows(rows: Sequence[Example], labels: int) -> list[Example]:
    own = [row for row in rows if row.since <= labels and not row.in_validation]
    return [*own, *(recast(own) if labels > 1 else ()), *(slurred(own) if labels > 3 else ())]


def run_round(
    learner: Learner, start: Weights, rows: Sequence[Example], own: Round, answers: Answers, teacher: Answers
) -> tuple[Weights, Answers]:
    """`answers` tell which rows are hard. Returns the new weights, and the answers that were given on the way."""
    drawn = drawn_rows(rows, own, answers)
    weights, logits = learner.learn(
        start, [_blended(row, teacher, own.taught) for row in drawn], own.rate, own.seed
    )
    return weights, dict(zip(drawn, softmax(logits, axis=1), strict=True))


def drawn_rows(rows: Sequence[Example], own: Round, answers: Answers) -> list[Example]:
    pool = training_rows(rows, own.labels)
    return draw(pool, priorities(pool, _chances(pool, answers)), own.quotas, own.seed)


def _chances(pool: Sequence[Example], answers: Answers) -> NDArray[np.float64]:
    # A recast row would give its original away, so it is guessed as that was.
    originals = [row for row in pool if not row.original]
    guessed = dict(zip(originals, guesses(originals), strict=True))
    chances = np.array([guessed[row.original or row] for row in pool])
    for own, row in zip(chances, pool, strict=True):
        if (answer := answers.get(row)) is not None:
            own += ANSWER_SHARE * (np.array([answer[STEREOTYPE] + answer[ABUSE], answer[ASSOCIATION]]) - own)
    return chances


def _blended(row: Example, answers: Answers, share: float) -> Example:
    if not share or row not in answers:
        return row
    return row._replace(
        shares=tuple(((1 - share) * np.array(row.shares) + share * answers[row]).round(3).tolist())
    )
