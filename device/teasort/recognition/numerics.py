"""Array helpers that several heads share."""

from dataclasses import dataclass

import numpy as np

from teasort.arrays import Array

_FARTHEST_DEVIATIONS = 4  # one wild feature must not outvote the rest


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def row_dots(rows: Array, others: Array) -> Array:
    return np.einsum("ij,ij->i", rows, others)


def squared_distances(points: Array, others: Array) -> Array:
    """(points, others), by one matrix product."""
    lengths = row_dots(points, points)[:, None] + row_dots(others, others)
    return np.maximum(lengths - 2 * points @ others.T, 0)


def standardise(features: Array, mean: Array, deviation: Array) -> Array:
    return np.clip((features - mean) / deviation, -_FARTHEST_DEVIATIONS, _FARTHEST_DEVIATIONS)


def unit_rows(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))


@dataclass(frozen=True)
class Projection:
    """Standardise, then multiply by a matrix. Most heads start so."""

    mean: Array
    deviation: Array
    basis: Array  # (features, dimensions)

    def project(self, features: Array) -> Array:
        return standardise(features, self.mean, self.deviation) @ self.basis
