"""The linear algebra that several heads start from."""

import numpy as np
from scipy import linalg

from teasort.arrays import Array
from teasort.recognition.numerics import Projection, standardise

_TYPICAL_LEAD = 4.0


def moments(features: Array) -> tuple[Array, Array]:
    """Each feature's mean and deviation. One that never varies gets a deviation that silences it."""
    mean, deviation = features.mean(axis=0, dtype=np.float64), features.std(axis=0)
    is_constant = deviation <= 1e-5 * (np.abs(mean) + 0.1)
    return mean.astype(np.float32), np.where(is_constant, np.float32(1e30), deviation)


def balance(targets: Array) -> Array:
    """A weight for each row, with mean 1, that gives every class the same say."""
    counts = np.bincount(targets)
    return (len(targets) / np.count_nonzero(counts) / counts[targets]).astype(np.float32)


def class_means(signal: Array, targets: Array) -> Array:
    members = (np.arange(targets.max() + 1)[:, None] == targets).astype(np.float32)
    return members @ signal / np.maximum(members.sum(axis=1, keepdims=True), 1)


def within_covariance(signal: Array, targets: Array, shrinkage: float) -> Array:
    """The spread of standardised rows about their class means, shrunk towards its diagonal."""
    offsets = (signal - class_means(signal, targets)[targets]) * np.sqrt(balance(targets))[:, None]
    covariance = offsets.T @ offsets / len(offsets)
    return (1 - shrinkage) * covariance + shrinkage * np.diag(covariance.diagonal() + np.float32(0.05))


def principal_axes(features: Array, dimensions: int) -> Projection:
    mean, deviation = moments(features)
    signal = standardise(features, mean, deviation)
    return Projection(mean, deviation, _leading_axes(signal.T @ signal, None, dimensions))


def whitened_axes(features: Array, targets: Array, dimensions: int, shrinkage: float = 0.3) -> Projection:
    """Axes on which items of one class differ by about 1, led by those on which classes differ most."""
    mean, deviation = moments(features)
    signal = standardise(features, mean, deviation)
    return Projection(
        mean,
        deviation,
        _leading_axes(signal.T @ signal, within_covariance(signal, targets, shrinkage), dimensions),
    )


def calm(scores: Array) -> np.float32:
    """A factor that puts the best score a few units ahead, where calibration can still move a softmax."""
    second, best = np.sort(scores, axis=1)[:, -2:].T
    return np.float32(_TYPICAL_LEAD / max(float(np.mean(best - second)), 1e-6))


def _leading_axes(scatter: Array, metric: Array | None, dimensions: int) -> Array:
    first = max(0, len(scatter) - dimensions)
    axes = linalg.eigh(scatter, metric, subset_by_index=(first, len(scatter) - 1), check_finite=False)[1]
    return np.ascontiguousarray(axes[:, ::-1], np.float32)
