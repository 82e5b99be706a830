"""Array helpers that several heads share."""

import numpy as np

from teasort.arrays import Array


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def squared_distances(points: Array, others: Array) -> Array:
    """(points, others), by one matrix product."""
    lengths = np.einsum("ij,ij->i", points, points)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.maximum(lengths - 2 * points @ others.T, 0)
