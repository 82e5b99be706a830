"""Linear discriminant analysis with a shrunk covariance and equal priors."""

from scipy import linalg

from teasort.arrays import Array
from teasort.recognition.heads.linear import Linear
from teasort.recognition.numerics import standardise
from teasort_trainer.heads.projections import calm, class_means, moments, within_covariance

_SHRINKAGE = 0.2


def fit(features: Array, targets: Array, seed: int) -> Linear:
    mean, deviation = moments(features)
    signal = standardise(features, mean, deviation)
    centres = class_means(signal, targets)
    factor = linalg.cho_factor(within_covariance(signal, targets, _SHRINKAGE), check_finite=False)
    weights = linalg.cho_solve(factor, centres.T, check_finite=False)
    bias = -0.5 * (centres.T * weights).sum(axis=0)
    scale = calm(signal @ weights + bias)
    return Linear(mean, deviation, (weights * scale).copy(order="C"), bias * scale)
