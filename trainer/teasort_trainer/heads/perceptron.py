"""Fit a small network with scikit-learn."""

import numpy as np
from sklearn.neural_network import MLPClassifier

from teasort.arrays import Array
from teasort.recognition.heads.perceptron import Perceptron, standardise

_EPOCHS = 30


def fit(features: Array, targets: Array, seed: int) -> Perceptron:
    mean, deviation = features.mean(axis=0), features.std(axis=0) + np.float32(1e-6)
    signal = standardise(features, mean, deviation)
    network = MLPClassifier((256, 96), alpha=0.05, batch_size=min(256, len(targets)), random_state=seed)
    for epoch in range(_EPOCHS):
        network.partial_fit(signal, targets, classes=np.unique(targets))
    layers = [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]
    return Perceptron(mean, deviation, *layers)
