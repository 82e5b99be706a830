"""Each class's score is a weighted sum of the item's likeness to stored examples."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import Projection, softmax, squared_distances


@dataclass(frozen=True)
class Kernel(Projection):
    landmarks: Array  # (examples, dimensions)
    weights: Array  # (examples, classes)

    def probabilities(self, features: Array) -> Array:
        return softmax(likeness(self.project(features), self.landmarks) @ self.weights)


def likeness(points: Array, landmarks: Array) -> Array:
    return np.exp(-squared_distances(points, landmarks))
