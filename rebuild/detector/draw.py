"""Which rows a round learns from: most positives and denials, and the negatives that look most like them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from curate.base.hashing import seeded_fraction
from rebuild.detector.labelled import Example
from rebuild.detector.stages import Arrays, stage

ROLES = ("drop", "association", "counter", "clean")
# For each source, how many rows of each role.
Quotas = Mapping[str, tuple[int, int, int, int]]
FOLDS = 3


def guesses(rows: Sequence[Example]) -> NDArray[np.float64]:
    """Each row's chances of being a drop and an association, to a word model that never saw its document."""

    def work() -> Arrays:
        texts = [f"{row.text} group_{row.group} source_{row.source}" for row in rows]
        counts = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(texts)
        folds = np.array([int(seeded_fraction(0, "fold", row.document or row.text) * FOLDS) for row in rows])
        chances = np.zeros((len(rows), 2))
        for column, role in enumerate(ROLES[:2]):
            wanted = np.array([row.role == role for row in rows])
            for held in (folds == fold for fold in range(FOLDS)):
                model = LogisticRegression(C=4, solver="liblinear", dual=True, random_state=0)
                chances[held, column] = model.fit(counts[~held], wanted[~held]).predict_proba(counts[held])[
                    :, 1
                ]
        return {"chances": chances}

    return stage("guesses", ([(r.text, r.group, r.label, r.source) for r in rows],), work)["chances"]


def priorities(rows: Sequence[Example], chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Higher where `chances` are further from the label. Wrong drops matter most."""
    drop, association = chances.T
    roles = np.array([row.role for row in rows])
    return np.select(
        [roles == "drop", roles == "association", roles == "counter"],
        [1.3 - drop, drop + 0.1 * (1 - association) + 0.03, drop + 0.2],
        drop + 0.2 * association + 0.004,
    )


def draw(rows: Sequence[Example], priority: NDArray[np.float64], quotas: Quotas, seed: int) -> list[Example]:
    order = np.argsort(np.random.default_rng(seed).exponential(1 / priority), kind="stable")
    left = {(source, role): n for source, own in quotas.items() for role, n in zip(ROLES, own, strict=True)}
    drawn = []
    for row in (rows[number] for number in order):
        if left.get((row.source, row.role), 0) > 0:
            left[row.source, row.role] -= 1
            drawn.append(row)
    return drawn
