"""Place an item in a locally linear embedding, and take its Gustafson-Kessel memberships there."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array
from teasort.recognition.numerics import Projection, squared_distances

FUZZIFIER = 2.0
REGULARISATION = 1e-3  # of the neighbours' covariance, as in scikit-learn


@dataclass(frozen=True)
class FuzzyClusters(Projection):
    examples: Array  # (examples, dimensions) after the projection
    embedded: Array  # (examples, d)
    neighbours: Array  # ()
    centres: Array  # (clusters, d)
    metrics: Array  # (clusters, d, d)
    classes: Array  # (clusters, classes) each cluster's make-up

    def probabilities(self, features: Array) -> Array:
        places = place(self.project(features), self.examples, self.embedded, int(self.neighbours))
        return memberships(places, self.centres, self.metrics) @ self.classes


def place(points: Array, examples: Array, embedded: Array, neighbours: int) -> Array:
    """Rebuild each point from its nearest examples, and carry the weights into the embedding."""
    nearest = np.argpartition(squared_distances(points, examples), neighbours - 1, axis=1)[:, :neighbours]
    offsets = examples[nearest] - points[:, None]
    covariance = (offsets @ offsets.swapaxes(1, 2)).astype(np.float64)
    trace = np.trace(covariance, axis1=1, axis2=2)
    covariance += REGULARISATION * np.where(trace > 0, trace, 1)[:, None, None] * np.eye(neighbours)
    weights = np.linalg.solve(covariance, np.ones((*nearest.shape, 1)))
    return (weights * embedded[nearest]).sum(axis=1) / weights.sum(axis=1)


def memberships(points: Array, centres: Array, metrics: Array) -> Array:
    """(points, clusters), each row summing to 1."""
    offsets = points - centres[:, None]
    distances = np.maximum(((offsets @ metrics) * offsets).sum(axis=2).T, 1e-30)
    closeness = (distances.min(axis=1, keepdims=True) / distances) ** (1 / (FUZZIFIER - 1))
    return closeness / closeness.sum(axis=1, keepdims=True)
