"""Fit a small network with scikit-learn."""

import numpy as np
from sklearn.neural_network import MLPClassifier

from teasort.arrays import Array
from teasort.recognition.heads.perceptron import Perceptron
from teasort.recognition.numerics import standardise
from teasort_trainer.heads.projections import moments

_HIDDEN_UNITS = (384, 128)
_EPOCHS, _AVERAGED_EPOCHS = 16, 10
_DROPPED_SHARE = 0.12


def fit(features: Array, targets: Array, seed: int) -> Perceptron:
    """Dropping features at random keeps it from leaning on a few; averaging late epochs settles it."""
    rng = np.random.default_rng(seed)
    mean, deviation = moments(features)
    signal, classes = standardise(features, mean, deviation), np.unique(targets)
    network = MLPClassifier(_HIDDEN_UNITS, alpha=0.02, batch_size=min(256, len(targets)), random_state=seed)
    history = []
    for _ in range(_EPOCHS):
        kept = rng.random(signal.shape, np.float32) > _DROPPED_SHARE
        network.partial_fit(signal * kept / np.float32(1 - _DROPPED_SHARE), targets, classes=classes)
        history.append([np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)])
    first, second, last = (np.mean(layer, axis=0) for layer in zip(*history[-_AVERAGED_EPOCHS:], strict=True))
    if len(classes) == 2:  # scikit-learn then has one output: the odds of the second class
        last = np.column_stack([np.zeros_like(last), last])
    # Unused weights decay to denormal numbers, which are very slow to multiply.
    return Perceptron(mean, deviation, *(layer * (np.abs(layer) > 1e-7) for layer in (first, second, last)))
