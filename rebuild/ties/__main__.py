"""Train the model on its labels, set its thresholds by cross-validation, and write it to lexicons/language/."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from curate.census.ties.features import BITS, Links, links_of
from curate.census.ties.model import MODEL_FILE, TieModel
from rebuild.ties.labels import found_again, read_labels
from rebuild.ties.word_table import word_table
from rebuild.ties.written import written

PENALTY = 5
# Log odds are stored in these parts of one.
SCALE = 64
# By side, the share of the tied attributes that is still counted.
RECALLS = {+1: 0.74, -1: 0.71}
# In training, the best link's score is softened by this much, so that the others learn too.
SHARPNESS = 2

Numbers = NDArray[np.float64]


def fitted(links: Links, tied: Numbers, used: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Logistic regression in which a candidate is as tied as its best link."""
    slots, numbers = np.unique(links.features.T, return_inverse=True)
    width, count = links.features.shape
    matrix = csr_matrix((np.ones(numbers.size), numbers.ravel(), np.arange(count + 1) * width))
    owner = np.repeat(np.arange(len(tied)), np.diff(links.first, append=count))

    def loss(weights: Numbers) -> tuple[float, Numbers]:
        scores = matrix @ weights
        best = np.logaddexp.reduceat(SHARPNESS * scores, links.first) / SHARPNESS
        slopes = ((expit(best) - tied) * used)[owner] * np.exp(SHARPNESS * (scores - best[owner]))
        misfit = (np.logaddexp(0, best) - tied * best) @ used
        return float(misfit + PENALTY / 2 * weights @ weights), matrix.T @ slopes + PENALTY * weights

    found = minimize(loss, np.zeros(len(slots)), jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
    weights = np.zeros(1 << BITS, np.int8)
    weights[slots] = np.clip(np.round(SCALE * found), -127, 127)
    return weights


def main() -> None:
    table = word_table()
    labels, candidates, sides = found_again([*read_labels(), *written(table)])
    links = links_of(candidates, table)
    tied, fold, random = np.array([(label.tied, label.fold, label.random) for label in labels]).T
    scores = np.zeros(len(labels), np.int64)
    for held in np.unique(fold[fold >= 0]):
        model = TieModel(table, fitted(links, tied, fold != held), np.zeros(2, np.int64))
        scores[fold == held] = model.scores(links)[fold == held]

    thresholds = [
        int(np.quantile(scores[(sides == side) & (random & tied == 1)], 1 - recall))
        for side, recall in RECALLS.items()
    ]
    TieModel(table, fitted(links, tied, np.ones(len(labels), bool)), np.array(thresholds)).save(MODEL_FILE)

    counted, groups = scores >= np.where(sides > 0, *thresholds), np.array([label.group for label in labels])
    print(f"{len(labels):,} labels, thresholds {thresholds}. Cross-validated, on those drawn at random:")
    for name in ("all", *candidates.lexicon.groups):
        cells = []
        for side in RECALLS:
            own = (random == 1) & (sides == side) & ((groups == name) | (name == "all"))
            both = tied[own & counted].sum()
            cells.append(
                f"{both:4} of {np.sum(own & counted):4} counted, of {tied[own].sum():4} tied in {own.sum():4}"
            )
        print(f"{name:12} s: {cells[0]}   t: {cells[1]}")


if __name__ == "__main__":
    main()
