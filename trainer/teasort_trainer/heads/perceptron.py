"""Fit a small network with scikit-learn."""

import numpy as np
from scipy.linalg import block_diag
from sklearn.neural_network import MLPClassifier

from teasort.arrays import Array
from teasort.recognition.heads.perceptron import Perceptron
from teasort.recognition.numerics import standardise
from teasort_trainer.heads.projections import moments

_HIDDEN_UNITS = (256, 96)
_MEMBERS = 3
_EPOCHS, _AVERAGED_EPOCHS = 16, 10
_DROPPED_SHARE = 0.15


def fit(features: Array, targets: Array, seed: int) -> Perceptron:
    """Several networks laid side by side as one, since single ones disagree on items unlike their training."""
    mean, deviation = moments(features)
    signal = standardise(features, mean, deviation)
    firsts, seconds, lasts = zip(
        *(_fit_member(signal, targets, (seed, n)) for n in range(_MEMBERS)), strict=True
    )
    second = np.vstack(
        [block_diag(*(layer[:-1] for layer in seconds)), np.hstack([layer[-1] for layer in seconds])]
    )
    last = np.vstack([*(layer[:-1] for layer in lasts), sum(layer[-1] for layer in lasts)]) / _MEMBERS
    # Unused weights decay to denormal numbers, which are very slow to multiply.
    return Perceptron(
        mean, deviation, *(layer * (np.abs(layer) > 1e-7) for layer in (np.hstack(firsts), second, last))
    )


def _fit_member(signal: Array, targets: Array, seed: tuple[int, int]) -> tuple[Array, Array, Array]:
    """Dropping features at random keeps it from leaning on a few; averaging late epochs settles it."""
    rng, classes = np.random.default_rng(seed), np.unique(targets)
    network = MLPClassifier(
        _HIDDEN_UNITS, alpha=0.02, batch_size=min(256, len(targets)), random_state=rng.integers(2**31)
    )
    history = []
    for _ in range(_EPOCHS):
        kept = rng.random(signal.shape, np.float32) > _DROPPED_SHARE
        network.partial_fit(signal * kept / np.float32(1 - _DROPPED_SHARE), targets, classes=classes)
        history.append([np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)])
    first, second, last = (np.mean(layer, axis=0) for layer in zip(*history[-_AVERAGED_EPOCHS:], strict=True))
    if len(classes) == 2:  # scikit-learn then has one output: the odds of the second class
        last = np.column_stack([np.zeros_like(last), last])
    return first, second, last
