"""How unlike its class an item is: a Mahalanobis distance, kept small by a low-rank covariance."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array


@dataclass(frozen=True)
class Novelty:
    centres: Array  # (classes, features)
    deviation: Array  # (features,) within a class
    common: Array  # (features, rank) directions in which items of one class vary, scaled by their discount
    limits: Array  # (classes,) the distance past which an item is unknown

    def distances(self, features: Array, classes: Array) -> Array:
        offsets = (features - self.centres[classes]) / self.deviation
        return (offsets**2).sum(axis=1) - ((offsets @ self.common) ** 2).sum(axis=1)

    def is_novel(self, features: Array, classes: Array) -> Array:
        return np.greater(self.distances(features, classes), self.limits[classes])
