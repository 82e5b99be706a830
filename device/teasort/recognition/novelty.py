"""How unlike its class an item is."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import Projection, row_dots

_FARTHEST_SPREADS = 15


@dataclass(frozen=True)
class Novelty(Projection):
    """Its axes are those on which classes differ most, against how their own items differ."""

    directions: Array  # (classes, axes) of unit length
    centres: Array  # (classes, features)
    spread: Array  # (features,) within a class
    limits: Array  # (classes, 2) past either of which an item is unknown

    def distances(self, features: Array, classes: Array) -> Array:
        """(items, 2). The angle on the axes shows up a near relative, and the gap a far stranger."""
        points = self.project(features)
        offsets = np.minimum(np.abs(features - self.centres[classes]) / self.spread, _FARTHEST_SPREADS)
        cosine = row_dots(points, self.directions[classes]) / np.sqrt(row_dots(points, points) + 1e-12)
        return np.array([1 - cosine, row_dots(offsets, offsets) / offsets.shape[1]]).T

    def is_novel(self, features: Array, classes: Array) -> Array:
        return np.any(self.distances(features, classes) > self.limits[classes], axis=1)
