"""How unlike its class an item is, measured on axes along which items of one class differ by about 1."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import Projection


@dataclass(frozen=True)
class Novelty(Projection):
    centres: Array  # (classes, dimensions)
    limits: Array  # (classes, 2) past either of which an item is unknown

    def distances(self, features: Array, classes: Array) -> Array:
        """(items, 2). The angle to a centre shows up a near relative, and the gap a far stranger."""
        points, centres = self.project(features), self.centres[classes]
        own, shared, theirs = (
            np.einsum("ij,ij->i", *pair) for pair in ((points, points), (points, centres), (centres, centres))
        )
        return np.stack([1 - shared / np.sqrt(own * theirs + 1e-12), own - 2 * shared + theirs], axis=1)

    def is_novel(self, features: Array, classes: Array) -> Array:
        return np.any(self.distances(features, classes) > self.limits[classes], axis=1)
