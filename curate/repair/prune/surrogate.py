"""Small networks that predict a measure from which heads are pruned."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPRegressor

_HIDDEN = 16
_PENALTIES = (0.03, 0.3, 3.0)
# Up to here the penalty is chosen by cross-validation. Past it there is little to overfit.
_FEW_MASKS = 2000


@dataclass(frozen=True)
class Surrogate:
    """One hidden layer of rectified units."""

    inner: np.ndarray  # head, unit
    offsets: np.ndarray
    outer: np.ndarray
    intercept: float

    def __call__(self, bits: np.ndarray) -> np.ndarray:
        return np.maximum(bits @ self.inner + self.offsets, 0) @ self.outer + self.intercept


def fit_surrogate(bits: np.ndarray, targets: np.ndarray, seed: int = 0) -> Surrogate:
    """The penalty is chosen within these rows, so that held-out masks stay unseen."""
    few = len(bits) <= _FEW_MASKS
    networks = [
        MLPRegressor(
            hidden_layer_sizes=(_HIDDEN,), solver="lbfgs", alpha=penalty, max_iter=300, random_state=seed
        )
        for penalty in _PENALTIES
    ]
    folds = KFold(min(4, len(bits)), shuffle=True, random_state=seed)

    def merit(network: MLPRegressor) -> float:
        return cross_val_score(network, bits, targets, cv=folds, scoring="neg_mean_squared_error").mean()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        network = (max(networks, key=merit) if few else networks[1]).fit(bits, targets)
    (inner, outer), (offsets, intercept) = network.coefs_, network.intercepts_
    return Surrogate(inner, offsets, outer[:, 0], float(intercept[0]))


def blend(first: Surrogate, second: Surrogate, weight: float) -> Surrogate:
    """`weight` times the first plus the rest times the second, as one network."""
    return Surrogate(
        np.hstack([first.inner, second.inner]),
        np.concatenate([first.offsets, second.offsets]),
        np.concatenate([weight * first.outer, (1 - weight) * second.outer]),
        weight * first.intercept + (1 - weight) * second.intercept,
    )


def errors(surrogate: Surrogate, bits: np.ndarray, targets: np.ndarray, guess: float) -> dict[str, float]:
    """The mean squared error, beside that of always answering `guess`."""
    return {
        "mse": float(np.square(surrogate(bits) - targets).mean()),
        "mse_of_mean": float(np.square(guess - targets).mean()),
    }
